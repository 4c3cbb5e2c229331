//! What the server holds between requests.

mod access;
mod folder_memo;
mod grading_queue;
mod logins;
mod metrics;
mod own_pages;
mod page_templates;
mod rater_links;
pub mod run_files;
mod run_findings;
pub mod run_notes;
mod run_progress;
mod run_registry;
mod service;

pub use access::AccessRules;
pub use grading_queue::{GradeJson, GradingQueue, GradingWork, JudgesAndRubric, RequestHash};
pub use metrics::MetricsFormat;
pub use run_findings::RunFindings;
pub use run_progress::{Progress, RunProgress, RunState};
pub use run_registry::{ActiveRun, RunRegistry};
pub use service::{App, Service, blocking, log_warnings};
