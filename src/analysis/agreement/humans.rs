//! The raters against each other: the ceiling for any judge.

use serde::{Deserialize, Serialize};

use super::contrast::spearman;
use super::study::{Sheet, Study};
use crate::stats::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use crate::stats::correlation::Levels;
use crate::stats::reliability::{ac2, alphas, intraclass};
use crate::stats::{Estimate, clustered, mean_interval};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HumanResult {
    pub dimension: String,
    pub raters: usize,
    pub items: usize,
    /// Answers with two or more raters.
    pub shared_items: usize,
    /// Answers that all raters scored, which are the ones that ICC uses.
    pub icc_items: usize,
    pub alpha_ordinal: Estimate,
    pub alpha_interval: Estimate,
    pub icc_a1: Estimate,
    pub icc_c1: Estimate,
    pub ac2_quadratic: Estimate,
    /// The mean of `each_rater`'s Spearman, weighted by answers.
    pub ceiling: Option<f64>,
    pub each_rater: Vec<RaterResult>,
}

/// One rater against the mean of the others.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RaterResult {
    pub rater: String,
    pub n: usize,
    pub spearman: Estimate,
    pub mean_error: Estimate,
}

pub fn among(study: &Study, sheet: &Sheet, bootstrap: Bootstrap) -> HumanResult {
    let rated: Vec<(usize, &[(usize, f64)])> = study
        .answers
        .iter()
        .zip(&sheet.humans)
        .filter(|(_, it)| !it.is_empty())
        .map(|(answer, it)| (answer.case, &it[..]))
        .collect();
    let active: Vec<usize> = (0..study.raters.len())
        .filter(|rater| rated.iter().any(|(_, it)| it.iter().any(|it| it.0 == *rater)))
        .collect();
    let cases = Cases::new(rated.iter().map(|(case, _)| case));
    let scale_levels = sheet.levels();
    let scores = rated.iter().flat_map(|(_, scores)| scores.iter().map(|(_, score)| *score));
    let levels = Levels::new(scores.chain(scale_levels.iter().flatten().copied()));
    let mut rest = &levels.of_row[..];
    let positions: Vec<&[usize]> = rated.iter().filter_map(|(_, scores)| rest.split_off(..scores.len())).collect();

    let [alpha_ordinal, alpha_interval, icc_a1, icc_c1, ac2_quadratic] =
        bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| {
            let units = positions
                .iter()
                .zip(&cases.of_row)
                .map(|(scores, &case)| (*scores, weights[case]))
                .filter(|unit| unit.1 > 0.0);
            let [ordinal, interval] = alphas(units.clone(), &levels.values);
            let [absolute, consistent] =
                intraclass(units.clone().filter(|unit| unit.0.len() == active.len()), &levels.values, active.len());
            let gwet = if scale_levels.is_some() { ac2(units, &levels.values) } else { Err(super::judge::NO_LEVELS) };
            [ordinal, interval, absolute, consistent, gwet]
        });

    let each_rater: Vec<RaterResult> =
        active.iter().filter_map(|&rater| against_the_rest(study, sheet, &rated, rater, bootstrap)).collect();
    let defined = each_rater.iter().filter_map(|it| Some((it.spearman.value?, it.n as f64)));
    let (sum, answers) = defined.fold((0.0, 0.0), |(sum, answers), (value, n)| (sum + value * n, answers + n));
    HumanResult {
        dimension: sheet.name.clone(),
        raters: active.len(),
        items: rated.len(),
        shared_items: positions.iter().filter(|scores| scores.len() >= 2).count(),
        icc_items: positions.iter().filter(|scores| scores.len() >= active.len().max(2)).count(),
        alpha_ordinal,
        alpha_interval,
        icc_a1,
        icc_c1,
        ac2_quadratic,
        ceiling: (answers > 0.0).then(|| sum / answers),
        each_rater,
    }
}

fn against_the_rest(
    study: &Study,
    sheet: &Sheet,
    rated: &[(usize, &[(usize, f64)])],
    rater: usize,
    bootstrap: Bootstrap,
) -> Option<RaterResult> {
    let pair = |&(case, scores): &(usize, &[(usize, f64)])| {
        let own = scores.iter().find(|it| it.0 == rater).filter(|_| scores.len() >= 2)?.1;
        Some((case, own, (scores.iter().map(|it| it.1).sum::<f64>() - own) / (scores.len() - 1) as f64))
    };
    let rows: Vec<(usize, f64, f64)> = rated.iter().filter_map(pair).collect();
    let errors = clustered(rows.iter().map(|(case, own, rest)| (case, own - rest)));
    (!rows.is_empty()).then(|| RaterResult {
        rater: study.raters[rater].clone(),
        n: rows.len(),
        spearman: spearman(&rows, bootstrap),
        mean_error: mean_interval(errors, sheet.scale.of_differences(), bootstrap.seed),
    })
}
