//! One judge against the humans on one dimension: per answer, within a case and per model.

use serde::{Deserialize, Serialize};

use super::alt_test::{self, AltTest};
use super::bias::{self, Bias};
use super::humans::HumanResult;
use super::joined::{DimensionScores, JoinedRatings};
use super::options::AgreementOptions;
use super::per_answer::{self, LevelConfusion, PerAnswer};
use super::per_model::{self, PerModel};
use super::verdict::{self, Trust, TrustEvidence};
use super::within_case::{self, WithinCase};
use crate::stats::Scale;
use crate::stats::bootstrap::Cases;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JudgeResult {
    pub judge: String,
    pub dimension: String,
    pub scale: Scale,
    /// The answers that both sides scored.
    pub n: usize,
    /// The cases that those answers belong to.
    pub cases: usize,
    pub item: PerAnswer,
    pub within_case: WithinCase,
    pub system: PerModel,
    pub confusion: Option<LevelConfusion>,
    pub alt_test: Option<AltTest>,
    pub bias: Bias,
    pub verdict: Trust,
}

/// Returns `None` if the judge scored none of the answers that humans did.
pub fn against_humans(
    joined: &JoinedRatings,
    dimension: &DimensionScores,
    judge: usize,
    humans: &HumanResult,
    options: AgreementOptions,
) -> Option<JudgeResult> {
    let AgreementOptions { bootstrap, epsilon } = options;
    let matches = joined.matches(dimension, judge);
    if matches.is_empty() {
        return None;
    }
    let cases = Cases::new(matches.iter().map(|matched| matched.answer.case));
    let per_answer = per_answer::of(&matches, &cases, dimension, bootstrap);
    let per_model = per_model::of(&matches, &cases, bootstrap);
    let verdict = verdict::weigh(&TrustEvidence {
        answers: matches.len(),
        cases: cases.count,
        scale: dimension.scale,
        per_answer: &per_answer,
        per_model: &per_model,
        ceiling: humans.ceiling,
    });
    let alt_test = if humans.raters >= alt_test::FEWEST_RATERS {
        Some(alt_test::run(&matches, joined.raters.len(), epsilon))
    } else {
        None
    };
    Some(JudgeResult {
        judge: joined.judges[judge].clone(),
        dimension: dimension.name.clone(),
        scale: dimension.scale,
        n: matches.len(),
        cases: cases.count,
        item: per_answer,
        within_case: within_case::of(&matches, bootstrap.seed),
        system: per_model,
        confusion: per_answer::confusion(&matches, dimension),
        alt_test,
        bias: bias::of(&matches, &cases, dimension.scale, bootstrap),
        verdict,
    })
}
