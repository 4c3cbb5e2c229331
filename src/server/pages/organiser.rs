//! The organiser's pages. They show what the API gives, and their forms post to it.

use axum::extract::{Path, State};
use axum::response::Response;
use serde_json::json;

use super::form_controls;
use super::run_view::{self, RunDetails, RunView};
use crate::commands::agree;
use crate::domain::notice::Words;
use crate::output::report;
use crate::rating::study_folder::StudyFolder;
use crate::rating::{organise, ratings};
use crate::server::api::run_descriptions::{describe, describe_all};
use crate::server::api::studies::StudyPath;
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::state::{App, blocking};
use crate::store::folder::RunFolder;
use crate::store::secret::secret;
use crate::text::url_path::as_path_segment;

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
        let findings = app.runs.findings(&run, description.progress.status);
        let details = RunDetails::new(&description, findings, audience.page_wording());
        let mut values = json!({"run": RunView::new(description, app.pages.strings(&audience)), "details": details});
        values["studies"] = json!(organise::progress_of_all(&run)?);
        values["can_be_rated"] = json!(can_be_rated(&run));
        values["can_be_checked_for_harm"] = json!(can_be_checked_for_harm(&run));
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
            "run_title": run_view::title_of(&describe(app, &path.id, &run, audience.page_wording())),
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

fn can_be_checked_for_harm(run: &RunFolder) -> bool {
    let Ok(Some(manifest)) = run.manifest() else { return false };
    let mut judges = manifest.judging.iter().flat_map(|judging| &judging.judges);
    manifest.safety_check().is_none() && judges.any(|judge| manifest.models.contains_key(judge))
}

fn can_be_rated(run: &RunFolder) -> bool {
    let Ok(Some(manifest)) = run.manifest() else { return false };
    manifest.judging.is_some() && !manifest.is_an_audit()
}
