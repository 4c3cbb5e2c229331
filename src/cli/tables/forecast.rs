//! What `--dry-run` expects of a run.

use indicatif::HumanCount;

use super::figures::money;
use crate::cli::console::Console;
use crate::domain::notice::Listed;
use crate::domain::privacy::TextPart;
use crate::domain::receivers::Receiver;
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
    show_receivers(forecast, console);
}

fn show_receivers(forecast: &Forecast, console: Console) {
    console.show_blank_line();
    if !forecast.receivers.is_empty() {
        let headings =
            console.headings(&[("model", "模型"), ("as", "角色"), ("host", "主机"), ("is sent", "发送的内容")]);
        let row_of = |Receiver { model, role, destination, receives }: &Receiver| {
            let texts = Listed::<TextPart>::all(receives.iter().copied());
            vec![model.clone(), console.words(role), console.words(destination), console.words(&texts)]
        };
        console.show_table(headings, forecast.receivers.iter().map(row_of));
    }
    for statement in forecast.privacy.statements() {
        console.show(&statement);
    }
}
