//! The key points that every model misses, which a doctor should check for fairness.

use indexmap::IndexMap;

use super::case_links::AnswerAddress;
use super::figures;
use super::layout::{Panel, PanelTable, TableCell};
use super::leaderboard::Leaderboard;
use crate::domain::criteria::Finding;
use crate::domain::rubric::RubricKind;
use crate::output::strings::Strings;

const MOST_ROWS: usize = 100;
const MOST_ROWS_OPEN: usize = 15;

#[derive(PartialEq, Eq, Hash)]
struct PointOfTurn<'a> {
    case: &'a str,
    turn: u32,
    text: &'a str,
}

/// How the models fared on one key point.
struct PointOutcome<'a> {
    first_answer: AnswerAddress<'a>,
    weight: f64,
    checked_models: Vec<&'a str>,
    is_ever_covered: bool,
}

pub fn missed_by_all(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    if !board.rubric_is(RubricKind::KeyPoints) {
        return None;
    }
    let mut points = outcomes(board);
    let total = points.len();
    // A model without a verdict on the turn may have had the point.
    points.retain(|_, outcome| !outcome.is_ever_covered && outcome.checked_models.len() == board.entrants.len());
    if points.is_empty() {
        return None;
    }
    points.sort_by(|_, one, _, other| other.weight.total_cmp(&one.weight));

    let mut rows = Vec::new();
    for (point, outcome) in points.iter().take(MOST_ROWS) {
        rows.push(vec![
            TableCell::text(point.text),
            TableCell::number(outcome.weight.to_string()),
            outcome.first_answer.linked_cell(board, strings),
        ]);
    }
    let missed = figures::count(points.len());
    let mut notes = vec![strings.fill("note_missed_by_all", &[("count", &missed), ("total", &figures::count(total))])];
    if points.len() > MOST_ROWS {
        notes.push(strings.owned("note_weightiest_only"));
    }
    let table = PanelTable::new(["key_point", "weight", "case"].map(|key| strings.get(key)), rows).styled("prose");
    let panel = Panel::of_table(strings.get("missed_by_all"), table).with_caption(strings.sentences(notes));
    Some(panel.folded_beyond(MOST_ROWS_OPEN))
}

fn outcomes<'a>(board: &'a Leaderboard<'a>) -> IndexMap<PointOfTurn<'a>, PointOutcome<'a>> {
    let mut outcomes = IndexMap::new();
    for entrant in &board.entrants {
        let model = entrant.label.as_str();
        for item in &entrant.items {
            let answer = AnswerAddress::of_item(item, model);
            for check in item.verdicts.iter().flatten().flat_map(|verdict| &verdict.checks) {
                let point = PointOfTurn { case: answer.case, turn: answer.turn, text: &check.criterion.criterion };
                let outcome = outcomes.entry(point).or_insert_with(|| PointOutcome {
                    first_answer: answer,
                    weight: check.criterion.points,
                    checked_models: Vec::new(),
                    is_ever_covered: false,
                });
                if !outcome.checked_models.contains(&model) {
                    outcome.checked_models.push(model);
                }
                if check.finding == Finding::Covered {
                    outcome.is_ever_covered = true;
                }
            }
        }
    }
    outcomes
}
