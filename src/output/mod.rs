//! From figures to words: the report, exports and the files that leaderboards take.

pub mod export;
pub mod markdown;
pub mod money;
pub mod report;
pub mod strings;
pub mod submission;
pub mod templates;
pub mod time_span;
