//! Sets the verdicts of several runs side by side, so that one rating counts for the same answer in each.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::analysis::agreement::AnswerKey;
use crate::analysis::score::Item;
use crate::domain::manifest::Judging;
use crate::domain::notice::{Context, Listed, Notice, Result, ensure, kinds};
use crate::domain::rubric::Rubric;
use crate::rating::run_answers::RunAnswers;
use crate::store::folder::StoredRun;

const MODELS_LISTED: usize = 8;

/// What a run's judges and models are called beside those of other runs.
pub struct NamesApart {
    /// Its judges are called `judge@run` if another run has one of the same name.
    pub judging: Judging,
    /// Each candidate as `model@run`, for those of its answers that differ from an earlier run's.
    models: Vec<String>,
}

/// The answers of a run that are not the ones which an earlier run has under the same ids.
pub struct OtherAnswers {
    /// These models' answers were divided between two names, so neither name stands for all of them.
    pub divided_models: Vec<String>,
    pub warning: Notice,
}

pub fn names_apart(runs: &[StoredRun]) -> Result<Vec<NamesApart>> {
    let mut judgings: Vec<&Judging> = Vec::new();
    for run in runs {
        let judging = run.plan.manifest.judging.as_ref();
        let judging = judging.with_context(|| SeveralRunsRefusal::NoJudge { run: run.name.clone() })?;
        ensure!(
            judgings.first().is_none_or(|first| scores_alike(&first.rubric, &judging.rubric)),
            SeveralRunsRefusal::OtherScales { first: runs[0].name.clone(), run: run.name.clone() }
        );
        judgings.push(judging);
    }

    let mut all = Vec::new();
    for (run, &judging) in runs.iter().zip(&judgings) {
        let in_this_run = |name: &String| format!("{name}@{}", run.name);
        let mut judging = judging.clone();
        for judge in &mut judging.judges {
            if judgings.iter().filter(|other| other.judges.contains(judge)).count() > 1 {
                *judge = in_this_run(judge);
            }
        }
        all.push(NamesApart { judging, models: run.plan.manifest.candidates.iter().map(in_this_run).collect() });
    }
    Ok(all)
}

/// The rubrics' words may differ, since trying other words is a reason to compare runs.
fn scores_alike(one: &Rubric, other: &Rubric) -> bool {
    let scales = |rubric: &Rubric| -> IndexSet<(String, i32, i32)> {
        rubric.dimensions.iter().map(|dimension| (dimension.name.clone(), dimension.min, dimension.max)).collect()
    };
    one.kind == other.kind && scales(one) == scales(other)
}

/// The hash of the answer that each key stands for, in the runs so far.
#[derive(Default)]
pub struct KnownAnswers(FxHashMap<AnswerKey, String>);

impl KnownAnswers {
    /// A new checkpoint under an old name gives other answers, and must not get the old ones' ratings.
    pub fn set_other_answers_apart<'a>(
        &mut self,
        run: &StoredRun,
        items: &mut [Item<'a>],
        names: &'a NamesApart,
    ) -> Option<OtherAnswers> {
        let answers = RunAnswers::of(&names.judging.rubric, &run.plan, items);
        let mut differing = IndexSet::new();
        for answer in answers.all {
            if *self.0.entry(answer.key.clone()).or_insert_with(|| answer.hash.clone()) != answer.hash {
                differing.insert(answer.key);
            }
        }
        if differing.is_empty() {
            return None;
        }

        let mut old_names = IndexSet::new();
        let mut new_names = IndexSet::new();
        let keys = AnswerKey::of_all(items);
        for (item, _) in items.iter_mut().zip(keys).filter(|(_, key)| differing.contains(key)) {
            old_names.insert(item.job.model);
            item.job.model = &names.models[item.job.candidate];
            new_names.insert(item.job.model);
        }
        let mut divided_models = Vec::new();
        for (old, new) in old_names.iter().zip(&new_names) {
            if items.iter().any(|item| item.job.model == *old && item.scores.is_some()) {
                divided_models.extend([(*old).to_owned(), (*new).to_owned()]);
            }
        }
        let warning = SeveralRunsWarning::OtherAnswers {
            run: run.name.clone(),
            count: differing.len(),
            models: Listed::first(MODELS_LISTED, new_names),
        };
        Some(OtherAnswers { divided_models, warning: warning.into() })
    }
}

kinds! {
    enum SeveralRunsRefusal {
        NoJudge { run: String } => {
            en: "{run} has no judge to check; leave it out",
            zh: "{run} 没有可核对的评审；请去掉它",
        }
        OtherScales { first: String, run: String } => {
            en: "{first} and {run} were judged on different dimensions or scales, so the same ratings cannot check \
                 both; run `agree` on each",
            zh: "{first} 与 {run} 的评分维度或量程不同，无法用同一批人工评分核对；请分别运行 `agree`",
        }
    }
}

kinds! {
    enum SeveralRunsWarning {
        OtherAnswers { run: String, count: usize, models: Listed } => {
            en: "Answers of {run} that differ from those of an earlier run with the same case and model: {count}. A \
                 rating by these ids counts only for the earlier run. In {run} they go by {models}.",
            zh: "{run} 中有 {count} 个回答，与前面的评测中病例和模型都相同的回答内容不同。按这些编号给出的评分只计入前面的评测；\
                 {run} 中的这些回答记在 {models} 名下。",
        }
    }
}
