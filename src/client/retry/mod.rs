//! The one retry loop, which sends a call from this process. Every attempt goes through the limits and the budget.

mod advice;
mod attempts;
mod batch_line;
mod clearance;
mod next_step;
mod outage_wait;
mod tally;

pub use advice::blames_the_model_name;
pub use attempts::{learn_from_reply, send};
pub use batch_line::LineTally;
pub use clearance::Conduct;
pub use next_step::{FIRST_CONTACT_ATTEMPTS, LONGEST_RETRY_AFTER, NextStep};
pub use outage_wait::{InAnOutage, OUTAGES_BEFORE_SUSPICION};
pub use tally::backoff_after;
