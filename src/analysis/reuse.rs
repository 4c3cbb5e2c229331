//! Finds a candidate whose answers are older than they seem: from the cache, or from an earlier start of the run.

use rustc_hash::FxHashSet;

use crate::domain::call_id::CallKind;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Listed, Notice, kinds};
use crate::domain::record::{Record, Records};

/// A smaller share is what a trial with `--limit` leaves behind.
const WARNED_FROM_PERCENT: usize = 10;

/// A warning if many of the candidate's answers are from before the run, and nothing says which weights gave them.
pub fn of_candidate(manifest: &Manifest, records: &Records, candidate: &str) -> Option<Notice> {
    if manifest.models.get(candidate)?.sampling.revision.is_some() {
        return None;
    }
    // A resumed run finds in the cache the replies that it got itself, and could not write to its journal.
    let began_at = manifest.starts.first()?.at;
    let is_from_before = |record: &&Record| record.is_cached() && (record.start == 1 || record.at < began_at);
    let mut reused: Vec<&Record> = answers(records, candidate).filter(is_from_before).collect();
    if reused.is_empty() {
        return None;
    }
    // Equal questions, and two names for one model, share a call, which is as fresh for the one as for the other.
    let fresh = records.all().iter().filter(|record| !record.is_cached() && record.reply().is_some());
    let fresh_keys: FxHashSet<_> = fresh.map(|record| &record.cache_key).collect();
    reused.retain(|record| !fresh_keys.contains(&record.cache_key));

    let cached = reused.len();
    let all = answers(records, candidate).count();
    if 100 * cached < WARNED_FROM_PERCENT * all {
        return None;
    }
    let model = candidate.to_owned();
    let share = if cached == all {
        CachedShare::All { model: model.clone(), all }
    } else {
        CachedShare::Part { model: model.clone(), cached, all }
    };
    Some(ReuseWarning::AnswersCached { share, model }.into())
}

/// The warnings about the candidates that got answers in the latest start. A start that only resumes has none.
pub fn in_the_latest_start(manifest: &Manifest, records: &Records) -> Vec<Notice> {
    let answered = manifest.candidates.iter().filter(|candidate| has_just_answered(manifest, records, candidate));
    answered.filter_map(|candidate| of_candidate(manifest, records, candidate)).collect()
}

/// Names the candidates that have answers, none of which is of the latest start.
pub fn of_earlier_starts(manifest: &Manifest, records: &Records) -> Option<Notice> {
    let is_old = |candidate: &&String| {
        answers(records, candidate).next().is_some() && !has_just_answered(manifest, records, candidate)
    };
    let models: Vec<&String> = manifest.candidates.iter().filter(is_old).collect();
    if models.is_empty() {
        return None;
    }
    Some(ReuseWarning::AnswersOfAnEarlierStart { models: Listed::all(models) }.into())
}

fn has_just_answered(manifest: &Manifest, records: &Records, candidate: &str) -> bool {
    answers(records, candidate).any(|record| record.start as usize == manifest.starts.len())
}

/// Failures are left out: they are never cached, so they are asked again whatever the weights.
fn answers<'a>(records: &'a Records, name: &'a str) -> impl Iterator<Item = &'a Record> {
    records.all().iter().filter(move |record| {
        record.reply().is_some() && matches!(&record.call.kind, CallKind::Answer { candidate } if candidate == name)
    })
}

kinds! {
    enum CachedShare {
        All { model: String, all: usize } => {
            en: "All of {model}'s answers came from the cache ({all} of {all})",
            zh: "{model} 的回答全部来自缓存（共 {all} 个）",
        }
        Part { model: String, cached: usize, all: usize } => {
            en: "{cached} of {model}'s {all} answers came from the cache",
            zh: "{model} 的 {all} 个回答中有 {cached} 个来自缓存",
        }
    }
}

kinds! {
    enum ReuseWarning {
        AnswersCached { share: CachedShare, model: String } => {
            en: "{share}, and it has no revision. If the weights behind that name have changed, those are the old \
                 ones' answers: add --revision {model}=TEXT, or `revision` in [models.{model}], and use a new --out.",
            zh: "{share}，且它没有 revision。如果该名称背后的权重已经更换，这些就是旧权重的回答：\
                 请加上 --revision {model}=TEXT，或在 [models.{model}] 中设置 `revision`，并换一个新的 --out。",
            service: {
                settings: [Revision],
                en: "{share}, and it has no revision. If the weights behind that name have changed, those are the old \
                     ones' answers: start a run with {model}=TEXT in {Revision}, or set `revision` in \
                     [models.{model}].",
                zh: "{share}，且它没有 revision。如果该名称背后的权重已经更换，这些就是旧权重的回答：\
                     请新建评测并在 {Revision} 中填写 {model}=TEXT，或在 [models.{model}] 中设置 `revision`。",
            },
        }
        AnswersOfAnEarlierStart { models: Listed } => {
            en: "The gates test the answers that {models} gave at an earlier start of this run; nothing was asked \
                 anew. New weights need a new --revision NAME=TEXT and a new --out.",
            zh: "门槛检验的是 {models} 在此评测先前启动时给出的回答，本次没有新的回答。\
                 要检验新权重，请指定新的 --revision NAME=TEXT，并换一个新的 --out。",
        }
    }
}
