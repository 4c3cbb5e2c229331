//! The raters against each other: the ceiling for any judge.

use serde::{Deserialize, Serialize};

use super::claims::{FINDING, FINDING_SCALE};
use super::correlations::{ScorePair, spearman};
use super::joined::{DimensionScores, JoinedRatings, NO_LEVELS, RaterScore, score_by};
use crate::stats::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use crate::stats::correlation::Levels;
use crate::stats::reliability::{ac2, fleiss_kappa, intraclass_correlations, krippendorff_alphas};
use crate::stats::{Estimate, clustered, mean_interval};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HumanResult {
    pub dimension: String,
    pub raters: usize,
    pub items: usize,
    /// The answers with two or more raters.
    pub shared_items: usize,
    /// The answers that all raters scored, which are the ones that ICC uses.
    pub icc_items: usize,
    pub alpha_ordinal: Estimate,
    pub alpha_interval: Estimate,
    pub icc_a1: Estimate,
    pub icc_c1: Estimate,
    pub ac2_quadratic: Estimate,
    /// The mean of `each_rater`'s Spearman, weighted by answers.
    pub ceiling: Option<f64>,
    pub each_rater: Vec<RaterResult>,
    /// Findings on claims are labels, for which papers give these figures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<LabelAgreement>,
}

/// Its figures are of the claims with two or more raters.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LabelAgreement {
    pub fleiss_kappa: Estimate,
    /// The share of claims on which all their raters agree.
    pub unanimous: f64,
}

/// One rater against the mean of the others.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RaterResult {
    pub rater: String,
    pub n: usize,
    pub spearman: Estimate,
    pub mean_error: Estimate,
}

/// The scores on an answer that at least one human rated.
struct HumanScores<'a> {
    case: usize,
    scores: &'a [RaterScore],
}

struct Reliability {
    alpha_ordinal: Estimate,
    alpha_interval: Estimate,
    icc_a1: Estimate,
    icc_c1: Estimate,
    ac2_quadratic: Estimate,
}

pub fn against_each_other(joined: &JoinedRatings, dimension: &DimensionScores, bootstrap: Bootstrap) -> HumanResult {
    let mut rated = Vec::new();
    for (answer, scores) in joined.answers.iter().zip(&dimension.humans) {
        if !scores.is_empty() {
            rated.push(HumanScores { case: answer.case, scores });
        }
    }
    let has_rated = |&rater: &usize| rated.iter().any(|answer| score_by(rater, answer.scores).is_some());
    let active_raters: Vec<usize> = (0..joined.raters.len()).filter(has_rated).collect();

    let mut each_rater = Vec::new();
    for &rater in &active_raters {
        let pairs = against_the_others(rater, &rated);
        if pairs.is_empty() {
            continue;
        }
        let errors = clustered(pairs.iter().map(|pair| (pair.case, pair.checked - pair.against)));
        each_rater.push(RaterResult {
            rater: joined.raters[rater].clone(),
            n: pairs.len(),
            spearman: spearman(&pairs, bootstrap),
            mean_error: mean_interval(errors, dimension.scale.of_differences(), bootstrap.seed),
        });
    }

    let raters = active_raters.len();
    let rated_by_at_least = |fewest: usize| rated.iter().filter(|answer| answer.scores.len() >= fewest).count();
    let Reliability { alpha_ordinal, alpha_interval, icc_a1, icc_c1, ac2_quadratic } =
        reliability(&rated, raters, dimension, bootstrap);
    let is_of_claims = dimension.name == FINDING && dimension.scale == FINDING_SCALE;
    HumanResult {
        dimension: dimension.name.clone(),
        raters,
        items: rated.len(),
        shared_items: rated_by_at_least(2),
        icc_items: rated_by_at_least(raters.max(2)),
        alpha_ordinal,
        alpha_interval,
        icc_a1,
        icc_c1,
        ac2_quadratic,
        ceiling: ceiling(&each_rater),
        each_rater,
        labels: if is_of_claims { label_agreement(&rated, bootstrap) } else { None },
    }
}

fn label_agreement(rated: &[HumanScores], bootstrap: Bootstrap) -> Option<LabelAgreement> {
    let shared: Vec<&HumanScores> = rated.iter().filter(|claim| claim.scores.len() >= 2).collect();
    if shared.is_empty() {
        return None;
    }
    let cases = Cases::new(shared.iter().map(|claim| claim.case));
    let levels = Levels::new(shared.iter().flat_map(|claim| claim.scores).map(|given| given.score));
    let labels_by_claim = levels_of_each(shared.iter().copied(), &levels);
    let [fleiss_kappa] = bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| {
        let weighted = labels_by_claim.iter().zip(&cases.of_row).map(|(&labels, &case)| (labels, weights[case]));
        [fleiss_kappa(weighted, levels.values.len())]
    });
    let unanimous = labels_by_claim.iter().filter(|labels| labels.iter().all(|&label| label == labels[0])).count();
    Some(LabelAgreement { fleiss_kappa, unanimous: unanimous as f64 / shared.len() as f64 })
}

/// `levels` must have been made from these answers' scores, in their order.
fn levels_of_each<'a>(rated: impl Iterator<Item = &'a HumanScores<'a>>, levels: &'a Levels) -> Vec<&'a [usize]> {
    let mut levels_by_answer = Vec::new();
    let mut start = 0;
    for answer in rated {
        let end = start + answer.scores.len();
        levels_by_answer.push(&levels.of_row[start..end]);
        start = end;
    }
    levels_by_answer
}

fn reliability(rated: &[HumanScores], raters: usize, dimension: &DimensionScores, bootstrap: Bootstrap) -> Reliability {
    let cases = Cases::new(rated.iter().map(|answer| answer.case));
    let scale_levels = dimension.levels();
    let scores = rated.iter().flat_map(|answer| answer.scores).map(|given| given.score);
    // The scale's own levels follow the scores, because AC2 needs those that nobody used too.
    let levels = Levels::new(scores.chain(scale_levels.iter().flatten().copied()));
    let levels_by_answer = levels_of_each(rated.iter(), &levels);

    let [alpha_ordinal, alpha_interval, icc_a1, icc_c1, ac2_quadratic] =
        bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| {
            let weighted = levels_by_answer.iter().zip(&cases.of_row).map(|(&scores, &case)| (scores, weights[case]));
            let drawn = weighted.filter(|&(_, weight)| weight > 0.0);
            let rated_by_all = drawn.clone().filter(|(scores, _)| scores.len() == raters);
            let alphas = krippendorff_alphas(drawn.clone(), &levels.values);
            let intraclass = intraclass_correlations(rated_by_all, &levels.values, raters);
            let gwet = if scale_levels.is_some() { ac2(drawn, &levels.values) } else { Err(NO_LEVELS) };
            [alphas.ordinal, alphas.interval, intraclass.agreement, intraclass.consistency, gwet]
        });
    Reliability { alpha_ordinal, alpha_interval, icc_a1, icc_c1, ac2_quadratic }
}

/// A rater's score against the mean of the others, on each answer that has both.
fn against_the_others(rater: usize, rated: &[HumanScores]) -> Vec<ScorePair> {
    let mut pairs = Vec::new();
    for &HumanScores { case, scores } in rated {
        let others = scores.len() - 1;
        if let Some(own) = score_by(rater, scores)
            && others > 0
        {
            let sum: f64 = scores.iter().map(|given| given.score).sum();
            pairs.push(ScorePair { case, checked: own, against: (sum - own) / others as f64 });
        }
    }
    pairs
}

fn ceiling(each_rater: &[RaterResult]) -> Option<f64> {
    let mut weighted_sum = 0.0;
    let mut answers = 0.0;
    for rater in each_rater {
        if let Some(spearman) = rater.spearman.value {
            weighted_sum += spearman * rater.n as f64;
            answers += rater.n as f64;
        }
    }
    if answers > 0.0 { Some(weighted_sum / answers) } else { None }
}
