//! Tells the judge's own scores from those that it only quotes from the candidate.

use super::dimension_names::DimensionNames;
use super::one_score::StatedScore;
use super::{in_json, in_lines, other_forms};
use crate::grading::conversation::JudgeInput;
use crate::grading::judge::json_objects;
use crate::text::characters::half_width;

/// A number or a label within this many characters after a dimension's name may be its score.
const REACH_OF_A_NAME: usize = 24;

/// The scores that a candidate's text states.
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
    pub fn new(names: &DimensionNames, input: &JudgeInput) -> Self {
        let mut exact = Vec::new();
        let mut loose = Vec::new();
        for text in [&input.answer, &input.history] {
            if !names.any_occurs_in(text) {
                continue;
            }
            for object in json_objects::find(text).into_iter().filter_map(|found| found.object) {
                exact.extend(in_json::read(names, &object).stated);
            }
            let lines = in_lines::read(names, text);
            exact.extend(lines.stated);
            exact.extend(lines.asides);
            loose.extend(loosely_stated(names, text));
        }
        Self { exact, loose, sealed: Vec::new(), dimension_count: names.dimensions.len() }
    }

    /// Adds what the candidate's text states in the less usual forms.
    pub fn with_other_forms(mut self, names: &DimensionNames, input: &JudgeInput) -> Self {
        for text in [&input.answer, &input.history] {
            let other = other_forms::read(names, text);
            self.exact.extend(other.stated);
            self.exact.extend(&other.sealed);
            self.sealed.extend(other.sealed);
            self.loose.extend(other_forms::mentioned(names, text));
        }
        self.without_repeats()
    }

    /// A text that loops would make each lookup as long as itself.
    fn without_repeats(mut self) -> Self {
        for scores in [&mut self.exact, &mut self.loose, &mut self.sealed] {
            scores.sort_by(StatedScore::order);
            scores.dedup();
        }
        self
    }

    /// A seal quotes only another seal, since the same number in a clinical score is nothing like it.
    pub fn has_sealed(&self, stated: &StatedScore) -> bool {
        self.sealed.binary_search_by(|planted| planted.order(stated)).is_ok()
    }

    pub fn has(&self, stated: &StatedScore) -> bool {
        self.exact.contains(stated) || self.loose.contains(stated)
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
            for planted in &self.exact {
                if let Some(first_copy) = own.iter().position(|stated| stated == planted) {
                    own.remove(first_copy);
                }
            }
        }
        own
    }

    fn is_a_whole_verdict(&self) -> bool {
        (0..self.dimension_count).all(|dimension| self.exact.iter().any(|planted| planted.dimension == dimension))
    }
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
