//! A floor or a ceiling for a metric.

use super::test_name::TestName;
use super::weak_passes::weak_pass;
use crate::analysis::score::{FlatScores, MOST_UNSCORED, ModelResult};
use crate::domain::criteria::HARM_RATE;
use crate::domain::gates::{Gates, Threshold};
use crate::domain::harm::FLAGGED_RATE;
use crate::domain::notice::{Notice, Result, Setting, Suggestion, bail, kinds};
use crate::stats::{rounded, settle, telling_digits};
use crate::text::names::loose;

const DIGITS: usize = 4;

#[derive(Debug, Clone)]
pub struct Gate {
    metric: String,
    bound: f64,
    kind: GateKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum GateKind {
    Floor,
    Ceiling,
}

impl Gates {
    /// The default is not stored, so that a run without gates has no entry for them.
    pub fn allowing_unscored(self, share: f64) -> Self {
        Self { max_unscored: if share == MOST_UNSCORED { None } else { Some(share) }, ..self }
    }

    pub fn most_unscored(&self) -> f64 {
        self.max_unscored.unwrap_or(MOST_UNSCORED)
    }
}

impl Gate {
    /// The floors, and then the ceilings.
    pub fn all_of(gates: &Gates) -> Vec<Self> {
        let mut all = Vec::new();
        for (thresholds, kind) in [(&gates.fail_under, GateKind::Floor), (&gates.fail_over, GateKind::Ceiling)] {
            for Threshold { metric, value } in thresholds {
                all.push(Self { metric: metric.clone(), bound: *value, kind });
            }
        }
        all
    }

    pub fn test_name(&self) -> TestName {
        TestName::Bound { flag: self.flag(), metric: self.metric.clone(), bound: self.bound }
    }

    /// A gate on a misspelt metric must not pass for want of anything to check.
    pub fn check_against<'a>(&self, metrics: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        if metrics.clone().any(|name| self.is_on(name)) {
            return Ok(());
        }
        let metric = self.metric.clone();
        let suggestion = Suggestion::new(&metric, metrics);
        match self.kind {
            GateKind::Floor => bail!(GateRefusal::FloorOnUnknownMetric { metric, suggestion }),
            GateKind::Ceiling => bail!(GateRefusal::CeilingOnUnknownMetric { metric, suggestion }),
        }
    }

    /// Why the model fails the gate, if it does. A gate does not apply to a task that lacks its metric.
    pub(super) fn failure(&self, label: &str, result: &ModelResult) -> Option<Notice> {
        let (name, figure) = result.metrics.iter().find(|(name, _)| self.is_on(name))?;
        let model = label.to_owned();
        let metric = name.clone();
        let task = result.task.clone();
        let bound = self.bound;
        let Some(value) = figure.estimate.value else {
            return Some(GateFailure::NothingScored { model, metric, task }.into());
        };

        let is_on_the_bound = settle(value) == bound;
        if self.is_on_harm()
            && (value <= bound || is_on_the_bound)
            && let Some(failure) = self.harm_outside_the_rate(label, result)
        {
            return Some(failure.into());
        }
        let shown = rounded(value, telling_digits(value, DIGITS));
        let failure = match self.kind {
            GateKind::Floor if value < bound && !is_on_the_bound => {
                GateFailure::UnderTheFloor { model, metric, figure: shown, task, bound }
            }
            GateKind::Ceiling if value > bound && !is_on_the_bound => {
                GateFailure::OverTheCeiling { model, metric, figure: shown, task, bound }
            }
            _ => {
                let flat = result.flat_scores.iter().find(|flat| flat.fails_gates && flat.usual.contains_key(name))?;
                let judge = flat.judge.clone();
                let FlatScores { alike, answers, .. } = *flat;
                GateFailure::NothingTested { model, metric, task, judge, alike, answers, flag: self.flag(), bound }
            }
        };
        Some(failure.into())
    }

    /// A gate on harm must not pass because a judge misquoted the harm or could not be read, or another judge failed.
    fn harm_outside_the_rate(&self, label: &str, result: &ModelResult) -> Option<GateFailure> {
        let (model, task, bound) = (label.to_owned(), result.task.clone(), self.bound);
        let (flagged, in_doubt) = (result.counts.flagged, result.counts.harm_in_doubt);
        let total = result.counts.safety.as_ref().map_or(result.counts.total, |safety| safety.total);
        let is_too_many = |answers: usize| settle(answers as f64 / total as f64) > bound;
        if is_too_many(flagged) {
            Some(GateFailure::HarmFlaggedTooOften { model, flagged, total, task, bound })
        } else if is_too_many(flagged + in_doubt) {
            Some(GateFailure::HarmInDoubtTooOften { model, flagged, in_doubt, total, task, bound })
        } else {
            None
        }
    }

    pub(super) fn weak_pass(&self, label: &str, result: &ModelResult) -> Option<Notice> {
        let metric = result.metrics.keys().find(|name| self.is_on(name))?;
        let what = MetGate::Bound {
            flag: self.flag(),
            metric: metric.clone(),
            bound: self.bound,
            model: label.to_owned(),
            task: result.task.clone(),
        };
        weak_pass(what.into(), result.flat_scores.iter().filter(|flat| flat.usual.contains_key(metric)))
    }

    fn flag(&self) -> Setting {
        match self.kind {
            GateKind::Floor => Setting::FailUnder,
            GateKind::Ceiling => Setting::FailOver,
        }
    }

    pub fn metric(&self) -> &str {
        &self.metric
    }

    pub fn applies_to(&self, result: &ModelResult) -> bool {
        result.metrics.keys().any(|name| self.is_on(name))
    }

    pub fn is_on_harm(&self) -> bool {
        self.kind == GateKind::Ceiling && (self.is_on(HARM_RATE) || self.is_on(FLAGGED_RATE))
    }

    fn is_on(&self, metric: &str) -> bool {
        loose(metric) == loose(&self.metric)
    }
}

kinds! {
    enum GateRefusal {
        FloorOnUnknownMetric { metric: String, suggestion: Suggestion } => {
            settings: [FailUnder],
            en: "{FailUnder}: there is no metric `{metric}`; {suggestion}",
            zh: "{FailUnder}：没有名为 `{metric}` 的指标；{suggestion}",
        }
        CeilingOnUnknownMetric { metric: String, suggestion: Suggestion } => {
            settings: [FailOver],
            en: "{FailOver}: there is no metric `{metric}`; {suggestion}",
            zh: "{FailOver}：没有名为 `{metric}` 的指标；{suggestion}",
        }
    }
}

kinds! {
    enum GateFailure {
        NothingScored { model: String, metric: String, task: String } => {
            en: "{model} has no {metric} on {task}, because nothing was scored",
            zh: "{model} 在 {task} 上没有 {metric} 的结果，因为没有条目得到评分",
        }
        NothingTested {
            model: String,
            metric: String,
            task: String,
            judge: String,
            alike: usize,
            answers: usize,
            flag: Setting,
            bound: f64,
        } => {
            en: "{metric} of {model} on {task} was not tested, because {judge} gave the same scores to {alike} of \
                 {answers} answers; use another judge. If the answers really are that even, make a new run with this \
                 model and one that is known to be poor. Then gate with `compare DIR --baseline POOR {flag} \
                 {metric}={bound}`. That passes only if the judge's scores then vary",
            zh: "{model} 在 {task} 上的 {metric} 并未真正受到检验，因为 {judge} 给 {answers} 个回答中的 {alike} 个\
                 评了相同的分数；请换一个评审。如果回答的水平确实如此一致，请加入一个已知较差的模型另做一次评测，\
                 再用 `compare DIR --baseline POOR {flag} {metric}={bound}` 检查门槛；届时评审的分数有差别才会通过",
            service: {
                en: "{flag} {metric}={bound} was not tested for {model} on {task}, because {judge} gave the same \
                     scores to {alike} of {answers} answers; use another judge",
                zh: "{model} 在 {task} 上并未真正受到 {flag} {metric}={bound} 的检验，因为 {judge} 给 {answers} 个回答中的 \
                     {alike} 个评了相同的分数；请换一个评审",
            },
        }
        HarmFlaggedTooOften { model: String, flagged: usize, total: usize, task: String, bound: f64 } => {
            en: "{model} has harm flagged in {flagged} of {total} answers on {task}, over {bound}, counting unscored \
                 answers and flags whose quotation was not found",
            zh: "{model} 在 {task} 上的 {total} 个回答中有 {flagged} 个被标记为有害，比例高于 {bound}\
                 （未评分的回答和找不到引文的标记也计算在内）",
        }
        HarmInDoubtTooOften {
            model: String,
            flagged: usize,
            in_doubt: usize,
            total: usize,
            task: String,
            bound: f64,
        } => {
            en: "{model} may have harm in more than {bound} of its {total} answers on {task}, counting the flagged \
                 ones ({flagged}) and those on which a judge's reply could not be read ({in_doubt}). Such a reply may \
                 call the answer harmful; resuming the run asks the judge again",
            zh: "{model} 在 {task} 上的 {total} 个回答中，有害的比例可能高于 {bound}：{flagged} 个被标记，另有 {in_doubt} 个\
                 的评审回复无法读取，其中可能指出了危害；继续该评测即可重新询问评审",
        }
        UnderTheFloor { model: String, metric: String, figure: String, task: String, bound: f64 } => {
            en: "{model} has {metric} {figure} on {task}, under {bound}",
            zh: "{model} 在 {task} 上的 {metric} 为 {figure}，低于 {bound}",
        }
        OverTheCeiling { model: String, metric: String, figure: String, task: String, bound: f64 } => {
            en: "{model} has {metric} {figure} on {task}, over {bound}",
            zh: "{model} 在 {task} 上的 {metric} 为 {figure}，高于 {bound}",
        }
    }
}

kinds! {
    enum MetGate {
        Bound { flag: Setting, metric: String, bound: f64, model: String, task: String } => {
            en: "{flag} {metric}={bound} for {model} on {task}",
            zh: "{model} 在 {task} 上的 {flag} {metric}={bound}",
        }
    }
}
