//! Gates for CI. The gate against a baseline is in `compare/`.

mod answer_metric;
mod bound;
mod findings;
mod gate_test;
mod missing_tasks;
mod must_pass;
mod test_name;
mod weak_passes;

pub use answer_metric::{AnswerMetric, check_must_pass};
pub use bound::Gate;
pub use findings::GateFindings;
pub use gate_test::{GateTest, TestGroup};
pub use missing_tasks::MissingTasks;
pub use must_pass::{AnswerBound, Miss, MustPassGap, MustPassResult};
pub use test_name::TestName;
pub use weak_passes::weak_pass;
