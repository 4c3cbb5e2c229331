//! What raters said, and the scores that follow from it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::questions;
use super::sheet_origin::SheetOrigin;
use super::study::{Assignment, BlindedAnswer, Study, StudyAnswer};
use crate::analysis::agreement::{FINDING, MET, Remark};
use crate::domain::criteria::{self, Finding};
use crate::domain::rubric::{Rubric, RubricKind};

pub const LONGEST_COMMENT: usize = 5000;
/// A score of the whole answer has this in place of the number of a point.
const WHOLE_ANSWER: u32 = 0;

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

/// A line of a study's `ratings.jsonl`. The last for a rater and an answer is the one that counts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RatingLine {
    #[serde(flatten)]
    pub rating: Rating,
    /// A rating that was given on the page has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<SheetOrigin>,
}

/// How far one rater has come with one answer. The organiser and the rater both go by this.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AnswerState {
    /// A rating that came half filled from a sheet is still open.
    Open,
    Skipped,
    Rated,
}

/// One score, as it is set beside a judge's.
pub struct GivenScore {
    /// The number of the criterion or key point, from 1. It is 0 for the whole answer.
    pub point: u32,
    pub dimension: String,
    pub score: f64,
    /// A point's score does not tell one that is missed from one that is contradicted.
    pub finding: Option<Finding>,
}

/// The ratings that count.
pub type LatestRatings = IndexMap<Assignment, Rating>;

impl AnswerState {
    pub fn of(rating: Option<&Rating>, answer: &StudyAnswer) -> Self {
        match rating {
            Some(rating) if rating.is_skipped() => Self::Skipped,
            Some(rating) if rating.scores.len() >= answer.questions => Self::Rated,
            _ => Self::Open,
        }
    }
}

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

    /// Under the safety rubric, harm is the question itself.
    pub fn finds_harm(&self, rubric: &Rubric) -> bool {
        self.harm || (rubric.kind == RubricKind::Safety && self.scores.values().any(|&score| score > 0.0))
    }

    pub fn has_too_long_a_comment(&self) -> bool {
        self.comment.chars().count() > LONGEST_COMMENT
    }

    /// Findings on single points also give the scores that the code works out from a judge's.
    pub fn given_scores(&self, rubric: &Rubric, blinded: &BlindedAnswer) -> Vec<GivenScore> {
        let of_the_whole = |dimension: &String, score: f64| GivenScore {
            point: WHOLE_ANSWER,
            dimension: dimension.clone(),
            score,
            finding: None,
        };
        if !questions::are_on_points(rubric) {
            return self.scores.iter().map(|(dimension, &score)| of_the_whole(dimension, score)).collect();
        }

        let are_claims = rubric.kind == RubricKind::Faithfulness;
        let mut given = Vec::new();
        let mut findings = Vec::new();
        for point in 1..=blinded.points.len() as u32 {
            let Some(&value) = self.scores.get(&point.to_string()) else { continue };
            let Some(finding) = questions::finding_of(rubric, value) else { continue };
            let (dimension, score) = if are_claims { (FINDING, value) } else { (MET, f64::from(finding.holds())) };
            given.push(GivenScore { point, dimension: dimension.to_owned(), score, finding: Some(finding) });
            findings.push(finding);
        }
        // The shares of claims are worked out later, as they are for ratings from files.
        if are_claims || findings.len() < blinded.points.len() {
            return given;
        }
        let marked = blinded.points.iter().zip(findings.iter().copied());
        let scores = if rubric.kind == RubricKind::Criteria {
            criteria::share_of_points(marked.map(|(point, finding)| (point, finding.holds()))).map(|share| vec![share])
        } else {
            criteria::key_point_scores(marked, self.harm)
        };
        for (dimension, score) in rubric.dimensions.iter().zip(scores.unwrap_or_default()) {
            given.push(of_the_whole(&dimension.name, score));
        }
        given
    }
}

/// The flags and comments among the ratings.
pub fn remarks(latest: &LatestRatings, study: &Study) -> Vec<Remark> {
    let as_remark = |rating: &Rating| Remark {
        answer: study.answers[rating.answer].key.clone(),
        rater: study.raters[rating.rater].name.clone(),
        harm: rating.finds_harm(&study.rubric),
        wrong_reference: rating.wrong_reference,
        comment: rating.comment.clone(),
    };
    let says_something = |rating: &&Rating| rating.has_a_remark() || rating.finds_harm(&study.rubric);
    latest.values().filter(says_something).map(as_remark).collect()
}
