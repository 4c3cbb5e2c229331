//! One endpoint's limits on calls in flight, requests and tokens, shared by candidates, judges and retries.

mod limiter;
mod pace;
mod throttle;
mod tokens;
mod window;

pub use limiter::{Admission, Limiter};
pub use pace::PACE;
pub use throttle::Prospect;
pub use tokens::{Demand, ReplyCharge, TokenGauge};

#[cfg(test)]
mod tests;
