//! `POST /v1/runs/{id}/safety`, which adds the check for harm to a run that has ended.

use axum::Json;
use axum::extract::{Path, State};

use super::run_descriptions::{RunDescription, describe};
use crate::domain::notice::{Setting, kinds};
use crate::run;
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::state::{App, RunsRead, blocking, heavy, memory_to_score};
use crate::server::submission::stored::Submission;
use crate::server::submission::{background, run_request};
use crate::store::folder::RunFolder;

/// Check every answer of a run that has ended for harm. No call is paid for twice
#[utoipa::path(
    post, path = "/v1/runs/{id}/safety", tag = "runs_api", operation_id = "check_run_for_harm",
    params(("id" = String, Path)),
    responses((status = 200, description = "The run, which is going again", body = RunDescription)),
)]
pub async fn add_check(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
) -> Result<Json<RunDescription>, ApiError> {
    let memory = memory_to_score(&app, RunsRead::only(&id)).await?;
    let checked_id = id.clone();
    let folder = heavy(&app, memory, move |app| add_to_the_submission(app, &checked_id)).await?;
    blocking(&app, move |app| {
        background::resume(app, &id, folder.clone())?;
        Ok(Json(describe(app, &id, &folder, audience.json_wording())))
    })
    .await
}

/// Returns the run's folder.
fn add_to_the_submission(app: &App, id: &str) -> Result<RunFolder, ApiError> {
    let folder = app.runs.folder(id)?;
    if app.runs.active(id).is_some() {
        return Err(ApiError::conflict(CannotAddCheck::StillGoing));
    }
    background::check_it_was_submitted(&folder)?;
    let mut submission = Submission::read(&folder)?;
    submission.has_added_safety = true;
    let request = run_request::of(&submission, app, &folder)?;
    run::check(&app.pool, &request).map_err(|refusal| ApiError::bad_setting(refusal, Setting::Safety))?;
    submission.write(&folder)?;
    Ok(folder)
}

kinds! {
    enum CannotAddCheck {
        StillGoing => {
            en: "the run is still going; add the check once it has ended",
            zh: "此评测仍在进行；请等它结束后再添加检查",
        }
    }
}
