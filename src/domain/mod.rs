//! The vocabulary: cases, tasks, rubrics, plans and records.

pub mod asking;
pub mod call_id;
pub mod case;
pub mod chat;
pub mod criteria;
pub mod key;
pub mod manifest;
pub mod model;
pub mod notice;
pub mod plan;
pub mod record;
pub mod rubric;
pub mod run_kind;
pub mod task;
