//! The choices that an analysis of agreement leaves to the user.

use crate::stats::bootstrap::Bootstrap;

#[derive(Debug, Clone, Copy)]
pub struct AgreementOptions {
    pub bootstrap: Bootstrap,
    /// The head start that the alternative annotator test gives a judge for being cheaper.
    pub epsilon: f64,
}
