//! What a report is about.

use serde_json::Value;

use crate::analysis::agreement::SavedAgreement;
use crate::analysis::score::{FEW_CASES, ModelResult, Scored};
use crate::domain::record::Record;

pub struct Subject<'a> {
    pub runs: &'a [Scored<'a>],
    pub studies: &'a [SavedAgreement],
    /// It gives the request of a record of the named run, which only the run's journal holds.
    pub request_of: &'a dyn Fn(&str, &Record) -> Option<Value>,
}

impl<'a> Subject<'a> {
    /// Audits are left out, because their answers are no model's.
    pub(super) fn runs_of_models(&self) -> impl Iterator<Item = &'a Scored<'a>> {
        self.runs.iter().filter(|run| !run.plan.manifest.is_an_audit())
    }

    pub(super) fn model_results(&self) -> impl Iterator<Item = &'a ModelResult> {
        self.runs_of_models().flat_map(|run| &run.summary.results)
    }

    /// Gives the smallest number of scored cases behind a model's figures, if that is too few for good intervals.
    pub(super) fn too_few_cases(&self) -> Option<usize> {
        self.model_results().map(|result| result.counts.cases).filter(|cases| (1..FEW_CASES).contains(cases)).min()
    }
}
