//! Whether a run has passed the gates that it was given.

use serde::Serialize;
use utoipa::ToSchema;

use crate::analysis::gate::GateFindings;
use crate::domain::notice::{Notice, Wording, Words, kinds};
use crate::server::state::RunFindings;
use crate::server::submission::stored::Submission;
use crate::store::folder::RunFolder;

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum GateStatus {
    Passed,
    Failed,
    /// Nothing has failed, but something was not tested. It is no pass.
    NotTested,
}

#[derive(Serialize, ToSchema)]
pub struct RunGates {
    status: GateStatus,
    failures: Vec<String>,
    untested: Vec<String>,
    /// The gates that were met on the scores of a judge who may not be reading the answers.
    weak_passes: Vec<String>,
}

/// A run that is still waiting has no manifest.
pub fn has_gates(run: &RunFolder) -> bool {
    if let Ok(Some(manifest)) = run.manifest() {
        return !manifest.gates.is_empty();
    }
    let Ok(submission) = Submission::read(run) else { return false };
    submission.choices.gates().parse().is_ok_and(|gates| !gates.is_empty())
}

impl RunGates {
    pub fn new(findings: &RunFindings, wording: Wording) -> Self {
        let no_results = GateFindings { untested: vec![GatesNote::NoFinalResults.into()], ..GateFindings::default() };
        let found = findings.gates.as_deref().unwrap_or(&no_results);
        let status = if found.are_passed() {
            GateStatus::Passed
        } else if found.failures.is_empty() {
            GateStatus::NotTested
        } else {
            GateStatus::Failed
        };
        let in_words = |notices: &[Notice]| notices.iter().map(|notice| notice.words(wording)).collect::<Vec<_>>();
        Self {
            status,
            failures: in_words(&found.failures),
            untested: in_words(&found.untested),
            weak_passes: in_words(&found.weak_passes),
        }
    }
}

kinds! {
    enum GatesNote {
        NoFinalResults => {
            en: "all the gates, since the run has not reached its end",
            zh: "所有门槛，因为评测尚未完成",
        }
    }
}
