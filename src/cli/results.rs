//! A summary and a forecast as tables for the terminal.

use std::time::Duration;

use indicatif::{HumanCount, HumanDuration};

use super::console::{header, money, show, show_table};
use crate::analysis::score::Summary;
use crate::run::Forecast;

pub fn show_summary(summary: &Summary) {
    super::leaderboard::show_tasks(summary);
    show_usage(summary);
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
    if summary.suites.is_empty() {
        show("");
        show_table(header(["", "calls", "tokens in", "tokens out", "cost", "median, 95th"]), rows);
    }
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
