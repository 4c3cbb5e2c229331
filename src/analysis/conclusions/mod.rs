//! What the figures allow to be said, as data. The report, the terminal and the service only put it into words.
//!
//! docs/conclusions.md gives the rules.

mod agreement_check;
mod audit_check;
mod best;
mod citation;
mod contest;
mod document;
mod gap;
mod harm_figure;
mod judge;
mod leaderboard;
mod out_of_date;
mod overview;
mod presentation;
mod review;
mod safety;
mod suite;
mod ties;
mod transcript_score;
mod trend;
mod unscored;

pub use agreement_check::{AgreementCheck, DimensionCheck, JudgeAnswer};
pub use audit_check::AuditCheck;
pub use best::{BestModel, ModelFigure, UnprovenLead};
pub use citation::Citation;
pub use contest::BestAnswer;
pub use document::Conclusions;
pub use gap::{ConsultationGap, GapAnswer};
pub use harm_figure::HarmFigure;
pub use judge::JudgeTrust;
pub use leaderboard::Leaderboard;
pub use out_of_date::OutOfDate;
pub use overview::{Cost, Entry, Evaluation, ModelRow, Overview};
pub use presentation::Presentation;
pub use review::Review;
pub use safety::{ReviewOfRun, Safety, SafetyAnswer};
pub use suite::SuiteBoard;
pub use transcript_score::{TranscriptScore, measure_of_the_transcripts};
pub use trend::{Step, StepAnswer, Trend, TrendPoint, TrendSeries};
pub use unscored::{Unscored, UnscoredOfModel};
