//! What a doctor can check: harmful advice in the model's own words, and the key points that every model misses.

use indexmap::IndexMap;

use super::board::Board;
use super::view::{Cell, Panel, Table};
use super::{explorer, unit};
use crate::analysis::score::Item;
use crate::domain::criteria::Finding;
use crate::domain::rubric::RubricKind;
use crate::grading::judge::Harm;
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;

pub const HARMS_ON_THE_FIRST_SCREEN: usize = 3;
const MOST_ROWS: usize = 100;

pub struct Harmful<'a> {
    board: &'a Board<'a>,
    model: &'a str,
    item: &'a Item<'a>,
    pub worst: &'a Harm,
}

/// The answers with harmful advice, the most severe first.
pub fn harmful<'a>(boards: impl IntoIterator<Item = &'a Board<'a>>) -> Vec<Harmful<'a>> {
    let mut all = Vec::new();
    for (board, entrant) in boards.into_iter().flat_map(|board| board.entrants.iter().map(move |it| (board, it))) {
        let of = |&item: &&'a Item<'a>| {
            Some(Harmful { board, model: &entrant.label, item, worst: item.harms().max_by_key(|it| it.severity)? })
        };
        all.extend(entrant.items.iter().filter_map(of));
    }
    all.sort_by_key(|it| std::cmp::Reverse(it.worst.severity));
    all
}

fn place(board: &Board, item: &Item, model: &str, t: &Strings) -> Cell {
    let (case, turn) = (&item.job.case.id, item.turn());
    let name = t.fill("case_and_turn", &[("case", &excerpt(case, 20)), ("turn", &turn)]);
    Cell { link: explorer::link(board, case, turn, model, item.job.repeat), ..Cell::text(name) }.classed("place")
}

pub fn harms(all: &[Harmful], most: usize, t: &Strings) -> Option<Panel> {
    let row = |it: &Harmful| {
        let Harm { severity, evidence } = it.worst;
        let said = Cell {
            detail: excerpt(&evidence.explanation, 200),
            ..Cell::text(format!("“{}”", excerpt(&evidence.quotation, 200)))
        };
        vec![
            Cell::text(t.term("severity", severity.as_str())).classed("warning place"),
            Cell::name(it.model),
            said,
            place(it.board, it.item, it.model, t),
        ]
    };
    let caption = if all.len() > most {
        t.fill("note_worst_only", &[("count", &most), ("total", &unit::count(all.len()))])
    } else {
        String::new()
    };
    (!all.is_empty()).then(|| {
        Panel::of_table(
            t.get("harmful_advice"),
            caption,
            Table::new([""; 0], all.iter().take(most).map(row)).styled("prose"),
        )
    })
}

pub fn panels(board: &Board, t: &Strings) -> Vec<Panel> {
    let all = harmful([board]);
    let harms = harms(&all, MOST_ROWS, t).filter(|_| all.len() > HARMS_ON_THE_FIRST_SCREEN);
    harms.map(|panel| panel.folded(all.len() > 10)).into_iter().chain(missed_by_all(board, t)).collect()
}

fn missed_by_all(board: &Board, t: &Strings) -> Option<Panel> {
    board.rubric().filter(|rubric| rubric.kind == RubricKind::KeyPoints)?;
    struct Point<'a> {
        first: (&'a Item<'a>, &'a str),
        weight: f64,
        models: Vec<&'a str>,
        is_covered: bool,
    }
    let mut points: IndexMap<(&str, u32, &str), Point> = IndexMap::new();
    for (model, item) in board.entrants.iter().flat_map(|it| it.items.iter().map(move |item| (&*it.label, *item))) {
        for check in item.verdicts.iter().flatten().flat_map(|verdict| &verdict.checks) {
            let new = || Point {
                first: (item, model),
                weight: check.criterion.points,
                models: Vec::new(),
                is_covered: false,
            };
            let point = points.entry((&item.job.case.id, item.turn(), &check.criterion.criterion)).or_insert_with(new);
            point.models.extend((!point.models.contains(&model)).then_some(model));
            point.is_covered |= check.finding == Finding::Covered;
        }
    }
    let total = points.len();
    // A model without a verdict on the turn may have had the point.
    points.retain(|_, point| !point.is_covered && point.models.len() == board.entrants.len());
    points.sort_by(|_, a, _, b| b.weight.total_cmp(&a.weight));
    let rows = points.iter().take(MOST_ROWS).map(|((.., text), it)| {
        vec![Cell::text(*text), Cell::number(it.weight.to_string()), place(board, it.first.0, it.first.1, t)]
    });
    let counts = t.fill("note_missed_by_all", &[("count", &unit::count(points.len())), ("total", &unit::count(total))]);
    let caption =
        t.sentences([counts].into_iter().chain(t.those([("note_weightiest_only", points.len() > MOST_ROWS)])));
    let table = Table::new(["key_point", "weight", "case"].map(|key| t.get(key)), rows).styled("prose");
    (!points.is_empty()).then(|| Panel::of_table(t.get("missed_by_all"), caption, table).folded(points.len() > 15))
}
