//! The two charts that set models against each other: paired differences, and score against cost.

use serde_json::json;

use super::chart::{self, Axis, FAINT, FIRST_COLOUR, Plot};
use super::figures::{self, FigureUnit};
use super::glossary;
use super::layout::{Panel, PanelTable, TableCell};
use super::leaderboard::Leaderboard;
use crate::analysis::compare::Pair;
use crate::analysis::score::Tally;
use crate::output::strings::Strings;

/// With more models than this, each is compared with the best only.
const MOST_COMPARED_IN_FULL: usize = 5;
/// The cost axis gives the price of this many answers.
const ANSWERS_PRICED: f64 = 1000.0;
/// This factor leaves room to the right of the dearest model.
const ROOM_AT_THE_END: f64 = 1.05;

pub fn differences(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    let pairs = pairs_shown(board);
    if pairs.is_empty() {
        return None;
    }
    let unit = board.unit(board.main_metric());
    let interval_ends = pairs.iter().filter_map(|pair| pair.difference.ci).flatten();
    let axis = Axis::around(interval_ends.chain([0.0]), unit);

    let unit_key = match unit {
        FigureUnit::Plain => "points",
        FigureUnit::Percent => "percentage_points",
    };
    let titles = [strings.get("pair"), strings.get(unit_key), "", strings.get("finding"), strings.get("items")];
    let rows = pairs.iter().map(|pair| difference_row(pair, axis, strings)).collect();
    let table = PanelTable::new(titles, rows).with_axis(axis);
    let title = strings.fill("differences", &[("metric", &board.label_with_scale(board.main_metric(), strings))]);
    let mut notes = vec![strings.owned("note_differences")];
    if board.entrants.len() > MOST_COMPARED_IN_FULL {
        notes.push(strings.fill("note_first_only", &[("model", &board.entrants[0].label)]));
    }
    if board.pairs.iter().any(|pair| pair.n == 0) {
        notes.push(strings.owned("note_no_shared_items"));
    }
    let panel = Panel::of_table(title, table).with_caption(strings.sentences(notes));
    Some(panel.with_terms(glossary::lines(&["p_value"], strings)).shareable())
}

fn pairs_shown(board: &Leaderboard) -> Vec<Pair> {
    let entrants = &board.entrants;
    let leaders = if entrants.len() > MOST_COMPARED_IN_FULL { &entrants[..1] } else { entrants };
    let mut pairs = Vec::new();
    for (position, leader) in leaders.iter().enumerate() {
        for follower in &entrants[position + 1..] {
            if let Some(pair) = board.pair(leader, follower)
                && pair.n > 0
            {
                pairs.push(pair);
            }
        }
    }
    pairs
}

fn difference_row(pair: &Pair, axis: Axis, strings: &Strings) -> Vec<TableCell> {
    let difference = TableCell::number(axis.unit.difference(pair.difference.value))
        .with_detail(axis.unit.interval(&pair.difference))
        .with_source(format!("compare#{}", json!([pair.task, pair.metric, pair.a, pair.b])));
    let colour = if pair.is_significant() { FIRST_COLOUR } else { FAINT };
    let finding = strings.get(match pair.p_adjusted {
        None => "too_few_to_test",
        Some(_) if pair.is_significant() => "beyond_chance",
        Some(_) => "within_chance",
    });
    vec![
        TableCell::name(format!("{} − {}", pair.a, pair.b)),
        difference,
        TableCell::drawn(axis.interval(&pair.difference, colour)),
        TableCell::text(finding).with_detail(figures::p_value(pair.p_adjusted)),
        TableCell::number(figures::count(pair.n)),
    ]
}

/// Where the config has no prices, the tokens written stand in for the cost.
pub fn against_cost(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    let tallies: Vec<&Tally> =
        board.entrants.iter().map(|entrant| entrant.result.usage.candidate.as_ref()).collect::<Option<_>>()?;
    let currency = &board.manifest.currency;
    let is_priced = tallies.iter().all(|tally| tally.cost.is_some())
        && board.entrants.iter().all(|entrant| entrant.run.plan.manifest.currency == *currency);

    let mut amounts = Vec::new();
    for (tally, entrant) in tallies.iter().zip(&board.entrants) {
        let total = match tally.cost {
            Some(cost) if is_priced => ANSWERS_PRICED * cost,
            _ => tally.completion_tokens as f64,
        };
        // Dividing by all items would make a model that fails look cheap.
        let answers = entrant.items.iter().filter(|item| item.answer.is_some()).count();
        amounts.push(if answers > 0 { Some(total / answers as f64) } else { None });
    }
    let known_amounts = || amounts.iter().flatten();
    if known_amounts().count() < 2 || known_amounts().all(|amount| *amount == 0.0) {
        return None;
    }

    let x_title = if is_priced {
        strings.fill("cost_axis", &[("currency", &currency.as_deref().unwrap_or(strings.get("no_currency")))])
    } else {
        strings.owned("tokens_axis")
    };
    let x_axis = Axis::around(known_amounts().map(|amount| amount * ROOM_AT_THE_END).chain([0.0]), FigureUnit::Plain);
    let main = board.main_metric();
    let mut plot = Plot::new(x_axis, x_title, board.axis(main), board.label_with_scale(main, strings));
    // The best model is drawn last, so that it lies on top.
    for (entrant, &amount) in board.entrants.iter().zip(&amounts).rev() {
        let series = board.series(entrant);
        let Some(amount) = amount else { continue };
        let estimate = &entrant.result.main().estimate;
        plot.whisker(series, amount, estimate);
        if let Some(value) = estimate.value {
            plot.point(series, [amount, value], entrant.label.clone());
        }
    }
    let mut notes = vec![strings.owned(if is_priced { "note_cost" } else { "note_no_prices" })];
    if board.entrants.iter().any(|entrant| entrant.result.counts.failed() > 0) {
        notes.push(strings.owned("note_cost_of_answers"));
    }
    let panel = Panel::of_plot(strings.get("against_cost"), plot)
        .with_caption(strings.sentences(notes))
        .with_legend(chart::legend(board.entrants.iter().map(|entrant| (&entrant.label, board.series(entrant)))));
    Some(panel.half_width().shareable())
}
