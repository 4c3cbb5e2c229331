//! Some runs and agreement studies taken together: who is ranked with whom, and what follows.

use super::best::BestModel;
use super::citation::Citation;
use super::document::Conclusions;
use super::judge::JudgeTrust;
use super::leaderboard::{self, Leaderboard};
use super::overview::Overview;
use super::presentation::Presentation;
use super::safety::Safety;
use super::suite::{self, SuiteBoard};
use super::unscored::Unscored;
use super::{best, gap, judge, out_of_date, trend};
use crate::analysis::agreement::SavedAgreement;
use crate::analysis::compare::{self, Baseline, Changes, CompareOptions, Entrant, Gating};
use crate::analysis::score::Scored;
use crate::domain::gates::Gates;
use crate::domain::notice::{Notice, Result};

pub struct Review<'a> {
    pub runs: &'a [Scored<'a>],
    pub studies: &'a [SavedAgreement],
    /// The leaderboards of audits come last.
    pub boards: Vec<Leaderboard<'a>>,
    /// With a trend, each run has one of its own here for each task.
    pub trend_boards: Vec<Leaderboard<'a>>,
    pub suites: Vec<SuiteBoard<'a>>,
    pub conclusions: Conclusions,
    pub gating: Gating<'a>,
    /// Whether the gates, or a baseline, were given for this review. Otherwise they are the runs' own.
    pub has_given_gates: bool,
    /// What `compare` would warn of in these runs. There is nothing without given gates.
    pub run_cautions: Vec<Notice>,
    /// There are none without a baseline.
    pub changes: Changes<'a>,
    pub presentation: Presentation,
}

impl<'a> Review<'a> {
    pub fn new(runs: &'a [Scored<'a>], studies: &'a [SavedAgreement]) -> Self {
        Self::presented(runs, studies, &Presentation::default())
    }

    /// It has the trend if that is asked for, and otherwise the overview.
    pub fn presented(runs: &'a [Scored<'a>], studies: &'a [SavedAgreement], presentation: &Presentation) -> Self {
        let trend_boards =
            if presentation.as_a_trend { leaderboard::of_single_runs(models_of(runs)) } else { Vec::new() };
        let trends = trend::all_of(&trend_boards, presentation);
        let mut only_in_the_trend = trend::older_runs(&trends);
        // Without the run that people rated, its judge would pass for one that was never checked.
        only_in_the_trend.retain(|name| !runs.iter().any(|run| run.name == name && was_rated(run, studies)));

        let mut entrants = compare::entrants(runs);
        entrants.retain(|entrant| only_in_the_trend.iter().all(|run| run != entrant.run.name));
        let boards = leaderboard::all_of(entrants, studies);
        let (of_models, of_audits) = boards.split_at(boards.partition_point(|board| !board.is_an_audit()));
        let suites = suite::all_of(runs, of_models);
        let best = best::all_of(&suites, of_models);
        let overview =
            if presentation.as_a_trend { None } else { Overview::of(runs, &suites, of_models, &best, presentation) };
        let conclusions = Conclusions {
            best,
            judges: judge::all_of(of_models, of_audits, studies),
            gaps: gap::all_of(of_models),
            transcript_scores: super::transcript_score::all_of(of_models),
            unscored: Unscored::of(of_models),
            safety: Safety::of(of_models, studies),
            overview,
            trends,
            only_in_the_trend,
        };
        let gating = by_their_own_gates(runs);
        Self {
            runs,
            studies,
            gating,
            has_given_gates: false,
            run_cautions: Vec::new(),
            changes: Changes::default(),
            boards,
            trend_boards,
            suites,
            conclusions,
            presentation: presentation.clone(),
        }
    }

    /// `given` are the gates that the user has just given, which the runs' manifests must hold already.
    pub fn held_to(mut self, given: &Gates, options: &CompareOptions) -> Result<Self> {
        let entrants = models_of(self.runs);
        Gating::check(given, &entrants)?;
        let baseline = options.baseline.as_deref().map(|name| Baseline::find(&entrants, name)).transpose()?;
        self.has_given_gates = !given.is_empty() || baseline.is_some();
        if self.has_given_gates {
            self.run_cautions = compare::run_cautions(self.runs, &entrants, baseline.as_ref());
        }
        let Some(baseline) = baseline else {
            self.gating = Gating::without_a_baseline(&entrants);
            return Ok(self);
        };
        let comparison = compare::compare(&entrants, options)?;
        self.gating = Gating::against(&baseline, &entrants, &comparison);
        self.changes = Changes::since(&baseline, &entrants);
        self.changes.warnings.extend(comparison.warnings);
        Ok(self)
    }

    /// Adds each citation to the leaderboards of its protocol.
    pub fn citing(mut self, citations: &[Citation]) -> Self {
        // The conclusions on judges begin with one for each of these, in their order.
        let judged = self.boards.iter().filter(|board| !board.is_an_audit() && board.rubric().is_some());
        for (board, trust) in judged.zip(&mut self.conclusions.judges) {
            let is_cited = |citation: &&Citation| citation.protocol == board.entrants[0].result.protocol;
            trust.cited.extend(citations.iter().filter(is_cited).cloned());
        }
        self
    }

    /// The name that the trend or the overview has for the entrant's task.
    pub fn name_of_evaluation(&self, entrant: &Entrant) -> String {
        let (run, task) = (entrant.run.name, &entrant.result.task);
        if let Some(trend) = self.conclusions.trends.iter().find(|trend| trend.task == *task && trend.has(run)) {
            return trend.name.clone();
        }
        let has_it =
            |board: &&Leaderboard| board.task.name == *task && board.entrant(run, &entrant.result.model).is_some();
        match self.boards.iter().find(has_it) {
            Some(board) => self.presentation.name_of_task(board, &board.runs()),
            None => entrant.run.plan.manifest.title_of(task).to_owned(),
        }
    }

    /// Whether the run is in a trend, and every line that passes through it has gone on.
    pub fn is_superseded(&self, run: &str) -> bool {
        let trends = &self.conclusions.trends;
        trends.iter().any(|trend| trend.has(run)) && !trends.iter().any(|trend| trend.ends_in(run))
    }

    /// A leaderboard without a judge has none.
    pub fn trust_in(&self, board: &Leaderboard) -> Option<&JudgeTrust> {
        let runs = board.run_names();
        self.conclusions.judges.iter().find(|trust| trust.task.as_ref() == Some(&board.task.name) && trust.runs == runs)
    }

    /// An audit's leaderboard has none.
    pub fn best_on(&self, board: &Leaderboard) -> Option<&BestModel> {
        self.conclusions.best.get(self.suites.len() + board.number - 1)
    }
}

fn was_rated(run: &Scored, studies: &[SavedAgreement]) -> bool {
    !run.harm_reviews.is_empty()
        || studies.iter().any(|study| study.name == run.name || out_of_date::rests_on(study, run))
}

/// Most runs have no gate, and are spared the work.
fn by_their_own_gates<'a>(runs: &'a [Scored<'a>]) -> Gating<'a> {
    if runs.iter().all(|run| run.plan.manifest.gates.is_empty()) {
        return Gating::default();
    }
    Gating::without_a_baseline(&models_of(runs))
}

fn models_of<'a>(runs: &'a [Scored<'a>]) -> Vec<Entrant<'a>> {
    let mut entrants = compare::entrants(runs);
    entrants.retain(|entrant| !entrant.run.plan.manifest.is_an_audit());
    entrants
}
