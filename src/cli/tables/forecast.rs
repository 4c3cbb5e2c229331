//! What `--dry-run` expects of a run.

use indicatif::HumanCount;

use super::figures::money;
use crate::cli::console::Console;
use crate::run::{Forecast, forecast_lines};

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
    for line in forecast_lines(forecast) {
        console.show(&line);
    }
    console.show(&forecast.assumptions);
}
