//! How far a run has come. A step is one answer, the extractor's reading of it, or one judge's verdict on it.

use serde::{Deserialize, Serialize};

use super::item::Item;
use crate::domain::manifest::{LEXICAL, Manifest};
use crate::domain::plan::Plan;
use crate::domain::record::{Failure, Reason, Records};
use crate::grading::consultation::Consultation;
use crate::grading::quiz;
use crate::grading::run_size::checks_of_earlier_answers;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Steps {
    /// A step that failed is among these, and so is one that a failure has left nothing to do for.
    pub done: u64,
    pub total: u64,
}

/// The steps that each turn of a job takes.
struct StepsOfATurn {
    answers: u64,
    extractions: u64,
    verdicts: u64,
}

impl Steps {
    pub fn planned(plan: &Plan) -> u64 {
        let turns: usize = plan.jobs().map(|job| job.case.turns.len()).sum();
        turns as u64 * StepsOfATurn::of(&plan.manifest).total() + checks_of_earlier_answers(plan)
    }

    pub fn of(plan: &Plan, records: &Records, items: &[Item]) -> Self {
        let of_a_turn = StepsOfATurn::of(&plan.manifest);
        let mut done = 0;
        for item in items {
            let mut awaited = 0;
            for answer in item.checked_answers() {
                let checks = answer.added_verdicts();
                let not_run = checks.iter().filter(|check| check.verdict.as_ref().is_err_and(is_not_run)).count();
                match answer.as_earlier() {
                    Some(_) => done += (checks.len() - not_run) as u64,
                    None => awaited += not_run as u64,
                }
            }
            let is_waiting = item.failure.as_ref().is_some_and(is_not_run);
            let is_keyed = item.job.case.key.is_some();
            if is_waiting && item.answer.is_none() {
                if is_keyed {
                    done += votes_cast(&plan.manifest, records, item);
                }
                continue;
            }
            let awaited_verdicts = item.verdicts.iter().filter(|verdict| verdict.as_ref().is_err_and(is_not_run));
            awaited += awaited_verdicts.count() as u64;
            let missing_parts = item.consultation.iter().flat_map(|consultation| consultation.failures());
            awaited += missing_parts.filter(|failure| is_not_run(failure)).count() as u64;
            if is_waiting && is_keyed {
                awaited += of_a_turn.extractions;
            }
            done += of_a_turn.total().saturating_sub(awaited);
        }
        Self { done, total: Self::planned(plan) }
    }
}

impl StepsOfATurn {
    fn of(manifest: &Manifest) -> Self {
        if manifest.consulting.is_some() {
            return Self { answers: 1, extractions: 0, verdicts: Consultation::steps(manifest) - 1 };
        }
        let replies = u64::from(manifest.asking.calls_per_case());
        let judges = manifest.judging.iter().chain(&manifest.safety).flat_map(|judging| &judging.judges);
        Self {
            answers: if manifest.kind.has_supplied_answers() { 0 } else { replies },
            extractions: if manifest.extraction.is_some() { replies } else { 0 },
            verdicts: judges.filter(|judge| *judge != LEXICAL).count() as u64,
        }
    }

    fn total(&self) -> u64 {
        self.answers + self.extractions + self.verdicts
    }
}

fn is_not_run(failure: &Failure) -> bool {
    failure.reason == Reason::NotRun
}

fn votes_cast(manifest: &Manifest, records: &Records, item: &Item) -> u64 {
    let mut cast = 0;
    for order in 0..=manifest.asking.shuffles {
        for vote in 0..manifest.asking.votes {
            if records.get(&quiz::call(item.job, order, vote)).is_some_and(|record| record.reply().is_some()) {
                cast += 1;
            }
        }
    }
    cast
}
