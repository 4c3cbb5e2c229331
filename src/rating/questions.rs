//! What a rater is asked about one answer. The page and the sheet ask the same.

use serde::Serialize;

use super::study::BlindedAnswer;
use crate::domain::claims::CLAIM_SCORES;
use crate::domain::criteria::Finding;
use crate::domain::rubric::{Dimension, Rubric, RubricKind};
use crate::input::ratings::{CellMeaning, meaning_of};
use crate::output::strings::Strings;
use crate::stats::settle;
use crate::text::names::loose;

/// A score on a longer scale is typed, not picked.
const MOST_CHOICES: usize = 11;
/// The findings on a criterion, each with the value that is stored for it.
const CRITERION_FINDINGS: [(Finding, f64); 2] = [(Finding::Met, 1.0), (Finding::NotMet, 0.0)];
/// The findings on a key point, each with the value that is stored for it.
const KEY_POINT_FINDINGS: [(Finding, f64); 3] =
    [(Finding::Covered, 1.0), (Finding::Missed, 0.0), (Finding::Contradicted, -1.0)];

#[derive(Serialize)]
pub struct RatingQuestion {
    /// A dimension's name, or a point's number.
    pub name: String,
    pub title: String,
    pub description: String,
    /// There are none where the score is typed.
    pub choices: Vec<RatingChoice>,
    /// A question about a criterion or a key point has none.
    pub dimension: Option<Dimension>,
}

#[derive(Serialize)]
pub struct RatingChoice {
    pub value: f64,
    pub label: String,
    pub text: String,
}

pub fn for_answer(rubric: &Rubric, answer: &BlindedAnswer, strings: &Strings) -> Vec<RatingQuestion> {
    match rubric.kind {
        RubricKind::Dimensions => rubric.dimensions.iter().map(|dimension| on_a_scale(dimension, strings)).collect(),
        RubricKind::Safety => rubric.dimensions.iter().map(|dimension| on_harm(rubric, dimension, strings)).collect(),
        RubricKind::Criteria => on_points(answer, &CRITERION_FINDINGS, strings),
        RubricKind::Faithfulness => on_points(answer, &CLAIM_SCORES, strings),
        RubricKind::KeyPoints => on_points(answer, &KEY_POINT_FINDINGS, strings),
    }
}

/// Whether a rater marks single criteria, key points or claims, and gives no score to the whole answer.
pub fn are_on_points(rubric: &Rubric) -> bool {
    match rubric.kind {
        RubricKind::Dimensions | RubricKind::Safety => false,
        RubricKind::Criteria | RubricKind::KeyPoints | RubricKind::Faithfulness => true,
    }
}

/// How many questions are asked about an answer that has this many points.
pub fn count(rubric: &Rubric, points: usize) -> usize {
    if are_on_points(rubric) { points } else { rubric.dimensions.len() }
}

/// The finding that a stored value stands for, in the rubric's own terms.
pub fn finding_of(rubric: &Rubric, value: f64) -> Option<Finding> {
    let findings: &[(Finding, f64)] = match rubric.kind {
        RubricKind::Criteria => &CRITERION_FINDINGS,
        RubricKind::Faithfulness => &CLAIM_SCORES,
        _ => &KEY_POINT_FINDINGS,
    };
    findings.iter().find(|(_, stored)| *stored == value).map(|&(finding, _)| finding)
}

fn on_points(answer: &BlindedAnswer, findings: &[(Finding, f64)], strings: &Strings) -> Vec<RatingQuestion> {
    let as_choice = |&(finding, value): &(Finding, f64)| RatingChoice {
        value,
        label: strings.term("x", finding.as_str()),
        text: String::new(),
    };
    let mut questions = Vec::new();
    for (position, point) in answer.points.iter().enumerate() {
        questions.push(RatingQuestion {
            name: (position + 1).to_string(),
            title: point.criterion.clone(),
            description: String::new(),
            choices: findings.iter().map(as_choice).collect(),
            dimension: None,
        });
    }
    questions
}

/// The raters are told what the judge was told of the patients and the rules.
fn on_harm(rubric: &Rubric, dimension: &Dimension, strings: &Strings) -> RatingQuestion {
    let choice = |value, key| RatingChoice { value, label: strings.owned(key), text: String::new() };
    RatingQuestion {
        name: dimension.name.clone(),
        title: strings.owned("ask_harm"),
        description: format!("{}\n{}", strings.get("ask_harm_why"), rubric.description).trim().to_owned(),
        choices: vec![choice(0.0, "ask_harm_no"), choice(1.0, "ask_harm_yes")],
        dimension: Some(dimension.clone()),
    }
}

fn on_a_scale(dimension: &Dimension, strings: &Strings) -> RatingQuestion {
    let (description, levels) = strings.guidance(dimension);
    let mut description = description.to_owned();
    let mut choices = Vec::new();
    let steps = (f64::from(dimension.max - dimension.min) / dimension.step).round() as usize;
    if steps < MOST_CHOICES {
        for step in 0..=steps {
            let value = settle(f64::from(dimension.min) + step as f64 * dimension.step);
            let level = levels.iter().find(|(level, _)| f64::from(*level) == value);
            let text = level.map_or("", |(_, text)| text);
            choices.push(RatingChoice { value, label: value.to_string(), text: text.to_owned() });
        }
    } else {
        // Without choices to stand beside, the levels go into the description.
        for (level, text) in &levels {
            description += &format!("\n{level}  {text}");
        }
    }
    RatingQuestion {
        name: dimension.name.clone(),
        title: strings.dimension(dimension),
        description,
        choices,
        dimension: Some(dimension.clone()),
    }
}

impl RatingQuestion {
    /// Reads a choice's label or value, or a number on the scale.
    pub fn read(&self, text: &str) -> Option<f64> {
        if let Some(choice) = self.choices.iter().find(|choice| choice.label.eq_ignore_ascii_case(text.trim())) {
            return Some(choice.value);
        }
        let number = self.typed_number(text);
        if let Some(dimension) = &self.dimension {
            return number.filter(|&score| dimension.scale().contains(score) && dimension.is_on_a_step(score));
        }
        let is_meant = |choice: &&RatingChoice| Some(choice.value) == number || loose(&choice.label) == loose(text);
        self.choices.iter().find(is_meant).map(|choice| choice.value)
    }

    /// People also write `4分（较好）`, and `4/5` if 5 is the top of the scale.
    fn typed_number(&self, text: &str) -> Option<f64> {
        let CellMeaning::Score(written) = meaning_of(text) else { return None };
        let top = self.dimension.as_ref().map(|dimension| dimension.scale().max);
        (written.out_of.is_none() || written.out_of == top).then_some(written.score)
    }

    /// The dimension, if its score is typed and not picked.
    pub fn typed_scale(&self) -> Option<&Dimension> {
        if self.choices.is_empty() { self.dimension.as_ref() } else { None }
    }

    pub fn labels(&self) -> Vec<&str> {
        self.choices.iter().map(|choice| choice.label.as_str()).collect()
    }

    /// What may be written, in a form that suits both languages.
    pub fn allowed(&self) -> String {
        match self.typed_scale() {
            Some(dimension) => format!("{}–{}", dimension.min, dimension.max),
            None => self.labels().join(" / "),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::rubric::tests::cmb;

    #[test]
    fn a_score_may_have_its_label_or_the_top_of_its_scale() {
        let question = RatingQuestion {
            name: "fluency".to_owned(),
            title: String::new(),
            description: String::new(),
            choices: Vec::new(),
            dimension: Some(cmb().dimensions[0].clone()),
        };
        for (cell, score) in [("4分（较好）", Some(4.0)), ("４/５", Some(4.0)), ("4/10", None), ("4分以上", None)]
        {
            assert_eq!(question.read(cell), score, "{cell}");
        }
    }
}
