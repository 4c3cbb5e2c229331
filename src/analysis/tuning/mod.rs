//! Choosing a better judge by people's ratings.
//!
//! The `rated` answers are `split` by case. The fit part gives the `examples`, the `selection` of a variant and its
//! `calibration`. The part that is `held_out` is looked at only then, and only for that variant and the current judge.

mod calibration;
mod cost;
mod document;
mod examples;
mod held_out;
mod rated;
mod selection;
mod split;

pub use calibration::{calibrate, calibrated_judge};
pub use cost::Cost;
pub use document::{CallTotals, Conclusion, FORMAT, JudgeOnBothParts, PartInBrief, TuningResult, VariantResult};
pub use examples::choose_examples;
pub use held_out::compare;
pub use rated::{RatedAnswers, rated_on_cases_that_chose};
pub use selection::{Entry, Selection, SelectionOptions, Variant, select};
pub use split::Part;

#[cfg(test)]
mod tests;
