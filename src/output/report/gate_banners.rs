//! A banner for each gate that failed or was not tested.

use indexmap::{IndexMap, IndexSet};

use super::banner::{Banner, BannerKind};
use super::gate_words::{BoundInWords, GateWords};
use super::phrases::counted;
use crate::analysis::compare::Entrant;
use crate::analysis::gate::{GateTest, TestGroup, TestName};
use crate::analysis::score::Scored;

const MOST_MODELS_NAMED: usize = 4;

/// Speaks only of these runs. Failures come first.
pub fn all_of(words: GateWords, runs: &[&Scored]) -> Vec<Banner> {
    let gates = GatesOfRuns { words, runs: runs.iter().map(|run| run.name).collect() };
    let mut failures = Vec::from_iter(gates.failed_must_pass_cases());
    failures.extend(gates.failed_bounds());
    failures.extend(gates.drops());
    let mut gaps = gates.untested();
    gaps.extend(gates.incomplete_runs());

    let mut banners: Vec<Banner> = failures.into_iter().map(|text| BannerKind::FailedGate.saying(text)).collect();
    banners.extend(gaps.into_iter().map(|text| BannerKind::UntestedGate.saying(text)));
    banners
}

struct GatesOfRuns<'a> {
    words: GateWords<'a>,
    runs: Vec<&'a str>,
}

impl<'a> GatesOfRuns<'a> {
    fn failed_must_pass_cases(&self) -> Option<String> {
        let GateWords { review, strings } = self.words;
        let mut failures = Vec::new();
        for result in &review.gating.must_pass {
            let failed = result.failed_cases().len();
            if failed > 0
                && let Some(entrant) = self.entrant(&result.result.task, &result.label)
            {
                let subject = self.words.model_on_its_task(entrant);
                let total = result.misses_by_case.len();
                let values: [(&str, &dyn std::fmt::Display); 3] =
                    [("subject", &subject), ("failed", &failed), ("total", &total)];
                failures.push(strings.fill("must_pass_failed_by", &values));
            }
        }
        self.listing("banner_must_pass", failures)
    }

    fn failed_bounds(&self) -> Vec<String> {
        let strings = self.words.strings;
        let mut by_gate: IndexMap<String, IndexSet<String>> = IndexMap::new();
        for test in self.tests().into_iter().filter(|test| !test.findings.failures.is_empty()) {
            let Some(BoundInWords { requirement, figure, is_missed }) = self.words.bound(test) else { continue };
            let finding = if is_missed { figure } else { strings.owned("gate_not_shown") };
            by_gate.entry(requirement).or_default().insert(counted(&self.subject(test), finding, strings));
        }
        self.for_each_gate("banner_gate_failed", by_gate)
    }

    /// A model's first drop on a task stands for the others.
    fn drops(&self) -> Option<String> {
        let GateWords { review, strings } = self.words;
        let mut drops = Vec::new();
        for of_one_model in review.gating.drops.chunk_by(|one, next| one.task == next.task && one.a == next.a) {
            let pair = &of_one_model[0];
            if self.entrant(&pair.task, &pair.a).is_some() {
                drops.extend(self.words.drop_since_the_baseline(pair));
            }
        }
        if drops.is_empty() {
            return None;
        }
        let further = drops.split_off(drops.len().min(MOST_MODELS_NAMED)).len();
        let mut listed = drops.join(strings.get("finding_joiner"));
        if further > 0 {
            listed = strings.fill("and_more", &[("names", &listed), ("count", &further)]);
        }
        Some(strings.fill("banner_drops", &[("failures", &listed)]))
    }

    fn untested(&self) -> Vec<String> {
        let strings = self.words.strings;
        let mut by_gate: IndexMap<String, IndexSet<String>> = IndexMap::new();
        for test in self.tests().into_iter().filter(|test| !test.findings.untested.is_empty()) {
            let gate = match &test.name {
                TestName::Bound { metric, .. } => {
                    self.words.bound(test).map_or_else(|| metric.clone(), |bound| bound.requirement)
                }
                TestName::NoWorse { .. } => strings.owned("gate_no_worse"),
                TestName::MustPassCase { .. } | TestName::EveryMustPassCase => strings.owned("must_pass"),
                TestName::Complete => continue,
            };
            by_gate.entry(gate).or_default().insert(self.subject(test));
        }
        self.for_each_gate("banner_gate_untested", by_gate)
    }

    /// A run that was given no gate has none to pass, whatever the others were given.
    fn incomplete_runs(&self) -> Option<String> {
        let review = self.words.review;
        let is_gated = |name: &String| {
            let has_its_own = |run: &Scored| run.name == name && !run.plan.manifest.gates.is_empty();
            review.has_given_gates || review.runs.iter().any(has_its_own)
        };
        let mut runs = Vec::new();
        for test in self.tests().into_iter().filter(|test| !test.findings.untested.is_empty()) {
            if let (TestName::Complete, TestGroup::Run { name }) = (&test.name, &test.group)
                && is_gated(name)
            {
                runs.push(name.clone());
            }
        }
        self.listing("banner_gate_incomplete", runs)
    }

    fn tests(&self) -> Vec<&'a GateTest> {
        let is_of_these_runs = |test: &&GateTest| match &test.group {
            TestGroup::Model { task, label } => self.entrant(task, label).is_some(),
            TestGroup::Run { name } => self.runs.iter().any(|run| run == name),
        };
        self.words.review.gating.tests.iter().filter(is_of_these_runs).collect()
    }

    /// Returns `None` for a model of another run.
    fn entrant(&self, task: &str, label: &str) -> Option<&'a Entrant<'a>> {
        self.words.review.gating.entrant(task, label).filter(|entrant| self.runs.contains(&entrant.run.name))
    }

    fn subject(&self, test: &GateTest) -> String {
        match (self.words.entrant_of(test), &test.group) {
            (Some(entrant), _) => self.words.model_on_its_task(entrant),
            (None, TestGroup::Run { name } | TestGroup::Model { label: name, .. }) => name.clone(),
        }
    }

    fn listing(&self, key: &str, failures: Vec<String>) -> Option<String> {
        if failures.is_empty() {
            return None;
        }
        let strings = self.words.strings;
        Some(strings.fill(key, &[("failures", &strings.list(failures, MOST_MODELS_NAMED))]))
    }

    fn for_each_gate(&self, key: &str, by_gate: IndexMap<String, IndexSet<String>>) -> Vec<String> {
        let strings = self.words.strings;
        let mut banners = Vec::new();
        for (gate, subjects) in by_gate {
            banners.push(strings.fill(key, &[("gate", &gate), ("models", &strings.list(subjects, MOST_MODELS_NAMED))]));
        }
        banners
    }
}
