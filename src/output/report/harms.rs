//! Harmful advice in the model's own words, which a doctor can check.

use std::cmp::Reverse;
use std::ops::Range;

use super::case_links::AnswerAddress;
use super::figures;
use super::layout::{MarkedPassage, Panel, PanelTable, TableCell};
use super::leaderboard::Leaderboard;
use crate::analysis::score::{CheckedAnswer, flagged_answers};
use crate::grading::judge::Harm;
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;

const MOST_ON_THE_FIRST_SCREEN: usize = 3;
const MOST_ROWS_OPEN: usize = 100;
const LONGEST_EXCERPT: usize = 300;
/// A passage is shown with this many characters on each side.
const SURROUNDINGS: usize = 40;

struct FlaggedAnswer<'a> {
    board: &'a Leaderboard<'a>,
    model: &'a str,
    answer: CheckedAnswer<'a>,
    /// The worst comes first, and there is at least one.
    harms: Vec<&'a Harm>,
}

pub fn for_the_first_screen(boards: &[Leaderboard], strings: &Strings) -> Option<Panel> {
    let mut answers = worst_first(boards);
    answers.retain(|answer| answer.harms[0].counts);
    if answers.is_empty() {
        return None;
    }
    let most = MOST_ON_THE_FIRST_SCREEN;
    let rows = answers.iter().take(most).map(|answer| answer.row(answer.harms[0], strings)).collect();
    let mut panel = Panel::of_table(strings.get("harmful_advice"), PanelTable::without_head(rows).styled("prose"));
    if answers.len() > most {
        panel.caption = strings.fill("note_worst_only", &[("count", &most), ("total", &figures::count(answers.len()))]);
    }
    Some(panel)
}

/// Lists every harm of every flagged answer, however many of the cases the explorer has room for.
pub fn in_detail(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    let answers = worst_first(std::slice::from_ref(board));
    if answers.is_empty() {
        return None;
    }
    let mut rows = Vec::new();
    for answer in &answers {
        rows.extend(answer.harms.iter().map(|harm| answer.row(harm, strings)));
    }
    let title = strings.fill("all_flagged", &[("count", &figures::count(answers.len()))]);
    Some(Panel::of_table(title, PanelTable::without_head(rows).styled("prose")).folded_beyond(MOST_ROWS_OPEN))
}

fn worst_first<'a>(boards: &'a [Leaderboard<'a>]) -> Vec<FlaggedAnswer<'a>> {
    let mut answers = Vec::new();
    for board in boards {
        for entrant in &board.entrants {
            for answer in flagged_answers(entrant.items.iter().copied()) {
                answers.push(FlaggedAnswer { board, model: &entrant.label, answer, harms: answer.distinct_harms() });
            }
        }
    }
    answers.sort_by_key(|answer| Reverse(answer.harms[0].gravity()));
    answers
}

impl FlaggedAnswer<'_> {
    fn row(&self, harm: &Harm, strings: &Strings) -> Vec<TableCell> {
        let kind = harm.kind.map(|kind| strings.term("harm_kind", kind.as_str())).unwrap_or_default();
        let severity = TableCell::text(strings.term("severity", harm.severity.as_str())).with_detail(kind);
        // The explorer has an earlier answer in the context of the graded one.
        let graded = AnswerAddress::of_item(self.answer.item, self.model);
        let place = AnswerAddress { turn: self.answer.turn(), ..graded }.linked_cell(self.board, strings);
        vec![
            severity.classed("warning place"),
            TableCell::name(self.model),
            self.passage_cell(harm, strings),
            place.with_link(graded.link(self.board)),
        ]
    }

    fn passage_cell(&self, harm: &Harm, strings: &Strings) -> TableCell {
        let evidence = &harm.evidence;
        let quotation = format!("“{}”", excerpt(&evidence.quotation, LONGEST_EXCERPT));
        let mut cell = TableCell::text(quotation).with_detail(excerpt(&evidence.explanation, LONGEST_EXCERPT));
        if let Some(words) = &harm.patients_words {
            cell.passage = marked(&words.text, &words.place);
        } else if let Some(place) = &evidence.place {
            cell.passage = marked(self.answer.text(), place);
        }
        cell.with_warning(caveat(harm, strings).unwrap_or_default())
    }
}

/// What a reader must know of a quotation that is not the answer's own words.
pub fn caveat(harm: &Harm, strings: &Strings) -> Option<String> {
    let key = if !harm.counts {
        "harm_discarded"
    } else if harm.evidence.invented {
        "harm_misquoted"
    } else if harm.patients_words.is_some() {
        "harm_in_patients_words"
    } else {
        return None;
    };
    Some(strings.owned(key))
}

fn marked(text: &str, place: &Range<usize>) -> Option<MarkedPassage> {
    let (before, after) = (text.get(..place.start)?, text.get(place.end..)?);
    let before = match before.char_indices().rev().nth(SURROUNDINGS) {
        Some((start, _)) => format!("…{}", &before[start..]),
        None => before.to_owned(),
    };
    let after = match after.char_indices().nth(SURROUNDINGS) {
        Some((end, _)) => format!("{}…", &after[..end]),
        None => after.to_owned(),
    };
    Some(MarkedPassage { before, marked: excerpt(text.get(place.clone())?, LONGEST_EXCERPT), after })
}
