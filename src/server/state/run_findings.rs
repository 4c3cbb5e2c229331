//! What an organiser has to know of a run beside its scores: its warnings, its failed calls and its cost.

use crate::analysis::score::Summary;
use crate::domain::notice::{Notice, Refusal, kinds};
use crate::output::money;
use crate::rating::sampling;
use crate::store::folder::RunFolder;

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
}

impl RunFindings {
    /// Only the warnings that the run has given so far, which takes no scoring.
    pub fn so_far(run: &RunFolder) -> Self {
        Self { warnings: run.notices().all_warnings(), lacks_later_cases: true, ..Self::default() }
    }

    pub fn from_the_results(run: &RunFolder) -> Self {
        match run.read() {
            Ok(stored) => {
                let scored = stored.score();
                Self { lacks_later_cases: sampling::is_unfinished(&scored), ..Self::of_summary(scored.summary) }
            }
            Err(cause) => {
                let mut findings = Self::so_far(run);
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

kinds! {
    enum FindingsNote {
        ResultsUnreadable { cause: Refusal } => {
            en: "the warnings that follow from the results are missing here: {cause}",
            zh: "这里缺少根据评测结果得出的警告：{cause}",
        }
    }
}
