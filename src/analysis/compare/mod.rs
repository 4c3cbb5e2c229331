//! Paired comparison of models on the items that both have, with the case as the unit.

mod asked_alike;
mod baseline;
mod case_part;
mod changes;
mod comparison;
mod difference;
mod drift;
mod drops;
mod entrant;
mod flat_judge;
mod gating;
mod groups;
mod pair;
mod partial_suites;
mod regression;
mod run_cautions;
mod shared_cases;

pub use baseline::Baseline;
pub use changes::{Change, Changes, ModelChanges, Side};
pub use comparison::{CompareOptions, Comparison, compare, in_the_main_metric};
pub use drift::{ChangedSettings, Drift};
pub use drops::with_drops_joined;
pub use entrant::{Entrant, Moment, entrants};
pub use gating::Gating;
pub use pair::Pair;
pub use run_cautions::run_cautions;
