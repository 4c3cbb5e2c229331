//! Ratings as they were read, before they are checked and joined.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::analysis::score::Item;
use crate::domain::plan::Plan;

/// Which answer a rating is of. A file need not give the model or the turn where there is only one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AnswerKey {
    pub case: String,
    pub turn: Option<u32>,
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "crate::domain::case::is_zero")]
    pub repeat: u32,
    /// From 1, in a rating of one criterion or key point.
    #[serde(default, skip_serializing_if = "crate::domain::case::is_zero")]
    pub point: u32,
}

/// The dimension of such a rating: 1 where the criterion is met or the point covered, else 0.
pub const MET: &str = "met";

impl std::fmt::Display for AnswerKey {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "case {}", self.case)?;
        self.turn.iter().try_for_each(|turn| write!(f, ", turn {turn}"))?;
        self.model.iter().try_for_each(|model| write!(f, ", model {model}"))
    }
}

#[derive(Debug, Clone)]
pub struct AnswerText {
    pub answer: String,
    pub reference: Option<String>,
}

/// Its other fields are positions in the lists of its `Ratings`.
#[derive(Debug, Clone, Copy)]
pub struct Rating {
    pub answer: usize,
    pub rater: usize,
    pub dimension: usize,
    pub row: usize,
    pub score: f64,
}

#[derive(Debug, Default)]
pub struct Ratings {
    pub answers: IndexMap<AnswerKey, Option<AnswerText>>,
    pub raters: IndexSet<String>,
    /// As they were spelled.
    pub dimensions: IndexSet<String>,
    /// Where each row stands, file included.
    pub rows: Vec<String>,
    pub scores: Vec<Rating>,
    pub blank_cells: usize,
    pub unused_columns: Vec<String>,
    has_run: bool,
}

impl Ratings {
    pub fn answer(&mut self, key: AnswerKey, text: Option<AnswerText>) -> usize {
        // A file that gives no turn means the only one, where a run has numbered it.
        let in_turn = |turn| AnswerKey { turn: Some(turn), ..key.clone() };
        let means_the_first = key.turn.is_none()
            && self.has_run
            && self.answers.contains_key(&in_turn(1))
            && !self.answers.contains_key(&in_turn(2));
        let entry = self.answers.entry(if means_the_first { in_turn(1) } else { key });
        let position = entry.index();
        let known = entry.or_default();
        *known = known.take().or(text);
        position
    }

    /// A rating in the latest row.
    pub fn add(&mut self, answer: usize, rater: &str, dimension: &str, score: f64) {
        let position = |names: &mut IndexSet<String>, name: &str| {
            names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.to_owned()).0)
        };
        let (rater, dimension) = (position(&mut self.raters, rater), position(&mut self.dimensions, dimension));
        self.scores.push(Rating { answer, rater, dimension, row: self.rows.len() - 1, score });
    }

    /// Adds each judge's verdicts and, for several judges, their mean, which is what the run's scores are.
    pub fn add_run(&mut self, plan: &Plan, items: &[Item]) {
        let Some(judging) = &plan.manifest.judging else { return };
        let jury = judging.judges.join("+");
        self.rows.push("the run".to_owned());
        self.has_run = true;
        for item in items {
            let job = item.job;
            let key = AnswerKey {
                case: job.case.id.clone(),
                turn: Some(item.turn()),
                model: Some(job.model.to_owned()),
                repeat: job.repeat,
                point: 0,
            };
            let is_empty = item.status() == crate::domain::record::Reason::Empty.as_str();
            let reference = || job.case.turns[item.index].reference.clone();
            for (judge, verdict) in
                judging.judges.iter().zip(&item.verdicts).filter_map(|(judge, it)| Some((judge, it.as_ref().ok()?)))
            {
                for (check, point) in verdict.checks.iter().zip(1..) {
                    let answer = self.answer(AnswerKey { point, ..key.clone() }, None);
                    self.add(answer, judge, MET, check.finding.holds().into());
                }
            }
            let answer = self.answer(
                key,
                item.answer
                    .or(is_empty.then_some(""))
                    .map(|answer| AnswerText { answer: answer.to_owned(), reference: reference() }),
            );
            let each = judging
                .judges
                .iter()
                .zip(&item.verdicts)
                .filter_map(|(judge, it)| Some((judge, &*it.as_ref().ok()?.scores)));
            let together = item.scores.as_deref().filter(|_| judging.judges.len() > 1).map(|scores| (&jury, scores));
            for (judge, scores) in each.chain(together) {
                for (dimension, &score) in judging.rubric.dimensions.iter().zip(scores) {
                    self.add(answer, judge, &dimension.name, score);
                }
            }
        }
    }
}
