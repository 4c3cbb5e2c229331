//! What a judge takes for a thousand answers, going by its calls on the rated ones.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::rated::RatedAnswers;
use crate::domain::call_id::CallId;
use crate::domain::manifest::Manifest;
use crate::domain::model::Price;
use crate::domain::record::{Record, Records};
use crate::domain::rubric::RubricKind;
use crate::grading::judge::{ASKS_PER_ROUND, basis_of_a_check_for_harm};

const ANSWERS_PRICED: f64 = 1000.0;

/// A reply from the cache counts at what it first took, since new answers would not be in the cache.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Cost {
    /// This is `None` if a judge has no prices.
    pub cost_per_1000: Option<f64>,
    pub tokens_per_1000: Option<f64>,
}

impl Cost {
    pub fn of(
        rated: &RatedAnswers,
        manifest: &Manifest,
        records: &Records,
        price_of: impl Fn(&str) -> Option<Price>,
    ) -> Self {
        let Some(checks_for_harm) = bases_of_added_checks(manifest, records) else { return Self::default() };
        let mut rated_calls = FxHashSet::default();
        for answer in &rated.answers {
            let (job, turn) = (answer.item.job, answer.item.turn());
            rated_calls.insert((job.task, job.case.id.as_str(), turn, Some(job.model), job.repeat));
            // A reference is split once for all candidates.
            rated_calls.insert((job.task, job.case.id.as_str(), turn, None, 0));
        }
        let is_on_a_rated_answer = |call: &CallId| {
            call.goes_to_a_judge()
                && rated_calls.contains(&(
                    call.task.as_str(),
                    call.case.as_str(),
                    call.turn,
                    call.candidate(),
                    call.repeat,
                ))
                && !checks_for_harm.contains(&call.basis)
        };

        let mut money = Some(0.0);
        let mut tokens = 0;
        let of_one_pass = records.all().iter().filter(|record| belongs_to_one_pass(record, records));
        for record in of_one_pass.filter(|record| is_on_a_rated_answer(&record.call)) {
            let usage = record.usage();
            tokens += usage.prompt_tokens + usage.completion_tokens;
            money = money.zip(price_of(record.call.callee())).map(|(sum, price)| sum + price.of(usage));
        }
        let factor = ANSWERS_PRICED / rated.answers.len() as f64;
        Self { cost_per_1000: money.map(|sum| sum * factor), tokens_per_1000: Some((tokens as f64 * factor).round()) }
    }

    pub fn of_a_jury(members: &[Self]) -> Self {
        Self {
            cost_per_1000: members.iter().map(|member| member.cost_per_1000).sum(),
            tokens_per_1000: members.iter().map(|member| member.tokens_per_1000).sum(),
        }
    }
}

/// Each further start repeats the calls that failed and adds a round for each unusable verdict. One pass has neither.
fn belongs_to_one_pass(record: &Record, records: &Records) -> bool {
    let is_the_latest = records.get(&record.call).is_some_and(|latest| std::ptr::eq(latest, record));
    is_the_latest && record.call.ask < ASKS_PER_ROUND
}

/// Returns `None` where the calls of an added check for harm cannot be told from those of the run's own rubric.
fn bases_of_added_checks(manifest: &Manifest, records: &Records) -> Option<FxHashSet<String>> {
    if manifest.safety.is_none() {
        return Some(FxHashSet::default());
    }
    match manifest.judging.as_ref()?.rubric.kind {
        RubricKind::Dimensions | RubricKind::Criteria => {
            Some(records.all().iter().map(|record| basis_of_a_check_for_harm(&record.call.basis)).collect())
        }
        RubricKind::KeyPoints | RubricKind::Faithfulness | RubricKind::Safety => None,
    }
}
