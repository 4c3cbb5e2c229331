//! A jury's members apart: each judge's own figures, how well they agree, and where they split.

use indexmap::IndexMap;
use serde::Serialize;

use super::item::Item;
use super::measure::{Measure, metrics};
use super::metric::Metrics;
use crate::domain::manifest::{Judging, Jury};
use crate::stats::Estimate;
use crate::stats::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use crate::stats::correlation::Levels;
use crate::stats::reliability::krippendorff_alphas;

/// Alpha is slow, so a score counts as this many rows when the number of resamples is chosen.
const ROWS_PER_SCORE: usize = 20;

#[derive(Debug, Serialize)]
pub struct JuryResult {
    pub combined_by: Jury,
    pub judges: IndexMap<String, JuryMember>,
    /// Krippendorff's interval alpha among the judges, by metric.
    pub agreement: IndexMap<String, Estimate>,
    /// The number of items with `split` set.
    pub split: usize,
}

#[derive(Debug, Serialize)]
pub struct JuryMember {
    /// The figures on the answers that this judge scored.
    pub metrics: Metrics,
    /// The answers that it gave no verdict on, and that the jury therefore has no score for.
    pub failed: usize,
}

/// Returns `None` where there is only one judge.
pub fn of(judging: &Judging, measures: &[Measure], items: &[&Item], seed: u64) -> Option<JuryResult> {
    if judging.judges.len() < 2 {
        return None;
    }
    let measures: Vec<Measure> = measures.iter().copied().filter(Measure::is_judged).collect();
    let mut judges = IndexMap::new();
    for (judge, name) in judging.judges.iter().enumerate() {
        judges.insert(name.clone(), member(judge, &measures, items, seed));
    }
    let mut agreement = IndexMap::new();
    for measure in &measures {
        agreement.insert(measure.name.to_owned(), interval_alpha(measure, items, judging.judges.len(), seed));
    }
    let split = items.iter().filter(|item| item.is_split(&judging.rubric)).count();
    Some(JuryResult { combined_by: judging.options.jury, judges, agreement, split })
}

fn member(judge: usize, measures: &[Measure], items: &[&Item], seed: u64) -> JuryMember {
    let judged_alone: Vec<Item> = items.iter().map(|item| item.as_judged_by(judge)).collect();
    let judged_alone: Vec<&Item> = judged_alone.iter().collect();
    let failed = items.iter().filter(|item| item.verdicts.get(judge).is_some_and(Result::is_err)).count();
    JuryMember { metrics: metrics(measures, &judged_alone, seed), failed }
}

fn interval_alpha(measure: &Measure, items: &[&Item], judges: usize, seed: u64) -> Estimate {
    // An item has scores only if every judge gave a verdict, so each adds as many rows as there are judges.
    let scored = items.iter().filter(|item| item.scores.is_some());
    let verdicts = scored.clone().flat_map(|item| item.given_verdicts());
    let levels = Levels::new(verdicts.filter_map(|verdict| measure.of_scores(&verdict.scores)));
    let cases = Cases::new(scored.map(|item| item.case));
    let bootstrap = Bootstrap::for_rows(ROWS_PER_SCORE * levels.of_row.len(), seed);
    let [estimate] = bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| {
        let weighted = levels.of_row.chunks(judges).zip(&cases.of_row).map(|(scores, &case)| (scores, weights[case]));
        let drawn = weighted.filter(|&(_, weight)| weight > 0.0);
        [krippendorff_alphas(drawn, &levels.values).interval]
    });
    estimate
}
