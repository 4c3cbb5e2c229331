//! Paired comparison of models on the items that both have, with the case as the unit.

mod asked_alike;
mod baseline;
mod changes;
mod comparison;
mod difference;
mod drift;
mod entrant;
mod flat_judge;
mod gating;
mod groups;
mod pair;
mod partial_suites;
mod regression;
mod shared_cases;

pub use baseline::Baseline;
pub use changes::{Change, Changes, ModelChanges, Side};
pub use comparison::{CompareOptions, Comparison, compare, in_the_main_metric};
pub use drift::{ChangedSettings, Drift};
pub use entrant::{Entrant, entrants};
pub use gating::{Gating, in_run};
pub use pair::Pair;
pub use partial_suites::missing_tasks;
