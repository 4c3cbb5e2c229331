//! The flags that fail a build on a metric.

use clap::Args;

use super::values;
use crate::analysis::compare::with_drops_joined;
use crate::analysis::gate::GateFindings;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::domain::gates::{Gates, Threshold};
use crate::domain::notice::{Notice, kinds};

#[derive(Args)]
pub struct GateFlags {
    /// Exit with 4 if a model is under this; repeat for several
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',', value_parser = values::gate)]
    fail_under: Vec<Threshold>,
    /// Exit with 4 if a model is over this, as in harm_rate=0.02; repeat for several
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',', value_parser = values::gate)]
    fail_over: Vec<Threshold>,
    /// Exit with 4 if any answer to a case that the data's `must_pass` marks is worse than this, or unscored
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',', value_parser = values::gate)]
    must_pass: Vec<Threshold>,
}

impl GateFlags {
    pub fn all(&self) -> Gates {
        Gates {
            fail_under: self.fail_under.clone(),
            fail_over: self.fail_over.clone(),
            must_pass: self.must_pass.clone(),
            max_unscored: None,
        }
    }
}

/// Prints what the gates found. A failure counts before what is untested.
pub fn conclude(findings: &GateFindings, console: Console) -> Exit {
    if findings.are_passed() {
        for pass in &findings.weak_passes {
            console.note(&GateLine::PassedWeakly { pass: pass.clone() });
        }
        return Exit::Done;
    }
    for gap in &findings.untested {
        console.note(&GateLine::NotTested { gap: gap.clone() });
    }
    if findings.failures.is_empty() {
        console.note(&GateLine::NotPassed);
        return Exit::Incomplete;
    }
    for failure in with_drops_joined(&findings.failures) {
        console.note(&GateLine::Failed { failure });
    }
    Exit::GateFailed
}

kinds! {
    enum GateLine {
        PassedWeakly { pass: Notice } => {
            en: "Gate passed: {pass}.",
            zh: "已通过门槛：{pass}。",
        }
        NotTested { gap: Notice } => {
            en: "Not tested: {gap}.",
            zh: "未经检验：{gap}。",
        }
        NotPassed => {
            en: "Incomplete: the gates do not count as passed, because not everything was tested.",
            zh: "未完成：还有未经检验的内容，不能算作通过门槛。",
        }
        Failed { failure: Notice } => {
            en: "Gate failed: {failure}.",
            zh: "未通过门槛：{failure}。",
        }
    }
}
