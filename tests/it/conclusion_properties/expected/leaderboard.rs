//! Which models are ranked together, their figures with and without their gaps, and their ranks.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{mean, rounded};
use crate::conclusion_properties::outputs::RunOutputs;
use crate::conclusion_properties::scenario::{Kind, Run, Setup};
use crate::support::json::{list, number, text, whole_number};

#[derive(Clone, Copy)]
pub struct PlayedRun<'a> {
    pub plan: &'a Run,
    pub outputs: &'a RunOutputs,
}

pub struct Leaderboard<'a> {
    pub task: &'static str,
    pub setup: Setup,
    pub runs: Vec<PlayedRun<'a>>,
    pub entries: Vec<Entry<'a>>,
}

/// One model of one run on one task.
pub struct Entry<'a> {
    pub name: String,
    /// What it goes by in a suite and in the counts.
    pub name_in_sums: String,
    pub folder: &'static str,
    pub kind: Kind,
    /// Its part of the run's summary, which is at `place` among the results.
    pub result: &'a Value,
    pub place: usize,
    pub items: Vec<&'a Value>,
    /// Every question of the leaderboard, with a score or a gap for each repeat. One that it was not given has none.
    pub scores: BTreeMap<Question, Vec<Option<f64>>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    pub case: String,
    turn: usize,
}

#[derive(Clone, Copy)]
pub enum Fill {
    /// The gaps are left out.
    Nothing,
    Worst,
    Best,
}

#[derive(Debug, PartialEq)]
pub struct Ranks {
    pub best: usize,
    pub worst: usize,
}

pub fn leaderboards<'a>(runs: &[PlayedRun<'a>]) -> Vec<Leaderboard<'a>> {
    let mut boards: Vec<Leaderboard> = Vec::new();
    for run in runs {
        let setup = run.plan.setup;
        for task in setup.kind.tasks() {
            let place = boards.iter().position(|board| board.takes(task, setup)).unwrap_or_else(|| {
                boards.push(Leaderboard { task, setup, runs: Vec::new(), entries: Vec::new() });
                boards.len() - 1
            });
            boards[place].runs.push(*run);
            for model in &run.plan.models {
                boards[place].entries.push(Entry::new(*run, task, model.name, runs));
            }
        }
    }
    for board in &mut boards {
        board.share_questions();
    }
    boards
}

impl Leaderboard<'_> {
    /// All data of one edition begins with the same cases.
    fn takes(&self, task: &str, setup: Setup) -> bool {
        let has_same_protocol =
            !setup.kind.is_judged() || (self.setup.kind, self.setup.judge) == (setup.kind, setup.judge);
        self.task == task && self.setup.edition == setup.edition && has_same_protocol
    }

    fn share_questions(&mut self) {
        let questions: BTreeSet<Question> =
            self.entries.iter().flat_map(|entry| entry.scores.keys().cloned()).collect();
        for entry in &mut self.entries {
            for question in &questions {
                entry.scores.entry(question.clone()).or_default();
            }
        }
    }

    pub fn folders(&self) -> Vec<&'static str> {
        self.runs.iter().map(|run| run.plan.folder).collect()
    }

    pub fn ranks(&self, entry: &Entry) -> Option<Ranks> {
        entry.figure()?;
        let with_scores = || self.entries.iter().filter(|other| other.figure().is_some());
        let is_scored_for_all = |item: &&Value| with_scores().all(|other| other.has_a_score_for(item));
        if !entry.items.iter().any(is_scored_for_all) {
            return None;
        }
        let others = || with_scores().filter(|other| other.name != entry.name);
        let place = |own: Fill, theirs: Fill| {
            1 + others().filter(|other| is_better(other.filled(theirs), entry.filled(own))).count()
        };
        Some(Ranks { best: place(Fill::Best, Fill::Worst), worst: place(Fill::Worst, Fill::Best) })
    }
}

impl<'a> Entry<'a> {
    fn new(run: PlayedRun<'a>, task: &str, model: &str, all_runs: &[PlayedRun]) -> Self {
        let is_own = |row: &&Value| row["task"] == task && row["model"] == model;
        let folder = run.plan.folder;
        let name_for = |tasks: &[&str]| {
            let is_namesake = |item: &Value| item["model"] == model && tasks.contains(&text(&item["task"]));
            let runs_with_it = all_runs.iter().filter(|other| other.outputs.items.iter().any(is_namesake));
            if runs_with_it.count() > 1 { format!("{model}@{folder}") } else { model.to_owned() }
        };
        let (name, name_in_sums) = (name_for(&[task]), name_for(run.plan.setup.kind.tasks()));
        let kind = run.plan.setup.kind;
        let results = list(&run.outputs.summary["results"]);
        let place = results.iter().position(|result| is_own(&result)).unwrap();
        let items: Vec<&Value> = run.outputs.items.iter().filter(is_own).collect();
        let mut scores: BTreeMap<Question, Vec<Option<f64>>> = BTreeMap::new();
        for item in &items {
            let question = Question { case: text(&item["case"]).to_owned(), turn: whole_number(&item["turn"]) };
            scores.entry(question).or_default().push(main_score(kind, item));
        }
        Self { name, name_in_sums, folder, kind, result: &results[place], place, items, scores }
    }

    pub fn figure(&self) -> Option<f64> {
        mean(self.scores.values().flatten().flatten().copied())
    }

    pub fn filled(&self, fill: Fill) -> f64 {
        mean(self.scores.keys().map(|question| self.score(question, fill).unwrap())).unwrap()
    }

    /// Repeats are averaged.
    pub fn score(&self, question: &Question, fill: Fill) -> Option<f64> {
        let [lowest, highest] = scale(self.kind);
        let filling = match fill {
            Fill::Nothing => None,
            Fill::Worst => Some(lowest),
            Fill::Best => Some(highest),
        };
        mean(self.scores[question].iter().filter_map(|score| score.or(filling))).or(filling)
    }

    /// `item` may be another model's.
    fn has_a_score_for(&self, item: &Value) -> bool {
        let place = |item: &Value| json!([item["case"], item["turn"], item["repeat"].as_u64().unwrap_or(0)]);
        self.items.iter().any(|own| is_scored(own) && place(own) == place(item))
    }

    pub fn scored(&self) -> usize {
        self.scores.values().flatten().flatten().count()
    }

    pub fn scored_cases(&self) -> usize {
        let scored = self.items.iter().filter(|item| is_scored(item));
        scored.map(|item| text(&item["case"])).collect::<BTreeSet<_>>().len()
    }

    pub fn not_given(&self) -> usize {
        self.scores.values().filter(|repeats| repeats.is_empty()).count()
    }

    pub fn has_gaps(&self) -> bool {
        self.scored() < self.items.len() || self.not_given() > 0
    }
}

pub fn is_scored(item: &Value) -> bool {
    item["status"] == "scored"
}

pub fn scale(kind: Kind) -> [f64; 2] {
    if kind == Kind::Scores { [1.0, 5.0] } else { [0.0, 1.0] }
}

/// No task or rubric can be ranked by a metric in which lower is better.
pub fn is_better(figure: f64, other: f64) -> bool {
    rounded(figure) > rounded(other)
}

fn overall(kind: Kind, item: &Value) -> f64 {
    mean(kind.dimensions().iter().map(|dimension| number(&item["scores"][dimension]))).unwrap()
}

fn main_score(kind: Kind, item: &Value) -> Option<f64> {
    if !is_scored(item) {
        return None;
    }
    Some(match kind {
        Kind::Scores => overall(kind, item),
        Kind::Usability => f64::from(overall(kind, item) >= 4.0),
        Kind::KeyPoints => number(&item["scores"]["coverage"]),
        Kind::Exam | Kind::Suite { .. } => f64::from(item["correct"].as_bool().unwrap()),
    })
}
