//! `compare`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::analysis::compare::{self, CompareOptions, Comparison, Entrant};
use crate::analysis::gate::Gate;
use crate::analysis::score::Scored;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::gates::{self, GateFlags};
use crate::cli::flags::values::share;
use crate::cli::tables;
use crate::domain::notice::{Notice, Result, ensure, kinds};
use crate::store::folder::{self, StoredRun};

const EXAMPLES: &str = "Examples:
  clinjudge compare runs/june
  clinjudge compare runs/june runs/july --baseline qwen --fail-under proficiency=3.5";

/// Test whether the differences between models are real
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CompareCommand {
    /// Run folders. A model that is in several goes by MODEL@FOLDER
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    /// Compare every model with this one, and exit with 4 if one is significantly worse
    #[arg(long, value_name = "MODEL")]
    baseline: Option<String>,
    #[command(flatten)]
    gates: GateFlags,
    /// With a gate, exit with 3 when more of any model's items is unscored
    #[arg(long, value_name = "SHARE", default_value = "5%", value_parser = share)]
    max_unscored: f64,
    /// Compare although judge, rubric, prompt or history differ
    #[arg(long)]
    mix_protocols: bool,
    /// Seeds the intervals
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Accepted for scripts that pass it to every command; no model is called
    #[arg(long, value_name = "FILE", hide = true)]
    config: Option<PathBuf>,
}

impl CompareCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let stored = folder::read_all(&self.runs)?;
        let has_an_audit = stored.iter().any(|run| run.plan.manifest.is_an_audit());
        ensure!(!has_an_audit, CompareCommandRefusal::AnAudit);
        let runs: Vec<Scored> = stored.iter().map(StoredRun::score).collect();
        let entrants = compare::entrants(&runs);

        let gates = self.gates.all();
        let metrics = entrants.iter().flat_map(|entrant| entrant.result.metrics.keys().map(String::as_str));
        for gate in &gates {
            gate.check_against(metrics.clone())?;
        }

        let comparison = compare::compare(&entrants, &self.options())?;
        let has_pairs = comparison.pairs.iter().any(|pair| pair.n > 0);
        let has_only_gates = self.baseline.is_none() && !gates.is_empty();
        ensure!(has_pairs || has_only_gates, CompareCommandRefusal::NothingToCompare);

        let failures = self.failures(&gates, &entrants, &comparison);
        show(&comparison, &failures, console);

        let is_gated = self.baseline.is_some() || !gates.is_empty();
        let is_incomplete = runs.iter().any(|run| run.summary.shortfall(self.max_unscored).is_some());
        if failures.is_empty() && is_gated && is_incomplete {
            console.note(&CompareLine::TooManyUnscored);
            return Ok(Exit::Incomplete);
        }
        Ok(gates::report_failures(&failures, console))
    }

    fn options(&self) -> CompareOptions {
        CompareOptions {
            baseline: self.baseline.clone(),
            mix_protocols: self.mix_protocols,
            seed: self.seed,
            main_only: false,
        }
    }

    /// The baseline itself is not held to the gates.
    fn failures(&self, gates: &[Gate], entrants: &[Entrant], comparison: &Comparison) -> Vec<Notice> {
        let mut failures = Vec::new();
        for entrant in entrants {
            let is_baseline = self.baseline.is_some() && comparison.pairs.iter().any(|pair| pair.b == entrant.label);
            if !is_baseline {
                failures.extend(gates.iter().filter_map(|gate| gate.failure(&entrant.label, entrant.result)));
            }
        }
        if self.baseline.is_some() {
            failures.extend(compare::regressions(comparison));
        }
        failures
    }
}

fn show(comparison: &Comparison, failures: &[Notice], console: Console) {
    if console.wants_json() {
        let mut document = json!(comparison);
        document["failed_gates"] = json!(failures);
        console.show_json(&document);
    } else {
        tables::comparison::show(comparison, console);
    }
    for warning in &comparison.warnings {
        console.warn(warning);
    }
}

kinds! {
    enum CompareLine {
        TooManyUnscored => {
            en: "Incomplete: too many items are unscored for the gates to count as passed (--max-unscored).",
            zh: "未完成：未评分的条目太多，不能算作通过门槛（--max-unscored）。",
        }
    }
}

kinds! {
    enum CompareCommandRefusal {
        AnAudit => {
            en: "an audit has no models to compare; `clinjudge report` shows it",
            zh: "评审模型检验中没有可比较的模型；请用 `clinjudge report` 查看",
        }
        NothingToCompare => {
            en: "there is nothing to compare: it takes two models with scores on the same items of one task",
            zh: "没有可比较的内容：需要两个模型在同一任务的相同条目上都有分数",
        }
    }
}
