//! Takes a model's thinking out of its reply.

mod control_tokens;
mod markers;
mod removal;
#[cfg(test)]
mod tests;

pub use control_tokens::control_token_in;
pub use markers::OwnMarkers;
pub use removal::{Thinking, as_first_released, without_thinking};
