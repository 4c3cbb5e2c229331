//! Takes a model's thinking out of its reply.

mod blocks;
mod control_tokens;
mod markers;
mod occurrences;
mod released;
mod removal;
#[cfg(test)]
mod tests;

pub use blocks::Cut;
pub use control_tokens::control_token_in;
pub use markers::OwnMarkers;
pub use released::as_first_released;
pub use removal::{Thinking, without_thinking};
