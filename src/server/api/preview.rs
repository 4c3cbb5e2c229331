//! The route that tells what a submission would do.

use axum::Json;
use axum::extract::{Request, State};

use super::runs::{RunForm, RunRequest};
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::state::App;
use crate::server::submission::preview::{self, Preview};

/// How a submission's files would be read, and its calls, cost and time. Nothing is called or kept
#[utoipa::path(
    post, path = "/v1/preview", tag = "runs_api", operation_id = "preview_run",
    request_body(content((RunRequest = "application/json"), (RunForm = "multipart/form-data"))),
    responses((status = 200, description = "What `POST /v1/runs` would do with the same body", body = Preview)),
)]
pub async fn show(State(app): State<App>, audience: Audience, request: Request) -> Result<Json<Preview>, ApiError> {
    Ok(Json(preview::of(&app, request, audience.json_wording()).await?))
}
