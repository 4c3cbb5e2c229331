//! The organiser's pages. They show what the API gives, and their forms post to it.

use axum::extract::{Path, State};
use axum::response::Response;
use serde_json::json;

use super::run_view::{RunDetails, RunView};
use super::{form_controls, study};
use crate::server::api::run_descriptions::{describe, describe_all};
use crate::server::api::run_gates::{RunGates, has_gates};
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::state::run_notes::RunNotes;
use crate::server::state::{App, blocking};
use crate::store::folder::RunFolder;
use crate::store::secret::secret;

pub async fn run_list(State(app): State<App>, audience: Audience) -> Result<Response, ApiError> {
    blocking(&app, move |app| {
        let strings = app.pages.strings(&audience);
        let descriptions = describe_all(app, audience.page_wording());
        let views = descriptions.into_iter().map(|description| RunView::new(description, strings));
        let (archived, runs): (Vec<RunView>, Vec<RunView>) = views.partition(RunView::is_put_away);
        let values = json!({
            "runs": runs,
            "archived": archived,
            "form": form_controls::sections(app, strings)?,
            "idempotency_key": secret(),
            "has_token": app.access.has_token(),
        });
        app.pages.render(&audience, "runs", values)
    })
    .await
}

pub async fn run(State(app): State<App>, Path(id): Path<String>, audience: Audience) -> Result<Response, ApiError> {
    blocking(&app, move |app| {
        let run = app.runs.folder(&id)?;
        let description = describe(app, &id, &run, audience.page_wording());
        let findings = app.runs.findings_for_its_page(&run, description.progress.status);
        let gates = has_gates(&run).then(|| RunGates::new(&findings, audience.page_wording()));
        let (notes, currency) = (RunNotes::read(&run).unwrap_or_default(), app.pool.config.currency.as_deref());
        let details = RunDetails::new(&description, findings, &notes, currency, audience.page_wording());
        let mut values = json!({"run": RunView::new(description, app.pages.strings(&audience)), "details": details});
        values["gates"] = json!(gates);
        values["studies"] = json!(study::studies_of(app, &id, &run, &audience)?);
        values["can_be_checked_for_harm"] = json!(can_be_checked_for_harm(&run));
        values["has_token"] = json!(app.access.has_token());
        app.pages.render(&audience, "run", values)
    })
    .await
}

fn can_be_checked_for_harm(run: &RunFolder) -> bool {
    let Ok(Some(manifest)) = run.manifest() else { return false };
    let mut judges = manifest.judging.iter().flat_map(|judging| &judging.judges);
    manifest.safety_check().is_none() && judges.any(|judge| manifest.models.contains_key(judge))
}
