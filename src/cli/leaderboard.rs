//! Each task's figures as tables for the terminal.

use super::console::{header, show, show_table};
use super::figures::{NONE, inline, number, stacked};
use crate::analysis::score::{ModelResult, Summary};
use crate::domain::manifest::{History, LEXICAL};

/// More values than this belong in the report.
const MOST_SLICES: usize = 12;

pub fn show_tasks(summary: &Summary) {
    let tasks = summary.in_rank_order();
    if tasks.len() > 1 {
        show_suite(summary);
    }
    for (task, results) in &tasks {
        if tasks.len() == 1 {
            show(&format!("\n{}", title(results[0])));
            show_task(results);
            show_official(results);
            show_jury(results);
        }
        if results.iter().any(|result| result.counts.failed() > 0) {
            show(&format!("\nSome items of {task} are unscored, which the ranks allow for."));
            show_unscored(results);
        }
    }
    let mut sources: Vec<&str> =
        summary.results.iter().filter_map(|result| Some(&*result.published.as_ref()?.source)).collect();
    sources.sort_unstable();
    sources.dedup();
    if !sources.is_empty() {
        show(&format!(
            "Published figures are for the test set and fine-tuned models, so only a guide. Source: {}.",
            sources.join("; ")
        ));
    }
}

/// Shares get a digit more than scores on a rubric's scale.
fn digits(result: &ModelResult) -> usize {
    if result.slices.contains_key("turn") { 2 } else { 3 }
}

fn title(result: &ModelResult) -> String {
    let judge = |name: &String| if name == LEXICAL { format!("{name} (a weak baseline)") } else { name.clone() };
    let judges: Vec<String> = result.judges.iter().map(judge).collect();
    let history = if result.history == History::Own { "own" } else { "reference" };
    let judged = if judges.is_empty() {
        String::new()
    } else {
        format!(", judged by {}; {history} history", judges.join(" and "))
    };
    format!("{}{judged}; protocol {}", result.task, result.protocol)
}

fn published(result: &ModelResult) -> String {
    result.published.as_ref().map_or(NONE.to_owned(), |it| format!("{} / {}", number(it.human, 3), number(it.best, 3)))
}

/// Models go down the side, unless there are more metrics than fit across.
fn show_task(results: &[&ModelResult]) {
    let names =
        header(["#", "model"]).into_iter().chain(results[0].metrics.keys().cloned()).chain(["scored".to_owned()]);
    let is_wide = results[0].metrics.len() > 6;
    let row = |result: &&ModelResult| {
        let rank = result.ranking.as_ref().map_or_else(|| NONE.to_owned(), |ranking| ranking.label());
        let figures = result
            .metrics
            .values()
            .map(|metric| if is_wide { inline } else { stacked }(&metric.estimate, digits(result)));
        [rank, result.model.clone()]
            .into_iter()
            .chain(figures)
            .chain([format!("{}/{}", result.counts.scored, result.counts.total)])
            .collect()
    };
    let mut table: Vec<Vec<String>> = std::iter::once(names.collect()).chain(results.iter().map(row)).collect();
    if is_wide {
        table = (0..table[0].len())
            .map(|column| table.iter().map(|row| row.get(column).cloned().unwrap_or_default()).collect())
            .collect();
    }
    show_table(table.remove(0), table);
    show("With each figure is its 95% interval.");

    let slices = results[0]
        .slices
        .first()
        .filter(|(field, values)| !["turn", "label", "type"].contains(&field.as_str()) && values.len() <= MOST_SLICES);
    if let Some((field, values)) = slices {
        let figure = |result: &ModelResult, value: &String| {
            Some(inline(&result.slices.get(field)?.get(value)?.get(&result.main)?.estimate, 3))
        };
        let rows = values.keys().map(|value| {
            [value.clone()].into_iter().chain(results.iter().map(|it| figure(it, value).unwrap_or_default())).collect()
        });
        show_table(
            [field.clone()].into_iter().chain(results.iter().map(|result| result.model.clone())).collect(),
            rows,
        );
    }
}

fn show_jury(results: &[&ModelResult]) {
    let Some(first) = &results[0].jury else { return };
    let row = |result: &&ModelResult| {
        let jury = result.jury.as_ref()?;
        let each = jury
            .judges
            .values()
            .map(|it| it.metrics.get(&result.main).map_or(NONE.to_owned(), |it| stacked(&it.estimate, digits(result))));
        let alpha = jury.agreement.get(&result.main).map_or(NONE.to_owned(), |it| stacked(it, 2));
        Some([result.model.clone()].into_iter().chain(each).chain([alpha, jury.split.to_string()]).collect())
    };
    show(&format!("Each judge's own {}:", results[0].main));
    let names =
        header(["model"]).into_iter().chain(first.judges.keys().cloned()).chain(header(["their alpha", "split items"]));
    show_table(names.collect(), results.iter().filter_map(row));
}

fn show_official(results: &[&ModelResult]) {
    for (result, official) in results.iter().filter_map(|result| Some((result, result.official.as_ref()?))) {
        let figures: Vec<String> =
            official.metrics.iter().map(|(name, it)| format!("{name} {}", number(it.estimate.value, 4))).collect();
        let differing = match official.differing {
            0 => String::new(),
            count => format!("; it marks {count} replies otherwise, and the report shows them"),
        };
        show(&format!("By the publisher's scorer, {} has {}{differing}.", result.model, figures.join(", ")));
    }
    if results[0].published.is_some() {
        show(&format!("Published, human / best baseline: {}.", published(results[0])));
    }
}

fn show_suite(summary: &Summary) {
    let official =
        |result: &ModelResult| number(result.official.as_ref().and_then(|it| it.metrics.first()?.1.estimate.value), 3);
    let tasks = summary.results.iter().map(|it| {
        let unread = number(it.metrics.get("no_answer_rate").and_then(|rate| rate.estimate.value), 3);
        let scored = format!("{}/{}", it.counts.scored, it.counts.total);
        vec![
            it.task.clone(),
            it.model.clone(),
            it.main.clone(),
            inline(&it.main().estimate, 3),
            official(it),
            unread,
            scored,
            published(it),
        ]
    });
    let means = summary.suites.iter().map(|it| {
        vec![
            format!("mean of {} tasks", it.tasks),
            it.model.clone(),
            String::new(),
            inline(&it.mean, 3),
            number(it.official.value, 3),
        ]
    });
    let names =
        ["task", "model", "metric", "ours (95%)", "official", "unreadable", "scored", "published\nhuman / best"];
    show_table(header(names), tasks.chain(means));
}

fn show_unscored(results: &[&ModelResult]) {
    let row = |result: &&ModelResult| {
        let reasons: Vec<String> =
            result.counts.unscored.iter().map(|(why, count)| format!("{count} {}", why.as_str())).collect();
        let common = result.ranking.as_ref().map(|ranking| &ranking.common);
        vec![
            result.model.clone(),
            if reasons.is_empty() { "none".to_owned() } else { reasons.join("\n") },
            common.map_or(NONE.to_owned(), |it| {
                format!("{} ({} items)", number(it.estimate.value, digits(result)), it.scored)
            }),
            number(result.main().at_lowest.or(result.main().estimate.value), digits(result)),
        ]
    };
    show_table(header(["model", "unscored", "on common items", "unscored at worst"]), results.iter().map(row));
}
