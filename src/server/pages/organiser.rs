//! The organiser's pages. They show what the API gives, and their forms post to it.

use axum::extract::{Path, State};
use axum::response::Response;
use serde_json::{Value, json};

use super::form_controls;
use crate::commands::agree;
use crate::domain::notice::Words;
use crate::output::report;
use crate::output::strings::Strings;
use crate::rating::study_folder::StudyFolder;
use crate::rating::{organise, ratings};
use crate::server::api::run_descriptions::{RunDescription, describe, describe_all};
use crate::server::api::studies::StudyPath;
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::state::{App, blocking};
use crate::store::folder::RunFolder;
use crate::store::secret::secret;

const MOST_MODELS_SHOWN: usize = 5;

pub async fn run_list(State(app): State<App>, audience: Audience) -> Result<Response, ApiError> {
    blocking(&app, move |app| {
        let strings = app.pages.strings(&audience);
        let descriptions = describe_all(app, audience.page_wording());
        let runs: Vec<Value> = descriptions.iter().map(|description| run_values(description, strings)).collect();
        let values = json!({
            "runs": runs,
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
        let warnings = app.runs.warnings(&run, description.progress.status);
        let mut warnings: Vec<String> = warnings.iter().map(|warning| warning.words(audience.page_wording())).collect();
        // The latest warning of a run that is going is its message too.
        warnings.retain(|warning| Some(warning) != description.progress.message.as_ref());

        let mut values = run_values(&description, app.pages.strings(&audience));
        values["warnings"] = json!(warnings);
        values["studies"] = json!(organise::progress_of_all(&run)?);
        values["can_be_rated"] = json!(can_be_rated(&run));
        values["has_token"] = json!(app.access.has_token());
        app.pages.render(&audience, "run", values)
    })
    .await
}

pub async fn study(
    State(app): State<App>,
    Path(path): Path<StudyPath>,
    audience: Audience,
) -> Result<Response, ApiError> {
    blocking(&app, move |app| {
        let folder = path.folder(app)?;
        let study = folder.study()?;
        let run = app.runs.folder(&path.id)?;
        let stored = run.read()?;
        let damage = stored.damage.iter().cloned().chain(StudyFolder::damage(&run));
        let damage: Vec<String> = damage.map(|warning| warning.words(audience.page_wording())).collect();
        let agreement = match agree::of_studies(&run, &stored)? {
            Some(saved) => report::agreement_in_brief(&saved, &study.rubric, app.pages.strings(&audience)),
            None => Vec::new(),
        };
        let values = json!({
            "id": path.id,
            "run_path": as_path_segment(&path.id),
            "study": organise::progress(&folder)?,
            "agreement": agreement,
            "damage": damage,
            "remarks": ratings::remarks(&folder.ratings(&study)?, &study),
            "has_token": app.access.has_token(),
        });
        app.pages.render(&audience, "study", values)
    })
    .await
}

fn run_values(description: &RunDescription, strings: &Strings) -> Value {
    json!({
        "path": as_path_segment(&description.id),
        "models": strings.list(&description.models, MOST_MODELS_SHOWN),
        "date": description.started.map(report::date),
        "run": description,
    })
}

fn can_be_rated(run: &RunFolder) -> bool {
    let Ok(Some(manifest)) = run.manifest() else { return false };
    manifest.judging.is_some() && !manifest.is_an_audit()
}

/// A form's encoding has `+` for a space, which a path does not know.
fn as_path_segment(id: &str) -> String {
    url::form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>().replace('+', "%20")
}
