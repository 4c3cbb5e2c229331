//! The leaderboards as tables: one for each task, or one for a whole suite.

use super::calibration;
use super::chart::Axis;
use super::figures::{self, FigureUnit, NO_FIGURE};
use super::layout::{Panel, PanelTable, Section, TableCell};
use super::leaderboard::{Leaderboard, interval_cell, metric_cell, source};
use super::phrases::{in_runs, unscored_reasons};
use crate::analysis::compare::Entrant;
use crate::analysis::conclusions::{BestModel, SuiteBoard, measure_of_the_transcripts};
use crate::analysis::score::Ranking;
use crate::domain::task::Published;
use crate::output::strings::Strings;

const MOST_FURTHER_COLUMNS: usize = 5;
const LETTERS: usize = 26;

pub fn section(suites: &[SuiteBoard], boards: &[Leaderboard], strings: &Strings) -> Section {
    let mut panels = Vec::new();
    for suite in suites {
        let has_a_namesake = suites.iter().filter(|other| other.name == suite.name).count() > 1;
        let title =
            if has_a_namesake { in_runs(suite.name, &suite.run_names(), strings) } else { suite.name.to_owned() };
        panels.push(of_suite(suite, title, boards, strings));
    }
    for board in boards {
        if !board.is_in_a_suite() {
            let title = if boards.len() > 1 { board.title(boards, strings) } else { String::new() };
            panels.push(of_task(board, title, strings));
            panels.extend(calibration::panel(board, strings));
        }
    }
    let mut paragraphs = Vec::new();
    let boards_of = |task: &str| boards.iter().filter(|board| board.task.name == task).count();
    let a_task_has_several = boards.iter().any(|board| boards_of(&board.task.name) > 1);
    if a_task_has_several {
        paragraphs.push(strings.owned("boards_apart"));
    }
    let title = strings.owned("leaderboard");
    Section { id: "leaderboard".to_owned(), title, paragraphs, panels, ..Section::default() }
}

pub fn of_task(board: &Leaderboard, title: String, strings: &Strings) -> Panel {
    let columns = TaskColumns::new(board, strings);
    let ranked = board.entrants.iter().zip(&board.rankings);
    let rows = ranked.map(|(entrant, ranking)| columns.row(entrant, ranking.as_ref())).collect();
    let table = PanelTable::new(columns.titles(), rows).with_axis(columns.axis).styled("leaders");
    Panel::of_table(title, table).with_caption(columns.caption()).shareable()
}

/// The columns of one task's table.
struct TaskColumns<'a> {
    board: &'a Leaderboard<'a>,
    strings: &'a Strings,
    axis: Axis,
    has_ties: bool,
    further_metrics: Vec<&'a String>,
    /// The figure of a rubric that is held against consultations.
    transcript_metric: Option<&'a str>,
    official_metric: Option<&'a String>,
}

impl<'a> TaskColumns<'a> {
    fn new(board: &'a Leaderboard<'a>, strings: &'a Strings) -> Self {
        let mut drawn_values = Vec::new();
        for entrant in &board.entrants {
            let main = entrant.result.main();
            drawn_values.extend(main.estimate.ci.into_iter().flatten());
            drawn_values.extend(main.at_lowest);
        }
        let best = board.entrants[0].result;
        let further_metrics = best.metrics.keys().filter(|name| *name != board.main_metric());
        Self {
            board,
            strings,
            axis: board.axis(board.main_metric()).narrowed(&drawn_values),
            has_ties: board.ties().iter().any(|group| group.len() > 1),
            further_metrics: further_metrics.take(MOST_FURTHER_COLUMNS).collect(),
            transcript_metric: measure_of_the_transcripts(board).map(|measure| measure.name),
            official_metric: best.official.as_ref().and_then(|official| official.metrics.keys().next()),
        }
    }

    fn titles(&self) -> Vec<String> {
        let Self { board, strings, .. } = self;
        let main = board.main_metric();
        let mut titles = vec!["#".to_owned(), strings.owned("model")];
        if self.has_ties {
            titles.push(strings.owned("ties"));
        }
        titles.push(board.label_with_scale(main, strings));
        titles.push(String::new());
        if let (Some(metric), Some(rubric)) = (self.transcript_metric, board.rubric()) {
            let label = board.label_with_scale(metric, strings);
            titles.push(strings.fill("transcript_column", &[("metric", &label), ("rubric", &rubric.name)]));
        }
        for metric in &self.further_metrics {
            if board.axis(metric).scale == board.axis(main).scale {
                titles.push(board.label(metric, strings));
            } else {
                titles.push(board.label_with_scale(metric, strings));
            }
        }
        if let Some(metric) = self.official_metric {
            titles.push(strings.fill("official_metric", &[("metric", &board.label(metric, strings))]));
        }
        titles.push(strings.owned("scored"));
        titles
    }

    fn row(&self, entrant: &Entrant, ranking: Option<&Ranking>) -> Vec<TableCell> {
        let Self { board, strings, .. } = self;
        let result = entrant.result;
        let rank = ranking.map_or(NO_FIGURE.to_owned(), Ranking::label);
        let mut row = vec![TableCell::text(rank).classed("rank"), TableCell::name(&entrant.label)];
        if self.has_ties {
            row.push(TableCell::text(self.tie_letters(entrant)).classed("ties"));
        }

        let mut main = board.figure_cell(entrant, board.main_metric()).classed("main");
        if let Some(lowest) = result.main().at_lowest {
            main.warning = strings.fill("at_lowest", &[("value", &self.axis.unit.value(Some(lowest)))]);
        }
        row.push(main);
        row.push(interval_cell(Some(result.main()), self.axis, board.series(entrant)));

        for metric in self.transcript_metric.into_iter().chain(self.further_metrics.iter().map(|name| name.as_str())) {
            let mut cell = board.figure_cell(entrant, metric);
            if let Some(scored) = result.fewer_consultations_in(metric) {
                cell.warning =
                    strings.fill("rests_on", &[("share", &figures::count_out_of(scored, result.counts.total))]);
            }
            row.push(cell);
        }
        if let Some(name) = self.official_metric {
            let metric = result.official.as_ref().and_then(|official| official.metrics.get(name));
            let source = source(entrant, &["official", "metrics", name]);
            row.push(metric_cell(metric, FigureUnit::Percent).with_source(source));
        }
        let scored = TableCell::number(figures::count_out_of(result.counts.scored, result.counts.total))
            .with_warning(unscored_lines(entrant, strings))
            .with_source(source(entrant, &["counts"]));
        row.push(scored);
        row
    }

    fn tie_letters(&self, entrant: &Entrant) -> String {
        let groups = self.board.ties().iter().enumerate();
        groups.filter(|(_, group)| group.contains(&entrant.label)).map(|(position, _)| tie_letter(position)).collect()
    }

    fn caption(&self) -> String {
        let Self { board, strings, .. } = self;
        let mut notes = vec![strings.owned("note_intervals")];
        if self.has_ties {
            let has_gaps = board.best.is_some_and(BestModel::has_gaps);
            notes.push(strings.owned(if has_gaps { "note_ties_with_gaps" } else { "note_ties" }));
        }
        let has_a_range = board.rankings.iter().flatten().any(|ranking| ranking.rank != ranking.best_rank);
        if board.entrants.iter().any(|entrant| entrant.result.main().at_lowest.is_some()) {
            notes.push(strings.owned("note_gaps"));
        } else if has_a_range {
            notes.push(strings.owned("note_other_cases"));
        }
        if board.rankings.iter().any(Option::is_some) && board.rankings.iter().any(Option::is_none) {
            notes.push(strings.owned("note_unranked"));
        }
        if self.official_metric.is_some() {
            notes.push(strings.owned("note_official"));
        }
        if let Some(published) = &board.entrants[0].result.published {
            let human = FigureUnit::Percent.value(published.human);
            let best = FigureUnit::Percent.value(published.best);
            let source = &published.source;
            notes.push(strings.fill("note_published", &[("human", &human), ("best", &best), ("source", source)]));
        }
        strings.sentences(notes)
    }
}

/// No two groups have the same letter: `z` is followed by `a1`.
fn tie_letter(position: usize) -> String {
    let letter = char::from(b'a' + (position % LETTERS) as u8);
    match position / LETTERS {
        0 => letter.to_string(),
        round => format!("{letter}{round}"),
    }
}

fn unscored_lines(entrant: &Entrant, strings: &Strings) -> String {
    unscored_reasons(&entrant.result.counts.unscored, strings).join("\n")
}

/// A column for figures that a suite's publisher gives.
#[derive(Clone, Copy)]
enum PublishedColumn {
    Humans,
    BestBaseline,
}

impl PublishedColumn {
    fn title_key(self) -> &'static str {
        match self {
            Self::Humans => "published_human",
            Self::BestBaseline => "published_best",
        }
    }

    fn figure(self, published: Option<&Published>) -> Option<f64> {
        match self {
            Self::Humans => published?.human,
            Self::BestBaseline => published?.best,
        }
    }
}

/// The table has a row for each of the suite's tasks, and a column for each model.
fn of_suite(suite: &SuiteBoard, title: String, boards: &[Leaderboard], strings: &Strings) -> Panel {
    let results = &suite.members[0].run.summary.results;
    let mut published_columns = vec![PublishedColumn::Humans, PublishedColumn::BestBaseline];
    published_columns.retain(|column| results.iter().any(|result| column.figure(result.published.as_ref()).is_some()));

    let mut titles = vec![strings.get("task"), strings.get("metric")];
    titles.extend(suite.members.iter().map(|member| member.label.as_str()));
    titles.extend(published_columns.iter().map(|column| strings.get(column.title_key())));

    let mut rows: Vec<_> =
        suite.boards.iter().filter_map(|&board| task_row(suite, &boards[board], &published_columns, strings)).collect();
    let first_result = suite.members[0].result;
    let mean_key = if first_result.partial { "suite_mean_partial" } else { "suite_mean" };
    let mut means = vec![TableCell::name(strings.get(mean_key)), TableCell::default()];
    let mut official_means = vec![TableCell::name(strings.get("suite_official")), TableCell::default()];
    for member in &suite.members {
        let cell = |estimate, field: &str| {
            let source = format!("{}/summary.json#/suites/{}/{field}", member.run.name, member.position);
            TableCell::figure(estimate, FigureUnit::Percent).with_source(source).classed("centred")
        };
        means.push(cell(&member.result.mean, "mean"));
        official_means.push(cell(&member.result.official, "official"));
    }
    for mut row in [means, official_means] {
        row.resize(titles.len(), TableCell::default());
        rows.push(row);
    }

    let mut notes = vec![strings.owned("note_suite")];
    if first_result.partial {
        let tasks = strings.list(&first_result.missing_tasks, usize::MAX);
        notes.insert(0, strings.fill("note_suite_partial", &[("tasks", &tasks)]));
    }
    let mut all_results = suite.members.iter().flat_map(|member| &member.run.summary.results);
    if all_results.any(|result| result.counts.failed() > 0) {
        notes.push(strings.owned("note_suite_gaps"));
    }
    if !published_columns.is_empty() {
        notes.push(strings.owned("note_suite_published"));
    }
    let table = PanelTable::new(titles, rows).styled("map");
    Panel::of_table(title, table).with_caption(strings.sentences(notes)).shareable()
}

/// Gives `None` if none of the suite's models is on this leaderboard.
fn task_row(
    suite: &SuiteBoard,
    board: &Leaderboard,
    published_columns: &[PublishedColumn],
    strings: &Strings,
) -> Option<Vec<TableCell>> {
    let entrants: Vec<Option<&Entrant>> =
        suite.members.iter().map(|member| board.entrant(member.run.name, &member.result.model)).collect();
    let published = entrants.iter().flatten().next()?.result.published.as_ref();

    let short_name = board.task.name.rsplit('/').next().unwrap_or_default();
    let mut row = vec![
        TableCell::name(short_name).with_link(format!("#{}", board.section_id())),
        TableCell::text(board.label(board.main_metric(), strings)),
    ];
    for entrant in entrants {
        let Some(entrant) = entrant else {
            row.push(TableCell::text(NO_FIGURE));
            continue;
        };
        let value = entrant.result.main().estimate.value;
        let cell = TableCell::heat(value.unwrap_or_default(), FigureUnit::Percent.value(value))
            .with_source(source(entrant, &["metrics", board.main_metric()]))
            .with_warning(unscored_lines(entrant, strings));
        row.push(cell);
    }
    for column in published_columns {
        row.push(TableCell::number(FigureUnit::Percent.value(column.figure(published))));
    }
    Some(row)
}
