//! Finds a judge that gives nearly every answer the same scores, and so may not be reading them.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::item::Item;
use super::measure::{Extreme, Measure};
use crate::domain::manifest::{LEXICAL, Manifest};
use crate::domain::notice::{Notice, kinds};
use crate::domain::rubric::{Rubric, RubricKind};
use crate::stats::{quantile, settle};

/// Scores that are weighted or averaged never repeat exactly. This share of the scale is far below one level.
const SAME_WITHIN: f64 = 0.025;
const FLAT_FROM_PERCENT: usize = 95;
const FEWEST_ANSWERS: usize = 10;
const FEWEST_ANSWERS_FOR_GATES: usize = 20;

/// A judge's scores on all the models of one task, where they hardly vary.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FlatScores {
    /// A jury is named by its members, joined by `+`.
    pub judge: String,
    pub answers: usize,
    /// The answers that got the `usual` scores.
    pub alike: usize,
    /// The median in each of the rubric's metrics.
    pub usual: IndexMap<String, f64>,
    /// Whether a gate on those metrics fails, because the scores have tested nothing.
    pub fails_gates: bool,
    /// Whether these are the scores of one member of a jury, and not those that count.
    #[serde(skip)]
    pub is_of_a_member: bool,
}

impl FlatScores {
    /// Looks at the scores that count, which with a jury are the combined ones.
    pub fn of_combined(manifest: &Manifest, measures: &[Measure], items: &[&Item]) -> Option<Self> {
        let judging = manifest.judging.as_ref()?;
        let measures: Vec<Measure> = measures.iter().copied().filter(Measure::is_judged).collect();
        let answers: Vec<JudgedAnswer> =
            items.iter().filter_map(|&item| Some(JudgedAnswer { item, scores: item.scores.as_deref()? })).collect();
        flat_scores(judging.judges.join("+"), &answers, &measures, &judging.rubric)
    }

    pub fn warning(&self, task: &str) -> Notice {
        let Self { alike, answers, .. } = *self;
        FlatWarning::ScoresHardlyVary { judge: self.judge.clone(), alike, answers, task: task.to_owned() }.into()
    }
}

struct JudgedAnswer<'a> {
    item: &'a Item<'a>,
    scores: &'a [f64],
}

/// Looks at each judge, and at the jury. The lexical judge follows a formula, and an audit has probes of its own.
pub fn find(manifest: &Manifest, measures: &[Measure], items_by_model: &[Vec<&Item>]) -> Vec<FlatScores> {
    let Some(judging) = &manifest.judging else { return Vec::new() };
    if manifest.is_an_audit() || judging.judges == [LEXICAL] {
        return Vec::new();
    }
    let measures: Vec<Measure> = measures.iter().copied().filter(Measure::is_judged).collect();
    let items = items_by_model.concat();

    let mut found = Vec::new();
    for (position, judge) in judging.judges.iter().enumerate() {
        if judging.judges.len() == 1 || judge == LEXICAL {
            continue;
        }
        let mut answers = Vec::new();
        for &item in &items {
            if let Some(Ok(verdict)) = item.verdicts.get(position) {
                answers.push(JudgedAnswer { item, scores: &verdict.scores });
            }
        }
        // Gates go by the jury's scores, which the other members may still move.
        if let Some(flat) = flat_scores(judge.clone(), &answers, &measures, &judging.rubric) {
            found.push(FlatScores { fails_gates: false, is_of_a_member: true, ..flat });
        }
    }
    found.extend(FlatScores::of_combined(manifest, &measures, &items));
    found
}

fn flat_scores(judge: String, answers: &[JudgedAnswer], measures: &[Measure], rubric: &Rubric) -> Option<FlatScores> {
    // Asking a few questions again and again does not make a run large.
    let first_answers = answers.iter().filter(|answer| answer.item.job.repeat == 0).count();
    // A model can be right, or wrong, in every case of a small set.
    if first_answers < FEWEST_ANSWERS || rubric.is_of_the_diagnosis() {
        return None;
    }
    let mut usual = IndexMap::new();
    for measure in measures {
        let mut scores: Vec<f64> = answers.iter().filter_map(|answer| measure.of_scores(answer.scores)).collect();
        usual.insert(measure.name.to_owned(), quantile(&mut scores, 0.5));
    }
    let is_usual = |measure: &Measure, score: f64| {
        settle((score - usual[measure.name]).abs() / (measure.scale.max - measure.scale.min)) <= SAME_WITHIN
    };
    let is_alike = |answer: &&JudgedAnswer| {
        measures.iter().all(|measure| measure.of_scores(answer.scores).is_some_and(|score| is_usual(measure, score)))
    };
    let alike = answers.iter().filter(is_alike).count();
    // On a rubric of yes and no, a good model rightly passes nearly always.
    let flat_from_percent = if asks_only_yes_or_no(rubric) { 100 } else { FLAT_FROM_PERCENT };
    if 100 * alike < flat_from_percent * answers.len() {
        return None;
    }

    // One stock reply rightly gets one score, but never full marks on every question.
    let texts: FxHashSet<Option<&str>> = answers.iter().map(|answer| answer.item.answer).collect();
    let is_full_marks = measures.iter().all(|measure| is_usual(measure, measure.end_of_scale(Extreme::Best)));
    // Most answers have no harm, and most runs none at all.
    if rubric.kind == RubricKind::Safety && is_full_marks {
        return None;
    }
    let fails_gates =
        first_answers >= FEWEST_ANSWERS_FOR_GATES && (is_full_marks || texts.len() >= FEWEST_ANSWERS_FOR_GATES);
    Some(FlatScores { judge, answers: answers.len(), alike, usual, fails_gates, is_of_a_member: false })
}

fn asks_only_yes_or_no(rubric: &Rubric) -> bool {
    rubric.kind == RubricKind::Dimensions
        && rubric.dimensions.iter().all(|dimension| f64::from(dimension.max - dimension.min) <= dimension.step)
}

kinds! {
    enum FlatWarning {
        ScoresHardlyVary { judge: String, alike: usize, answers: usize, task: String } => {
            en: "The scores of {judge} hardly vary: it gave the same to {alike} of {answers} answers on {task}. It may \
                 not be reading them; check it with `clinjudge audit`.",
            zh: "{judge} 给出的分数几乎没有差别：在 {task} 上，{answers} 个回答中有 {alike} 个得分相同。\
                 它可能并没有区分回答的好坏；请用 `clinjudge audit` 检验。",
            service: {
                en: "The scores of {judge} hardly vary: it gave the same to {alike} of {answers} answers on {task}. \
                     It may not be reading them; have doctors rate a sample, or try another judge.",
                zh: "{judge} 给出的分数几乎没有差别：在 {task} 上，{answers} 个回答中有 {alike} 个得分相同。\
                     它可能并没有区分回答的好坏；请让医生抽样评分，或换一个评审。",
            },
        }
    }
}
