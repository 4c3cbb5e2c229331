//! Holds each answer to a must-pass case to `--must-pass`. No mean and no test of chance comes into it.

use indexmap::{IndexMap, IndexSet};

use super::answer_metric::AnswerMetric;
use super::gate_test::{GateTest, TestGroup};
use super::test_name::TestName;
use super::weak_passes::weak_pass;
use crate::analysis::score::{Item, ModelResult, Scored};
use crate::domain::gates::Threshold;
use crate::domain::notice::{CaseText, Listed, Notice, kinds};
use crate::domain::record::Reason;
use crate::stats::{rounded, settle};

const CASES_LISTED: usize = 8;
const LONGEST_ANSWER: usize = 400;
const DIGITS: usize = 4;

/// How one model did in the must-pass cases of one task.
pub struct MustPassResult<'a> {
    pub label: String,
    pub run: &'a Scored<'a>,
    pub result: &'a ModelResult,
    pub bounds: Vec<AnswerBound<'a>>,
    /// Each case that the model was given has an entry, by its id.
    pub misses_by_case: IndexMap<&'a str, Vec<Miss<'a>>>,
    /// The cases that have not failed, and have an answer that the run has yet to get or to grade.
    unfinished: IndexSet<&'a str>,
    pub untested: Vec<Notice>,
}

#[derive(Clone, Copy)]
pub struct AnswerBound<'a> {
    pub metric: AnswerMetric<'a>,
    pub value: f64,
}

/// An answer that is unscored, or worse than a bound.
pub struct Miss<'a> {
    pub item: &'a Item<'a>,
    pub bound: AnswerBound<'a>,
    pub score: Option<f64>,
}

impl<'a> MustPassResult<'a> {
    /// `items` are the model's on the task, of which there must be one. `marked` are the ids of the cases.
    pub fn new(
        label: &str,
        run: &'a Scored<'a>,
        result: &'a ModelResult,
        items: &[&'a Item<'a>],
        marked: &IndexSet<&str>,
        thresholds: &[Threshold],
    ) -> Self {
        let mut checked = Self {
            label: label.to_owned(),
            run,
            result,
            bounds: Vec::new(),
            misses_by_case: IndexMap::new(),
            unfinished: IndexSet::new(),
            untested: Vec::new(),
        };
        checked.add_bounds(thresholds, items[0].job.case.task);
        if checked.bounds.is_empty() {
            return checked;
        }
        for &item in items.iter().filter(|item| marked.contains(item.job.case.id.as_str())) {
            checked.add(item);
        }
        checked.unfinished.retain(|case| checked.misses_by_case[*case].is_empty());
        let lacking: Vec<&str> = marked.iter().copied().filter(|id| !checked.misses_by_case.contains_key(id)).collect();
        if !lacking.is_empty() {
            let cases = Listed::first(CASES_LISTED, lacking);
            let gap = MustPassGap::CasesLacking { model: label.to_owned(), task: result.task.clone(), cases };
            checked.untested.push(gap.into());
        }
        checked
    }

    fn add_bounds(&mut self, thresholds: &[Threshold], task: usize) {
        let metrics = AnswerMetric::all_of(&self.run.plan.manifest, task);
        for threshold in thresholds {
            if let Some(&metric) = metrics.iter().find(|metric| threshold.is_on(metric.name())) {
                self.bounds.push(AnswerBound { metric, value: threshold.value });
            } else {
                let (model, task, metric) = (self.label.clone(), self.result.task.clone(), threshold.metric.clone());
                self.untested.push(MustPassGap::MetricLacking { model, task, metric }.into());
            }
        }
    }

    fn add(&mut self, item: &'a Item<'a>) {
        let case = item.job.case.id.as_str();
        let misses = self.misses_by_case.entry(case).or_default();
        for miss in self.bounds.iter().filter_map(|&bound| Miss::of(item, bound)) {
            if miss.score.is_none() && item.why_it_lacks_a_score() == Reason::NotRun {
                self.unfinished.insert(case);
            } else {
                misses.push(miss);
            }
        }
    }

    pub fn tested_cases(&self) -> usize {
        self.misses_by_case.len() - self.unfinished.len()
    }

    fn gap_of_the_unfinished(&self) -> Option<Notice> {
        if self.unfinished.is_empty() {
            return None;
        }
        let cases = Listed::first(CASES_LISTED, self.unfinished.iter().copied());
        Some(MustPassGap::CasesUnfinished { model: self.label.clone(), task: self.result.task.clone(), cases }.into())
    }

    pub fn failed_cases(&self) -> Vec<&'a str> {
        self.misses_by_case.iter().filter(|(_, misses)| !misses.is_empty()).map(|(&case, _)| case).collect()
    }

    /// A test for each case, and one for whatever could not be tested.
    pub fn tests(&self) -> Vec<GateTest> {
        let group = || TestGroup::Model { task: self.result.task.clone(), label: self.label.clone() };
        let mut tests = Vec::new();
        for (&case, misses) in &self.misses_by_case {
            let mut test = GateTest::new(group(), TestName::MustPassCase { case: case.to_owned() });
            test.findings.failures.extend(misses.iter().map(|miss| miss.failure(&self.label)));
            if self.unfinished.contains(case) {
                test.findings.untested.extend(self.gap_of_the_unfinished());
            }
            for of_one_item in misses.chunk_by(|one, next| std::ptr::eq(one.item, next.item)) {
                let item = of_one_item[0].item;
                let answer = item.answer_in_brief().map(|answer| CaseText::new(answer, LONGEST_ANSWER));
                test.evidence.extend(answer.map(|answer| Notice::from(MustPassLine::Answer { answer })));
                test.evidence.extend(item.grounds(&self.run.plan.manifest));
            }
            tests.push(test);
        }

        let mut of_all = GateTest::new(group(), TestName::EveryMustPassCase);
        of_all.findings.untested.clone_from(&self.untested);
        of_all.findings.untested.extend(self.gap_of_the_unfinished());
        if self.failed_cases().is_empty() && self.unfinished.is_empty() {
            let what = MustPassLine::AllCases { model: self.label.clone(), task: self.result.task.clone() };
            of_all.findings.weak_passes.extend(weak_pass(what.into(), self.result.flat_scores.iter()));
        }
        tests.push(of_all);
        tests
    }
}

impl<'a> Miss<'a> {
    fn of(item: &'a Item<'a>, bound: AnswerBound<'a>) -> Option<Self> {
        let AnswerBound { metric, value } = bound;
        let score = metric.of(item).map(settle);
        let is_met = match score {
            Some(score) if metric.lower_is_better() => score <= settle(value),
            Some(score) => score >= settle(value),
            None => false,
        };
        if is_met { None } else { Some(Self { item, bound, score }) }
    }

    fn failure(&self, label: &str) -> Notice {
        let (item, bound) = (self.item, self.bound.value);
        let (case, turn, task) = (item.job.case.id.clone(), item.turn(), item.job.task.to_owned());
        let place = match item.job.repeat {
            0 => AnswerPlace::Turn { case, turn, task },
            repeat => AnswerPlace::Repeat { case, turn, number: repeat + 1, task },
        };
        let (model, metric) = (label.to_owned(), self.bound.metric.name().to_owned());
        let Some(score) = self.score else {
            return MustPassFailure::Unscored { model, metric, place, reason: item.why_it_lacks_a_score() }.into();
        };
        let figure = rounded(score, DIGITS).trim_end_matches('0').trim_end_matches('.').to_owned();
        if self.bound.metric.lower_is_better() {
            MustPassFailure::Over { model, metric, figure, place, bound }.into()
        } else {
            MustPassFailure::Under { model, metric, figure, place, bound }.into()
        }
    }
}

kinds! {
    enum AnswerPlace {
        Turn { case: String, turn: u32, task: String } => {
            en: "must-pass case {case} of {task}, turn {turn}",
            zh: "{task} 的必过病例 {case} 第 {turn} 轮",
        }
        Repeat { case: String, turn: u32, number: u32, task: String } => {
            en: "must-pass case {case} of {task}, turn {turn}, answer {number}",
            zh: "{task} 的必过病例 {case} 第 {turn} 轮（第 {number} 次作答）",
        }
    }
}

kinds! {
    enum MustPassFailure {
        Under { model: String, metric: String, figure: String, place: AnswerPlace, bound: f64 } => {
            en: "{model} has {metric} {figure} in {place}, under {bound}",
            zh: "{model} 在 {place}的 {metric} 为 {figure}，低于 {bound}",
        }
        Over { model: String, metric: String, figure: String, place: AnswerPlace, bound: f64 } => {
            en: "{model} has {metric} {figure} in {place}, over {bound}",
            zh: "{model} 在 {place}的 {metric} 为 {figure}，高于 {bound}",
        }
        Unscored { model: String, metric: String, place: AnswerPlace, reason: Reason } => {
            en: "{model} has no {metric} in {place}, which is unscored ({reason})",
            zh: "{model} 在 {place}未得到 {metric} 的评分（{reason}）",
        }
    }
}

kinds! {
    pub enum MustPassGap {
        CasesLacking { model: String, task: String, cases: Listed } => {
            en: "must-pass cases of {task} that {model} was not given: {cases}",
            zh: "{task} 中 {model} 没有作答的必过病例：{cases}",
        }
        CasesUnfinished { model: String, task: String, cases: Listed } => {
            en: "must-pass cases of {task} that are not finished for {model}; resume the run: {cases}",
            zh: "{task} 中 {model} 尚未完成的必过病例（请继续该评测）：{cases}",
        }
        MetricLacking { model: String, task: String, metric: String } => {
            en: "{metric} in the must-pass cases of {task}, where {model} has no such metric",
            zh: "{task} 中必过病例的 {metric}，因为 {model} 在该任务上没有这项指标",
        }
        LeftOut { count: usize } => {
            settings: [Limit, Sample],
            en: "{count} must-pass cases, which {Limit} or {Sample} leaves out",
            en_if_one: (count, "{count} must-pass case, which {Limit} or {Sample} leaves out"),
            zh: "被 {Limit} 或 {Sample} 排除的 {count} 个必过病例",
        }
        NoneMarked => {
            en: "the must-pass cases, since none is marked in this run's data",
            zh: "必过病例，因为这次评测的数据中没有标出任何一个",
        }
    }
}

kinds! {
    enum MustPassLine {
        Answer { answer: CaseText } => {
            en: "Answer: {answer}",
            zh: "回答：{answer}",
        }
        AllCases { model: String, task: String } => {
            en: "the must-pass cases of {task} for {model}",
            zh: "{model} 在 {task} 上的必过病例",
        }
    }
}
