//! What `--dry-run` expects of a run.

use indicatif::HumanCount;

use super::figures::money;
use crate::cli::console::Console;
use crate::cli::time_span::TimeSpan;
use crate::domain::notice::kinds;
use crate::run::Forecast;

pub fn show(forecast: &Forecast, console: Console) {
    let headings = console.headings(&[
        ("model", "模型"),
        ("calls to send", "待发送的调用"),
        ("cached", "已缓存"),
        ("tokens in", "输入 token"),
        ("tokens out", "输出 token"),
        ("cost", "费用"),
    ]);
    let rows = forecast.models.iter().map(|model| {
        vec![
            model.model.clone(),
            HumanCount(model.calls).to_string(),
            HumanCount(model.cached).to_string(),
            HumanCount(model.prompt_tokens).to_string(),
            HumanCount(model.completion_tokens).to_string(),
            money(model.cost, forecast.currency.as_deref()),
        ]
    });
    console.show_table(headings, rows);
    console.show(&ForecastLine::Calls { planned: forecast.calls.planned, cached: forecast.calls.cached });
    console.show(&cost_line(forecast));
    console.show(&time_line(forecast));
    console.show(&forecast.assumptions);
}

fn cost_line(forecast: &Forecast) -> ForecastLine {
    if forecast.cost.is_none() {
        return ForecastLine::UnknownCost;
    }
    let currency = forecast.currency.as_deref();
    let cost = money(forecast.cost, currency);
    if forecast.cost_at_max_tokens.is_none() {
        return ForecastLine::Cost { cost };
    }
    ForecastLine::CostAndMost { cost, most: money(forecast.cost_at_max_tokens, currency) }
}

fn time_line(forecast: &Forecast) -> ForecastLine {
    let time = TimeSpan::from_seconds(forecast.seconds);
    if forecast.seconds_under_limits == 0.0 {
        return ForecastLine::Time { time };
    }
    ForecastLine::TimeAndLeast { time, least: TimeSpan::from_seconds(forecast.seconds_under_limits) }
}

kinds! {
    enum ForecastLine {
        Calls { planned: u64, cached: u64 } => {
            en: "Calls: {planned} to send, {cached} cached. Nothing was called.",
            zh: "调用：待发送 {planned} 次，已缓存 {cached} 次。本次没有发出任何调用。",
        }
        UnknownCost => {
            en: "Cost: unknown; set price_input and price_output for each model.",
            zh: "费用：未知；请为每个模型设置 price_input 和 price_output。",
        }
        Cost { cost: String } => {
            en: "Cost: about {cost}.",
            zh: "费用：约 {cost}。",
        }
        CostAndMost { cost: String, most: String } => {
            en: "Cost: about {cost}, or {most} if every reply reaches max_tokens.",
            zh: "费用：约 {cost}；若每条回复都达到 max_tokens，则为 {most}。",
        }
        Time { time: TimeSpan } => {
            en: "Time: about {time}.",
            zh: "耗时：约 {time}。",
        }
        TimeAndLeast { time: TimeSpan, least: TimeSpan } => {
            en: "Time: about {time}; the limits alone demand {least}.",
            zh: "耗时：约 {time}；仅按限速计算就需要 {least}。",
        }
    }
}
