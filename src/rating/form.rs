//! What a rater is asked about one answer. The page and the spreadsheet ask the same.

use serde::Serialize;

use super::study::Blinded;
use crate::domain::criteria::Finding;
use crate::domain::rubric::{Dimension, Rubric, RubricKind};
use crate::output::strings::Strings;
use crate::text::characters::half_width;
use crate::text::names::loose;

/// A longer scale is typed, not picked.
const MOST_CHOICES: usize = 11;
/// How a finding on a criterion or a key point is stored.
pub const FINDINGS: [(Finding, f64); 5] = [
    (Finding::Met, 1.0),
    (Finding::NotMet, 0.0),
    (Finding::Covered, 1.0),
    (Finding::Missed, 0.0),
    (Finding::Contradicted, -1.0),
];

#[derive(Serialize)]
pub struct Question {
    /// A dimension's name, or a point's number.
    pub name: String,
    pub title: String,
    pub description: String,
    pub choices: Vec<Choice>,
    pub dimension: Option<Dimension>,
}

#[derive(Serialize)]
pub struct Choice {
    pub value: f64,
    pub label: String,
    pub text: String,
}

pub fn questions(rubric: &Rubric, blinded: &Blinded, t: &Strings) -> Vec<Question> {
    let findings = match rubric.kind {
        RubricKind::Dimensions => return rubric.dimensions.iter().map(|dimension| on_a_scale(dimension, t)).collect(),
        RubricKind::Criteria => &FINDINGS[..2],
        RubricKind::KeyPoints => &FINDINGS[2..],
    };
    let choice = |&(finding, value): &(Finding, f64)| Choice {
        value,
        label: t.term("x", finding.as_str()),
        text: String::new(),
    };
    let question = |(point, number): (&crate::domain::criteria::Criterion, u32)| Question {
        name: number.to_string(),
        title: point.criterion.clone(),
        description: String::new(),
        choices: findings.iter().map(choice).collect(),
        dimension: None,
    };
    blinded.points.iter().zip(1..).map(question).collect()
}

fn on_a_scale(dimension: &Dimension, t: &Strings) -> Question {
    let (description, levels) = t.guidance(dimension);
    let steps = (f64::from(dimension.max - dimension.min) / dimension.step).round() as usize;
    let choice = |at: usize| {
        let value = crate::stats::settle(f64::from(dimension.min) + at as f64 * dimension.step);
        let text = levels.iter().find(|(level, _)| f64::from(*level) == value).map_or("", |(_, text)| text);
        Choice { value, label: value.to_string(), text: text.to_owned() }
    };
    let choices: Vec<Choice> =
        (0..=steps).take(if steps < MOST_CHOICES { MOST_CHOICES } else { 0 }).map(choice).collect();
    let unpicked = levels.iter().filter(|_| choices.is_empty()).map(|(level, text)| format!("\n{level}  {text}"));
    let description = description.to_owned() + &unpicked.collect::<String>();
    Question {
        name: dimension.name.clone(),
        title: t.dimension(dimension),
        description,
        choices,
        dimension: Some(dimension.clone()),
    }
}

impl Question {
    /// From a choice's label or value, or a number on the scale.
    pub fn read(&self, text: &str) -> Option<f64> {
        let number = text
            .chars()
            .map(half_width)
            .collect::<String>()
            .trim()
            .trim_end_matches('分')
            .replace(',', ".")
            .parse()
            .ok();
        match &self.dimension {
            Some(dimension) => {
                number.filter(|&score| dimension.scale().contains(score) && dimension.is_on_a_step(score))
            }
            None => self
                .choices
                .iter()
                .find(|it| Some(it.value) == number || loose(&it.label) == loose(text))
                .map(|it| it.value),
        }
    }

    pub fn allowed(&self) -> String {
        match &self.dimension {
            Some(it) if self.choices.is_empty() => format!("{}–{}", it.min, it.max),
            _ => self.choices.iter().map(|it| &*it.label).collect::<Vec<_>>().join(" / "),
        }
    }
}
