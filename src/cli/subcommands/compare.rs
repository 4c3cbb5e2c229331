//! `compare`.

use std::path::PathBuf;

use clap::Args;
use indexmap::IndexSet;
use serde_json::json;

use crate::analysis::compare::{self, Baseline, CompareOptions, Comparison, Entrant, RegressionGate};
use crate::analysis::gate::{Gate, GateFindings};
use crate::analysis::reuse;
use crate::analysis::score::{Scored, Shortfall};
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::gates::{self, GateFlags};
use crate::cli::flags::values::share;
use crate::cli::tables;
use crate::domain::notice::{Notice, Result, bail, ensure, kinds};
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
    /// Compare every model with this one, and exit with 4 if one is significantly worse, or 3 if that is untested
    #[arg(long, value_name = "MODEL")]
    baseline: Option<String>,
    #[command(flatten)]
    gates: GateFlags,
    /// With a gate, exit with 3 when more of any model's items is unscored, or not compared with the baseline
    #[arg(long, value_name = "SHARE", default_value = "5%", value_parser = share)]
    max_unscored: f64,
    /// Compare although the judge, its rubric or prompt, the history, or --cot, --shots and the like differ. Other
    /// differences in the candidates' prompts need no flag, and are named in a warning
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

        let mut comparison = compare::compare(&entrants, &self.options())?;
        let baseline = self.baseline.as_deref().map(|name| Baseline::find(&entrants, name)).transpose()?;
        let is_the_baseline = |entrant: &Entrant| baseline.as_ref().is_some_and(|baseline| baseline.is(entrant));
        let held: Vec<&Entrant> = entrants.iter().filter(|entrant| !is_the_baseline(entrant)).collect();
        comparison.warnings.extend(stored.iter().flat_map(|run| run.damage.iter().cloned()));
        comparison.warnings.extend(cached_answers(&held));
        comparison.warnings.extend(flat_judges(&runs));
        comparison.warnings.extend(partial_suites(&entrants));

        let has_pairs = comparison.pairs.iter().any(|pair| pair.n > 0);
        let has_only_bounds = baseline.is_none() && !gates.is_empty();
        if !has_pairs && !has_only_bounds {
            console.warn_of_all(&comparison.warnings);
            bail!(CompareCommandRefusal::NothingToCompare);
        }

        let mut findings = match &baseline {
            Some(baseline) => {
                let max_unscored = self.max_unscored;
                RegressionGate { entrants: &entrants, baseline, comparison: &comparison, max_unscored }.apply()?
            }
            None => GateFindings::default(),
        };
        let bounds = apply_bounds(&gates, &held, &entrants);
        findings.failures.splice(0..0, bounds.failures);
        findings.untested.extend(bounds.untested);
        findings.weak_passes.extend(bounds.weak_passes);
        comparison.warnings.extend(findings.warnings.drain(..).chain(bounds.warnings));
        if baseline.is_some() || !gates.is_empty() {
            findings.untested.extend(self.incomplete_runs(&runs));
            for (run, missing) in compare::missing_tasks(&held) {
                findings.untested.push(in_run(run, missing.for_a_gate()));
            }
        }

        show(&comparison, &findings, console);
        Ok(gates::conclude(&findings, console))
    }

    fn options(&self) -> CompareOptions {
        CompareOptions {
            baseline: self.baseline.clone(),
            mix_protocols: self.mix_protocols,
            seed: self.seed,
            main_only: false,
        }
    }

    fn incomplete_runs(&self, runs: &[Scored]) -> Vec<Notice> {
        let mut incomplete = Vec::new();
        for run in runs {
            if let Some(shortfall) = run.summary.shortfall(self.max_unscored) {
                incomplete.push(GateGap::IncompleteRun { run: run.name.to_owned(), shortfall }.into());
            }
        }
        incomplete
    }
}

/// Holds the `held` entrants, which are all but the baseline, to `--fail-under` and `--fail-over`.
fn apply_bounds(gates: &[Gate], held: &[&Entrant], all: &[Entrant]) -> GateFindings {
    let mut findings = GateFindings::default();
    for entrant in held {
        let model = || entrant.label.clone();
        let task = &entrant.result.task;
        for gate in gates {
            findings.apply(gate, &entrant.label, entrant.result);
            // Under mixed protocols, one model can lack a metric that its task has with another.
            let is_for_the_task = all.iter().any(|other| other.result.task == *task && gate.applies_to(other.result));
            if is_for_the_task && !gate.applies_to(entrant.result) {
                let metric = gate.metric().to_owned();
                findings.untested.push(GateGap::LacksTheMetric { model: model(), task: task.clone(), metric }.into());
            }
        }
        if !gates.is_empty() && !gates.iter().any(|gate| gate.applies_to(entrant.result)) {
            findings.warnings.push(GateGap::NoBoundApplies { model: model(), task: task.clone() }.into());
        }
    }
    for gate in gates {
        if !held.iter().any(|entrant| gate.applies_to(entrant.result)) {
            findings.untested.push(GateGap::OnlyTheBaselineHasIt { metric: gate.metric().to_owned() }.into());
        }
    }
    findings
}

/// New weights under an old name would seem equal to the old ones.
fn cached_answers(entrants: &[&Entrant]) -> Vec<Notice> {
    let mut seen = IndexSet::new();
    let mut warnings = Vec::new();
    for Entrant { run, result, .. } in entrants {
        if seen.insert((run.name, &result.model))
            && let Some(warning) = reuse::of_candidate(&run.plan.manifest, run.records, &result.model)
        {
            warnings.push(in_run(run.name, warning));
        }
    }
    warnings
}

fn flat_judges(runs: &[Scored]) -> Vec<Notice> {
    let mut warnings = Vec::new();
    for run in runs {
        for of_task in run.summary.results.chunk_by(|one, next| one.task == next.task) {
            let result = &of_task[0];
            warnings.extend(result.flat_scores.iter().map(|flat| in_run(run.name, flat.warning(&result.task))));
        }
    }
    warnings
}

fn partial_suites(entrants: &[Entrant]) -> Vec<Notice> {
    let entrants: Vec<&Entrant> = entrants.iter().collect();
    compare::missing_tasks(&entrants).into_iter().map(|(run, missing)| in_run(run, missing.warning())).collect()
}

fn in_run(run: &str, warning: Notice) -> Notice {
    CompareLine::InRun { run: run.to_owned(), warning }.into()
}

fn show(comparison: &Comparison, findings: &GateFindings, console: Console) {
    if console.wants_json() {
        let mut document = json!(comparison);
        document["failed_gates"] = json!(findings.failures);
        document["untested"] = json!(findings.untested);
        document["weak_passes"] = json!(findings.weak_passes);
        console.show_json(&document);
    } else {
        tables::comparison::show(comparison, console);
    }
    console.warn_of_all(&comparison.warnings);
}

kinds! {
    enum CompareLine {
        InRun { run: String, warning: Notice } => {
            en: "{run}: {warning}",
            zh: "{run}：{warning}",
        }
    }
}

kinds! {
    enum GateGap {
        IncompleteRun { run: String, shortfall: Shortfall } => {
            en: "in {run}, {shortfall}, more than --max-unscored allows",
            zh: "在 {run} 中，{shortfall}，超过了 --max-unscored 允许的比例",
        }
        LacksTheMetric { model: String, task: String, metric: String } => {
            en: "{model} has no {metric} on {task}; grade it by the rubric that has one",
            zh: "{model} 在 {task} 上没有 {metric}；请用含有该指标的评分标准给它评分",
        }
        OnlyTheBaselineHasIt { metric: String } => {
            en: "only the baseline has {metric}, and it is not held to gates",
            zh: "只有基线有 {metric}，而门槛不适用于基线",
        }
        NoBoundApplies { model: String, task: String } => {
            en: "{model} on {task} has none of the metrics of --fail-under and --fail-over.",
            zh: "{task} 上的 {model} 没有 --fail-under 和 --fail-over 所指的任何指标。",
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
