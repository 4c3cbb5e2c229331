//! From figures to words: the report, exports and the files that leaderboards take.

pub mod export;
pub mod markdown;
pub mod report;
pub mod strings;
pub mod submission;
pub mod templates;
