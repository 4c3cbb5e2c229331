//! `compare`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::analysis::compare::{self, Baseline, Changes, CompareOptions, Comparison, Gating};
use crate::analysis::gate::GateFindings;
use crate::analysis::score::Scored;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::gates::{self, GateFlags};
use crate::cli::flags::values::share;
use crate::cli::tables;
use crate::domain::notice::{Result, bail, ensure, kinds};
use crate::store::folder::StoredRun;
use crate::store::run_names;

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
        let mut stored = run_names::read_all(&self.runs)?;
        let gates = self.gates.all().allowing_unscored(self.max_unscored);
        for run in &mut stored {
            run.plan.manifest.gates.clone_from(&gates);
        }
        let has_an_audit = stored.iter().any(|run| run.plan.manifest.is_an_audit());
        ensure!(!has_an_audit, CompareCommandRefusal::AnAudit);
        let runs: Vec<Scored> = stored.iter().map(StoredRun::score).collect();
        let entrants = compare::entrants(&runs);
        Gating::check(&gates, &entrants)?;

        let options = self.options();
        let mut comparison = compare::compare(&entrants, &options)?;
        let baseline = options.baseline.as_deref().map(|name| Baseline::find(&entrants, name)).transpose()?;
        comparison.warnings.extend(stored.iter().flat_map(|run| run.damage.iter().cloned()));
        comparison.warnings.extend(compare::run_cautions(&runs, &entrants, baseline.as_ref()));

        let has_pairs = comparison.pairs.iter().any(|pair| pair.n > 0);
        let has_only_bounds = baseline.is_none() && !gates.is_empty();
        if !has_pairs && !has_only_bounds {
            console.warn_of_all(&comparison.warnings);
            bail!(CompareCommandRefusal::NothingToCompare);
        }

        let gating = match &baseline {
            Some(baseline) => {
                baseline.check_every_run_takes_part(&entrants)?;
                Gating::against(baseline, &entrants, &comparison)
            }
            None => Gating::without_a_baseline(&entrants),
        };
        let changes = baseline.as_ref().map(|baseline| Changes::since(baseline, &entrants));
        let mut findings = gating.findings();
        comparison.warnings.append(&mut findings.warnings);
        comparison.warnings.extend(changes.iter().flat_map(|changes| &changes.warnings).cloned());

        show(&comparison, changes.as_ref(), &findings, console);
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
}

fn show(comparison: &Comparison, changes: Option<&Changes>, findings: &GateFindings, console: Console) {
    if console.wants_json() {
        let mut document = json!(comparison);
        document["failed_gates"] = json!(findings.failures);
        document["untested"] = json!(findings.untested);
        document["weak_passes"] = json!(findings.weak_passes);
        if let Some(changes) = changes {
            document["changes"] = json!(changes.lines());
        }
        console.show_json(&document);
    } else {
        tables::comparison::show(comparison, console);
        if let Some(changes) = changes {
            tables::changes::show(changes, console);
        }
    }
    console.warn_of_all(&comparison.warnings);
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
