//! Which model is best, on each leaderboard and in each suite.

use serde::Serialize;

use super::contest::{BestAnswer, Contest, Outcome};
use super::leaderboard::Leaderboard;
use super::suite::SuiteBoard;
use super::ties;
use crate::analysis::compare::{Entrant, Pair};
use crate::analysis::score::{Assumption, Bounds, FewCases, Item};
use crate::domain::rubric::Rubric;
use crate::stats::{Estimate, Scale, settle};

const SUITE_METRIC: &str = "mean";

#[derive(Debug, Serialize)]
pub struct BestModel {
    /// The name of the task or of the suite.
    pub task: String,
    /// What people know it by.
    #[serde(skip)]
    pub title: String,
    pub answer: BestAnswer,
    /// The leader, or all that are not beaten beyond chance.
    pub models: Vec<String>,
    pub runs: Vec<String>,
    pub metric: String,
    pub scale: Scale,
    pub lower_is_better: bool,
    /// Every model has one.
    pub scores: Vec<ModelFigure>,
    /// With a lead, the largest corrected p-value against any other model, with the gaps counted against the leader.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_adjusted: Option<f64>,
    /// With a lead on a task, the model that comes closest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner_up: Option<RunnerUp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub few_cases: Option<FewCases>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suite: Option<SuiteFacts>,
    /// The contenders that stay ahead of others on these cases, but do not beat them.
    #[serde(skip)]
    pub unproven_leads: Vec<UnprovenLead>,
    /// On a task, two models with scores share a group exactly if neither beats the other.
    #[serde(skip)]
    pub ties: Vec<Vec<String>>,
    /// Whether a suite's conclusion speaks for it on the first screen.
    #[serde(skip)]
    pub is_in_a_suite: bool,
    #[serde(skip)]
    pub is_a_share: bool,
    /// It has the metric's name in each language.
    #[serde(skip)]
    pub rubric: Option<Rubric>,
}

#[derive(Debug, Serialize)]
pub struct ModelFigure {
    pub model: String,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub scored: usize,
    pub total: usize,
    /// The questions that only other models were given.
    pub not_given: usize,
    /// The least and the most that the figure could be once the gaps had scores. It is `None` without gaps.
    pub could_be: Option<[f64; 2]>,
}

#[derive(Debug)]
pub struct UnprovenLead {
    pub model: String,
    pub over: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct RunnerUp {
    pub model: String,
    /// The leader minus this model, on the items scored for both.
    pub difference: Estimate,
}

#[derive(Debug, Serialize)]
pub struct SuiteFacts {
    pub tasks: usize,
    /// With a lead, the tasks on which the same model has one too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks_led: Option<usize>,
    /// Whether some of its tasks are ranked together with runs that have other tasks or cases.
    pub shares_tasks: bool,
}

impl BestModel {
    /// The figures of `models`.
    pub fn contenders(&self) -> impl Iterator<Item = &ModelFigure> {
        self.scores.iter().filter(|figure| self.models.contains(&figure.model))
    }

    pub fn has_gaps(&self) -> bool {
        self.scores.iter().any(|figure| figure.could_be.is_some())
    }

    /// The contender whose figure is above every other model's. Gaps would make the figures incomparable.
    pub fn sole_highest(&self) -> Option<&ModelFigure> {
        if self.lower_is_better || self.has_gaps() {
            return None;
        }
        let is_above = |one: &ModelFigure, other: &ModelFigure| {
            one.model == other.model || one.estimate.value.map(settle) > other.estimate.value.map(settle)
        };
        self.contenders().find(|figure| self.scores.iter().all(|other| is_above(figure, other)))
    }
}

pub fn all_of(suites: &[SuiteBoard], boards: &[Leaderboard]) -> Vec<BestModel> {
    let mut on_tasks: Vec<BestModel> = boards.iter().map(on_a_task).collect();
    let mut all: Vec<BestModel> = suites.iter().map(|suite| in_a_suite(suite, boards, &on_tasks)).collect();
    all.append(&mut on_tasks);
    all
}

fn on_a_task(board: &Leaderboard) -> BestModel {
    let entrants = &board.entrants;
    let measure = board.main_measure();
    let items: Vec<&[&Item]> = entrants.iter().map(|entrant| entrant.items.as_slice()).collect();
    let compared = |one: usize, other: usize| board.pair(&entrants[one], &entrants[other]);
    let contest = Contest { models: entrants.len(), tasks: vec![Bounds::new(&items, measure)], compared: &compared };
    let outcome = contest.outcome();

    let mut scores = Vec::new();
    for (position, entrant) in entrants.iter().enumerate() {
        let estimate = entrant.result.main().estimate.clone();
        scores.push(ModelFigure::new(&entrant.label, estimate, &[entrant], position, &contest, measure.scale));
    }
    BestModel {
        task: board.task.name.clone(),
        title: board.task_title().to_owned(),
        answer: outcome.answer,
        models: outcome.contenders.iter().map(|&model| entrants[model].label.clone()).collect(),
        runs: board.run_names(),
        metric: measure.name.to_owned(),
        scale: measure.scale,
        lower_is_better: measure.is_a_fault(),
        unproven_leads: unproven_leads(&contest, &outcome, &scores),
        ties: tied_groups(&outcome, &scores),
        scores,
        p_adjusted: outcome.p_value,
        runner_up: leader(&outcome).and_then(|leader| runner_up(board, &entrants[leader])),
        few_cases: FewCases::among(entrants.iter().map(|entrant| (entrant.label.as_str(), entrant.result))),
        suite: None,
        is_in_a_suite: board.is_in_a_suite(),
        is_a_share: measure.is_a_share(),
        rubric: board.rubric().cloned(),
    }
}

fn leader(outcome: &Outcome) -> Option<usize> {
    if outcome.answer == BestAnswer::Lead { outcome.contenders.first().copied() } else { None }
}

/// `scores` are in the order of the contest.
fn unproven_leads(contest: &Contest, outcome: &Outcome, scores: &[ModelFigure]) -> Vec<UnprovenLead> {
    let mut leads = Vec::new();
    for &one in &outcome.contenders {
        let mut over = Vec::new();
        for &other in &outcome.contenders {
            if contest.stays_ahead(one, other) && !outcome.beats(one, other) {
                over.push(scores[other].model.clone());
            }
        }
        if !over.is_empty() {
            leads.push(UnprovenLead { model: scores[one].model.clone(), over });
        }
    }
    leads
}

fn tied_groups(outcome: &Outcome, scores: &[ModelFigure]) -> Vec<Vec<String>> {
    let with_scores: Vec<usize> = (0..scores.len()).filter(|&model| scores[model].scored > 0).collect();
    let groups = ties::groups(&with_scores, |one, other| !outcome.beats(one, other) && !outcome.beats(other, one));
    groups.iter().map(|group| group.iter().map(|&model| scores[model].model.clone()).collect()).collect()
}

fn runner_up(board: &Leaderboard, leader: &Entrant) -> Option<RunnerUp> {
    let lead = |pair: &Pair| pair.lead().unwrap_or(f64::INFINITY);
    let pairs = board.entrants.iter().filter_map(|other| board.pair(leader, other));
    let closest = pairs.min_by(|one, other| lead(one).total_cmp(&lead(other)))?;
    Some(RunnerUp { model: closest.b, difference: closest.difference })
}

/// `on_tasks` has the conclusion of each of the `boards`.
fn in_a_suite(suite: &SuiteBoard, boards: &[Leaderboard], on_tasks: &[BestModel]) -> BestModel {
    let members = &suite.members;
    let entrant_on =
        |board: usize, member: usize| boards[board].entrant(members[member].run.name, &members[member].result.model);
    let mut tasks = Vec::new();
    for &board in &suite.boards {
        let items_of = |member| entrant_on(board, member).map_or(&[][..], |entrant| entrant.items.as_slice());
        let items: Vec<&[&Item]> = (0..members.len()).map(items_of).collect();
        tasks.push(Bounds::new(&items, boards[board].main_measure()));
    }
    let contest = Contest { models: members.len(), tasks, compared: &|_, _| None };
    let outcome = contest.outcome();

    let mut scores = Vec::new();
    let mut results = Vec::new();
    for (position, member) in members.iter().enumerate() {
        let entrants: Vec<&Entrant> = suite.boards.iter().filter_map(|&board| entrant_on(board, position)).collect();
        let mean = member.result.mean.clone();
        scores.push(ModelFigure::new(&member.label, mean, &entrants, position, &contest, Scale::SHARE));
        results.extend(entrants.iter().map(|entrant| (member.label.as_str(), entrant.result)));
    }
    let leads_on = |board: usize, member: usize| {
        let BestModel { answer, models, .. } = &on_tasks[board];
        *answer == BestAnswer::Lead && entrant_on(board, member).is_some_and(|entrant| models.contains(&entrant.label))
    };
    let runs = suite.run_names();
    let facts = SuiteFacts {
        tasks: suite.boards.len(),
        tasks_led: leader(&outcome).map(|leader| suite.boards.iter().filter(|&&board| leads_on(board, leader)).count()),
        shares_tasks: suite.boards.iter().any(|&board| on_tasks[board].runs.len() > runs.len()),
    };
    BestModel {
        task: suite.name.to_owned(),
        title: suite.name.to_owned(),
        answer: outcome.answer,
        models: outcome.contenders.iter().map(|&member| members[member].label.clone()).collect(),
        runs,
        metric: SUITE_METRIC.to_owned(),
        scale: Scale::SHARE,
        lower_is_better: false,
        unproven_leads: unproven_leads(&contest, &outcome, &scores),
        ties: Vec::new(),
        scores,
        p_adjusted: outcome.p_value,
        runner_up: None,
        few_cases: FewCases::among(results.iter().copied()),
        suite: Some(facts),
        is_in_a_suite: false,
        is_a_share: true,
        rubric: None,
    }
}

impl ModelFigure {
    /// `entrants` are the model on each task, and `position` is its own in the contest.
    fn new(
        label: &str,
        estimate: Estimate,
        entrants: &[&Entrant],
        position: usize,
        contest: &Contest,
        scale: Scale,
    ) -> Self {
        let tasks = &contest.tasks;
        let mean_at = |assumption: Assumption| {
            let sum: Option<f64> = tasks.iter().map(|task| task.figure(assumption)).sum();
            Some((sum? / tasks.len() as f64).clamp(scale.min, scale.max))
        };
        let mut could_be = None;
        if tasks.iter().any(|task| task.has_gaps(position))
            && let Some(worst) = mean_at(Assumption::worst(position))
            && let Some(best) = mean_at(Assumption::best(position))
        {
            could_be = Some([worst.min(best), worst.max(best)]);
        }
        Self {
            model: label.to_owned(),
            estimate,
            scored: entrants.iter().map(|entrant| entrant.result.counts.scored).sum(),
            total: entrants.iter().map(|entrant| entrant.result.counts.total).sum(),
            not_given: tasks.iter().map(|task| task.not_given(position)).sum(),
            could_be,
        }
    }
}
