//! The figures by the columns that the user chose, as blocks of Markdown.

use indexmap::IndexSet;

use super::markdown_syntax::table;
use super::markdown_tables::{NO_FIGURE, figure, titled};
use crate::analysis::compare::Entrant;
use crate::analysis::conclusions::Leaderboard;
use crate::output::strings::Strings;

/// Gives a title and a table for each column, with a row for each value and a column for each model.
pub fn of_task(board: &Leaderboard, strings: &Strings) -> Vec<String> {
    let results = || board.entrants.iter().map(|entrant| entrant.result);
    let columns: IndexSet<&String> = results().flat_map(|result| &result.sliced_by).collect();
    let metric = strings.metric(board.main_metric(), board.rubric());
    let origin = strings
        .fill("task_in_runs", &[("task", &board.task_title()), ("runs", &strings.list(board.run_names(), usize::MAX))]);
    let mut blocks = Vec::new();
    for column in columns {
        let by_value = results().filter_map(|result| result.slices.get(column));
        let values: IndexSet<&String> = by_value.flat_map(|slice| slice.keys()).collect();
        let mut titles = vec![column.clone()];
        titles.extend(board.entrants.iter().map(|entrant| entrant.label.clone()));
        let mut rows = Vec::new();
        for value in values {
            let mut row = vec![value.clone()];
            row.extend(board.entrants.iter().map(|entrant| cell(entrant, column, value, strings)));
            rows.push(row);
        }
        let title = strings.fill("by_field", &[("metric", &metric), ("field", column)]);
        blocks.extend([titled(&title, &origin), table(&titles, &rows)]);
    }
    blocks
}

fn cell(entrant: &Entrant, column: &str, value: &str, strings: &Strings) -> String {
    let result = entrant.result;
    match result.slices.get(column).and_then(|slice| slice.get(value)?.get(&result.main)) {
        Some(metric) => format!("{}, {}/{}", figure(&metric.estimate, strings), metric.scored, metric.total),
        None => NO_FIGURE.to_owned(),
    }
}
