//! The cells of a table that singles out answers: where each stands, what it said, and why it has its score.

use super::case_links::AnswerAddress;
use super::figures::FigureUnit;
use super::layout::TableCell;
use super::leaderboard::Leaderboard;
use crate::analysis::score::{Item, Measure, Scored};
use crate::domain::notice::{Wording, Words};
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;

const LONGEST_ANSWER: usize = 200;
const MOST_GROUNDS: usize = 5;

pub struct AnswerCells<'a> {
    pub boards: &'a [Leaderboard<'a>],
    pub wording: Wording,
    pub strings: &'a Strings,
}

impl AnswerCells<'_> {
    /// It links to the answer in the case explorer.
    pub fn place(&self, run: &Scored, item: &Item) -> TableCell {
        for board in self.boards {
            for entrant in &board.entrants {
                let result = entrant.result;
                if entrant.run.name == run.name && result.task == item.job.task && result.model == item.job.model {
                    return AnswerAddress::of_item(item, &entrant.label).linked_cell(board, self.strings);
                }
            }
        }
        TableCell::text(AnswerAddress::of_item(item, item.job.model).case_and_turn(self.strings))
    }

    pub fn answer(&self, run: &Scored, item: &Item) -> TableCell {
        let grounds = item.grounds(&run.plan.manifest);
        let mut lines: Vec<String> = grounds.iter().take(MOST_GROUNDS).map(|line| line.words(self.wording)).collect();
        if grounds.len() > MOST_GROUNDS {
            lines.push("…".to_owned());
        }
        let answer = match item.answer_in_brief() {
            Some(answer) => excerpt(answer, LONGEST_ANSWER),
            None => self.strings.owned("changes_no_answer"),
        };
        TableCell::text(answer).with_detail(lines.join("\n")).classed("with-reasons")
    }

    pub fn score(&self, score: Option<f64>, unit: FigureUnit) -> TableCell {
        match score {
            Some(_) => TableCell::number(unit.value(score)),
            None => TableCell::number("").with_warning(self.strings.owned("changes_unscored")),
        }
    }

    pub fn metric(&self, run: &Scored, name: &str) -> String {
        self.strings.metric(name, run.plan.manifest.judging.as_ref().map(|judging| &judging.rubric))
    }

    pub fn note_of_the_rest(&self, shown: usize, total: usize) -> Option<String> {
        if shown == total {
            return None;
        }
        Some(self.strings.fill("changes_first_of", &[("shown", &shown), ("total", &total)]))
    }
}

pub fn unit_of(measure: &Measure) -> FigureUnit {
    if measure.is_a_share() { FigureUnit::Percent } else { FigureUnit::Plain }
}
