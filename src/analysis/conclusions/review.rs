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
use crate::domain::notice::Result;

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
        let Some(name) = &options.baseline else {
            self.gating = Gating::without_a_baseline(&entrants);
            return Ok(self);
        };
        let baseline = Baseline::find(&entrants, name)?;
        let comparison = compare::compare(&entrants, options)?;
        self.gating = Gating::against(&baseline, &entrants, &comparison)?;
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
