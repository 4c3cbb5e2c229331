//! One thing that the gates ask of one model or run, with its outcome.

use super::findings::GateFindings;
use crate::domain::notice::{Notice, Setting, kinds};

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

kinds! {
    pub enum TestName {
        Bound { flag: Setting, metric: String, bound: f64 } => {
            en: "{flag} {metric}={bound}",
            zh: "{flag} {metric}={bound}",
        }
        NoWorse { baseline: String } => {
            en: "no worse than {baseline}",
            zh: "不比 {baseline} 差",
        }
        MustPassCase { case: String } => {
            en: "must-pass case {case}",
            zh: "必过病例 {case}",
        }
        EveryMustPassCase => {
            en: "every must-pass case is tested",
            zh: "所有必过病例都得到检验",
        }
        Complete => {
            en: "the run is complete",
            zh: "评测已完成",
        }
    }
}
