//! The built-in judge: a weak baseline that scores by overlap of words and understands nothing.
//!
//! A change to its scores needs a new version number in `domain/protocol.rs`.

use rustc_hash::FxHashSet;

use super::verdict::Verdict;
use crate::domain::notice::{Language, Wording, Words, kinds};
use crate::domain::rubric::{Dimension, Rubric};
use crate::grading::conversation::JudgeInput;
use crate::text::characters::{half_width, is_han};

/// Two correct answers in different words seldom share more than this, so it earns the top score.
const FULL_OVERLAP: f64 = 0.7;

/// Clauses longer than this read as run-on text.
const LONGEST_CLAUSE: usize = 40;

/// A run of this many words is a phrase, and a phrase that comes twice is repetition.
const WORDS_IN_A_PHRASE: usize = 4;

/// There is no verdict without a reference, which leaves nothing to compare with.
pub fn judge(rubric: &Rubric, input: &JudgeInput) -> Option<Verdict> {
    let reference = terms(input.reference.as_deref()?);
    let answer = terms(&input.answer);
    let mut subject = terms(input.description);
    subject.extend(terms(&input.question));
    subject.extend(reference.iter().cloned());

    let recall = share_of(&reference, &answer);
    let precision = share_of(&answer, &reference);
    let on_topic = share_of(&answer, &subject);
    let f1 = if recall > 0.0 { 2.0 * precision * recall / (precision + recall) } else { 0.0 };

    let mut scores = Vec::new();
    for dimension in &rubric.dimensions {
        let share = match dimension.name.as_str() {
            "fluency" => readability(&input.answer),
            "relevance" => on_topic / FULL_OVERLAP,
            "completeness" => recall / FULL_OVERLAP,
            _ => f1 / FULL_OVERLAP,
        };
        scores.push(nearest_score(dimension, share.min(1.0)));
    }

    // Like a model, this judge gives its reason in the language of the question.
    let language = if input.question.chars().any(is_han) { Language::Chinese } else { Language::English };
    let reason = LexicalReason::Overlap { recall: recall * 100.0, on_topic: on_topic * 100.0 };
    let wording = Wording { language, ..Wording::default() };
    Some(Verdict { scores, reason: Some(reason.words(wording)), ..Verdict::default() })
}

/// The step of the dimension's scale that is nearest to this share of it.
fn nearest_score(dimension: &Dimension, share: f64) -> f64 {
    let steps = (f64::from(dimension.max - dimension.min) * share / dimension.step).round();
    f64::from(dimension.min) + steps * dimension.step
}

/// Runs of words between punctuation.
fn clauses(text: &str) -> Vec<Vec<String>> {
    let text: String = text.to_lowercase().chars().map(half_width).collect();
    let is_punctuation = |character: char| !character.is_alphanumeric() && character != ' ';
    text.split(is_punctuation).map(words_of).filter(|words| !words.is_empty()).collect()
}

/// A Chinese character counts as a word.
fn words_of(clause: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in clause.chars() {
        if is_han(character) {
            spaced.extend([' ', character, ' ']);
        } else {
            spaced.push(character);
        }
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Pairs of neighbouring Chinese characters, which stand in for words, and other words as they are.
fn terms(text: &str) -> FxHashSet<String> {
    let is_chinese = |word: &str| word.starts_with(is_han);
    let mut terms = FxHashSet::default();
    for clause in clauses(text) {
        for (position, word) in clause.iter().enumerate() {
            if is_chinese(word)
                && let Some(next) = clause.get(position + 1)
                && is_chinese(next)
            {
                terms.insert(format!("{word}{next}"));
                continue;
            }
            let ends_a_pair = is_chinese(word) && position > 0 && is_chinese(&clause[position - 1]);
            if !ends_a_pair {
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
    let phrases = words.windows(WORDS_IN_A_PHRASE);
    let phrase_count = phrases.len();
    let distinct_phrases: FxHashSet<&[&String]> = phrases.collect();
    let fresh_share = if phrase_count == 0 { 1.0 } else { distinct_phrases.len() as f64 / phrase_count as f64 };
    let in_short_clauses: usize = clauses.iter().map(|clause| clause.len().min(LONGEST_CLAUSE)).sum();
    fresh_share * in_short_clauses as f64 / words.len().max(1) as f64
}

kinds! {
    enum LexicalReason {
        /// Both figures are percentages.
        Overlap { recall: f64, on_topic: f64 } => {
            en: "Weak baseline, word overlap only: the answer has {recall:.0}% of the reference's terms, and \
                 {on_topic:.0}% of its own occur in the case, question or reference.",
            zh: "弱基线，只比对字面：参考答案的词语有 {recall:.0}% 出现在回答中；\
                 回答的词语有 {on_topic:.0}% 见于病例、问题或参考答案。",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::rubric::tests::cmb;

    fn scores(answer: &str) -> Vec<f64> {
        let input = JudgeInput {
            reference: Some("低盐饮食，规律运动".into()),
            answer: answer.to_owned(),
            ..JudgeInput::default()
        };
        judge(&cmb(), &input).unwrap().scores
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
