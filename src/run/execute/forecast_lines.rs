//! Says what a forecast expects in all: the calls, the cost and the time.

use super::forecast::{Forecast, LowerEnd};
use crate::domain::notice::{Notice, kinds};
use crate::output::money;
use crate::output::time_span::TimeSpan;

pub fn forecast_lines(forecast: &Forecast) -> [Notice; 3] {
    let [calls, cost, mut time] = match &forecast.at_least {
        Some(lower_end) => as_ranges(lower_end, forecast),
        None => {
            let calls = ForecastLine::Calls { planned: forecast.calls.planned, cached: forecast.calls.cached };
            [calls, cost_line(forecast), time_line(forecast)]
        }
    };
    if forecast.calls.batched > 0 {
        time = ForecastLine::TimeInWaves;
    }
    [calls, cost, time].map(Notice::from)
}

fn as_ranges(lower_end: &LowerEnd, forecast: &Forecast) -> [ForecastLine; 3] {
    let in_words = |sum| money::in_words(sum, forecast.currency.as_deref());
    let cost = match (lower_end.cost, forecast.cost) {
        (Some(least), Some(most)) => ForecastLine::RangeOfCosts { least: in_words(least), most: in_words(most) },
        _ => ForecastLine::UnknownCost,
    };
    let [least, most] = [lower_end.seconds, forecast.seconds].map(TimeSpan::from_seconds);
    [
        ForecastLine::RangeOfCalls {
            least: lower_end.calls,
            most: forecast.calls.planned,
            cached: forecast.calls.cached,
        },
        cost,
        ForecastLine::RangeOfTimes { least, most },
    ]
}

fn cost_line(forecast: &Forecast) -> ForecastLine {
    let in_words = |sum| money::in_words(sum, forecast.currency.as_deref());
    match (forecast.cost, forecast.cost_at_max_tokens) {
        (None, _) => ForecastLine::UnknownCost,
        (Some(cost), None) => ForecastLine::Cost { cost: in_words(cost) },
        (Some(cost), Some(most)) => ForecastLine::CostAndMost { cost: in_words(cost), most: in_words(most) },
    }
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
        RangeOfCalls { least: u64, most: u64, cached: u64 } => {
            en: "Calls: from {least} to {most} to send, {cached} cached. Nothing was called.",
            zh: "调用：待发送 {least} 到 {most} 次，已缓存 {cached} 次。本次没有发出任何调用。",
        }
        RangeOfCosts { least: String, most: String } => {
            en: "Cost: from about {least} to about {most}.",
            zh: "费用：约 {least} 到 {most}。",
        }
        RangeOfTimes { least: TimeSpan, most: TimeSpan } => {
            en: "Time: from about {least} to about {most}.",
            zh: "耗时：约 {least} 到 {most}。",
        }
        UnknownCost => {
            en: "Cost: unknown; set price_input and price_output for each model.",
            zh: "费用：未知；请为每个模型设置 price_input 和 price_output。",
            service: {
                en: "Cost: unknown, because the server's config lacks a model's prices.",
                zh: "费用：未知，因为服务器的配置中缺少模型的价格。",
            },
        }
        Cost { cost: String } => {
            en: "Cost: about {cost}.",
            zh: "费用：约 {cost}。",
        }
        CostAndMost { cost: String, most: String } => {
            en: "Cost: about {cost}, or {most} if every reply reaches max_tokens.",
            zh: "费用：约 {cost}；若每条回复都达到 max_tokens，则为 {most}。",
            service: {
                en: "Cost: about {cost}, or {most} if every reply is as long as it may be.",
                zh: "费用：约 {cost}；若每条回复都达到长度上限，则为 {most}。",
            },
        }
        TimeInWaves => {
            en: "Time: up to the provider. Each turn is a wave of batches, as are the verdicts, and a wave can take a \
                 day.",
            zh: "耗时：取决于服务商。每一轮对话和评审都要各等一轮批次，每轮可能需要一天。",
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
