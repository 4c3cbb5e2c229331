//! What the server holds between requests.

mod access;
mod background_threads;
mod folder_memo;
mod grading_queue;
mod lanes;
mod logins;
mod metrics;
mod own_pages;
mod page_templates;
mod rater_links;
mod remembered_replies;
pub mod run_files;
mod run_findings;
pub mod run_notes;
mod run_progress;
mod run_registry;
pub mod run_survey;
mod service;
mod work;

pub use access::AccessRules;
pub use grading_queue::{GradeJson, GradingWork, JudgesAndRubric, RequestHash};
pub use lanes::LONGEST_WAIT;
pub use metrics::MetricsFormat;
pub use remembered_replies::{MOST_BYTES_ON_DISK, MOST_REPLIES};
pub use run_findings::RunFindings;
pub use run_progress::{Progress, RunProgress, RunState};
pub use run_registry::{ActiveRun, MOST_WAITING};
pub use service::{App, DIALOGUE_BYTES_AT_ONCE, Service, log_warnings};
pub use work::{RunsRead, blocking, heavy, in_lane, memory_to_score, remembered, spooled, spooled_bytes, spooled_json};
