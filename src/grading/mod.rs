//! What to ask next, and how to read a reply.

pub mod answer;
pub mod consultation;
pub mod conversation;
pub mod earlier_answers;
mod earlier_messages;
pub mod extraction;
mod extractor_report;
pub mod first_release;
pub mod judge;
pub mod metric;
pub mod prompt;
pub mod quiz;
pub mod retrieval;
pub mod run_size;
pub mod votes;
