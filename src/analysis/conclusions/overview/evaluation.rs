//! A column of the overview: one suite or one leaderboard, and each model's entry in it.

use serde::Serialize;

use crate::analysis::compare::Entrant;
use crate::analysis::conclusions::best::{BestModel, ModelFigure};
use crate::analysis::conclusions::contest::BestAnswer;
use crate::analysis::conclusions::harm_figure::HarmFigure;
use crate::analysis::conclusions::leaderboard::Leaderboard;
use crate::analysis::conclusions::presentation::Presentation;
use crate::analysis::conclusions::suite::SuiteBoard;
use crate::stats::{Estimate, Scale};

#[derive(Debug, Serialize)]
pub struct Evaluation {
    /// The name of the task or of the suite.
    pub task: String,
    /// The user's name for it, or else its title.
    pub name: String,
    pub runs: Vec<String>,
    pub metric: String,
    pub scale: Scale,
    pub lower_is_better: bool,
    pub answer: BestAnswer,
    /// Whether it is a suite that lacks some of its tasks.
    pub partial: bool,
    /// The position of its conclusion among those on the best model.
    #[serde(skip)]
    pub conclusion: usize,
    /// The positions of its leaderboards.
    #[serde(skip)]
    pub boards: Vec<usize>,
}

/// One model's result in one evaluation.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub run: String,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub scored: usize,
    /// It counts the questions that only other models were given too.
    pub total: usize,
    pub complete: bool,
    /// The least and the most that an incomplete figure could come to.
    pub could_be: Option<[f64; 2]>,
    /// The evaluation's `answer`, if this model is one of those that could be first.
    pub standing: Option<BestAnswer>,
    /// This is `None` where nothing looked for harm.
    pub harm: Option<HarmFigure>,
}

pub struct Column<'a> {
    pub evaluation: Evaluation,
    pub participants: Vec<Participant<'a>>,
}

/// One model of one run in one evaluation.
pub struct Participant<'a> {
    /// It has one for each task, and at least one.
    pub entrants: Vec<&'a Entrant<'a>>,
    figure: &'a ModelFigure,
    best: &'a BestModel,
}

pub fn of_task<'a>(
    board: &'a Leaderboard<'a>,
    all_best: &'a [BestModel],
    conclusion: usize,
    presentation: &Presentation,
) -> Column<'a> {
    let best = &all_best[conclusion];
    let mut participants = Vec::new();
    for (entrant, figure) in board.entrants.iter().zip(&best.scores) {
        participants.push(Participant { entrants: vec![entrant], figure, best });
    }
    let name = presentation.name_of_task(board, &board.runs());
    Column { evaluation: Evaluation::new(name, best, conclusion, vec![board.number - 1]), participants }
}

pub fn of_suite<'a>(
    suite: &SuiteBoard,
    boards: &'a [Leaderboard<'a>],
    all_best: &'a [BestModel],
    conclusion: usize,
    presentation: &Presentation,
) -> Column<'a> {
    let best = &all_best[conclusion];
    let mut participants = Vec::new();
    for (member, figure) in suite.members.iter().zip(&best.scores) {
        let on_each_task =
            suite.boards.iter().filter_map(|&board| boards[board].entrant(member.run.name, &member.result.model));
        participants.push(Participant { entrants: on_each_task.collect(), figure, best });
    }
    participants.retain(|participant| !participant.entrants.is_empty());
    let mut evaluation = Evaluation::new(presentation.name_of_suite(suite), best, conclusion, suite.boards.clone());
    evaluation.partial = suite.members.iter().any(|member| member.result.partial);
    Column { evaluation, participants }
}

impl Evaluation {
    fn new(name: String, best: &BestModel, conclusion: usize, boards: Vec<usize>) -> Self {
        Self {
            task: best.task.clone(),
            name,
            runs: best.runs.clone(),
            metric: best.metric.clone(),
            scale: best.scale,
            lower_is_better: best.lower_is_better,
            answer: best.answer,
            partial: false,
            conclusion,
            boards,
        }
    }
}

impl<'a> Participant<'a> {
    pub fn run(&self) -> &'a str {
        self.entrants[0].run.name
    }

    pub fn model(&self) -> &'a str {
        &self.entrants[0].result.model
    }

    pub fn revision(&self) -> Option<&'a str> {
        self.entrants[0].revision()
    }

    pub fn entry(&self) -> Entry {
        let Self { figure, best, .. } = *self;
        Entry {
            run: self.run().to_owned(),
            estimate: figure.estimate.clone(),
            scored: figure.scored,
            total: figure.total + figure.not_given,
            complete: figure.could_be.is_none() && figure.estimate.value.is_some(),
            could_be: figure.could_be,
            standing: best.models.contains(&figure.model).then_some(best.answer),
            harm: HarmFigure::of(&self.entrants),
        }
    }
}
