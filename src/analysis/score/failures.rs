//! The commonest failures of each model, in the servers' own words.

use std::cmp::Reverse;

use indexmap::IndexMap;
use serde::Serialize;

use super::applications::Restarts;
use crate::domain::call_id::CallKind;
use crate::domain::callee::{Callee, FailureGist};
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Notice, Translated, kinds};
use crate::domain::record::{Outcome, Reason, Record, Records};

/// So many kinds of failure are listed for one model in one role.
const MOST_KINDS: usize = 3;
const LONGEST_MESSAGE: usize = 400;

/// The calls to one model that have failed, and have not succeeded since.
#[derive(Debug, Serialize)]
pub struct FailedCalls {
    #[serde(flatten)]
    callee: Callee,
    calls: usize,
    commonest: Vec<CommonFailure>,
}

#[derive(Debug, Serialize)]
struct CommonFailure {
    reason: Reason,
    calls: usize,
    /// This is the message of one of the calls. Those of the others may differ in their numbers and their ends.
    message: Notice,
}

/// The model with the most failures comes first.
pub fn failed_calls(manifest: &Manifest, records: &Records) -> Vec<FailedCalls> {
    let mut by_callee: IndexMap<Callee, IndexMap<FailureGist, CommonFailure>> = IndexMap::new();
    let restarts = Restarts::in_records(records);
    for record in records.all() {
        let Outcome::Failure(failure) = &record.outcome else { continue };
        let is_outdated = is_superseded(record, records) || restarts.have_left_behind(record);
        if failure.reason == Reason::NotRun || is_outdated || is_to_a_former_model(manifest, record) {
            continue;
        }
        let kinds = by_callee.entry(Callee::of(&record.call)).or_default();
        let new_kind = || CommonFailure { reason: failure.reason, calls: 0, message: failure.message.clone() };
        kinds.entry(FailureGist::of(failure)).or_insert_with(new_kind).calls += 1;
    }

    let mut all = Vec::new();
    for (callee, kinds) in by_callee {
        let mut commonest: Vec<CommonFailure> = kinds.into_values().collect();
        let calls = commonest.iter().map(|kind| kind.calls).sum();
        commonest.sort_by_key(|kind| Reverse(kind.calls));
        commonest.truncate(MOST_KINDS);
        all.push(FailedCalls { callee, calls, commonest });
    }
    all.sort_by_key(|failed| Reverse(failed.calls));
    all
}

/// An extractor that never answered can be replaced or left out when a run is resumed. No other model can.
pub(super) fn is_to_a_former_model(manifest: &Manifest, record: &Record) -> bool {
    let CallKind::Extraction { extractor, .. } = &record.call.kind else { return false };
    manifest.extraction.as_ref().is_none_or(|extraction| extraction.extractor != extractor.as_str())
}

fn is_superseded(record: &Record, records: &Records) -> bool {
    records.get(&record.call).is_some_and(|latest| !std::ptr::eq(latest, record))
}

impl FailedCalls {
    /// Resuming leaves alone what a content filter has refused.
    pub fn can_be_tried_again(&self) -> bool {
        let filtered = self.commonest.iter().filter(|kind| kind.reason == Reason::Filtered);
        filtered.map(|kind| kind.calls).sum::<usize>() < self.calls
    }

    pub fn warnings(&self) -> Vec<Notice> {
        let mut warnings = Vec::new();
        let mut others = self.calls;
        for kind in &self.commonest {
            others -= kind.calls;
            // A server may repeat the prompt in its message.
            let message = Translated::of(&kind.message).cut_to(LONGEST_MESSAGE);
            let callee = self.callee.clone();
            warnings.push(match kind.calls {
                1 => FailureWarning::OneCallFailed { callee, reason: kind.reason, message },
                calls => FailureWarning::CallsFailed { callee, calls, reason: kind.reason, message },
            });
        }
        if others > 0 {
            warnings.push(FailureWarning::CallsFailedOtherwise { callee: self.callee.clone(), calls: others });
        }
        warnings.into_iter().map(Notice::from).collect()
    }
}

kinds! {
    enum FailureWarning {
        OneCallFailed { callee: Callee, reason: Reason, message: Translated } => {
            en: "1 call to {callee} failed ({reason}): {message}",
            zh: "对{callee} 的 1 次调用未成功（{reason}）：{message}",
        }
        CallsFailed { callee: Callee, calls: usize, reason: Reason, message: Translated } => {
            en: "{calls} calls to {callee} failed ({reason}), like this one: {message}",
            zh: "对{callee} 的 {calls} 次调用未成功（{reason}），例如：{message}",
        }
        CallsFailedOtherwise { callee: Callee, calls: usize } => {
            en: "Further calls to {callee} failed in other ways: {calls}. journal.jsonl has each message.",
            zh: "对{callee} 另有 {calls} 次调用因其他原因未成功；每次的报错见 journal.jsonl。",
        }
    }
}
