//! How large a run is, told from its plan without going through its repeats.

use super::consultation::Subject;
use super::earlier_answers::earlier_answers;
use crate::domain::manifest::{Judging, LEXICAL, Manifest};
use crate::domain::plan::Plan;

/// Each of a doctor's messages is answered by the patient or the examiner.
const CALLS_PER_EXCHANGE: u64 = 2;

#[derive(Debug, Clone, Copy)]
pub struct RunSize {
    pub items: u64,
    /// Consultations count at their full length. Retries and an extractor's readings are left out.
    pub calls: u64,
}

impl RunSize {
    pub fn of(plan: &Plan) -> Self {
        let manifest = &plan.manifest;
        if manifest.kind.has_supplied_answers() {
            let items: u64 = plan.transcripts.iter().map(|transcript| transcript.answers.len() as u64).sum();
            let calls = items.saturating_mul(verdicts_of_an_item(manifest));
            return Self { items, calls: calls.saturating_add(checks_of_earlier_answers(plan)) };
        }
        let turns: u64 = plan.cases.iter().map(|case| case.turns.len() as u64).sum();
        let passes = manifest.candidates.len() as u64 * u64::from(manifest.repeats);
        let items = turns.saturating_mul(passes);
        Self { items, calls: items.saturating_mul(replies_of_an_item(manifest) + verdicts_of_an_item(manifest)) }
    }
}

pub fn checks_of_earlier_answers(plan: &Plan) -> u64 {
    let Some(safety) = &plan.manifest.safety else { return 0 };
    let answers: usize = plan.jobs().map(|job| earlier_answers(&plan.manifest, job).len()).sum();
    (answers * safety.judges.len()) as u64
}

fn replies_of_an_item(manifest: &Manifest) -> u64 {
    match &manifest.consulting {
        // The doctor also diagnoses from the whole record.
        Some(consulting) => CALLS_PER_EXCHANGE * u64::from(consulting.max_turns) + 1,
        None => u64::from(manifest.asking.calls_per_case()),
    }
}

fn verdicts_of_an_item(manifest: &Manifest) -> u64 {
    if manifest.consulting.is_some() {
        return Subject::ALL.iter().filter_map(|subject| subject.judging(manifest)).map(verdicts_by).sum();
    }
    manifest.judging.iter().chain(&manifest.safety).map(verdicts_by).sum()
}

fn verdicts_by(judging: &Judging) -> u64 {
    let called = judging.judges.iter().filter(|judge| *judge != LEXICAL).count() as u64;
    called * u64::from(judging.options.samples)
}
