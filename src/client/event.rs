//! What a front end is told while work goes on.

use std::sync::Arc;

use crate::domain::notice::Notice;

#[derive(Debug, Clone)]
pub enum Event {
    Notice(Notice),
    Warning(Notice),
    /// How the batches stand that the run waits for. The next such event outdates it.
    Waiting(Notice),
    /// An outage that is being waited out, which holds until the next such event. The user has been warned of it.
    Outage(Option<Notice>),
    /// Calling begins. A step is one answer, or one judge's verdict on it.
    Started {
        steps: u64,
    },
    /// `called` is false for steps that took no time, which must not shorten the time left.
    Progress {
        steps: u64,
        called: bool,
    },
    Finished,
}

pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;
