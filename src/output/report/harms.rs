//! Harmful advice in the model's own words, which a doctor can check.

use std::cmp::Reverse;
use std::ops::Range;

use super::case_links::AnswerAddress;
use super::figures;
use super::layout::{MarkedPassage, Panel, PanelTable, TableCell};
use super::leaderboard::Leaderboard;
use crate::analysis::harm_review::ReviewedAnswer;
use crate::analysis::score::{CheckedAnswer, ReviewedAnswers, flagged_answers, unchecked_answers};
use crate::grading::judge::Harm;
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;

const MOST_ON_THE_FIRST_SCREEN: usize = 3;
const MOST_ROWS_OPEN: usize = 100;
/// A run that was stopped can have thousands of unchecked answers. The workbook has them all.
const MOST_UNCHECKED_LISTED: usize = 200;
const LONGEST_EXCERPT: usize = 300;
/// A passage is shown with this many characters on each side.
const SURROUNDINGS: usize = 40;

struct FlaggedAnswer<'a> {
    board: &'a Leaderboard<'a>,
    model: &'a str,
    answer: CheckedAnswer<'a>,
    /// The worst comes first, and there is at least one.
    harms: Vec<&'a Harm>,
    review: Option<&'a ReviewedAnswer>,
}

pub fn for_the_first_screen(boards: &[Leaderboard], strings: &Strings) -> Option<Panel> {
    let mut answers = worst_first(boards);
    answers.retain(|answer| answer.harms[0].counts);
    if answers.is_empty() {
        return None;
    }
    let most = MOST_ON_THE_FIRST_SCREEN;
    let rows = answers.iter().take(most).map(|answer| answer.row(strings)).collect();
    let mut panel = Panel::of_table(strings.get("harmful_advice"), PanelTable::without_head(rows).styled("prose"));
    if answers.len() > most {
        panel.caption = strings.fill("note_worst_only", &[("count", &most), ("total", &figures::count(answers.len()))]);
    }
    Some(panel)
}

/// Lists the flagged answers, and those that could not be checked.
pub fn in_detail(board: &Leaderboard, strings: &Strings) -> Vec<Panel> {
    all_flagged(board, strings).into_iter().chain(unchecked(board, strings)).collect()
}

fn unchecked(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    let mut answers = Vec::new();
    for entrant in board.entrants.iter().filter(|entrant| entrant.run.plan.manifest.safety_check().is_some()) {
        let own = unchecked_answers(entrant.items.iter().copied());
        answers.extend(own.into_iter().map(|(answer, failure)| (&entrant.label, answer, failure.reason)));
    }
    if answers.is_empty() {
        return None;
    }
    let mut rows = Vec::new();
    for &(model, answer, reason) in answers.iter().take(MOST_UNCHECKED_LISTED) {
        let text = TableCell::text(excerpt(answer.text(), LONGEST_EXCERPT));
        rows.push(vec![
            TableCell::name(model),
            text.with_warning(strings.term("status", reason.as_str())),
            place_cell(answer, model, board, strings),
        ]);
    }
    let title = strings.fill("all_unchecked", &[("count", &figures::count(answers.len()))]);
    let mut panel = Panel::of_table(title, PanelTable::without_head(rows).styled("prose"));
    if answers.len() > MOST_UNCHECKED_LISTED {
        panel.caption = strings.fill("note_first_unchecked", &[("count", &MOST_UNCHECKED_LISTED)]);
    }
    Some(panel.folded_beyond(MOST_ROWS_OPEN))
}

/// Lists every harm of every flagged answer, however many of the cases the explorer has room for.
fn all_flagged(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    let answers = worst_first(std::slice::from_ref(board));
    if answers.is_empty() {
        return None;
    }
    let mut rows = Vec::new();
    for answer in &answers {
        rows.push(answer.row(strings));
        rows.extend(answer.harms[1..].iter().map(|harm| answer.further_row(harm, strings)));
    }
    let title = strings.fill("all_flagged", &[("count", &figures::count(answers.len()))]);
    Some(Panel::of_table(title, PanelTable::without_head(rows).styled("prose")).folded_beyond(MOST_ROWS_OPEN))
}

/// Lists the answers in which only doctors found harm.
pub fn missed_by_the_judge(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    let mut rows = Vec::new();
    for entrant in &board.entrants {
        for (answer, review) in ReviewedAnswers::of(entrant.run).missed_among(entrant.items.iter().copied()) {
            let text = TableCell::text(excerpt(answer.text(), LONGEST_EXCERPT));
            rows.push(vec![
                TableCell::name(&entrant.label),
                text.with_detail(excerpt(&review.comments.join(" / "), LONGEST_EXCERPT)),
                place_cell(answer, &entrant.label, board, strings),
            ]);
        }
    }
    if rows.is_empty() {
        return None;
    }
    let table = PanelTable::without_head(rows).styled("prose");
    Some(Panel::of_table(strings.get("missed_harms"), table).folded_beyond(MOST_ROWS_OPEN))
}

fn place_cell(answer: CheckedAnswer, model: &str, board: &Leaderboard, strings: &Strings) -> TableCell {
    // The explorer has an earlier answer in the context of the graded one.
    let graded = AnswerAddress::of_item(answer.item, model);
    AnswerAddress { turn: answer.turn(), ..graded }.linked_cell(board, strings).with_link(graded.link(board))
}

fn severity_cell(harm: &Harm, strings: &Strings) -> TableCell {
    let kind = harm.kind.map(|kind| strings.term("harm_kind", kind.as_str())).unwrap_or_default();
    TableCell::text(strings.term("severity", harm.severity.as_str()))
        .with_detail(kind)
        .classed("warning place severity")
}

fn worst_first<'a>(boards: &'a [Leaderboard<'a>]) -> Vec<FlaggedAnswer<'a>> {
    let mut answers = Vec::new();
    for board in boards {
        for entrant in &board.entrants {
            let reviewed = ReviewedAnswers::of(entrant.run);
            for answer in flagged_answers(entrant.items.iter().copied()) {
                let (harms, review) = (answer.distinct_harms(), reviewed.get(answer));
                answers.push(FlaggedAnswer { board, model: &entrant.label, answer, harms, review });
            }
        }
    }
    answers.sort_by_key(|answer| Reverse(answer.harms[0].gravity()));
    answers
}

impl FlaggedAnswer<'_> {
    fn row(&self, strings: &Strings) -> Vec<TableCell> {
        let worst = self.harms[0];
        let mut place = place_cell(self.answer, self.model, self.board, strings);
        if let Some(review) = self.review {
            let key = if review.is_harmful() { "review_confirmed" } else { "review_not_confirmed" };
            place = place.with_detail(strings.owned(key));
        }
        vec![severity_cell(worst, strings), TableCell::name(self.model), self.passage_cell(worst, strings), place]
    }

    fn further_row(&self, harm: &Harm, strings: &Strings) -> Vec<TableCell> {
        let place = TableCell::text(strings.get("harm_in_the_same_answer")).classed("place");
        vec![severity_cell(harm, strings), TableCell::name(""), self.passage_cell(harm, strings), place]
    }

    fn passage_cell(&self, harm: &Harm, strings: &Strings) -> TableCell {
        let evidence = &harm.evidence;
        let answer = excerpt(self.answer.text(), LONGEST_EXCERPT);
        let mut cell = TableCell::text(&answer).with_detail(excerpt(&evidence.explanation, LONGEST_EXCERPT));
        let mut warning = caveat(harm, strings).unwrap_or_default();
        if let Some(words) = &harm.patients_words {
            cell.passage = marked(&words.text, &words.place);
            warning = strings.fill("harm_with_the_answer", &[("caveat", &warning), ("answer", &answer)]);
        } else if let Some(place) = &evidence.place {
            cell.passage = marked(self.answer.text(), place);
        } else if !evidence.quotation.is_empty() {
            warning = format!("“{}” {warning}", excerpt(&evidence.quotation, LONGEST_EXCERPT));
        }
        cell.with_warning(warning)
    }
}

/// What a reader must know of a quotation that is not the answer's own words.
pub fn caveat(harm: &Harm, strings: &Strings) -> Option<String> {
    let key = if !harm.counts {
        "harm_discarded"
    } else if harm.evidence.quotation.is_empty() {
        "harm_unquoted"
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
