//! What raters said, and the same as the input of an agreement study.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::questions;
use super::study::{Assignment, BlindedAnswer, Study};
use crate::analysis::agreement::{AnswerKey, FINDING, MET, Ratings, Remark};
use crate::domain::criteria;
use crate::domain::notice::kinds;
use crate::domain::rubric::RubricKind;

pub const LONGEST_COMMENT: usize = 5000;
/// A score of the whole answer has this in place of the number of a point.
const WHOLE_ANSWER: u32 = 0;

/// A line of a study's `ratings.jsonl`. The last for a rater and an answer is the one that counts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    /// A position in the study's raters.
    pub rater: usize,
    /// A position in the study's answers.
    pub answer: usize,
    /// Seconds since 1970.
    pub at: u64,
    /// The scores go by the question's name. There are none where the answer was skipped.
    pub scores: IndexMap<String, f64>,
    pub harm: bool,
    pub wrong_reference: bool,
    pub comment: String,
}

/// The ratings that count.
pub type LatestRatings = IndexMap<Assignment, Rating>;

impl Rating {
    pub fn blank(assignment: Assignment) -> Self {
        Self { rater: assignment.rater, answer: assignment.answer, ..Self::default() }
    }

    pub fn assignment(&self) -> Assignment {
        Assignment { rater: self.rater, answer: self.answer }
    }

    pub fn is_skipped(&self) -> bool {
        self.scores.is_empty()
    }

    pub fn has_a_remark(&self) -> bool {
        self.harm || self.wrong_reference || !self.comment.is_empty()
    }

    pub fn has_too_long_a_comment(&self) -> bool {
        self.comment.chars().count() > LONGEST_COMMENT
    }

    /// Findings on single points also give the scores that the code works out from a judge's.
    pub fn add_to(&self, ratings: &mut Ratings, study: &Study, blinded: &BlindedAnswer) {
        let key = &study.answers[self.answer];
        let rater = &study.raters[self.rater].name;
        ratings.rows.push(StudyRatingPlace::ByRater { rater: rater.clone() });
        let mut add = |point: u32, dimension: &str, score: f64| {
            let answer = ratings.answer(AnswerKey { point, ..key.clone() }, None);
            ratings.add(answer, rater, dimension, score);
        };
        if study.rubric.kind == RubricKind::Dimensions {
            for (dimension, &score) in &self.scores {
                add(WHOLE_ANSWER, dimension, score);
            }
            return;
        }

        if study.rubric.kind == RubricKind::Faithfulness {
            for point in 1..=blinded.points.len() as u32 {
                if let Some(&score) = self.scores.get(&point.to_string()) {
                    add(point, FINDING, score);
                }
            }
            return;
        }

        let mut findings = Vec::new();
        for point in 1..=blinded.points.len() as u32 {
            if let Some(finding) = self.scores.get(&point.to_string()).copied().and_then(questions::finding_of) {
                add(point, MET, if finding.holds() { 1.0 } else { 0.0 });
                findings.push(finding);
            }
        }
        if findings.len() < blinded.points.len() {
            return;
        }
        // A criteria rubric's one score is worked out as coverage is.
        let scores = criteria::key_point_scores(blinded.points.iter().zip(findings.iter().copied()), self.harm);
        for (dimension, score) in study.rubric.dimensions.iter().zip(scores.unwrap_or_default()) {
            add(WHOLE_ANSWER, &dimension.name, score);
        }
    }
}

/// The flags and comments among the ratings.
pub fn remarks(latest: &LatestRatings, study: &Study) -> Vec<Remark> {
    let as_remark = |rating: &Rating| Remark {
        answer: study.answers[rating.answer].clone(),
        rater: study.raters[rating.rater].name.clone(),
        harm: rating.harm,
        wrong_reference: rating.wrong_reference,
        comment: rating.comment.clone(),
    };
    latest.values().filter(|rating| rating.has_a_remark()).map(as_remark).collect()
}

kinds! {
    /// Where a rating stands, for a message about it.
    enum StudyRatingPlace {
        ByRater { rater: String } => {
            en: "the rating by {rater}",
            zh: "{rater} 的评分",
        }
    }
}
