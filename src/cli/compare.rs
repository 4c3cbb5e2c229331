//! `compare`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::console::{self, header};
use super::{Exit, figures};
use crate::analysis::compare::{self, CompareOptions, Comparison};
use crate::analysis::gate;
use crate::domain::notice::{Result, ensure};
use crate::store::folder;

/// Test whether the differences between models are real
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinjudge compare runs/june\n  clinjudge compare runs/june runs/july --baseline qwen --fail-under proficiency=3.5"
)]
pub struct Compare {
    /// Run folders. A model that is in several goes by MODEL@FOLDER
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    /// Compare every model with this one, and exit with 4 if one is significantly worse
    #[arg(long, value_name = "MODEL")]
    baseline: Option<String>,
    #[command(flatten)]
    gates: super::run::Gates,
    /// With a gate, exit with 3 when more of any model's items is unscored
    #[arg(long, value_name = "SHARE", default_value = "5%", value_parser = super::run::share)]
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

impl Compare {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let gates = self.gates.all();
        let stored = folder::read_all(&self.runs)?;
        ensure!(
            stored.iter().all(|run| !run.plan.manifest.is_an_audit()),
            "an audit has no models to compare; `clinjudge report` shows it"
        );
        let runs: Vec<_> = stored.iter().map(folder::StoredRun::score).collect();
        let entrants = compare::entrants(&runs);
        let metrics = entrants.iter().flat_map(|entrant| entrant.result.metrics.keys().map(String::as_str));
        gates.iter().try_for_each(|gate| gate.check_against(metrics.clone()))?;
        let options = CompareOptions {
            baseline: self.baseline.clone(),
            mix_protocols: self.mix_protocols,
            seed: self.seed,
            main_only: false,
        };
        let comparison = compare::compare(&entrants, &options)?;
        let has_pairs = comparison.pairs.iter().any(|pair| pair.n > 0);
        ensure!(
            has_pairs || (self.baseline.is_none() && !gates.is_empty()),
            "there is nothing to compare: it takes two models with scores on the same items of one task"
        );

        let is_baseline = |label: &str| self.baseline.is_some() && comparison.pairs.iter().any(|pair| pair.b == label);
        let gated = entrants.iter().filter(|entrant| !is_baseline(&entrant.label));
        let mut failures: Vec<_> =
            gated.flat_map(|it| gates.iter().filter_map(|gate| gate.failure(&it.label, it.result))).collect();
        failures.extend(self.baseline.iter().flat_map(|_| gate::regressions(&comparison)));
        if json {
            let mut document = json!(comparison);
            document["failed_gates"] = json!(failures);
            console::show_json(&document);
        } else {
            show(&comparison);
        }
        comparison.warnings.iter().for_each(|warning| console::warn(warning));

        let has_gate = self.baseline.is_some() || !gates.is_empty();
        let is_incomplete = runs.iter().any(|run| run.summary.shortfall(self.max_unscored).is_some());
        if failures.is_empty() && has_gate && is_incomplete {
            console::note("Incomplete: too many items are unscored for the gates to count as passed (--max-unscored).");
            return Ok(Exit::Incomplete);
        }
        Ok(Exit::after_gates(&failures))
    }
}

fn show(comparison: &Comparison) {
    for pairs in comparison.pairs.chunk_by(|a, b| a.task == b.task) {
        console::show(&format!("\n{}: a minus b, on the items scored for both", pairs[0].task));
        let rows = pairs.iter().map(|pair| {
            let ahead = match pair.lead().filter(|_| pair.is_significant()) {
                Some(difference) => format!("{} is better", if difference > 0.0 { &pair.a } else { &pair.b }),
                None if pair.p.is_none() => "too few items to test".to_owned(),
                None => "not told apart".to_owned(),
            };
            let names = [&pair.metric, &pair.a, &pair.b].map(String::clone);
            names
                .into_iter()
                .chain([
                    pair.n.to_string(),
                    figures::inline(&pair.difference, 3),
                    figures::p_value(pair.p_adjusted),
                    ahead,
                ])
                .collect()
        });
        console::show_table(header(["metric", "a", "b", "items", "difference (95%)", "adjusted p", ""]), rows);
        let main = pairs.iter().find(|pair| pair.is_main);
        if let Some(it) = comparison
            .groups
            .iter()
            .find(|it| main.is_some_and(|main| (&main.task, &main.metric) == (&it.task, &it.metric)))
        {
            let groups: Vec<String> = it.groups.iter().map(|group| format!("{{{}}}", group.join(", "))).collect();
            console::show(&format!(
                "Groups that cannot be told apart in {}, best first: {}",
                it.metric,
                groups.join(" ")
            ));
        }
    }
}
