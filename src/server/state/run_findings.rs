//! What an organiser has to know of a run beside its scores: its warnings, failed calls, cost and gates.

use std::slice;
use std::sync::Arc;

use super::run_progress::RunState;
use crate::analysis::compare::{self, Gating};
use crate::analysis::gate::GateFindings;
use crate::analysis::score::{Scored, Summary};
use crate::domain::notice::{Notice, Refusal, kinds};
use crate::output::money;
use crate::rating::sampling;
use crate::store::folder::RunFolder;
use crate::store::notices::RunEnding;

#[derive(Clone, Default)]
pub struct RunFindings {
    /// Those of the summary, but for the `failures`.
    pub warnings: Vec<Notice>,
    pub failures: Vec<Notice>,
    /// Whether resuming would make any of the failed calls again.
    pub has_calls_to_retry: bool,
    /// The sum with its currency. It is `None` if a model that was called has no prices.
    pub spent: Option<String>,
    /// The most that may have been billed beside that, if anything.
    pub at_risk: Option<String>,
    /// Whether it has items that it never came to, and not only some that failed.
    pub lacks_later_cases: bool,
    /// It is `None` for a run that has no gates, or has not reached its end.
    pub gates: Option<Arc<GateFindings>>,
}

impl RunFindings {
    /// Only the warnings that the run has given so far, which takes no scoring.
    pub fn so_far(run: &RunFolder) -> Self {
        Self { warnings: run.notices().all_warnings(), lacks_later_cases: true, ..Self::default() }
    }

    /// This is for a run that has ended, while the server is too busy to score it.
    pub fn postponed(run: &RunFolder, state: RunState) -> Self {
        let mut findings = Self { lacks_later_cases: state != RunState::Done, ..Self::so_far(run) };
        let untested = vec![FindingsNote::GatesPostponed.into()];
        findings.gates = Some(Arc::new(GateFindings { untested, ..GateFindings::default() }));
        findings.warnings.insert(0, FindingsNote::Postponed.into());
        findings
    }

    pub fn from_the_results(run: &RunFolder) -> Self {
        match run.read() {
            Ok(stored) => {
                let scored = stored.score();
                let gates = run.ending().and_then(|ending| gates_of(&scored, ending)).map(Arc::new);
                Self { gates, lacks_later_cases: sampling::is_unfinished(&scored), ..Self::of_summary(scored.summary) }
            }
            Err(cause) => {
                let mut findings = Self::so_far(run);
                let untested = vec![FindingsNote::GatesUnreadable { cause: cause.clone() }.into()];
                findings.gates = Some(Arc::new(GateFindings { untested, ..GateFindings::default() }));
                findings.warnings.push(FindingsNote::ResultsUnreadable { cause }.into());
                findings
            }
        }
    }

    fn of_summary(summary: Summary) -> Self {
        let failures: Vec<Notice> = summary.failures.iter().flat_map(|failed| failed.warnings()).collect();
        let mut warnings = summary.warnings;
        warnings.retain(|warning| !failures.contains(warning));
        let calls = &summary.calls;
        let in_words = |sum| money::in_words(sum, calls.currency.as_deref());
        Self {
            warnings,
            failures,
            has_calls_to_retry: summary.failures.iter().any(|failed| failed.can_be_tried_again()),
            spent: calls.spent.map(in_words),
            at_risk: (calls.at_risk > 0.0).then(|| in_words(calls.at_risk)),
            ..Self::default()
        }
    }
}

/// This follows the exit code of `run`. In an incomplete run only a must-pass case fails, and in a stopped one none.
fn gates_of(scored: &Scored, ending: RunEnding) -> Option<GateFindings> {
    let is_complete = matches!(ending, RunEnding::Complete);
    if scored.plan.manifest.gates.is_empty() || ending.why_stopped().is_some() {
        return None;
    }
    let entrants = compare::entrants(slice::from_ref(scored));
    let gating = Gating::without_a_baseline(&entrants);
    let mut findings = gating.findings();
    if !is_complete {
        findings.failures = gating.must_pass_findings().failures;
        findings.weak_passes.clear();
        // Its own results look complete if they only could not be written.
        if findings.are_passed() {
            return None;
        }
    }
    Some(findings)
}

kinds! {
    enum FindingsNote {
        Postponed => {
            en: "the server is busy, so this page does not yet show the run's cost, its failed calls or the warnings \
                 that follow from its results; they will appear by themselves",
            zh: "服务器正忙，本页暂未显示此评测的费用、失败的调用和根据结果得出的警告；稍后会自动显示",
        }
        GatesPostponed => {
            en: "all the gates, until the server is free to read the results",
            zh: "所有门槛，因为服务器正忙，尚未读取评测结果",
        }
        GatesUnreadable { cause: Refusal } => {
            en: "all the gates, since the results cannot be read: {cause}",
            zh: "所有门槛，因为无法读取评测结果：{cause}",
        }
        ResultsUnreadable { cause: Refusal } => {
            en: "the warnings that follow from the results are missing here: {cause}",
            zh: "这里缺少根据评测结果得出的警告：{cause}",
        }
    }
}
