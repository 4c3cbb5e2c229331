//! One thing that the gates ask of one model or run, with its outcome.

use super::findings::GateFindings;
use super::test_name::TestName;
use crate::domain::notice::Notice;

#[derive(Debug)]
pub struct GateTest {
    /// A model on a task, or a whole run.
    pub group: TestGroup,
    pub name: TestName,
    pub findings: GateFindings,
    /// The answers that failed it, and the reasons for their scores.
    pub evidence: Vec<Notice>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TestGroup {
    Model { task: String, label: String },
    Run { name: String },
}

impl GateTest {
    pub fn new(group: TestGroup, name: TestName) -> Self {
        Self { group, name, findings: GateFindings::default(), evidence: Vec::new() }
    }

    pub fn is_of_must_pass_cases(&self) -> bool {
        matches!(self.name, TestName::MustPassCase { .. } | TestName::EveryMustPassCase)
    }
}

impl GateFindings {
    pub fn of_tests<'a>(tests: impl IntoIterator<Item = &'a GateTest>) -> Self {
        let mut all = Self::default();
        for test in tests {
            all.add(&test.findings);
        }
        all
    }
}
