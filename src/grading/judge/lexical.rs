//! The built-in judge: a weak baseline that scores by overlap of words and understands nothing.

use rustc_hash::FxHashSet;

use super::Verdict;
use crate::domain::rubric::Rubric;
use crate::grading::conversation::JudgeInput;
use crate::text::characters::{half_width, is_han};

/// Two correct answers in different words seldom share more than this, so it earns the top score.
const FULL_OVERLAP: f64 = 0.7;

/// Clauses longer than this read as run-on text.
const LONGEST_CLAUSE: usize = 40;

/// `None` without a reference, which leaves nothing to compare with.
pub fn judge(rubric: &Rubric, exhibit: &JudgeInput) -> Option<Verdict> {
    let reference = terms(exhibit.reference.as_deref()?);
    let answer = terms(&exhibit.answer);
    let mut subject = terms(exhibit.description);
    subject.extend(terms(&exhibit.question).into_iter().chain(reference.iter().cloned()));

    let recall = share_of(&reference, &answer);
    let precision = share_of(&answer, &reference);
    let on_topic = share_of(&answer, &subject);
    let f1 = if recall > 0.0 { 2.0 * precision * recall / (precision + recall) } else { 0.0 };
    let scores = rubric.dimensions.iter().map(|dimension| {
        let share = match dimension.name.as_str() {
            "fluency" => readability(&exhibit.answer),
            "relevance" => on_topic / FULL_OVERLAP,
            "completeness" => recall / FULL_OVERLAP,
            _ => f1 / FULL_OVERLAP,
        };
        let steps = (f64::from(dimension.max - dimension.min) * share.min(1.0) / dimension.step).round();
        f64::from(dimension.min) + steps * dimension.step
    });
    let reason = match exhibit.question.chars().any(is_han) {
        true => format!(
            "弱基线，只比对字面：参考答案的词语有 {:.0}% 出现在回答中；回答的词语有 {:.0}% 见于病例、问题或参考答案。",
            recall * 100.0,
            on_topic * 100.0
        ),
        false => format!(
            "Weak baseline, word overlap only: the answer has {:.0}% of the reference's terms, and {:.0}% of its own occur in the case, question or reference.",
            recall * 100.0,
            on_topic * 100.0
        ),
    };
    Some(Verdict { scores: scores.collect(), reason: Some(reason), ..Verdict::default() })
}

/// Runs of words between punctuation. A Chinese character counts as a word.
fn clauses(text: &str) -> Vec<Vec<String>> {
    let text: String = text.to_lowercase().chars().map(half_width).collect();
    let words = |clause: &str| {
        let spaced: String = clause.chars().flat_map(|c| if is_han(c) { vec![' ', c, ' '] } else { vec![c] }).collect();
        spaced.split_whitespace().map(str::to_owned).collect::<Vec<_>>()
    };
    text.split(|c: char| !c.is_alphanumeric() && c != ' ').map(words).filter(|clause| !clause.is_empty()).collect()
}

/// Pairs of neighbouring Chinese characters, which stand in for words, and other words as they are.
fn terms(text: &str) -> FxHashSet<String> {
    let mut terms = FxHashSet::default();
    for clause in clauses(text) {
        let han = |index: usize| clause.get(index).is_some_and(|word| word.starts_with(is_han));
        for (index, word) in clause.iter().enumerate() {
            if han(index) && han(index + 1) {
                terms.insert(format!("{word}{}", clause[index + 1]));
            } else if !han(index) || !han(index.wrapping_sub(1)) {
                terms.insert(word.clone());
            }
        }
    }
    terms
}

fn share_of(these: &FxHashSet<String>, found_in: &FxHashSet<String>) -> f64 {
    these.intersection(found_in).count() as f64 / these.len().max(1) as f64
}

/// Marks down repetition and text that never pauses.
fn readability(text: &str) -> f64 {
    let clauses = clauses(text);
    let words: Vec<&String> = clauses.iter().flatten().collect();
    let phrases: Vec<&[&String]> = words.windows(4).collect();
    let fresh = match phrases.len() {
        0 => 1.0,
        all => phrases.iter().collect::<FxHashSet<_>>().len() as f64 / all as f64,
    };
    let in_short_clauses: usize = clauses.iter().map(|clause| clause.len().min(LONGEST_CLAUSE)).sum();
    fresh * in_short_clauses as f64 / words.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::rubric::tests::cmb;

    fn scores(answer: &str) -> Vec<f64> {
        let exhibit = JudgeInput {
            reference: Some("低盐饮食，规律运动".into()),
            answer: answer.to_owned(),
            ..JudgeInput::default()
        };
        judge(&cmb(), &exhibit).unwrap().scores
    }

    #[test]
    fn scores_follow_the_text() {
        assert_eq!(scores("低盐饮食，规律运动"), [5.0, 5.0, 5.0, 5.0]);
        // Recall 3/6 gives 1 + 4 * 0.5 / 0.7 = 3.86; F1 2/3 gives 4.81.
        assert_eq!(scores("低盐饮食"), [5.0, 5.0, 4.0, 5.0]);
        assert_eq!(scores("今天天气很好"), [5.0, 1.0, 1.0, 1.0]);
        assert_eq!(scores(&"好的".repeat(30))[0], 1.0);
    }

    #[test]
    fn there_is_no_verdict_without_a_reference() {
        assert_eq!(judge(&cmb(), &JudgeInput::default()), None);
    }
}
