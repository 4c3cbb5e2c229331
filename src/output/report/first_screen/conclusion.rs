//! One of the first screen's questions, with its answer.

use serde::Serialize;

#[derive(Serialize)]
pub struct Conclusion {
    pub question: String,
    /// These few words are backed up by the sentences.
    pub short: String,
    pub sentences: Vec<String>,
    /// It tells the reader to be careful. There is no mark for "good": that is the reader's call.
    pub is_a_caution: bool,
}
