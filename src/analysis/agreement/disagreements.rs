//! The answers on which each judge is furthest from the raters, with what both sides said.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::answer_key::AnswerKey;
use super::document::Remark;
use super::joined::{DimensionScores, JoinedRatings};
use super::key_matching::matching_keys;
use super::main_dimension::in_the_main_dimensions;
use super::ratings::{AnswerText, Ratings};
use crate::domain::notice::Result;
use crate::stats::settle;
use crate::text::identifiers::{Masker, Search};

const MOST_FOR_A_JUDGE: usize = 50;

pub struct ExplainedDisagreement {
    pub judge: String,
    pub dimension: String,
    pub answer: AnswerKey,
    pub judge_score: f64,
    /// The raters' mean.
    pub human_score: f64,
    pub by_rater: IndexMap<String, f64>,
    /// The scores in the other dimensions of the same answer.
    pub beside: Vec<ScoresInADimension>,
    pub text: Option<AnswerText>,
    /// A jury has its members' reasons.
    pub judges_reasons: Reasons,
    pub raters_reasons: Reasons,
}

pub struct ScoresInADimension {
    pub dimension: String,
    pub judge: f64,
    pub human: f64,
}

/// Who said what, if that is known. A file with a row for each dimension may repeat a comment.
pub type Reasons = IndexSet<(String, String)>;

impl ExplainedDisagreement {
    pub fn mask_the_reasons(&mut self) {
        let mut masker = Masker::default();
        for reasons in [&mut self.judges_reasons, &mut self.raters_reasons] {
            *reasons =
                reasons.iter().map(|(author, text)| (author.clone(), masker.mask(text, Search::Everything))).collect();
        }
    }
}

/// Each judge's stand together, the largest as a share of its scale first.
pub fn largest_disagreements(
    joined: &JoinedRatings,
    humans: &Ratings,
    judges: &Ratings,
    remarks: &[Remark],
) -> Result<Vec<ExplainedDisagreement>> {
    let rated_keys = matching_keys(humans, judges)?;
    let mut raters_reasons = reasons_by_answer(humans, &rated_keys);
    for remark in remarks.iter().filter(|remark| !remark.comment.is_empty()) {
        raters_reasons.entry(&remark.answer).or_default().insert((remark.rater.clone(), remark.comment.clone()));
    }
    let judges_reasons = reasons_by_answer(judges, &Vec::from_iter(judges.answers.keys()));

    let mut all = Vec::new();
    for (judge, name) in joined.judges.iter().enumerate() {
        for Gap { dimension, answer, judge_score, human_score } in widest_gaps(joined, judge) {
            let key = &joined.answers[answer].key;
            let whole = AnswerKey { point: 0, ..key.clone() };
            let mut own_reasons = judges_reasons.get(key).cloned().unwrap_or_default();
            own_reasons.retain(|(author, _)| author == name || name.split('+').any(|member| member == author));
            let scores_by_rater = dimension.humans[answer].iter();
            all.push(ExplainedDisagreement {
                judge: name.clone(),
                dimension: dimension.name.clone(),
                answer: key.clone(),
                judge_score,
                human_score,
                by_rater: scores_by_rater.map(|given| (joined.raters[given.rater].clone(), given.score)).collect(),
                beside: scores_beside(dimension, joined, judge, answer),
                text: [judges, humans].into_iter().find_map(|side| side.answers.get(&whole)?.clone()),
                judges_reasons: own_reasons,
                raters_reasons: raters_reasons.get(key).or(raters_reasons.get(&whole)).cloned().unwrap_or_default(),
            });
        }
    }
    Ok(all)
}

/// `keys` has what each of the side's answers goes by once it is joined.
fn reasons_by_answer<'a>(side: &Ratings, keys: &[&'a AnswerKey]) -> FxHashMap<&'a AnswerKey, Reasons> {
    let mut by_answer: FxHashMap<&AnswerKey, Reasons> = FxHashMap::default();
    for reason in &side.reasons {
        by_answer.entry(keys[reason.answer]).or_default().insert((reason.rater.clone(), reason.text.clone()));
    }
    by_answer
}

struct Gap<'a> {
    dimension: &'a DimensionScores,
    answer: usize,
    judge_score: f64,
    human_score: f64,
}

impl Gap<'_> {
    fn share_of_the_scale(&self) -> f64 {
        let scale = self.dimension.scale;
        settle((self.judge_score - self.human_score).abs() / (scale.max - scale.min))
    }
}

fn widest_gaps(joined: &JoinedRatings, judge: usize) -> Vec<Gap<'_>> {
    let mut gaps = Vec::new();
    for dimension in in_the_main_dimensions(&joined.dimensions, |dimension| &dimension.name) {
        for answer in 0..joined.answers.len() {
            let Some(judge_score) = dimension.judge_score(judge, answer) else { continue };
            let Some(human_score) = dimension.human_mean(answer) else { continue };
            gaps.push(Gap { dimension, answer, judge_score, human_score });
        }
    }
    gaps.retain(|gap| gap.share_of_the_scale() > 0.0);
    gaps.sort_by(|one, other| other.share_of_the_scale().total_cmp(&one.share_of_the_scale()));
    gaps.truncate(MOST_FOR_A_JUDGE);
    gaps
}

fn scores_beside(
    shown: &DimensionScores,
    joined: &JoinedRatings,
    judge: usize,
    answer: usize,
) -> Vec<ScoresInADimension> {
    let mut beside = Vec::new();
    for dimension in joined.dimensions.iter().filter(|dimension| dimension.name != shown.name) {
        if let (Some(judge), Some(human)) = (dimension.judge_score(judge, answer), dimension.human_mean(answer)) {
            beside.push(ScoresInADimension { dimension: dimension.name.clone(), judge, human });
        }
    }
    beside
}
