//! The routes that programs call.
//!
//! Each names its OpenAPI tag, because generated clients are grouped by tags, which must not follow the files' names.

pub mod agreement;
mod gate_query;
pub mod grading;
mod limit_descriptions;
pub mod monitoring;
pub mod openapi;
mod presentation_query;
pub mod preview;
pub mod run_descriptions;
pub mod run_gates;
pub mod run_results;
pub mod run_upkeep;
pub mod runs;
pub mod safety;
mod stored_outputs;
pub mod studies;
pub mod study_files;
pub mod study_paths;
pub mod study_shares;
