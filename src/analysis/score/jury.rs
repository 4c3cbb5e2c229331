//! A jury's members apart: each judge's own figures, how well they agree, and where they split.

use indexmap::IndexMap;
use serde::Serialize;

use super::slices::Metrics;
use super::{Item, Measure};
use crate::domain::manifest::{Judging, Jury};
use crate::stats::Estimate;
use crate::stats::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use crate::stats::correlation::Levels;
use crate::stats::reliability::alphas;

#[derive(Debug, Serialize)]
pub struct JuryResult {
    pub combined_by: Jury,
    pub judges: IndexMap<String, Member>,
    /// Krippendorff's interval alpha among the judges, by metric.
    pub agreement: IndexMap<String, Estimate>,
    /// The items with `split` set.
    pub split: usize,
}

#[derive(Debug, Serialize)]
pub struct Member {
    /// On the answers that this judge scored.
    pub metrics: Metrics,
    /// Answers that it gave no verdict on, and that the jury therefore has no score for.
    pub failed: usize,
}

pub fn of(judging: &Judging, measures: &[Measure], items: &[&Item], seed: u64) -> Option<JuryResult> {
    let measures = || measures.iter().filter(|it| it.is_judged());
    let member = |(at, judge): (usize, &String)| {
        let alone: Vec<Item> = items.iter().map(|item| item.as_judged_by(at)).collect();
        let failed = items.iter().filter(|item| item.verdicts.get(at).is_some_and(Result::is_err)).count();
        (
            judge.clone(),
            Member { metrics: super::slices::metrics(measures(), &alone.iter().collect::<Vec<_>>(), seed), failed },
        )
    };
    (judging.judges.len() > 1).then(|| JuryResult {
        combined_by: judging.options.jury,
        judges: judging.judges.iter().enumerate().map(member).collect(),
        agreement: measures()
            .map(|measure| (measure.name.to_owned(), alpha(measure, items, judging.judges.len(), seed)))
            .collect(),
        split: items.iter().filter(|item| item.is_split(&judging.rubric)).count(),
    })
}

fn alpha(measure: &Measure, items: &[&Item], judges: usize, seed: u64) -> Estimate {
    let scored = || items.iter().filter(|item| item.scores.is_some());
    let levels = Levels::new(
        scored().flat_map(|item| item.verdicts.iter().flatten()).filter_map(|it| measure.of_scores(&it.scores)),
    );
    let cases = Cases::new(scored().map(|item| item.case));
    let [estimate] =
        Bootstrap::for_rows(20 * levels.of_row.len(), seed).estimates(cases.count, SIGNED_UNIT, |weights| {
            let units = levels.of_row.chunks(judges).zip(&cases.of_row).map(|(scores, &case)| (scores, weights[case]));
            [alphas(units.filter(|unit| unit.1 > 0.0), &levels.values)[1]]
        });
    estimate
}
