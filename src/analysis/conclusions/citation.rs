//! A check of the same judge, rubric and prompt that was made in another run, and so on other data.

use indexmap::IndexSet;
use serde::Serialize;

use super::agreement_check::{AgreementCheck, check_of_the_jury};
use crate::analysis::agreement::SavedAgreement;
use crate::analysis::score::Scored;

/// It is shown beside a leaderboard's own checks, and never counts among them.
#[derive(Debug, Clone, Serialize)]
pub struct Citation {
    pub run: String,
    pub protocol: String,
    pub tasks: Vec<String>,
    /// The files that the run's cases came from.
    pub files: Vec<String>,
    /// The cases with a rated answer.
    pub cases: usize,
    /// The models with a rated answer.
    pub models: Vec<String>,
    pub agreement: AgreementCheck,
}

impl Citation {
    /// Returns `None` unless the agreement counts for the run's judges as they are now.
    pub fn new(run: &Scored, saved: &SavedAgreement) -> Option<Self> {
        let agreement = check_of_the_jury(saved, run).filter(AgreementCheck::counts)?;
        let manifest = &run.plan.manifest;
        let results = saved.agreement.results.iter().filter(|result| result.judge == agreement.judge);
        let data = manifest.sources.iter().filter(|source| source.role == "data");
        let files: IndexSet<&String> = data.map(|source| &source.name).collect();
        Some(Self {
            run: run.name.to_owned(),
            protocol: saved.agreement.protocol.clone()?,
            tasks: manifest.tasks.iter().map(|planned| planned.task.name.clone()).collect(),
            files: files.into_iter().cloned().collect(),
            cases: results.map(|result| result.cases).max()?,
            models: manifest.candidates.iter().filter(|model| agreement.has_rated(model)).cloned().collect(),
            agreement,
        })
    }
}
