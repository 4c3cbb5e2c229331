//! What a run would read and take, as a part of the form that starts it.

use axum::extract::{Request, State};
use axum::response::Response;
use serde_json::{Value, json};

use crate::domain::notice::Words;
use crate::output::money;
use crate::output::strings::Strings;
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::state::App;
use crate::server::submission::preview::{self, Preview};

const MOST_NAMES_SHOWN: usize = 12;

pub async fn show(State(app): State<App>, audience: Audience, request: Request) -> Result<Response, ApiError> {
    let mut preview = preview::of(&app, request, audience.page_wording()).await?;
    let strings = app.pages.strings(&audience);
    for column in preview.files.iter_mut().flat_map(|file| &mut file.columns) {
        column.name = column_in_words(&column.name, strings);
    }
    let values = json!({
        "models": strings.list(&preview.models, MOST_NAMES_SHOWN),
        "judges": strings.list(preview.judges.iter().map(|judge| strings.judge(judge)), MOST_NAMES_SHOWN),
        "called": called_models(&preview),
        "assumptions": preview.forecast.assumptions.words(audience.page_wording()),
        "preview": preview,
    });
    app.pages.render(&audience, "preview", values)
}

/// A column of an exam's options goes by its letter.
fn column_in_words(name: &str, strings: &Strings) -> String {
    match name.parse::<char>() {
        Ok(letter @ 'a'..='z') => strings.fill("preview_option", &[("letter", &letter.to_ascii_uppercase())]),
        _ => strings.term("preview_column", name),
    }
}

fn called_models(preview: &Preview) -> Vec<Value> {
    let currency = preview.forecast.currency.as_deref();
    let mut rows = Vec::new();
    for model in &preview.forecast.models {
        rows.push(json!({
            "name": model.model,
            "address": preview.addresses.get(&model.model),
            "calls": model.calls,
            "cost": model.cost.map(|sum| money::in_words(sum, currency)),
        }));
    }
    rows
}
