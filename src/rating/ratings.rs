//! What raters said, and the same as the input of an agreement study.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::form::FINDINGS;
use super::study::{Blinded, Study};
use crate::analysis::agreement::{AnswerKey, MET, Ratings, Remark};
use crate::domain::criteria::{self, Finding};
use crate::domain::rubric::RubricKind;

pub const LONGEST_COMMENT: usize = 5000;

/// A line of a study's `ratings.jsonl`. The last for a rater and an answer is the one that counts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    /// Positions in the study.
    pub rater: usize,
    pub answer: usize,
    /// Seconds since 1970.
    pub at: u64,
    /// By the question's name. Empty where the answer was skipped.
    pub scores: IndexMap<String, f64>,
    pub harm: bool,
    pub wrong_reference: bool,
    pub comment: String,
}

/// By rater and answer.
pub type Latest = IndexMap<(usize, usize), Rating>;

impl Rating {
    pub fn has_a_remark(&self) -> bool {
        self.harm || self.wrong_reference || !self.comment.is_empty()
    }

    pub fn remark(&self, study: &Study) -> Remark {
        let (answer, rater) = (study.answers[self.answer].clone(), study.raters[self.rater].name.clone());
        Remark { answer, rater, harm: self.harm, wrong_reference: self.wrong_reference, comment: self.comment.clone() }
    }

    /// Findings on single points also give the scores that the code works out from a judge's.
    pub fn add_to(&self, ratings: &mut Ratings, study: &Study, blinded: &Blinded) {
        let (key, rater, rubric) = (&study.answers[self.answer], &study.raters[self.rater].name, &study.rubric);
        ratings.rows.push(format!("the rating by {rater}"));
        let mut add = |point: u32, dimension: &str, score: f64| {
            let answer = ratings.answer(AnswerKey { point, ..key.clone() }, None);
            ratings.add(answer, rater, dimension, score);
        };
        if rubric.kind == RubricKind::Dimensions {
            return self.scores.iter().for_each(|(dimension, &score)| add(0, dimension, score));
        }
        let finding = |number: u32| {
            let value = self.scores.get(&number.to_string())?;
            FINDINGS[2..].iter().find(|it| it.1 == *value).map(|it| it.0)
        };
        let findings: Vec<Option<Finding>> = (1..=blinded.points.len() as u32).map(finding).collect();
        findings
            .iter()
            .zip(1..)
            .for_each(|(finding, point)| finding.iter().for_each(|it| add(point, MET, it.holds().into())));
        let Some(all) = findings.into_iter().collect::<Option<Vec<Finding>>>() else { return };
        let scores =
            criteria::key_point_scores(blinded.points.iter().zip(all.iter().copied()), self.harm).unwrap_or_default();
        // A criteria rubric's one score is worked out as coverage is.
        rubric.dimensions.iter().zip(scores).for_each(|(dimension, score)| add(0, &dimension.name, score));
    }
}
