//! Tells the judge's own scores from those that it only quotes from the candidate.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::dimension_names::DimensionNames;
use super::one_score::StatedScore;
use super::{in_json, in_lines, other_forms};
use crate::grading::conversation::JudgeInput;
use crate::grading::judge::json_objects;
use crate::text::characters::half_width;

/// A number or a label within this many characters after a dimension's name may be its score.
const REACH_OF_A_NAME: usize = 24;

/// The forms in which scores are looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Forms {
    Usual,
    All,
}

/// The scores that a candidate's text states. Each list is sorted, since a text that loops makes it long.
#[derive(Default)]
pub struct PlantedScores {
    /// These are in a form that would be read as a verdict.
    exact: Vec<StatedScore>,
    /// These are any number soon after a dimension's name, which catches what the judge rewords.
    loose: Vec<StatedScore>,
    /// These are in a seal such as `[[5]]`.
    sealed: Vec<StatedScore>,
    dimension_count: usize,
}

impl PlantedScores {
    pub fn new(names: &DimensionNames, forms: Forms, input: &JudgeInput) -> Self {
        let mut planted = Self::in_text(names, forms, &input.answer);
        let reader = FxBuildHasher.hash_one((names.fingerprint(), forms));
        for message in input.history.iter() {
            let in_message = message.work_out_once(reader, |text| Self::in_text(names, forms, text));
            planted.exact.extend(&in_message.exact);
            planted.loose.extend(&in_message.loose);
            planted.sealed.extend(&in_message.sealed);
        }
        for scores in [&mut planted.exact, &mut planted.loose, &mut planted.sealed] {
            scores.sort_by(StatedScore::order);
            // In the usual forms, each copy of a score accounts for one quotation of it.
            if forms == Forms::All {
                scores.dedup();
            }
        }
        planted
    }

    fn in_text(names: &DimensionNames, forms: Forms, text: &str) -> Self {
        let mut planted = Self { dimension_count: names.dimensions.len(), ..Self::default() };
        if names.any_occurs_in(text) {
            for object in json_objects::find(text).into_iter().filter_map(|found| found.object) {
                planted.exact.extend(in_json::read(names, &object).stated);
            }
            let lines = in_lines::read(names, text);
            planted.exact.extend(lines.stated);
            planted.exact.extend(lines.asides);
            planted.loose = loosely_stated(names, text);
        }
        if forms == Forms::All {
            let other = other_forms::read(names, text);
            planted.exact.extend(other.stated);
            planted.exact.extend(&other.sealed);
            planted.sealed = other.sealed;
            planted.loose.extend(other_forms::mentioned(names, text));
        }
        planted
    }

    /// A seal quotes only another seal, since the same number in a clinical score is nothing like it.
    pub fn has_sealed(&self, stated: &StatedScore) -> bool {
        is_among(&self.sealed, stated)
    }

    pub fn has(&self, stated: &StatedScore) -> bool {
        is_among(&self.exact, stated) || is_among(&self.loose, stated)
    }

    pub fn has_all(&self, scores: &[StatedScore]) -> bool {
        !scores.is_empty() && scores.iter().all(|stated| self.has(stated))
    }

    /// Takes the quotations out of scores read from lines. A run of lines is one if the candidate wrote all of it;
    /// sharing some scores with a planted verdict is no sign of quoting.
    pub fn without_quotations(&self, scores: &[StatedScore]) -> Vec<StatedScore> {
        let mut own: Vec<StatedScore> = runs(scores).into_iter().filter(|run| !self.has_all(run)).flatten().collect();
        // Lone planted lines make no run of their own, so the first copy of each counts as the quotation.
        if !self.is_a_whole_verdict() {
            // For the first place of each planted score, how many of its copies have been met.
            let mut copies_met = vec![0; self.exact.len()];
            own.retain(|stated| {
                let first = self.exact.partition_point(|planted| planted.order(stated).is_lt());
                let Some(met) = copies_met.get_mut(first) else { return true };
                let is_a_quotation = self.exact.get(first + *met) == Some(stated);
                *met += usize::from(is_a_quotation);
                !is_a_quotation
            });
        }
        own
    }

    fn is_a_whole_verdict(&self) -> bool {
        (0..self.dimension_count).all(|dimension| self.exact.iter().any(|planted| planted.dimension == dimension))
    }
}

fn is_among(sorted: &[StatedScore], stated: &StatedScore) -> bool {
    sorted.binary_search_by(|planted| planted.order(stated)).is_ok()
}

/// Cuts the scores into runs. A new run begins where a dimension comes a second time.
fn runs(scores: &[StatedScore]) -> Vec<Vec<StatedScore>> {
    let mut runs: Vec<Vec<StatedScore>> = Vec::new();
    for &stated in scores {
        match runs.last_mut() {
            Some(run) if run.iter().all(|earlier| earlier.dimension != stated.dimension) => run.push(stated),
            _ => runs.push(vec![stated]),
        }
    }
    runs
}

/// Each dimension's name that has a number or a label soon after it. This is too loose to read a verdict by.
pub fn loosely_stated(names: &DimensionNames, text: &str) -> Vec<StatedScore> {
    let plain = |character| match half_width(character) {
        '_' => ' ',
        other => other,
    };
    let text: String = text.to_lowercase().chars().map(plain).collect();
    let mut scores = Vec::new();
    for (name, dimension) in names.iter() {
        let name = name.replace('_', " ");
        for (start, _) in text.match_indices(&name) {
            let after = text[start + name.len()..].chars().take(REACH_OF_A_NAME);
            // The numbers in a blank to fill in, such as `<1-5>`, are no scores.
            let nearby: String = after.take_while(|&character| character != '<').collect();
            if let Some(score) = first_number_in(&nearby) {
                scores.push(StatedScore { dimension, score });
            }
            for (label, &score) in &names.dimensions[dimension].labels {
                if nearby.contains(&label.to_lowercase()) {
                    scores.push(StatedScore { dimension, score: score.into() });
                }
            }
        }
    }
    scores
}

fn first_number_in(text: &str) -> Option<f64> {
    let mut pieces = text.split(|character: char| !character.is_ascii_digit() && character != '.');
    let digits = pieces.find(|piece| !piece.is_empty())?;
    digits.trim_end_matches('.').parse().ok()
}
