//! Preference pairs for training: a better and a worse answer to the same messages.

mod histories;
mod left_out;
mod pairing;

pub use left_out::LeftOutCounts;
pub use pairing::{Margin, PreferencePair, Preferences, ScoredAnswer};
