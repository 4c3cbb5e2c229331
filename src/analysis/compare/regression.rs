//! The gate against a baseline: where a model is worse, and where that could not be tested.

use indexmap::IndexSet;

use super::baseline::Baseline;
use super::comparison::Comparison;
use super::drops::{self, significance_level};
use super::entrant::Entrant;
use super::flat_judge;
use super::pair::Pair;
use crate::analysis::gate::{self, GateFindings, GateTest, TestGroup, TestName};
use crate::analysis::score::{FEW_CASES, FlatScores};
use crate::domain::notice::{Listed, Notice, kinds};
use crate::stats::settle;

/// Holds every entrant but the baseline to it. `comparison` must have been made with the same baseline.
pub struct RegressionGate<'a> {
    pub entrants: &'a [Entrant<'a>],
    pub baseline: &'a Baseline<'a>,
    pub comparison: &'a Comparison,
}

impl RegressionGate<'_> {
    /// There is one for each challenger on each task, and one for a run that has only a baseline without a challenger.
    pub fn tests(&self) -> Vec<GateTest> {
        let mut tests = Vec::new();
        let mut models = IndexSet::new();
        for challenger in self.challengers() {
            let task = &challenger.result.task;
            let name =
                self.baseline.of_task(task).map_or(self.baseline.name, |baseline| baseline.label.as_str()).to_owned();
            let mut test = GateTest::new(challenger.test_group(), TestName::NoWorse { baseline: name.clone() });
            if let Some(baseline) = self.baseline.of_task(task) {
                test.findings = self.findings(challenger, baseline);
                if models.insert((challenger.run.name, &challenger.result.model)) {
                    self.add_tasks_that_only_the_baseline_has(challenger, baseline, &mut test.findings);
                }
            } else {
                let (model, task) = (challenger.label.clone(), task.clone());
                test.findings.untested.push(Untested::BaselineLacksTheTask { model, task, baseline: name }.into());
            }
            tests.push(test);
        }
        for run in self.baseline.runs_without_a_comparison(self.entrants) {
            if self.challengers().all(|challenger| challenger.run.name != run) {
                let name = TestName::NoWorse { baseline: self.baseline.name.to_owned() };
                let mut test = GateTest::new(TestGroup::Run { name: run.to_owned() }, name);
                test.findings.untested.push(self.baseline.nothing_to_compare_in(run).into());
                tests.push(test);
            }
        }
        tests
    }

    /// The pairs that fail the tests, in their order.
    pub fn drops(&self) -> Vec<Pair> {
        self.challengers().flat_map(|challenger| drops::among(&self.pairs_of(challenger))).cloned().collect()
    }

    fn findings(&self, challenger: &Entrant, baseline: &Entrant) -> GateFindings {
        let mut findings = GateFindings::default();
        let pairs = self.pairs_of(challenger);
        findings.failures.extend(drops::among(&pairs).into_iter().map(drops::failure));
        if !findings.failures.is_empty() {
            return findings;
        }
        if challenger.result.model == baseline.result.model && challenger.is_of_a_copy_of(baseline) {
            // Nothing can have dropped. A pipeline's first run is its own baseline, so this is no failure.
            findings.warnings.push(Doubt::ComparedWithItself { what: PairOnTask::of(challenger, baseline) }.into());
        } else if let Some(untested) = self.why_untested(challenger, baseline, &pairs) {
            findings.untested.push(untested.into());
        } else {
            findings.weak_passes.extend(weak_pass(challenger, baseline));
            findings.warnings.extend(doubts(challenger, baseline, &pairs).into_iter().map(Notice::from));
        }
        findings
    }

    fn challengers(&self) -> impl Iterator<Item = &Entrant<'_>> {
        self.entrants.iter().filter(|entrant| !self.baseline.is(entrant))
    }

    fn pairs_of(&self, challenger: &Entrant) -> Vec<&Pair> {
        let is_its_own = |pair: &&Pair| pair.task == challenger.result.task && pair.a == challenger.label;
        self.comparison.pairs.iter().filter(is_its_own).collect()
    }

    fn why_untested(&self, challenger: &Entrant, baseline: &Entrant, pairs: &[&Pair]) -> Option<Untested> {
        let what = PairOnTask::of(challenger, baseline);
        if let Some(flat) = flat_judge::preventing_a_test([challenger, baseline], self.entrants) {
            let FlatScores { alike, answers, .. } = *flat;
            return Some(Untested::JudgeIsFlat { what, judge: flat.judge.clone(), alike, answers });
        }
        let Some(main) = pairs.iter().find(|pair| pair.is_main) else {
            return Some(Untested::NoCommonMetric { what, metric: challenger.result.main.clone() });
        };

        // A smaller run may be held to a larger baseline. Within one run, lacking items is leaving them out.
        let mut total = challenger.scorable_items();
        if challenger.run.name == baseline.run.name {
            total = total.max(baseline.scorable_items());
        }
        let uncompared_share = total.saturating_sub(main.n) as f64 / total.max(1) as f64;
        if main.n == 0 || settle(uncompared_share) > challenger.gates().most_unscored() {
            return Some(Untested::ItemsNotCompared { what, compared: main.n, total });
        }

        let same_test = |other: &&Pair| other.task == main.task && other.metric == main.metric && other.p.is_some();
        let tests = self.comparison.pairs.iter().filter(same_test).count();
        // A lesser metric may be undefined for a model, as precision is without predictions. That is only a warning.
        for pair in pairs.iter().filter(|pair| pair.is_main || pair.p.is_some()) {
            if !pair.could_reach(significance_level(pair, pairs), tests) {
                return Some(Untested::TooFewCases { what, cases: pair.cases, metric: pair.metric.clone() });
            }
        }
        if !main.is_tested {
            return Some(Untested::MostlyUnscored { what, compared: main.n, total });
        }
        None
    }

    /// A run that was meant to be a suite has to have the baseline's tasks. A run of one task is tested on that one.
    fn add_tasks_that_only_the_baseline_has(
        &self,
        challenger: &Entrant,
        baseline: &Entrant,
        findings: &mut GateFindings,
    ) {
        let mut tasks = self.tasks_of(baseline);
        tasks.retain(|task| !self.is_covered(challenger, task));
        if tasks.is_empty() {
            return;
        }
        let lacking = Untested::ModelLacksTasks {
            model: challenger.result.model.clone(),
            run: challenger.run.name.to_owned(),
            tasks: Listed::all(tasks),
        };
        if challenger.run.plan.manifest.is_of_a_suite() {
            findings.untested.push(lacking.into());
        } else {
            findings.warnings.push(lacking.into());
        }
    }

    /// Whether the model has the task, in its own run or in another that makes up for it: one with only other tasks.
    fn is_covered(&self, challenger: &Entrant, task: &str) -> bool {
        let own_tasks = self.tasks_of(challenger);
        let makes_up_for_it = |other: &Entrant| {
            other.result.model == challenger.result.model
                && other.result.task == task
                && self.tasks_of(other).is_disjoint(&own_tasks)
        };
        own_tasks.contains(task) || self.challengers().any(makes_up_for_it)
    }

    /// The tasks that its model has in its run.
    fn tasks_of(&self, entrant: &Entrant) -> IndexSet<&str> {
        let own = self.entrants.iter().filter(|other| other.is_the_same_model_as(entrant));
        own.map(|other| other.result.task.as_str()).collect()
    }
}

fn weak_pass(challenger: &Entrant, baseline: &Entrant) -> Option<Notice> {
    let mut flat_scores: Vec<&FlatScores> = challenger.result.flat_scores.iter().collect();
    flat_scores.extend(baseline.result.flat_scores.iter().filter(|flat| !challenger.result.flat_scores.contains(flat)));
    gate::weak_pass(PairOnTask::of(challenger, baseline).into(), flat_scores.into_iter())
}

/// What to bear in mind about a model that has passed.
fn doubts(challenger: &Entrant, baseline: &Entrant, pairs: &[&Pair]) -> Vec<Doubt> {
    let what = || PairOnTask::of(challenger, baseline);
    let mut doubts = Vec::new();
    let mut untested_metrics: IndexSet<&str> = challenger.merits().chain(baseline.merits()).collect();
    for pair in pairs {
        if pair.p.is_some() {
            untested_metrics.shift_remove(pair.metric.as_str());
        }
        if pair.is_main
            && pair.cases < FEW_CASES
            && let Some(lead) = pair.lead()
            && settle(lead) < 0.0
        {
            doubts.push(Doubt::BehindOnFewCases { what: what(), gap: -lead, cases: pair.cases });
        }
    }
    if !untested_metrics.is_empty() {
        doubts.push(Doubt::MetricsNotTested { what: what(), metrics: Listed::all(untested_metrics) });
    }
    doubts
}

impl PairOnTask {
    fn of(challenger: &Entrant, baseline: &Entrant) -> Self {
        let task = challenger.result.task.clone();
        Self::Against { model: challenger.label.clone(), baseline: baseline.label.clone(), task }
    }
}

kinds! {
    enum PairOnTask {
        Against { model: String, baseline: String, task: String } => {
            en: "{model} against {baseline} on {task}",
            zh: "{model} 与 {baseline} 在 {task} 上的比较",
        }
    }
}

kinds! {
    enum Untested {
        BaselineLacksTheTask { model: String, task: String, baseline: String } => {
            en: "{model} on {task}: the baseline {baseline} has no results there; run it on that task too",
            zh: "{task} 上的 {model}：基线 {baseline} 没有该任务的结果；请让基线也做这项任务",
        }
        ModelLacksTasks { model: String, run: String, tasks: Listed } => {
            en: "{model} in {run} has no results on {tasks}, which the baseline has",
            zh: "{run} 中的 {model} 没有 {tasks} 的结果，而基线有",
        }
        JudgeIsFlat { what: PairOnTask, judge: String, alike: usize, answers: usize } => {
            en: "{what}: {judge} gave the same scores to {alike} of {answers} answers, so it may miss any drop; use \
                 another judge, or show that it tells answers apart by adding a model that is known to be poor as the \
                 baseline",
            zh: "{what}：{judge} 给 {answers} 个回答中的 {alike} 个评了相同的分数，可能发现不了任何下降；\
                 请换一个评审，或加入一个已知较差的模型作为基线，以证实该评审能区分回答的好坏",
        }
        NoCommonMetric { what: PairOnTask, metric: String } => {
            en: "{what}: the baseline has no {metric} on the same scale; grade both by one rubric",
            zh: "{what}：基线没有相同量程的 {metric}；请用同一评分标准给两者评分",
        }
        ItemsNotCompared { what: PairOnTask, compared: usize, total: usize } => {
            en: "{what}: only {compared} of {total} items are scored for both (--max-unscored); give both the same \
                 cases, and finish both runs",
            zh: "{what}：{total} 个条目中只有 {compared} 个是双方都得到评分的（--max-unscored）；\
                 请让两者回答相同的病例，并完成两次评测",
        }
        MostlyUnscored { what: PairOnTask, compared: usize, total: usize } => {
            en: "{what}: only {compared} of {total} items are scored for both, which is less than half; give both the \
                 same cases, and finish both runs",
            zh: "{what}：{total} 个条目中只有 {compared} 个是双方都得到评分的，不足一半；\
                 请让两者回答相同的病例，并完成两次评测",
        }
        TooFewCases { what: PairOnTask, cases: usize, metric: String } => {
            en: "{what}: on {cases} cases in common, no drop in {metric} could be shown to be real; use more cases",
            en_if_one: (
                cases,
                "{what}: on {cases} case in common, no drop in {metric} could be shown to be real; use more cases"
            ),
            zh: "{what}：只有 {cases} 个共同的病例，{metric} 的下降无法得到证实；请使用更多病例",
        }
    }
}

kinds! {
    enum Doubt {
        ComparedWithItself { what: PairOnTask } => {
            en: "{what}: both are the same run, which is compared with itself. To test a new run, name its folder \
                 beside the baseline's.",
            zh: "{what}：两者是同一次评测，等于与自身比较。要检验新的评测，请分别指定基线和新评测的文件夹。",
        }
        BehindOnFewCases { what: PairOnTask, gap: f64, cases: usize } => {
            en: "{what}: it is {gap:.3} behind. That is within chance, but {cases} cases can hide a real drop.",
            en_if_one: (
                cases,
                "{what}: it is {gap:.3} behind. That is within chance, but {cases} case can hide a real drop."
            ),
            zh: "{what}：它落后 {gap:.3}。这仍在随机波动之内，但 {cases} 个病例可能掩盖真实的下降。",
        }
        MetricsNotTested { what: PairOnTask, metrics: Listed } => {
            en: "{what}: {metrics} could not be tested, for want of comparable figures.",
            zh: "{what}：{metrics} 缺少可比较的数字，无法检验。",
        }
    }
}
