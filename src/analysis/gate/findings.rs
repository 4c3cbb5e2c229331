//! The outcome of gates: what failed, what was not tested, and what passed weakly.

use super::bound::Gate;
use super::missing_tasks::MissingTasks;
use crate::analysis::score::ModelResult;
use crate::domain::notice::Notice;

/// What gates found. They are passed only if nothing has failed and nothing is untested.
#[derive(Debug, Default)]
pub struct GateFindings {
    pub failures: Vec<Notice>,
    pub untested: Vec<Notice>,
    /// The gates that were met on the scores of a judge who may not be reading the answers.
    pub weak_passes: Vec<Notice>,
    pub warnings: Vec<Notice>,
}

impl GateFindings {
    /// Holds every model of one run to the gates.
    pub fn of_a_run(gates: &[Gate], results: &[ModelResult], missing_tasks: Option<MissingTasks>) -> Self {
        let mut findings = Self::default();
        for result in results {
            for gate in gates {
                findings.apply(gate, &result.model, result);
            }
        }
        if !gates.is_empty() {
            findings.untested.extend(missing_tasks.map(MissingTasks::for_a_gate));
        }
        findings
    }

    pub fn add(&mut self, other: &Self) {
        self.failures.extend_from_slice(&other.failures);
        // One gap can leave several tests open.
        for gap in &other.untested {
            if !self.untested.contains(gap) {
                self.untested.push(gap.clone());
            }
        }
        self.weak_passes.extend_from_slice(&other.weak_passes);
        self.warnings.extend_from_slice(&other.warnings);
    }

    pub fn apply(&mut self, gate: &Gate, label: &str, result: &ModelResult) {
        match gate.failure(label, result) {
            Some(failure) => self.failures.push(failure),
            None => self.weak_passes.extend(gate.weak_pass(label, result)),
        }
    }

    pub fn are_passed(&self) -> bool {
        self.failures.is_empty() && self.untested.is_empty()
    }
}
