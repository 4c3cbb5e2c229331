//! The routes under `/v1/runs`.

use std::convert::Infallible;
use std::fs;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::stream;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::run_descriptions::{RunDescription, describe, describe_all};
use super::run_gates::{RunGates, has_gates};
use crate::domain::notice::Wording;
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::state::{App, Progress, blocking, heavy};
use crate::server::submission::stored::SubmittedChoices;
use crate::server::submission::{background, intake, reading};
use crate::store::folder::{self, RunFolder};

const EVENTS_APART: Duration = Duration::from_millis(250);

/// A file is its text or its rows.
#[derive(Serialize, ToSchema)]
pub struct RunRequest {
    #[serde(flatten)]
    choices: SubmittedChoices,
    #[schema(example = json!([{
        "id": 1,
        "reference": "低盐饮食。",
        "messages": [{"role": "user", "content": "饮食要注意什么？"}, {"role": "assistant", "content": "低盐。"}],
    }]))]
    data: Value,
    answers: Option<Value>,
    key: Option<Value>,
    labels: Option<Value>,
    examples: Option<Value>,
    key_points: Option<Value>,
    identifiers: Option<Value>,
    /// The text of the `judge.toml` that `clinjudge tune` wrote, in place of `judges` and `rubric`.
    judge_profile: Option<String>,
}

/// A file is of any kind that the command line reads. `models`, `judges` and `answers` may be repeated.
#[derive(Serialize, ToSchema)]
pub struct RunForm {
    #[serde(flatten)]
    choices: SubmittedChoices,
    #[schema(format = Binary)]
    data: String,
    #[schema(format = Binary, nullable = false)]
    answers: Option<String>,
    #[schema(format = Binary, nullable = false)]
    key: Option<String>,
    #[schema(format = Binary, nullable = false)]
    labels: Option<String>,
    #[schema(format = Binary, nullable = false)]
    examples: Option<String>,
    #[schema(format = Binary, nullable = false)]
    key_points: Option<String>,
    #[schema(format = Binary, nullable = false)]
    identifiers: Option<String>,
    #[schema(format = Binary, nullable = false)]
    judge_profile: Option<String>,
    /// It stands for the header `Idempotency-Key`, which a form cannot send.
    #[schema(nullable = false)]
    idempotency_key: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct RunList {
    /// The newest first.
    runs: Vec<RunDescription>,
}

/// Submit a run. It is on disk before it is accepted, and goes on by itself after a restart
#[utoipa::path(
    post, path = "/v1/runs", tag = "runs_api", operation_id = "submit_run",
    request_body(content((RunRequest = "application/json"), (RunForm = "multipart/form-data"))),
    params((
        "Idempotency-Key" = Option<String>, Header, nullable = false,
        description = "The same key with the same submission gives the same run"
    )),
    responses((
        status = 202, description = "Accepted", body = RunDescription,
        headers(("Location" = String, description = "The run's path"))
    )),
)]
pub async fn submit(
    State(app): State<App>,
    audience: Audience,
    request: Request,
) -> Result<impl IntoResponse, ApiError> {
    let wording = audience.json_wording();
    let upload = app.uploads.receive(request).await?;
    let memory = upload.expected_memory();
    let accept = move |app: &App| intake::accept(app, &reading::read(upload, wording.front_end, &app.pool.config)?);
    let id = heavy(&app, memory, accept).await?;
    let description = blocking(&app, move |app| Ok(describe(app, &id, &app.runs.folder(&id)?, wording))).await?;
    let location = format!("/v1/runs/{}", description.id);
    Ok((StatusCode::ACCEPTED, [(header::LOCATION, location)], Json(description)))
}

/// List the runs
#[utoipa::path(
    get, path = "/v1/runs", tag = "runs_api", operation_id = "list_runs",
    responses((status = 200, description = "All", body = RunList)),
)]
pub async fn list(State(app): State<App>, audience: Audience) -> Result<Json<RunList>, ApiError> {
    blocking(&app, move |app| Ok(Json(RunList { runs: describe_all(app, audience.json_wording()) }))).await
}

/// A run's state and gates, and its summary once it has ended
#[utoipa::path(
    get, path = "/v1/runs/{id}", tag = "runs_api", operation_id = "show_run",
    params(("id" = String, Path)),
    responses((status = 200, description = "The run", body = RunDescription)),
)]
pub async fn show(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
) -> Result<Json<RunDescription>, ApiError> {
    blocking(&app, move |app| {
        let run = app.runs.folder(&id)?;
        let mut description = describe(app, &id, &run, audience.json_wording());
        if description.progress.status.has_ended()
            && let Ok(summary) = fs::read(run.file(folder::SUMMARY))
        {
            description.summary = serde_json::from_slice(&summary).ok();
        }
        if has_gates(&run) {
            let findings = app.runs.findings(&run, description.progress.status)?;
            description.gates = Some(RunGates::new(&findings, audience.json_wording()));
        }
        Ok(Json(description))
    })
    .await
}

/// Follow a run: `progress` events, and a last one named `end`
#[utoipa::path(
    get, path = "/v1/runs/{id}/events", tag = "runs_api", operation_id = "follow_run",
    params(("id" = String, Path)),
    responses((
        status = 200, description = "Server-sent events, each with the JSON of a Progress",
        body = Object, content_type = "text/event-stream"
    )),
)]
pub async fn events(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
) -> Result<impl IntoResponse, ApiError> {
    let run = app.runs.folder(&id)?;
    let follower = RunFollower { app, id, run, wording: audience.json_wording(), last_sent: None };
    let events = stream::unfold(follower, |mut follower| async move {
        let event = follower.next_event().await?;
        Some((Ok::<_, Infallible>(event), follower))
    });
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}

struct RunFollower {
    app: App,
    id: String,
    run: RunFolder,
    wording: Wording,
    last_sent: Option<Progress>,
}

impl RunFollower {
    /// Waits for a change. Returns `None` once the end has been sent, or the server is draining.
    async fn next_event(&mut self) -> Option<Event> {
        loop {
            if let Some(last_sent) = &self.last_sent {
                self.app.draining.unless(tokio::time::sleep(EVENTS_APART)).await?;
                if last_sent.status.has_ended() {
                    return None;
                }
            }
            let id = self.id.clone();
            let run = self.run.clone();
            let progress = blocking(&self.app, move |app| Ok(app.runs.progress(&id, &run))).await.ok()?;
            let progress = progress.worded(self.wording);
            if self.last_sent.as_ref() != Some(&progress) {
                let name = if progress.status.has_ended() { "end" } else { "progress" };
                let event = Event::default().event(name).json_data(&progress).ok();
                self.last_sent = Some(progress);
                return event;
            }
        }
    }
}

/// Stop a run once its calls in flight are saved
#[utoipa::path(
    post, path = "/v1/runs/{id}/cancel", tag = "runs_api", operation_id = "cancel_run",
    params(("id" = String, Path)),
    responses((status = 200, description = "The run", body = RunDescription)),
)]
pub async fn cancel(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
) -> Result<Json<RunDescription>, ApiError> {
    blocking(&app, move |app| {
        let run = app.runs.folder(&id)?;
        app.runs.cancel(&id, &run);
        Ok(Json(describe(app, &id, &run, audience.json_wording())))
    })
    .await
}

/// Go on with a run that has ended, retrying what failed
#[utoipa::path(
    post, path = "/v1/runs/{id}/resume", tag = "runs_api", operation_id = "resume_run",
    params(("id" = String, Path)),
    responses((status = 200, description = "The run", body = RunDescription)),
)]
pub async fn resume(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
) -> Result<Json<RunDescription>, ApiError> {
    blocking(&app, move |app| {
        let run = app.runs.folder(&id)?;
        background::resume(app, &id, run.clone())?;
        Ok(Json(describe(app, &id, &run, audience.json_wording())))
    })
    .await
}
