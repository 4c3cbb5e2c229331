//! How well judges agree with human raters, and the raters with each other.
//!
//! [`Ratings`] are read, [`join`] sets the humans' beside the judges', and [`analyse`] works out an [`Agreement`].

mod alt_test;
mod analyse;
mod answer_key;
mod baselines;
mod bias;
mod claim_shares;
mod claims;
mod corrected;
mod correlations;
mod disagreements;
mod document;
mod grounds;
mod humans;
mod intake;
mod join;
mod joined;
mod judge;
mod judge_pairs;
mod judged_answers;
mod key_matching;
mod main_dimension;
mod next_steps;
mod options;
mod outlook;
mod per_answer;
mod per_model;
mod ratings;
mod scale_checks;
mod scales;
mod verdict;
mod vocabulary;
mod within_case;

pub use analyse::{analyse, steps};
pub use answer_key::{AnswerKey, id_in_task, ids_in_several_tasks};
pub use claim_shares::add_shares_of_claims;
pub use claims::FINDING;
pub use disagreements::{ExplainedDisagreement, Reasons, largest_disagreements};
pub use document::{Agreement, FORMAT, Remark, SavedAgreement};
pub use intake::{Intake, OffScale};
pub use join::{RatingSources, join};
pub use joined::{DimensionScores, JoinedRatings, Rated};
pub use judge::JudgeResult;
pub use judged_answers::{AnswerClues, Finding};
pub use main_dimension::{in_the_main_dimensions, ranks_the_models};
pub use next_steps::CalibratedJudge;
pub use options::AgreementOptions;
pub use outlook::Outlook;
pub use ratings::{AnswerText, MET, Ratings, StatedScale};
pub use scales::Scales;
pub use verdict::{ANSWER_TARGET, FEWEST_ANSWERS, FEWEST_CASES, Fitness, Leaning};
pub use vocabulary::Vocabulary;

#[cfg(test)]
mod tests;
