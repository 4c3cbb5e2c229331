//! Checks that a report may cite another run's validation of its judge.

use crate::analysis::agreement::SavedAgreement;
use crate::analysis::conclusions::Citation;
use crate::domain::notice::{Context, Listed, Result, ensure, kinds};
use crate::domain::protocol::ProtocolPart;
use crate::store::folder::StoredRun;

/// `saved` is the current agreement of the `cited` run. The report is of `runs`.
pub fn citation(cited: &StoredRun, saved: Option<&SavedAgreement>, runs: &[StoredRun]) -> Result<Citation> {
    let run = || cited.name.clone();
    let first = runs.first().context(CitingRefusal::NoRunToCiteFor)?;
    let is_reported = |other: &StoredRun| other.name == cited.name && other.plan.manifest == cited.plan.manifest;
    ensure!(!runs.iter().any(is_reported), CitingRefusal::RunIsReported { run: run() });
    let saved = saved.with_context(|| CitingRefusal::NotValidated { run: run() })?;
    let citation = Citation::new(&cited.score(), saved).with_context(|| CitingRefusal::DoesNotCount { run: run() })?;

    let has_the_protocol = |other: &StoredRun| {
        let manifest = &other.plan.manifest;
        (0..manifest.tasks.len()).any(|task| manifest.protocol(task) == citation.protocol)
    };
    ensure!(
        runs.iter().any(has_the_protocol),
        CitingRefusal::OtherProtocol { run: run(), parts: Listed::all(differing_parts(cited, first)) }
    );
    Ok(citation)
}

fn differing_parts(one: &StoredRun, other: &StoredRun) -> Vec<ProtocolPart> {
    let (own, others) = (one.plan.manifest.protocol_values(0), other.plan.manifest.protocol_values(0));
    let mut parts = Vec::new();
    for value in own.iter().chain(&others) {
        let (part, _) = value;
        if !(own.contains(value) && others.contains(value) || parts.contains(part)) {
            parts.push(*part);
        }
    }
    parts
}

kinds! {
    enum CitingRefusal {
        NoRunToCiteFor => {
            settings: [Validation],
            en: "{Validation} needs a run to report on; name one",
            zh: "使用 {Validation} 时须有要报告的评测；请指定一个",
        }
        RunIsReported { run: String } => {
            settings: [Validation],
            en: "{run} is in the report, and so is its validation; leave it out of {Validation}",
            zh: "{run} 本身就在报告中，其核对结果也已包含在内；请把它从 {Validation} 中去掉",
        }
        NotValidated { run: String } => {
            settings: [Validation],
            en: "the judge of {run} was never checked against people; name another run in {Validation}",
            zh: "{run} 的评审从未与人工评分核对过；请在 {Validation} 中另选一个评测",
        }
        DoesNotCount { run: String } => {
            settings: [Validation],
            en: "the agreement of {run} is out of date, of another judge or of example ratings; run `clinjudge agree` \
                 on it again, or name another run in {Validation}",
            zh: "{run} 的一致性结果已过时，或针对的是别的评审或示例评分；请对它重新运行 `clinjudge agree`，\
                 或在 {Validation} 中另选一个评测",
        }
        OtherProtocol { run: String, parts: Listed<ProtocolPart> } => {
            settings: [Validation],
            en: "{run} has another protocol ({parts}), so its validation says nothing here; name another run in \
                 {Validation}",
            zh: "{run} 的评测协议不同（{parts}），其核对结果不适用于本次评测；请在 {Validation} 中另选一个评测",
        }
    }
}
