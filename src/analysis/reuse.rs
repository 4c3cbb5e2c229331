//! Finds a candidate that a run never heard from, because the cache had all its answers.

use rustc_hash::FxHashSet;

use crate::domain::call_id::CallKind;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::{Record, Records};

/// A warning if all the candidate's answers are from before the run, and nothing says which weights gave them.
pub fn of_candidate(manifest: &Manifest, records: &Records, candidate: &str) -> Option<Notice> {
    if manifest.models.get(candidate)?.sampling.revision.is_some() {
        return None;
    }
    let mut reused_keys = FxHashSet::default();
    for record in answers(records, candidate) {
        if !record.is_cached() {
            return None;
        }
        reused_keys.insert(record.cache_key.as_str());
    }
    // Two names for one model share each call, which is then as fresh for the one as for the other.
    let is_shared_and_fresh = |record: &Record| {
        !record.is_cached() && record.reply().is_some() && reused_keys.contains(record.cache_key.as_str())
    };
    if reused_keys.is_empty() || records.all().iter().any(is_shared_and_fresh) {
        return None;
    }
    Some(ReuseWarning::AllAnswersCached { model: candidate.to_owned() }.into())
}

/// The warnings about the candidates that got answers in the latest start. A start that only resumes has none.
pub fn in_the_latest_start(manifest: &Manifest, records: &Records) -> Vec<Notice> {
    let mut warnings = Vec::new();
    for candidate in manifest.candidates.iter().filter(|candidate| manifest.models.contains_key(*candidate)) {
        if answers(records, candidate).any(|record| record.start as usize == manifest.starts.len()) {
            warnings.extend(of_candidate(manifest, records, candidate));
        }
    }
    warnings
}

/// Failures are left out: they are never cached, so they are asked again whatever the weights.
fn answers<'a>(records: &'a Records, name: &'a str) -> impl Iterator<Item = &'a Record> {
    records.all().iter().filter(move |record| {
        record.reply().is_some() && matches!(&record.call.kind, CallKind::Answer { candidate } if candidate == name)
    })
}

kinds! {
    enum ReuseWarning {
        AllAnswersCached { model: String } => {
            en: "All of {model}'s answers came from the cache, and it has no revision. If the weights behind that \
                 name have changed, these are the old ones' scores: add --revision {model}=TEXT, or `revision` in \
                 [models.{model}].",
            zh: "{model} 的回答全部来自缓存，且它没有 revision。如果该名称背后的权重已经更换，这些就是旧权重的分数：\
                 请加上 --revision {model}=TEXT，或在 [models.{model}] 中设置 `revision`。",
            service: {
                settings: [Revision],
                en: "All of {model}'s answers came from the cache, and it has no revision. If the weights behind that \
                     name have changed, these are the old ones' scores: start a run with {model}=TEXT in \
                     {Revision}, or set `revision` in [models.{model}].",
                zh: "{model} 的回答全部来自缓存，且它没有 revision。如果该名称背后的权重已经更换，这些就是旧权重的分数：\
                     请新建评测并在 {Revision} 中填写 {model}=TEXT，或在 [models.{model}] 中设置 `revision`。",
            },
        }
    }
}
