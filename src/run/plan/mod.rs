//! From a request to a plan. Nothing is called or written here.

pub mod data;
pub mod examples;
pub mod fetched;
pub mod prepare;
pub mod task_cases;
