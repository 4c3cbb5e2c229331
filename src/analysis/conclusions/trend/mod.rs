//! Each task's runs in order of time: where they stop being comparable, and where a model got better or worse.

mod lineage;
mod series;
mod step;
mod timeline;

use indexmap::IndexSet;
use serde::Serialize;
pub use series::{TrendPoint, TrendSeries};
pub use step::{Step, StepAnswer};

use self::timeline::Sitting;
use super::leaderboard::Leaderboard;
use super::presentation::Presentation;
use crate::analysis::compare::Drift;
use crate::analysis::score::Scored;
use crate::stats::Scale;

/// A leaderboard tests every pair of its models, which takes minutes for a year of runs and is read by nobody.
const MOST_RUNS_RANKED: usize = 12;

#[derive(Debug, Serialize)]
pub struct Trend {
    pub task: String,
    /// The user's name for it, or else its title in the latest run.
    pub name: String,
    /// How it differs from the first trend of its task, beside which it was run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differs_from_the_first: Option<Drift>,
    /// The oldest comes first.
    pub runs: Vec<TrendRun>,
    pub series: Vec<TrendSeries>,
}

#[derive(Debug, Serialize)]
pub struct TrendRun {
    pub run: String,
    /// When it was first started, in seconds since 1970.
    pub at: u64,
    /// Whether nothing but its name puts it after the run before.
    pub at_the_same_time: bool,
    pub protocol: String,
    pub metric: String,
    pub scale: Scale,
    pub lower_is_better: bool,
    /// What changed since the run before. Nothing is compared across a change.
    pub change: Option<Drift>,
    /// The position of its own leaderboard among the review's `trend_boards`.
    #[serde(skip)]
    pub board: usize,
}

/// Each leaderboard is of one run.
pub fn all_of<'a>(boards: &'a [Leaderboard<'a>], presentation: &Presentation) -> Vec<Trend> {
    let mut trends = Vec::new();
    for sittings in timeline::by_task(boards) {
        let tracks = timeline::tracks(&sittings);
        for (position, track) in tracks.iter().enumerate() {
            let mut trend = Trend::new(track, presentation);
            if position > 0 {
                trend.differs_from_the_first = Some(tracks[0][0].drift_to(track[0]));
            }
            trends.push(trend);
        }
    }
    trends
}

/// The runs that are not among the latest of any trend.
pub fn older_runs(trends: &[Trend]) -> Vec<String> {
    let mut runs: IndexSet<&String> = trends.iter().flat_map(|trend| &trend.runs).map(|run| &run.run).collect();
    for latest in trends.iter().flat_map(|trend| trend.runs.iter().rev().take(MOST_RUNS_RANKED)) {
        runs.shift_remove(&latest.run);
    }
    runs.into_iter().cloned().collect()
}

impl Trend {
    pub fn has(&self, run: &str) -> bool {
        self.runs.iter().any(|own| own.run == run)
    }

    /// Whether the run is its latest, or the latest of one of its lines.
    pub fn ends_in(&self, run: &str) -> bool {
        let mut ends = self.series.iter().filter(|series| series.joined).filter_map(|series| series.points.last());
        self.runs.last().is_some_and(|latest| latest.run == run) || ends.any(|point| point.run == run)
    }

    /// The track must not be empty.
    fn new(track: &[&Sitting], presentation: &Presentation) -> Self {
        let mut runs = Vec::new();
        let mut before = None;
        for &sitting in track {
            runs.push(TrendRun::new(sitting, before));
            before = Some(sitting);
        }
        let latest = track[track.len() - 1].board;
        let scored_runs: Vec<&Scored> = track.iter().map(|sitting| sitting.run).collect();
        let follows_a_change: Vec<bool> = runs.iter().map(|run| run.change.is_some()).collect();
        let lineages = lineage::all_of(track, presentation);
        Self {
            task: latest.task.name.clone(),
            name: presentation.name_of_task(latest, &scored_runs),
            differs_from_the_first: None,
            series: lineages.iter().map(|lineage| TrendSeries::new(lineage, &follows_a_change, presentation)).collect(),
            runs,
        }
    }
}

impl TrendRun {
    fn new(sitting: &Sitting, before: Option<&Sitting>) -> Self {
        let measure = sitting.board.main_measure();
        Self {
            run: sitting.run.name.to_owned(),
            at: sitting.began().seconds,
            at_the_same_time: before.is_some_and(|before| before.began() == sitting.began()),
            protocol: sitting.entrants[0].result.protocol.clone(),
            metric: measure.name.to_owned(),
            scale: measure.scale,
            lower_is_better: measure.is_a_fault(),
            change: before.map(|before| before.drift_to(sitting)).filter(|drift| !drift.is_empty()),
            board: sitting.board.number - 1,
        }
    }
}
