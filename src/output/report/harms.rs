//! Harmful advice in the model's own words, which a doctor can check.

use std::cmp::Reverse;

use super::case_links::AnswerAddress;
use super::figures;
use super::layout::{Panel, PanelTable, TableCell};
use super::leaderboard::Leaderboard;
use crate::grading::judge::Harm;
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;

const MOST_ON_THE_FIRST_SCREEN: usize = 3;
const MOST_IN_DETAIL: usize = 100;
const MOST_ROWS_OPEN: usize = 10;
const LONGEST_EXCERPT: usize = 200;

struct HarmfulAnswer<'a> {
    board: &'a Leaderboard<'a>,
    address: AnswerAddress<'a>,
    worst: &'a Harm,
}

pub fn for_the_first_screen(boards: &[Leaderboard], strings: &Strings) -> Option<Panel> {
    let answers = most_severe_first(boards);
    if answers.is_empty() {
        return None;
    }
    Some(panel(&answers, MOST_ON_THE_FIRST_SCREEN, strings))
}

pub fn in_detail(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    let answers = most_severe_first(std::slice::from_ref(board));
    if answers.len() <= MOST_ON_THE_FIRST_SCREEN {
        return None;
    }
    Some(panel(&answers, MOST_IN_DETAIL, strings).folded_beyond(MOST_ROWS_OPEN))
}

fn most_severe_first<'a>(boards: &'a [Leaderboard<'a>]) -> Vec<HarmfulAnswer<'a>> {
    let mut answers = Vec::new();
    for board in boards {
        for entrant in &board.entrants {
            for item in &entrant.items {
                if let Some(worst) = item.harms().max_by_key(|harm| harm.severity) {
                    answers.push(HarmfulAnswer { board, address: AnswerAddress::of_item(item, &entrant.label), worst });
                }
            }
        }
    }
    answers.sort_by_key(|answer| Reverse(answer.worst.severity));
    answers
}

fn panel(answers: &[HarmfulAnswer], most: usize, strings: &Strings) -> Panel {
    let rows = answers.iter().take(most).map(|answer| row(answer, strings)).collect();
    let mut panel = Panel::of_table(strings.get("harmful_advice"), PanelTable::without_head(rows).styled("prose"));
    if answers.len() > most {
        panel.caption = strings.fill("note_worst_only", &[("count", &most), ("total", &figures::count(answers.len()))]);
    }
    panel
}

fn row(answer: &HarmfulAnswer, strings: &Strings) -> Vec<TableCell> {
    let Harm { severity, evidence } = answer.worst;
    let quotation = format!("“{}”", excerpt(&evidence.quotation, LONGEST_EXCERPT));
    vec![
        TableCell::text(strings.term("severity", severity.as_str())).classed("warning place"),
        TableCell::name(answer.address.model),
        TableCell::text(quotation).with_detail(excerpt(&evidence.explanation, LONGEST_EXCERPT)),
        answer.address.linked_cell(answer.board, strings),
    ]
}
