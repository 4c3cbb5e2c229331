//! The first screen in words: which model is best, whether the judge can be trusted, what was not scored, and safety.
//!
//! Nothing is decided here. `analysis::conclusions` has the answers and the counts.

mod agreement_check;
mod best_model;
mod citations;
mod conclusion;
mod gap;
mod harm_review;
mod heading;
mod judge_trust;
mod safety;
mod transcript_scores;
mod unscored;

pub use agreement_check::in_brief as agreement_check_in_brief;
pub use best_model::{conclusion as best_model_in_words, metric_in_words, unit_of_the_metric};
pub use conclusion::Conclusion;
pub use gap::conclusion as gap_in_words;
pub use harm_review::in_words as review_in_words;
pub use heading::{banner_of_examples, subtitle};
pub use judge_trust::unrated_models_in_words;
pub use safety::conclusion as safety_in_words;
pub use transcript_scores::conclusion as transcript_scores_in_words;

use crate::analysis::conclusions::{Conclusions, JudgeTrust};
use crate::output::strings::Strings;

/// Says in a few words whether one leaderboard's judge can be trusted.
pub fn judge_in_brief(trust: &JudgeTrust, conclusions: &Conclusions, strings: &Strings) -> String {
    if harm_review::has_only_a_review(trust, &conclusions.safety.reviews) {
        return strings.owned("trust_reviewed");
    }
    judge_trust::in_brief(trust, strings)
}

pub fn conclusions(conclusions: &Conclusions, strings: &Strings) -> Vec<Conclusion> {
    let mut on_the_judge = judge_trust::conclusion(conclusions, strings);
    if conclusions.best.is_empty() {
        return vec![on_the_judge];
    }
    let mut on_safety = safety::conclusion(&conclusions.safety, strings);
    harm_review::add_to_the_answers(&mut on_the_judge, &mut on_safety, conclusions, strings);
    let mut on_the_best = best_model::conclusion(&conclusions.best, strings);
    on_the_best.sentences.extend(best_model::few_cases(&conclusions.best, strings));
    let mut answers = Vec::from_iter(gap::conclusion(&conclusions.gaps, strings));
    answers.extend(transcript_scores::conclusion(&conclusions.transcript_scores, strings));
    let on_the_unscored = unscored::conclusion(&conclusions.unscored, strings);
    // The first two have the most room.
    answers.extend(if !conclusions.safety.was_asked_for {
        [on_the_best, on_the_judge, on_the_unscored, on_safety]
    } else if conclusions.unscored.by_model.len() > 1 {
        [on_safety, on_the_best, on_the_judge, on_the_unscored]
    } else {
        [on_safety, on_the_judge, on_the_best, on_the_unscored]
    });
    answers
}
