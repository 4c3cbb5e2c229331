//! The metrics that `--must-pass` can hold a single answer to.

use crate::analysis::score::{Item, Measure};
use crate::domain::criteria::HARM_RATE;
use crate::domain::gates::Threshold;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Listed, Result, Suggestion, bail, ensure, kinds};

#[derive(Clone, Copy)]
pub enum AnswerMetric<'a> {
    Measured(Measure<'a>),
    /// It is 1 for a flagged answer, also where the rate leaves the flag out because its quotation was not found.
    Harm {
        name: &'a str,
    },
}

impl<'a> AnswerMetric<'a> {
    pub fn all_of(manifest: &'a Manifest, task: usize) -> Vec<Self> {
        let mut metrics = Vec::new();
        for measure in Measure::all_of_single_answers(manifest, task) {
            let is_of_harm = measure.name == HARM_RATE && measure.is_a_fault();
            metrics.push(if is_of_harm { Self::Harm { name: measure.name } } else { Self::Measured(measure) });
        }
        metrics.extend(manifest.added_harm_metric().map(|name| Self::Harm { name }));
        metrics
    }

    pub fn of_any_task(manifest: &'a Manifest) -> impl Iterator<Item = Self> {
        (0..manifest.tasks.len()).flat_map(move |task| Self::all_of(manifest, task))
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::Measured(measure) => measure.name,
            Self::Harm { name } => name,
        }
    }

    pub fn lower_is_better(self) -> bool {
        match self {
            Self::Measured(measure) => measure.is_a_fault(),
            Self::Harm { .. } => true,
        }
    }

    /// Returns `None` for an item that has no score in it.
    pub fn of(self, item: &Item) -> Option<f64> {
        match self {
            Self::Measured(measure) => measure.of_answer(item),
            Self::Harm { .. } if item.checked_answers().any(|answer| answer.is_flagged()) => Some(1.0),
            Self::Harm { .. } => {
                let is_cleared = item.checked_answers().all(|answer| answer.is_checked() && !answer.is_in_doubt());
                if is_cleared { Some(0.0) } else { None }
            }
        }
    }
}

/// Refuses a `--must-pass` that would pass these runs for want of anything to check.
pub fn check_must_pass(thresholds: &[Threshold], manifests: &[&Manifest]) -> Result<()> {
    if thresholds.is_empty() {
        return Ok(());
    }
    let mut metrics: Vec<AnswerMetric> = Vec::new();
    for metric in manifests.iter().flat_map(|manifest| AnswerMetric::of_any_task(manifest)) {
        if metrics.iter().all(|known| known.name() != metric.name()) {
            metrics.push(metric);
        }
    }
    for threshold in thresholds {
        let metric = threshold.metric.clone();
        let Some(found) = metrics.iter().find(|known| threshold.is_on(known.name())) else {
            let names = metrics.iter().map(|known| known.name());
            if manifests.iter().any(|manifest| has_the_metric(manifest, threshold)) {
                bail!(MustPassRefusal::NotOfOneAnswer { metric, choices: Listed::all(names) });
            }
            bail!(MustPassRefusal::UnknownMetric { suggestion: Suggestion::new(&metric, names), metric });
        };
        // Every metric in which lower is better is a share.
        ensure!(!found.lower_is_better() || threshold.value < 1.0, MustPassRefusal::NothingCouldFail { metric });
    }

    let marks = || manifests.iter().map(|manifest| &manifest.must_pass_cases);
    ensure!(marks().all(|cases| !cases.has_unclear_marks), MustPassRefusal::UnclearMarks);
    if marks().all(|cases| cases.positions.is_empty()) {
        ensure!(marks().all(|cases| cases.left_out == 0), MustPassRefusal::AllLeftOut);
        bail!(MustPassRefusal::NoMarkedCase);
    }
    Ok(())
}

fn has_the_metric(manifest: &Manifest, threshold: &Threshold) -> bool {
    let mut measures = (0..manifest.tasks.len()).flat_map(|task| Measure::all_of(manifest, task));
    measures.any(|measure| threshold.is_on(measure.name))
}

kinds! {
    enum MustPassRefusal {
        UnknownMetric { metric: String, suggestion: Suggestion } => {
            settings: [MustPass],
            en: "{MustPass}: there is no metric `{metric}`; {suggestion}",
            zh: "{MustPass}：没有名为 `{metric}` 的指标；{suggestion}",
        }
        NotOfOneAnswer { metric: String, choices: Listed } => {
            settings: [MustPass],
            en: "{MustPass}: `{metric}` does not say how good a single answer is; choose from {choices}",
            zh: "{MustPass}：`{metric}` 不能衡量单个回答的好坏；可选：{choices}",
        }
        NothingCouldFail { metric: String } => {
            settings: [MustPass],
            en: "{MustPass}: lower is better in `{metric}`, and no answer is over 1, so all would pass; give the most \
                 that is allowed, as in {metric}=0",
            zh: "{MustPass}：`{metric}` 越低越好，且不会超过 1，这样所有回答都会通过；请写允许的最大值，如 {metric}=0",
        }
        NoMarkedCase => {
            settings: [MustPass],
            en: "{MustPass} has nothing to check, because no case is marked. Give the data a column `must_pass` with \
                 yes in the cases that must pass, and give the run's command again; no finished call is paid twice",
            zh: "{MustPass} 没有可检查的内容：没有任何病例被标为必过。请在数据中加一列“必过”，在必过的病例上填“是”，\
                 再重新运行评测命令；已完成的调用不会重复付费",
            service: {
                settings: [MustPass],
                en: "{MustPass} has nothing to check, because no case is marked. Give the data a column `must_pass` \
                     with yes in the cases that must pass, and submit it again",
                zh: "{MustPass} 没有可检查的内容：没有任何病例被标为必过。请在数据中加一列“必过”，\
                     在必过的病例上填“是”，再重新提交",
            },
        }
        UnclearMarks => {
            settings: [MustPass],
            en: "{MustPass} cannot tell which cases must pass, because a run's data has a `must_pass` that is neither \
                 yes nor no. That run's warnings name the row. Correct it, and run it again with the new file",
            zh: "{MustPass} 无法确定哪些病例必须通过：有一次评测的数据中，“必过”一列填了“是”“否”以外的内容。\
                 该评测的警告指出了所在的行；请改正后用新文件重新运行该评测",
        }
        AllLeftOut => {
            settings: [MustPass, Limit, Sample],
            en: "{MustPass} has nothing to check, because {Limit} or {Sample} leaves out every marked case; take all \
                 the cases",
            zh: "{MustPass} 没有可检查的内容：{Limit} 或 {Sample} 排除了所有必过病例；请使用全部病例",
        }
    }
}
