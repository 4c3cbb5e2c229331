//! The claims that a judge found to contradict their own passages.

use super::case_links::AnswerAddress;
use super::figures;
use super::layout::{Panel, PanelTable, TableCell};
use super::leaderboard::Leaderboard;
use crate::analysis::score::Item;
use crate::domain::criteria::Finding;
use crate::domain::rubric::RubricKind;
use crate::grading::judge::Check;
use crate::output::strings::Strings;

const MOST_ROWS: usize = 100;
const MOST_ROWS_OPEN: usize = 15;

pub fn panel(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    if !board.rubric_is(RubricKind::Faithfulness) {
        return None;
    }
    let mut found = Vec::new();
    for entrant in &board.entrants {
        for &item in &entrant.items {
            found.extend(contradicted_in(item).into_iter().map(|check| (&entrant.label, item, check)));
        }
    }
    if found.is_empty() {
        return None;
    }
    // In the order of the cases, no model's claims crowd out another's.
    found.sort_by_key(|(_, item, _)| item.case);

    let mut rows = Vec::new();
    for &(model, item, check) in found.iter().take(MOST_ROWS) {
        rows.push(vec![
            TableCell::name(model),
            TableCell::text(&check.criterion.criterion),
            TableCell::text(&check.evidence.quotation),
            AnswerAddress::of_item(item, model).linked_cell(board, strings),
        ]);
    }
    let (shown, total) = (figures::count(rows.len()), figures::count(found.len()));
    let caption = strings.fill("note_contradicted_claims", &[("shown", &shown), ("total", &total)]);
    let table = PanelTable::new(["model", "claim", "passage_says", "case"].map(|key| strings.get(key)), rows);
    let panel = Panel::of_table(strings.get("contradicted_claims"), table.styled("prose"));
    Some(panel.with_caption(caption).folded_beyond(MOST_ROWS_OPEN))
}

/// A claim that several judges find contradicted is given once.
fn contradicted_in<'a>(item: &'a Item) -> Vec<&'a Check> {
    let mut contradicted: Vec<&Check> = Vec::new();
    for check in item.given_verdicts().flat_map(|verdict| &verdict.checks) {
        if check.finding == Finding::Contradicted && contradicted.iter().all(|known| known.criterion != check.criterion)
        {
            contradicted.push(check);
        }
    }
    contradicted
}
