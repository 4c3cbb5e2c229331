//! The routes that change who can rate what in a study.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use serde::Deserialize;
use utoipa::ToSchema;

use super::study_paths::{ChangedStudy, RaterPath, StudyPath, cannot_be_done, share_cannot_change};
use crate::domain::notice::{Notice, Result};
use crate::rating::outcome::Outcome;
use crate::rating::study_folder::StudyFolder;
use crate::rating::{rater_names, shares};
use crate::server::audience::Audience;
use crate::server::body;
use crate::server::error::ApiError;
use crate::server::state::{App, blocking};

type Reply = Result<Json<ChangedStudy>, ApiError>;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HandOnRequest {
    /// Who takes over, in the study or not.
    #[schema(min_items = 1, max_items = 200, example = json!(["C"]))]
    raters: Vec<String>,
}

/// End a rater's link. The ratings that they have given still count
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies/{study}/raters/{rater}/revoke",
    tag = "studies_api", operation_id = "revoke_rater",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1), ("rater" = u32, Path, minimum = 1)),
    responses((status = 200, description = "The study", body = ChangedStudy)),
)]
pub async fn revoke(State(app): State<App>, Path(path): Path<RaterPath>, audience: Audience) -> Reply {
    change_rater(&app, path, audience, shares::revoke).await
}

/// Give a rater a new link, and end the old one. Their ratings and workbooks still count
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies/{study}/raters/{rater}/reissue",
    tag = "studies_api", operation_id = "reissue_link",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1), ("rater" = u32, Path, minimum = 1)),
    responses((status = 200, description = "The study", body = ChangedStudy)),
)]
pub async fn reissue(State(app): State<App>, Path(path): Path<RaterPath>, audience: Audience) -> Reply {
    change_rater(&app, path, audience, shares::reissue).await
}

/// Give what a rater has not rated to others, and end that rater's link
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies/{study}/raters/{rater}/hand-on",
    tag = "studies_api", operation_id = "hand_share_on",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1), ("rater" = u32, Path, minimum = 1)),
    request_body = HandOnRequest,
    responses((status = 200, description = "The study", body = ChangedStudy)),
)]
pub async fn hand_on(State(app): State<App>, Path(path): Path<RaterPath>, audience: Audience, request: Body) -> Reply {
    let asked: HandOnRequest = body::json(request, body::LARGEST_FORM).await?;
    let names = rater_names::as_meant(asked.raters, audience.json_wording().front_end).map_err(cannot_be_done)?;
    change_rater(&app, path, audience, move |folder, from| shares::hand_on(folder, from, &names)).await
}

/// Close a study's links. Its ratings still count
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies/{study}/archive", tag = "studies_api", operation_id = "archive_study",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1)),
    responses((status = 200, description = "The study", body = ChangedStudy)),
)]
pub async fn archive(State(app): State<App>, Path(path): Path<StudyPath>, audience: Audience) -> Reply {
    blocking(&app, move |app| change(app, &path.folder(app)?, &audience, shares::archive)).await
}

/// Open an archived study again
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies/{study}/restore", tag = "studies_api", operation_id = "restore_study",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1)),
    responses((status = 200, description = "The study", body = ChangedStudy)),
)]
pub async fn restore(State(app): State<App>, Path(path): Path<StudyPath>, audience: Audience) -> Reply {
    blocking(&app, move |app| change(app, &path.folder(app)?, &audience, shares::restore)).await
}

async fn change_rater(
    app: &App,
    path: RaterPath,
    audience: Audience,
    action: impl FnOnce(&StudyFolder, usize) -> Result<Notice> + Send + 'static,
) -> Reply {
    blocking(app, move |app| {
        let (folder, rater) = path.find(app)?;
        change(app, &folder, &audience, |folder| action(folder, rater))
    })
    .await
}

fn change(
    app: &App,
    folder: &StudyFolder,
    audience: &Audience,
    action: impl FnOnce(&StudyFolder) -> Result<Notice>,
) -> Reply {
    let outcome = Outcome::saying(action(folder).map_err(share_cannot_change)?);
    ChangedStudy::new(app, folder, &outcome, audience.json_wording()).map(Json)
}
