//! Gates for CI. The gate against a baseline is in `compare/`.

mod bound;
mod findings;
mod missing_tasks;
mod weak_passes;

pub use bound::Gate;
pub use findings::GateFindings;
pub use missing_tasks::MissingTasks;
pub use weak_passes::weak_pass;
