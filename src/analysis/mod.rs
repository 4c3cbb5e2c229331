//! From records to figures: scores, comparisons, gates, audits and agreement.

pub mod agreement;
pub mod audit;
pub mod compare;
pub mod conclusions;
pub mod gate;
pub mod harm_review;
pub mod preferences;
pub mod reuse;
pub mod score;
pub mod tuning;
