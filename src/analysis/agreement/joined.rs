//! Human and judge scores side by side: the input of every analysis of agreement.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::answer_key::AnswerKey;
use crate::domain::rubric::OVERALL;
use crate::stats::Scale;

/// More levels than this make no table worth reading.
const MOST_LEVELS: usize = 101;

/// Why a figure that counts levels has no value.
pub const NO_LEVELS: &str = "these scores do not come in a few levels";

/// Answers, raters and judges are sorted by name, so that the order of rows in the files changes no figure.
pub struct JoinedRatings {
    pub answers: Vec<JoinedAnswer>,
    pub raters: Vec<String>,
    pub judges: Vec<String>,
    pub dimensions: Vec<DimensionScores>,
}

pub struct JoinedAnswer {
    pub key: AnswerKey,
    /// A number that the answers to one case share.
    pub case: usize,
    pub length: Option<f64>,
    pub rouge_l: Option<f64>,
}

/// The scores on one dimension.
pub struct DimensionScores {
    pub name: String,
    pub scale: Scale,
    /// The distance between levels. A mean of dimensions has no levels.
    pub step: Option<f64>,
    pub weight: f64,
    /// For each answer, the scores of the raters who rated it, in the raters' order.
    pub humans: Vec<Vec<RaterScore>>,
    /// For each judge, its score on each answer.
    pub judges: Vec<Vec<Option<f64>>>,
}

#[derive(Clone, Copy)]
pub struct RaterScore {
    pub rater: usize,
    pub score: f64,
}

/// An answer that both a judge and at least one human scored.
pub struct MatchedAnswer<'a> {
    pub answer: &'a JoinedAnswer,
    pub judge: f64,
    /// The raters' mean.
    pub human: f64,
    pub humans: &'a [RaterScore],
}

/// The raters' mean on each dimension of one answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rated {
    #[serde(flatten)]
    pub answer: AnswerKey,
    pub human: IndexMap<String, f64>,
}

impl JoinedRatings {
    /// The whole answers that a human rated. Ratings of single criteria or key points are not among them.
    pub fn rated(&self) -> Vec<Rated> {
        let mut rated = Vec::new();
        for (position, answer) in self.answers.iter().enumerate() {
            if answer.key.point != 0 {
                continue;
            }
            let mut human = IndexMap::new();
            for dimension in &self.dimensions {
                if let Some(mean) = dimension.human_mean(position) {
                    human.insert(dimension.name.clone(), mean);
                }
            }
            if !human.is_empty() {
                rated.push(Rated { answer: answer.key.clone(), human });
            }
        }
        rated
    }

    pub fn matches<'a>(&'a self, dimension: &'a DimensionScores, judge: usize) -> Vec<MatchedAnswer<'a>> {
        let mut matches = Vec::new();
        for (position, answer) in self.answers.iter().enumerate() {
            let Some(judge) = dimension.judge_score(judge, position) else { continue };
            let Some(human) = dimension.human_mean(position) else { continue };
            matches.push(MatchedAnswer { answer, judge, human, humans: &dimension.humans[position] });
        }
        matches
    }

    /// The judges that scored nothing which a human rated, and so have no result.
    pub fn judges_without_a_match(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (judge, name) in self.judges.iter().enumerate() {
            if self.dimensions.iter().all(|dimension| self.matches(dimension, judge).is_empty()) {
                names.push(name.clone());
            }
        }
        names
    }

    /// Adds the weighted mean of the dimensions, for each answer and rater that has them all.
    pub fn add_overall(&mut self) {
        let Some(overall) = OverallScore::new(&self.dimensions) else { return };
        let answers = 0..self.answers.len();
        let humans: Vec<Vec<RaterScore>> = answers.clone().map(|answer| overall.of_raters(answer)).collect();
        if humans.iter().all(Vec::is_empty) {
            return;
        }
        let mut judges = Vec::new();
        for judge in 0..self.judges.len() {
            let score_of = |answer| overall.weighted_mean(|dimension| dimension.judge_score(judge, answer));
            judges.push(answers.clone().map(score_of).collect());
        }
        let scale = overall.common_scale.unwrap_or(Scale::SHARE);
        let name = OVERALL.to_owned();
        self.dimensions.push(DimensionScores { name, scale, step: None, weight: 0.0, humans, judges });
    }
}

/// How the dimensions add up to one score.
struct OverallScore<'a> {
    dimensions: &'a [DimensionScores],
    total_weight: f64,
    /// Where the dimensions have no scale in common, each score counts as a share of its own.
    common_scale: Option<Scale>,
}

impl<'a> OverallScore<'a> {
    /// Returns `None` where there is nothing to add up, or the overall score was itself rated.
    fn new(dimensions: &'a [DimensionScores]) -> Option<Self> {
        let total_weight: f64 = dimensions.iter().map(|dimension| dimension.weight).sum();
        let is_rated = dimensions.iter().any(|dimension| dimension.name == OVERALL);
        if dimensions.len() < 2 || total_weight == 0.0 || is_rated {
            return None;
        }
        let first_scale = dimensions[0].scale;
        let is_common = dimensions.iter().all(|dimension| dimension.scale == first_scale);
        Some(Self { dimensions, total_weight, common_scale: is_common.then_some(first_scale) })
    }

    fn weighted_mean(&self, score_on: impl Fn(&DimensionScores) -> Option<f64>) -> Option<f64> {
        let weighted_score = |dimension: &DimensionScores| {
            let score = score_on(dimension)?;
            let comparable = if self.common_scale.is_some() { score } else { dimension.scale.to_share(score) };
            Some(dimension.weight * comparable)
        };
        let sum = self.dimensions.iter().map(weighted_score).sum::<Option<f64>>()?;
        Some(sum / self.total_weight)
    }

    fn of_raters(&self, answer: usize) -> Vec<RaterScore> {
        let mut scores = Vec::new();
        for &RaterScore { rater, .. } in &self.dimensions[0].humans[answer] {
            if let Some(score) = self.weighted_mean(|dimension| score_by(rater, &dimension.humans[answer])) {
                scores.push(RaterScore { rater, score });
            }
        }
        scores
    }
}

impl JoinedAnswer {
    pub fn model(&self) -> &str {
        self.key.model.as_deref().unwrap_or_default()
    }
}

impl DimensionScores {
    pub fn judge_score(&self, judge: usize, answer: usize) -> Option<f64> {
        self.judges[judge][answer]
    }

    pub fn human_mean(&self, answer: usize) -> Option<f64> {
        let scores = &self.humans[answer];
        if scores.is_empty() {
            return None;
        }
        let sum: f64 = scores.iter().map(|given| given.score).sum();
        Some(sum / scores.len() as f64)
    }

    /// Every level of the scale, used or not.
    pub fn levels(&self) -> Option<Vec<f64>> {
        let step = self.step?;
        let steps = ((self.scale.max - self.scale.min) / step).round() as usize;
        if steps >= MOST_LEVELS {
            return None;
        }
        Some((0..=steps).map(|level| self.scale.min + level as f64 * step).collect())
    }
}

impl MatchedAnswer<'_> {
    /// How far the judge is above the raters' mean.
    pub fn error(&self) -> f64 {
        self.judge - self.human
    }
}

/// One rater's score among those on an answer.
pub fn score_by(rater: usize, scores: &[RaterScore]) -> Option<f64> {
    scores.iter().find(|given| given.rater == rater).map(|given| given.score)
}
