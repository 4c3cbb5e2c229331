//! The first screen: which model is best, whether the judge can be trusted, what was not scored, and safety.

mod best_model;
mod conclusion;
mod heading;
mod judge_trust;
mod safety;
mod unscored;

use conclusion::Conclusion;
pub use heading::{banners, subtitle};

use super::audit::AuditFindings;
use super::leaderboard::Leaderboard;
use super::subject::Subject;
use crate::output::strings::Strings;

pub fn conclusions(
    subject: &Subject,
    boards: &[Leaderboard],
    audits: &[AuditFindings],
    strings: &Strings,
) -> Vec<Conclusion> {
    let on_the_judge = judge_trust::conclusion(subject, boards, audits, strings);
    if boards.is_empty() {
        return vec![on_the_judge];
    }
    vec![
        best_model::conclusion(subject, boards, strings),
        on_the_judge,
        unscored::conclusion(subject, boards, strings),
        safety::conclusion(subject, boards, strings),
    ]
}
