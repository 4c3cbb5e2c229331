//! What a run told its user, as it is kept: its warnings, and how it ended.

use serde::{Deserialize, Serialize};

use crate::analysis::score::{self, Counts, MOST_UNSCORED, Shortfall, Steps};
use crate::domain::notice::{FrontEnd, KeptNotice, Kind, Notice, kinds};

pub const FORMAT: u32 = 1;
/// The kind under which `Shortfall::Stopped` is stored.
const STOPPED: &str = "Stopped";

/// The content of `run-notices.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunNotices {
    pub format: u32,
    /// The warnings of the latest start. Those that follow from the records are derived, and are not kept.
    pub warnings: Vec<KeptNotice>,
    /// The warnings that only earlier starts gave.
    pub earlier_warnings: Vec<KeptNotice>,
    /// How the latest start ended. It has no ending while it runs, or if it was killed.
    pub ending: Option<RunEnding>,
    /// How far the latest start came, if it reached its results. A list of runs then need not read every journal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<Steps>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunEnding {
    Complete,
    Incomplete(KeptNotice),
    /// It ended with a refusal, and wrote no results.
    Failed(KeptNotice),
}

kinds! {
    enum History {
        AtAnEarlierStart { warning: KeptNotice } => {
            en: "at an earlier start of the run: {warning}",
            zh: "此评测先前启动时：{warning}",
        }
        WarningsLost { file: &'static str } => {
            en: "{file} could not be read, so the warnings that were kept in it are lost",
            zh: "无法读取 {file}，其中保存的警告已丢失",
        }
    }
}

impl Default for RunNotices {
    fn default() -> Self {
        Self { format: FORMAT, warnings: Vec::new(), earlier_warnings: Vec::new(), ending: None, steps: None }
    }
}

impl RunNotices {
    /// Stands in for the notices of a `file` that cannot be read.
    pub fn lost(file: &'static str) -> Self {
        let warning = KeptNotice::new(&History::WarningsLost { file }.into(), FrontEnd::CommandLine);
        Self { warnings: vec![warning], ..Self::default() }
    }

    /// Begins a new start of the run.
    pub fn start_again(&mut self) {
        self.earlier_warnings.append(&mut self.warnings);
        self.ending = None;
        self.steps = None;
    }

    /// A warning is kept once, however many starts give it.
    pub fn add(&mut self, warning: KeptNotice) {
        self.earlier_warnings.retain(|earlier| *earlier != warning);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Those of earlier starts say so, because their cause may have been mended since.
    pub fn all_warnings(&self) -> Vec<Notice> {
        let latest = self.warnings.iter().cloned().map(Notice::from);
        let earlier = self.earlier_warnings.iter().cloned().map(|warning| History::AtAnEarlierStart { warning }.into());
        latest.chain(earlier).collect()
    }
}

impl RunEnding {
    pub fn new(shortfall: Option<Shortfall>, front_end: FrontEnd) -> Self {
        match shortfall {
            None => Self::Complete,
            Some(shortfall) => Self::Incomplete(KeptNotice::new(&shortfall.into(), front_end)),
        }
    }

    /// Why the run ended early, if it did.
    pub fn why_stopped(self) -> Option<Notice> {
        match self {
            Self::Incomplete(shortfall) if shortfall.name() == STOPPED => Some(shortfall.into()),
            Self::Failed(refusal) => Some(refusal.into()),
            Self::Incomplete(_) | Self::Complete => None,
        }
    }

    /// For a folder without kept notices. Its `--max-unscored` is not known, so the default applies.
    pub fn from_summary(summary: &StoredSummary) -> Self {
        let counts_by_model = summary.results.iter().map(|result| (result.model.as_str(), &result.counts));
        Self::new(score::shortfall(summary.stopped.as_ref(), counts_by_model, MOST_UNSCORED), FrontEnd::CommandLine)
    }
}

/// The part of `summary.json` that tells whether a run was complete.
#[derive(Deserialize)]
pub struct StoredSummary {
    stopped: Option<Notice>,
    results: Vec<StoredResult>,
}

#[derive(Deserialize)]
struct StoredResult {
    model: String,
    counts: Counts,
}
