//! Holds the models of some runs to the gates in their manifests, and to a baseline.

use std::iter;

use indexmap::{IndexMap, IndexSet};

use super::baseline::Baseline;
use super::comparison::Comparison;
use super::entrant::Entrant;
use super::pair::Pair;
use super::partial_suites::missing_tasks;
use super::regression::RegressionGate;
use crate::analysis::gate::{
    AnswerMetric, Gate, GateFindings, GateTest, MustPassGap, MustPassResult, TestGroup, TestName, check_must_pass,
};
use crate::analysis::score::{Scored, Shortfall, shortfall};
use crate::domain::gates::{Gates, Threshold};
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Notice, Result, kinds};

#[derive(Default)]
pub struct Gating<'a> {
    /// Whether a run is complete is among them, with or without a gate.
    pub tests: Vec<GateTest>,
    pub must_pass: Vec<MustPassResult<'a>>,
    /// Whether there is any gate or a baseline.
    pub has_gates: bool,
    /// The baseline is among them.
    pub entrants: Vec<Entrant<'a>>,
    /// There is one for each task that has one.
    pub baselines: Vec<Entrant<'a>>,
    /// The pairs that fail the test against the baseline. A model's stand together, that of the main metric first.
    pub drops: Vec<Pair>,
    /// The warning that the baseline is the newer run. The first test against the baseline has it too.
    pub newer_baseline: Option<Notice>,
    warnings: Vec<Notice>,
}

impl<'a> Gating<'a> {
    /// Refuses gates that these entrants give nothing to check.
    pub fn check(gates: &Gates, entrants: &[Entrant]) -> Result<()> {
        let metrics = entrants.iter().flat_map(|entrant| entrant.result.metrics.keys().map(String::as_str));
        for gate in Gate::all_of(gates) {
            gate.check_against(metrics.clone())?;
        }
        let manifests: Vec<&Manifest> = runs_of(entrants).into_iter().map(|run| &run.plan.manifest).collect();
        check_must_pass(&gates.must_pass, &manifests)
    }

    pub fn without_a_baseline(entrants: &[Entrant<'a>]) -> Self {
        Self::new(entrants, None, Vec::new())
    }

    /// The baseline is held to no gate. `comparison` must have been made with it.
    pub fn against(baseline: &Baseline, entrants: &[Entrant<'a>], comparison: &Comparison) -> Self {
        let gate = RegressionGate { entrants, baseline, comparison };
        let mut regressions = gate.tests();
        let newer_baseline = baseline.warning_if_newer(entrants);
        if let Some(first) = regressions.first_mut() {
            first.findings.warnings.extend(newer_baseline.clone());
        }
        Self {
            baselines: entrants.iter().filter(|entrant| baseline.is(entrant)).cloned().collect(),
            drops: gate.drops(),
            newer_baseline,
            ..Self::new(entrants, Some(baseline), regressions)
        }
    }

    fn new(entrants: &[Entrant<'a>], baseline: Option<&Baseline>, regressions: Vec<GateTest>) -> Self {
        let is_the_baseline = |entrant: &Entrant| baseline.is_some_and(|baseline| baseline.is(entrant));
        let held: Vec<&Entrant<'a>> = entrants.iter().filter(|entrant| !is_the_baseline(entrant)).collect();
        let has_gates = baseline.is_some() || held.iter().any(|entrant| !entrant.gates().is_empty());
        let mut gating = Self { has_gates, entrants: entrants.to_vec(), ..Self::default() };
        gating.add_must_pass(&held, entrants, baseline);
        gating.add_bounds(&held, entrants);
        gating.tests.extend(regressions);
        gating.add_completeness(&held, entrants);
        gating
    }

    /// Without gates there is nothing to fail, even in an incomplete run.
    pub fn findings(&self) -> GateFindings {
        if !self.has_gates {
            return GateFindings::default();
        }
        let mut findings = GateFindings::of_tests(&self.tests);
        findings.warnings.extend(self.warnings.iter().cloned());
        findings
    }

    pub fn entrant(&self, task: &str, label: &str) -> Option<&Entrant<'a>> {
        self.entrants.iter().find(|entrant| entrant.result.task == task && entrant.label == label)
    }

    pub fn must_pass_findings(&self) -> GateFindings {
        GateFindings::of_tests(self.tests.iter().filter(|test| test.is_of_must_pass_cases()))
    }

    /// A case that the baseline's run marks must pass too, so that a file without the column cannot lift the gate.
    fn add_must_pass(&mut self, held: &[&Entrant<'a>], all: &[Entrant], baseline: Option<&Baseline>) {
        let gated = || held.iter().copied().filter(|entrant| !entrant.gates().must_pass.is_empty());
        for entrant in gated() {
            let mut marked = marked_cases(entrant);
            if let Some(baseline) = baseline.and_then(|baseline| baseline.of_task(&entrant.result.task)) {
                marked.extend(marked_cases(baseline));
            }
            if !marked.is_empty() {
                let thresholds = must_pass_thresholds(entrant, held, all);
                let Entrant { label, run, result, items } = entrant;
                let result = MustPassResult::new(label, run, result, items, &marked, &thresholds);
                self.tests.extend(result.tests());
                self.must_pass.push(result);
            }
        }
        for run in runs_of(gated()) {
            let has_a_metric = |entrant: &Entrant| {
                entrant.gates().must_pass.iter().any(|threshold| has_the_metric(entrant, threshold))
            };
            let is_meant = gated().any(|entrant| entrant.run.name == run.name && has_a_metric(entrant));
            let gap = match run.plan.manifest.must_pass_cases.left_out {
                0 if self.must_pass.iter().any(|result| result.run.name == run.name) => continue,
                0 if !is_meant && !self.must_pass.is_empty() => continue,
                0 => MustPassGap::NoneMarked,
                count => MustPassGap::LeftOut { count },
            };
            let mut test = GateTest::new(TestGroup::Run { name: run.name.to_owned() }, TestName::EveryMustPassCase);
            test.findings.untested.push(in_run(run.name, gap.into()));
            self.tests.push(test);
        }
    }

    fn add_bounds(&mut self, held: &[&Entrant], all: &[Entrant]) {
        for entrant in held {
            let gates = Gate::all_of(entrant.gates());
            let model = || entrant.label.clone();
            let task = &entrant.result.task;
            for gate in &gates {
                let mut test = GateTest::new(entrant.test_group(), gate.test_name());
                if gate.applies_to(entrant.result) {
                    test.findings.apply(gate, &entrant.label, entrant.result);
                    if test.findings.failures.is_empty()
                        && let Some(shortfall) = shortfall_under(gate, entrant)
                    {
                        let gap = GateGap::TooFewScores { gate: gate.test_name(), task: task.clone(), shortfall };
                        test.findings = GateFindings { untested: vec![gap.into()], ..GateFindings::default() };
                    }
                } else if all.iter().any(|other| other.result.task == *task && gate.applies_to(other.result)) {
                    // Under mixed protocols, one model can lack a metric that its task has with another.
                    let metric = gate.metric().to_owned();
                    let gap = GateGap::LacksTheMetric { model: model(), task: task.clone(), metric };
                    test.findings.untested.push(gap.into());
                } else {
                    continue;
                }
                self.tests.push(test);
            }
            if !gates.is_empty() && !gates.iter().any(|gate| gate.applies_to(entrant.result)) {
                self.warnings.push(GateGap::NoBoundApplies { model: model(), task: task.clone() }.into());
            }
        }

        for run in runs_of(held.iter().copied()) {
            for gate in Gate::all_of(&run.plan.manifest.gates) {
                if !held.iter().any(|entrant| gate.applies_to(entrant.result)) {
                    let mut test = GateTest::new(TestGroup::Run { name: run.name.to_owned() }, gate.test_name());
                    let gap = GateGap::OnlyTheBaselineHasIt { metric: gate.metric().to_owned() };
                    test.findings.untested.push(gap.into());
                    self.tests.push(test);
                }
            }
        }
    }

    fn add_completeness(&mut self, held: &[&Entrant], all: &[Entrant]) {
        let mut missing = missing_tasks(held);
        for run in runs_of(all) {
            let name = run.name.to_owned();
            let mut test = GateTest::new(TestGroup::Run { name: name.clone() }, TestName::Complete);
            let gap = match run.summary.shortfall(run.plan.manifest.gates.most_unscored()) {
                Some(Shortfall::Stopped { reason }) => Some(GateGap::StoppedRun { run: name, reason }),
                Some(shortfall) => Some(GateGap::IncompleteRun { run: name, shortfall }),
                None => None,
            };
            test.findings.untested.extend(gap.map(Notice::from));
            if let Some(tasks) = missing.shift_remove(run.name) {
                test.findings.untested.push(in_run(run.name, tasks.for_a_gate()));
            }
            self.tests.push(test);
        }
    }
}

/// A figure that meets a bound shows little if more of its items are unscored than the run allows.
fn shortfall_under(gate: &Gate, entrant: &Entrant) -> Option<Shortfall> {
    let counts = iter::once((entrant.label.as_str(), &entrant.result.counts));
    match shortfall(None, counts, entrant.gates().most_unscored())? {
        Shortfall::TooManyUnchecked { .. } if !gate.is_on_harm() => None,
        shortfall => Some(shortfall),
    }
}

/// Leaves out those that are meant for other tasks, unless the marked cases would then be held to nothing.
fn must_pass_thresholds(entrant: &Entrant, held: &[&Entrant], all: &[Entrant]) -> Vec<Threshold> {
    let mut thresholds = entrant.gates().must_pass.clone();
    if thresholds.iter().any(|threshold| has_the_metric(entrant, threshold)) {
        thresholds.retain(|threshold| {
            let mut of_its_task = all.iter().filter(|other| other.result.task == entrant.result.task);
            of_its_task.any(|other| has_the_metric(other, threshold))
                || !held.iter().any(|other| has_the_metric(other, threshold))
        });
    }
    thresholds
}

fn has_the_metric(entrant: &Entrant, threshold: &Threshold) -> bool {
    let metrics = AnswerMetric::all_of(&entrant.run.plan.manifest, entrant.task());
    metrics.into_iter().any(|metric| threshold.is_on(metric.name()))
}

/// The ids of the cases that its run marks on its task, also those that only another model's log has.
fn marked_cases<'a>(entrant: &Entrant<'a>) -> IndexSet<&'a str> {
    let marked = entrant.run.plan.cases.iter().filter(|case| case.is_must_pass && case.task == entrant.task());
    marked.map(|case| case.id.as_str()).collect()
}

fn runs_of<'a: 'b, 'b>(entrants: impl IntoIterator<Item = &'b Entrant<'a>>) -> Vec<&'a Scored<'a>> {
    let by_name: IndexMap<&str, &Scored> =
        entrants.into_iter().map(|entrant| (entrant.run.name, entrant.run)).collect();
    by_name.into_values().collect()
}

pub fn in_run(run: &str, notice: Notice) -> Notice {
    GateGap::InRun { run: run.to_owned(), notice }.into()
}

kinds! {
    enum GateGap {
        InRun { run: String, notice: Notice } => {
            en: "{run}: {notice}",
            zh: "{run}：{notice}",
        }
        IncompleteRun { run: String, shortfall: Shortfall } => {
            settings: [MaxUnscored],
            en: "in {run}, {shortfall}, more than {MaxUnscored} allows",
            zh: "在 {run} 中，{shortfall}，超过了 {MaxUnscored} 允许的比例",
        }
        TooFewScores { gate: TestName, task: String, shortfall: Shortfall } => {
            en: "{gate} on {task}, where {shortfall}",
            zh: "{task} 上的 {gate}，因为 {shortfall}",
        }
        StoppedRun { run: String, reason: Notice } => {
            en: "{run} stopped early: {reason}",
            zh: "{run} 提前停止：{reason}",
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
