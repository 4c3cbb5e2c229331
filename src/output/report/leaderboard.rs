//! Leaderboards, and the two charts that set models against each other: paired differences, and score against cost.

use super::board::{Board, drawn, source};
use super::chart::{self, Axis, Plot};
use super::headline::reasons_in_words;
use super::unit::{self, NONE, Unit};
use super::view::{Cell, Panel, Section, Table};
use crate::analysis::compare::{Entrant, Pair};
use crate::analysis::score::{Ranking, Scored};
use crate::domain::task::Published;
use crate::output::strings::Strings;

/// With more models than this, each is compared with the best only.
const MOST_COMPARED_IN_FULL: usize = 5;
const MOST_FURTHER_COLUMNS: usize = 5;

pub fn section(runs: &[Scored], boards: &[Board], t: &Strings) -> Section {
    let tasks: Vec<&Board> = boards.iter().filter(|board| !board.is_in_a_suite()).collect();
    let suites = runs.iter().filter(|run| !run.summary.suites.is_empty()).map(|run| suite(run, boards, t));
    let title = |board: &Board| if boards.len() > 1 { board.title(boards, t) } else { String::new() };
    let is_split = boards.iter().any(|board| board.title(boards, t) != board.task.name);
    Section {
        id: "leaderboard".to_owned(),
        title: t.get("leaderboard").to_owned(),
        paragraphs: is_split.then(|| t.get("boards_apart").to_owned()).into_iter().collect(),
        panels: suites.chain(tasks.iter().map(|board| panel(board, title(board), t))).collect(),
        ..Section::default()
    }
}

pub fn panel(board: &Board, title: String, t: &Strings) -> Panel {
    let (main, first) = (board.main(), board.entrants[0].result);
    let further: Vec<&str> =
        first.metrics.keys().map(String::as_str).filter(|name| *name != main).take(MOST_FURTHER_COLUMNS).collect();
    let official = first.official.as_ref().and_then(|official| official.metrics.keys().next());
    let figures = board.entrants.iter().map(|it| it.result.main());
    let axis =
        board.axis(main).narrowed(figures.flat_map(|it| it.estimate.ci.into_iter().flatten().chain(it.at_lowest)));
    let has_ties = board.ties.iter().any(|group| group.len() > 1);
    let row = |(entrant, ranking): (&Entrant, &Option<Ranking>)| {
        let (result, counts) = (entrant.result, &entrant.result.counts);
        let groups = board.ties.iter().zip(('a'..='z').cycle()).filter(|(group, _)| group.contains(&entrant.label));
        let lowest = |value| t.fill("at_lowest", &[("value", &board.axis(main).unit.value(Some(value)))]);
        let mut row = vec![
            Cell::text(ranking.as_ref().map_or(NONE.to_owned(), Ranking::label)).classed("rank"),
            Cell::name(&entrant.label),
        ];
        row.extend(has_ties.then(|| Cell::text(groups.map(|(_, letter)| letter).collect::<String>()).classed("ties")));
        row.push(
            Cell { warning: result.main().at_lowest.map(lowest).unwrap_or_default(), ..board.figure(entrant, main) }
                .classed("main"),
        );
        row.push(drawn(axis, Some(result.main())));
        row.extend(further.iter().map(|name| board.figure(entrant, name).optional()));
        row.extend(official.map(|name| {
            let estimate = result.official.as_ref().and_then(|it| it.metrics.get(name)).map(|it| it.estimate.clone());
            Cell::figure(&estimate.unwrap_or_default(), Unit::Percent, source(entrant, &["official", "metrics", name]))
                .optional()
        }));
        let scored = format!("{}/{}", unit::count(counts.scored), unit::count(counts.total));
        let warning = reasons_in_words(&counts.unscored, t).join("\n");
        row.push(Cell { warning, source: source(entrant, &["counts"]), ..Cell::number(scored) }.optional());
        row
    };
    let mut titles = vec!["#".to_owned(), t.get("model").to_owned()];
    titles.extend(has_ties.then(|| t.get("ties").to_owned()));
    titles.extend([board.label_with_scale(main, t), String::new()]);
    let label = |name: &&str| match board.axis(name).scale == board.axis(main).scale {
        true => board.label(name, t),
        false => board.label_with_scale(name, t),
    };
    titles.extend(further.iter().map(label));
    titles.extend(official.map(|name| t.fill("official_metric", &[("metric", &board.label(name, t))])));
    titles.push(t.get("scored").to_owned());
    let has_gaps = board.entrants.iter().any(|it| it.result.main().at_lowest.is_some());
    let notes = [
        ("note_intervals", true),
        ("note_ties", has_ties),
        ("note_gaps", has_gaps),
        ("note_official", official.is_some()),
    ];
    let notes = t.those(notes);
    let published = first.published.as_ref().map(|it| {
        let [human, best] = [it.human, it.best].map(|value| Unit::Percent.value(value));
        t.fill("note_published", &[("human", &human), ("best", &best), ("source", &it.source)])
    });
    let table = Table::new(titles, board.entrants.iter().zip(&board.rankings).map(row));
    Panel::of_table(title, t.sentences(notes.chain(published)), table.with_axis(axis).styled("leaders"))
}

/// A suite's tasks by its models.
fn suite(run: &Scored, boards: &[Board], t: &Strings) -> Panel {
    let suites = &run.summary.suites;
    let heat = |value: Option<f64>, source| Cell::heat(value.unwrap_or_default(), Unit::Percent.value(value), source);
    let figures_of =
        |published: Option<&Published>| [published.and_then(|it| it.human), published.and_then(|it| it.best)];
    let is_published =
        |at: &usize| run.summary.results.iter().any(|it| figures_of(it.published.as_ref())[*at].is_some());
    let columns: Vec<usize> = (0..2).filter(is_published).collect();
    let task = |board: &Board| {
        let own =
            |model: &String| board.entrants.iter().find(|it| it.run.name == run.name && it.result.model == *model);
        let published = suites.iter().find_map(|suite| own(&suite.model))?.result.published.as_ref();
        let name = board.task.name.rsplit('/').next().unwrap_or_default();
        let mut row = vec![
            Cell { link: format!("#task-{}", board.number), ..Cell::name(name) },
            Cell::text(board.label(board.main(), t)).optional(),
        ];
        row.extend(suites.iter().map(|suite| match own(&suite.model) {
            Some(it) => Cell {
                warning: reasons_in_words(&it.result.counts.unscored, t).join("\n"),
                ..heat(it.result.main().estimate.value, source(it, &["metrics", board.main()]))
            },
            None => Cell::text(NONE),
        }));
        row.extend(columns.iter().map(|&at| Cell::number(Unit::Percent.value(figures_of(published)[at])).optional()));
        Some(row)
    };
    let mean = |(label, field): (&str, &str)| {
        let figures = suites.iter().enumerate().map(|(at, it)| {
            let source = format!("{}/summary.json#/suites/{at}/{field}", run.name);
            Cell::figure(if field == "mean" { &it.mean } else { &it.official }, Unit::Percent, source)
                .classed("centred")
        });
        let blanks = std::iter::repeat_n(Cell::default().optional(), columns.len());
        [Cell::name(t.get(label)), Cell::default().optional()].into_iter().chain(figures).chain(blanks).collect()
    };
    let published = columns.iter().map(|&at| t.get(["published_human", "published_best"][at]));
    let titles =
        [t.get("task"), t.get("metric")].into_iter().chain(suites.iter().map(|it| &*it.model)).chain(published);
    let rows = boards.iter().filter_map(task).chain([("suite_mean", "mean"), ("suite_official", "official")].map(mean));
    let notes = [("note_suite", true), ("note_suite_published", !columns.is_empty())];
    let caption = t.sentences(t.those(notes));
    Panel::of_table(&suites[0].suite, caption, Table::new(titles, rows).styled("map"))
}

pub fn differences(board: &Board, t: &Strings) -> Option<Panel> {
    let entrants = &board.entrants;
    let leaders = if entrants.len() > MOST_COMPARED_IN_FULL { 1 } else { entrants.len() };
    let duels = (0..leaders).flat_map(|a| entrants[a + 1..].iter().map(move |b| (&entrants[a], b)));
    let pairs: Vec<Pair> = duels.filter_map(|(a, b)| board.pair(a, b)).filter(|pair| pair.n > 0).collect();
    if pairs.is_empty() {
        return None;
    }
    let unit = board.axis(board.main()).unit;
    let axis = Axis::around(pairs.iter().flat_map(|pair| pair.difference.ci).flatten().chain([0.0]), unit);
    let row = |pair: &Pair| {
        let source = format!("compare#{}", serde_json::json!([pair.task, pair.metric, pair.a, pair.b]));
        let finding = t.get(if pair.is_significant() { "beyond_chance" } else { "within_chance" });
        vec![
            Cell::name(format!("{} − {}", pair.a, pair.b)),
            Cell { text: unit.difference(pair.difference.value), ..Cell::figure(&pair.difference, unit, source) },
            Cell::drawn(axis.interval(&pair.difference, if pair.is_significant() { "c0" } else { "faint" })),
            Cell { detail: unit::p_value(pair.p_adjusted), ..Cell::text(finding) }.optional(),
            Cell::number(unit::count(pair.n)).optional(),
        ]
    };
    let in_unit = t.get(if unit == Unit::Percent { "percentage_points" } else { "points" });
    let table = Table::new([t.get("pair"), in_unit, "", t.get("finding"), t.get("items")], pairs.iter().map(row));
    let title = t.fill("differences", &[("metric", &board.label(board.main(), t))]);
    Some(Panel::of_table(title, t.get("note_differences"), table.with_axis(axis)))
}

/// Against the tokens written, where the config has no prices.
pub fn against_cost(board: &Board, t: &Strings) -> Option<Panel> {
    let tallies: Vec<_> = board.entrants.iter().map(|it| it.result.usage.candidate.as_ref()).collect::<Option<_>>()?;
    let currency = &board.manifest.currency;
    let is_priced = tallies.iter().all(|it| it.cost.is_some())
        && board.entrants.iter().all(|it| it.run.plan.manifest.currency == *currency);
    // Runs of one board can differ in size, so totals would not be comparable.
    let per_item = |(tally, entrant): (&&crate::analysis::score::Tally, &Entrant)| {
        let amount = tally.cost.filter(|_| is_priced).map_or(tally.completion_tokens as f64, |cost| 1000.0 * cost);
        amount / entrant.result.counts.total as f64
    };
    let amounts: Vec<f64> = tallies.iter().zip(&board.entrants).map(per_item).collect();
    if amounts.len() < 2 || amounts.iter().all(|amount| *amount == 0.0) {
        return None;
    }
    let (main, currency) = (board.main(), currency.as_deref().unwrap_or(t.get("no_currency")));
    let x_title =
        if is_priced { t.fill("cost_axis", &[("currency", &currency)]) } else { t.get("tokens_axis").to_owned() };
    let x = Axis::around(amounts.iter().map(|amount| amount * 1.05).chain([0.0]), Unit::Plain);
    let mut plot = Plot::new((x, x_title), (board.axis(main), board.label_with_scale(main, t)));
    for (series, (entrant, &amount)) in board.entrants.iter().zip(&amounts).enumerate().rev() {
        let estimate = &entrant.result.main().estimate;
        plot.whisker(series, amount, estimate);
        estimate.value.into_iter().for_each(|value| plot.point(series, [amount, value], entrant.label.clone()));
    }
    Some(
        Panel {
            title: t.get("against_cost").to_owned(),
            caption: t.get(if is_priced { "note_cost" } else { "note_no_prices" }).to_owned(),
            plot: Some(plot),
            legend: chart::legend(board.entrants.iter().map(|it| &it.label)),
            ..Panel::default()
        }
        .half(),
    )
}
