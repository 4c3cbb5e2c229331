//! A summary and a forecast as tables for the terminal.

use std::time::Duration;

use indexmap::IndexSet;
use indicatif::{HumanCount, HumanDuration};

use super::console::{header, money, show, show_table};
use super::figures::stacked;
use crate::manifest::{History, LEXICAL};
use crate::run::Forecast;
use crate::score::{ModelResult, Summary};

pub fn show_summary(summary: &Summary) {
    let tasks: IndexSet<&str> = summary.results.iter().map(|result| result.task.as_str()).collect();
    for task in tasks {
        let results = summary.in_rank_order(task);
        show(&format!("\n{}", title(results[0])));
        show_leaderboard(&results);
        show_unscored(&results);
    }
    show_usage(summary);
}

fn title(result: &ModelResult) -> String {
    let judge = |name: &String| if name == LEXICAL { format!("{name} (a weak baseline)") } else { name.clone() };
    let judges: Vec<String> = result.judges.iter().map(judge).collect();
    let history = if result.history == History::Own { "own" } else { "reference" };
    format!("{}, judged by {}; {history} history; protocol {}", result.task, judges.join(" and "), result.protocol)
}

fn show_leaderboard(results: &[&ModelResult]) {
    let mut names = header(["#", "model"]);
    names.extend(results[0].metrics.keys().cloned().chain(["scored".to_owned()]));
    show_table(
        names,
        results.iter().map(|result| {
            let rank = result.ranking.as_ref().map_or_else(|| "–".to_owned(), |ranking| ranking.label());
            let scored = format!("{}/{}", result.counts.scored, result.counts.total);
            [rank, result.model.clone()]
                .into_iter()
                .chain(result.metrics.values().map(|metric| stacked(&metric.estimate, 2)))
                .chain([scored])
                .collect()
        }),
    );
    show("Under each figure is its 95% interval.");
}

fn show_unscored(results: &[&ModelResult]) {
    if results.iter().all(|result| result.counts.scored == result.counts.total) {
        return;
    }
    show("\nSome items are unscored, so ranks rest on the items scored for every model.");
    let row = |result: &&ModelResult| {
        let reasons: Vec<String> =
            result.counts.unscored.iter().map(|(why, count)| format!("{count} {}", why.as_str())).collect();
        let common = result.ranking.as_ref().map(|ranking| &ranking.common);
        let main = result.metrics.values().next_back();
        vec![
            result.model.clone(),
            if reasons.is_empty() { "none".to_owned() } else { reasons.join("\n") },
            common
                .and_then(|it| Some(format!("{:.2} ({} items)", it.estimate.value?, it.scored)))
                .unwrap_or("–".to_owned()),
            main.and_then(|it| it.at_lowest.or(it.estimate.value))
                .map_or("–".to_owned(), |value| format!("{value:.2}")),
        ]
    };
    show_table(header(["model", "unscored", "on common items", "unscored at lowest"]), results.iter().map(row));
}

fn show_usage(summary: &Summary) {
    let calls = &summary.calls;
    if calls.sent + calls.cached == 0 {
        return;
    }
    let currency = calls.currency.as_deref();
    let rows = summary.results.iter().flat_map(|result| {
        [("answers", &result.usage.candidate), ("verdicts", &result.usage.judge)].into_iter().filter_map(
            |(part, tally)| {
                let tally = tally.as_ref()?;
                let tokens =
                    |count: u64| format!("{}{}", if tally.estimated > 0 { "~" } else { "" }, HumanCount(count));
                let latency = tally.latency_median_s.zip(tally.latency_p95_s);
                Some(vec![
                    format!("{} {part}", result.model),
                    tally.calls.to_string(),
                    tokens(tally.prompt_tokens),
                    tokens(tally.completion_tokens),
                    money(tally.cost, currency),
                    latency.map_or("–".to_owned(), |(median, slow)| format!("{median:.2} s, {slow:.2} s")),
                ])
            },
        )
    });
    show("");
    show_table(header(["", "calls", "tokens in", "tokens out", "cost", "median, 95th"]), rows);
    let spent =
        calls.spent.map(|sum| format!("; this run has paid {}", money(Some(sum), currency))).unwrap_or_default();
    show(&format!(
        "{} calls sent ({} retries, {} failed), {} reused{spent}.",
        calls.sent, calls.retries, calls.failed, calls.cached
    ));
}

pub fn show_forecast(forecast: &Forecast) {
    let currency = forecast.currency.as_deref();
    let rows = forecast.models.iter().map(|it| {
        let counts =
            [it.calls, it.cached, it.prompt_tokens, it.completion_tokens].map(|count| HumanCount(count).to_string());
        [it.model.clone()].into_iter().chain(counts).chain([money(it.cost, currency)]).collect()
    });
    show_table(header(["model", "calls to send", "cached", "tokens in", "tokens out", "cost"]), rows);
    show(&format!("Calls: {} to send, {} cached. Nothing was called.", forecast.calls.planned, forecast.calls.cached));
    show(&match (forecast.cost, forecast.cost_at_max_tokens) {
        (None, _) => "Cost: unknown; set price_input and price_output for each model.".to_owned(),
        (cost, None) => format!("Cost: about {}.", money(cost, currency)),
        (cost, most) => format!(
            "Cost: about {}, or {} if every reply reaches max_tokens.",
            money(cost, currency),
            money(most, currency)
        ),
    });
    let time = |seconds: f64| HumanDuration(Duration::from_secs_f64(seconds));
    show(&match forecast.seconds_under_limits {
        0.0 => format!("Time: about {}.", time(forecast.seconds)),
        least => format!("Time: about {}; the limits alone demand {}.", time(forecast.seconds), time(least)),
    });
    show(&forecast.assumptions);
}
