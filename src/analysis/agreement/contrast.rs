//! Sets one way of scoring beside another: judge beside judge, and beside what length or ROUGE-L alone achieves.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::study::{Answer, Sheet, Study};
use crate::stats::Estimate;
use crate::stats::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use crate::stats::correlation::Paired;
use crate::stats::significance::holm;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub dimension: String,
    /// `length` or `rouge_l`.
    pub name: String,
    pub n: usize,
    pub spearman: Estimate,
    /// Each judge's Spearman minus the baseline's, on the answers that both have.
    pub judge_lead: indexmap::IndexMap<String, Estimate>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JudgePair {
    pub dimension: String,
    pub a: String,
    pub b: String,
    pub n: usize,
    /// a's Spearman with the humans minus b's.
    pub difference: Estimate,
    pub p: Option<f64>,
    pub p_adjusted: Option<f64>,
}

/// Two Spearman correlations with one third variable, resampled together.
pub struct Contrast {
    pub first: Estimate,
    pub second: Estimate,
    pub difference: Estimate,
    pub p: Option<f64>,
}

/// Rows are a case and two scores, sorted by case.
pub fn spearman(rows: &[(usize, f64, f64)], bootstrap: Bootstrap) -> Estimate {
    let cases = Cases::new(rows.iter().map(|row| row.0));
    let paired = Paired::new(&rows.iter().map(|row| (row.1, row.2)).collect::<Vec<_>>(), &cases.of_row);
    let [estimate] = bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| [paired.weighted(weights).spearman()]);
    estimate
}

/// Rows are a case, and the first, the second and the common variable.
pub fn contrast(rows: &[(usize, [f64; 3])], bootstrap: Bootstrap) -> Contrast {
    let cases = Cases::new(rows.iter().map(|row| row.0));
    let paired = [0, 1]
        .map(|which| Paired::new(&rows.iter().map(|(_, it)| (it[which], it[2])).collect::<Vec<_>>(), &cases.of_row));
    let mut draws = bootstrap.run(cases.count, |weights| {
        let [first, second] = paired.each_ref().map(|paired| paired.weighted(weights).spearman());
        [first, second, first.and_then(|first| Ok(first - second?))]
    });
    Contrast {
        first: draws[0].estimate(SIGNED_UNIT),
        second: draws[1].estimate(SIGNED_UNIT),
        difference: draws[2].estimate(SIGNED_UNIT.of_differences()),
        p: draws[2].p_value(),
    }
}

/// The rows on which both ways of scoring and the humans have a score.
fn rows(
    study: &Study,
    sheet: &Sheet,
    first: impl Fn(usize) -> Option<f64>,
    second: impl Fn(usize) -> Option<f64>,
) -> Vec<(usize, [f64; 3])> {
    let row = |(at, answer): (usize, &Answer)| Some((answer.case, [first(at)?, second(at)?, sheet.human_mean(at)?]));
    study.answers.iter().enumerate().filter_map(row).collect()
}

pub fn baselines(study: &Study, sheet: &Sheet, bootstrap: Bootstrap) -> Vec<Baseline> {
    let baseline = |name: &str, of: fn(&Answer) -> Option<f64>| {
        let score = |at: usize| of(&study.answers[at]);
        let own: Vec<_> = rows(study, sheet, score, score).into_iter().map(|(case, it)| (case, it[0], it[2])).collect();
        let lead = |(judge, name): (usize, &String)| {
            let rows = Some(rows(study, sheet, |at| sheet.judge(judge, at), score)).filter(|rows| !rows.is_empty())?;
            Some((name.clone(), contrast(&rows, bootstrap).difference))
        };
        (!own.is_empty()).then(|| Baseline {
            dimension: sheet.name.clone(),
            name: name.to_owned(),
            n: own.len(),
            spearman: spearman(&own, bootstrap),
            judge_lead: study.judges.iter().enumerate().filter_map(lead).collect(),
        })
    };
    baseline("length", |answer| answer.length).into_iter().chain(baseline("rouge_l", |answer| answer.rouge_l)).collect()
}

pub fn judge_pairs(
    study: &Study,
    sheet: &Sheet,
    bootstrap: Bootstrap,
    step_done: &(dyn Fn() + Sync),
) -> Vec<JudgePair> {
    let judges = study.judges.len();
    let pair = |(a, b): (usize, usize)| {
        let rows = rows(study, sheet, |at| sheet.judge(a, at), |at| sheet.judge(b, at));
        let Contrast { difference, p, .. } = contrast(&rows, bootstrap);
        step_done();
        let (a, b) = (study.judges[a].clone(), study.judges[b].clone());
        (!rows.is_empty()).then(|| JudgePair {
            dimension: sheet.name.clone(),
            a,
            b,
            n: rows.len(),
            difference,
            p,
            p_adjusted: None,
        })
    };
    let all: Vec<(usize, usize)> = (0..judges).flat_map(|a| (a + 1..judges).map(move |b| (a, b))).collect();
    let mut pairs: Vec<JudgePair> = all.into_par_iter().filter_map(pair).collect();
    let adjusted = holm(&pairs.iter().map(|pair| pair.p).collect::<Vec<_>>());
    pairs.iter_mut().zip(adjusted).for_each(|(pair, p)| pair.p_adjusted = p);
    pairs
}
