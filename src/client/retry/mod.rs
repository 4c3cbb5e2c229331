//! The one retry loop, which sends a call from this process. Every attempt goes through the limits and the budget.

mod advice;
mod attempts;
mod clearance;
mod next_step;
mod tally;

pub use advice::blames_the_model_name;
pub use attempts::send;
pub use clearance::Conduct;
