//! The vocabulary: cases, tasks, rubrics, plans and records.

pub mod application;
pub mod asking;
pub mod call_id;
pub mod callee;
pub mod case;
pub mod chat;
pub mod claims;
pub mod consultation;
pub mod criteria;
pub mod harm;
pub mod key;
pub mod manifest;
pub mod model;
pub mod notice;
pub mod plan;
pub mod privacy;
pub mod protocol;
pub mod record;
pub mod revisions;
pub mod rubric;
mod rubric_validation;
pub mod run_kind;
pub mod serde_defaults;
pub mod task;
mod task_title;
mod task_validation;
pub mod whole_dialogue;
