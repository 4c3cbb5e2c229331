//! The routes under `/v1/runs`.

use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{Html, IntoResponse};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::runs::{self, Progress, RunState};
use super::submission::{self, RunRequest};
use super::{ApiError, App, blocking, guard};
use crate::commands::reporting::Sources;
use crate::domain::notice::{Language, Refusal, Result};
use crate::output::report::ReportOptions;
use crate::store::folder::{self, RunFolder, StoredRun};

const EVENTS_APART: Duration = Duration::from_millis(250);

#[derive(Serialize, ToSchema)]
pub struct Run {
    pub id: String,
    #[serde(flatten)]
    pub progress: Progress,
    pub task: String,
    pub models: Vec<String>,
    /// Seconds since 1970.
    pub started: Option<u64>,
    /// Whether the server carries it out, and so can cancel and resume it.
    pub submitted: bool,
    /// The run's `summary.json` once it has ended; not in lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub summary: Option<Value>,
}

#[derive(Serialize, ToSchema)]
pub struct RunList {
    /// The newest first.
    pub runs: Vec<Run>,
}

#[derive(Deserialize, IntoParams)]
pub struct ReportQuery {
    /// `en` or `zh`. The default is the language of the cases.
    #[param(value_type = Option<String>, pattern = "^(en|zh)$")]
    lang: Option<Language>,
    no_transcripts: Option<bool>,
}

pub fn describe(app: &App, id: &str) -> Result<Run, ApiError> {
    let folder = app.runs.folder(id)?;
    let (submission, manifest) = (runs::submission(&folder), folder.manifest().ok().flatten());
    let stored_task = manifest.as_ref().and_then(|it| {
        it.tasks.first().map(|first| first.task.suite().filter(|_| it.tasks.len() > 1).unwrap_or(&first.task.name))
    });
    Ok(Run {
        id: id.to_owned(),
        progress: app.runs.progress(id, &folder),
        task: stored_task.or(submission.as_ref().map(|it| &*it.choices.task)).unwrap_or_default().to_owned(),
        models: manifest
            .as_ref()
            .map(|it| it.candidates.clone())
            .or(submission.as_ref().map(|it| it.models()))
            .unwrap_or_default(),
        started: manifest.as_ref().and_then(|it| Some(it.starts.first()?.at)),
        submitted: submission.is_some(),
        summary: None,
    })
}

pub fn all(app: &App) -> RunList {
    let mut runs: Vec<Run> = app.runs.ids().iter().filter_map(|id| describe(app, id).ok()).collect();
    runs.sort_by_key(|run| (std::cmp::Reverse(run.started.unwrap_or(u64::MAX)), run.id.clone()));
    RunList { runs }
}

/// A run that is still waiting has nothing to read yet.
pub fn begun<T>(app: &App, id: &str, read: impl FnOnce(&RunFolder) -> Result<T>) -> Result<T, ApiError> {
    let folder = app.runs.folder(id)?;
    read(&folder).map_err(|error| match folder.file(folder::JOURNAL).exists() {
        true => error.into(),
        false => ApiError::new(StatusCode::CONFLICT, "the run has not begun, so it has no results"),
    })
}

/// Submit a run. It is on disk before it is accepted, and goes on by itself after a restart
#[utoipa::path(post, path = "/v1/runs", operation_id = "submit_run",
    request_body(content((RunRequest = "application/json"), (RunRequest = "multipart/form-data"))),
    params(("Idempotency-Key" = Option<String>, Header, description = "The same key with the same submission gives the same run")),
    responses((status = 202, description = "Accepted", body = Run)))]
pub async fn submit(State(app): State<App>, request: Request) -> Result<impl IntoResponse, ApiError> {
    let key = guard::text(request.headers(), "idempotency-key").filter(|key| !key.is_empty()).map(str::to_owned);
    let _turn = app.uploads.acquire().await;
    let (submission, contents) = submission::read(request).await?;
    let run = blocking(&app, move |app| {
        let key = key.or(submission.choices.idempotency_key.clone());
        describe(app, &runs::submit(app, &submission, &contents, key.as_deref())?)
    });
    let run = run.await?;
    Ok((StatusCode::ACCEPTED, [(header::LOCATION, format!("/v1/runs/{}", run.id))], Json(run)))
}

/// List the runs
#[utoipa::path(get, path = "/v1/runs", operation_id = "list_runs", responses((status = 200, description = "All", body = RunList)))]
pub async fn list(State(app): State<App>) -> Result<Json<RunList>, ApiError> {
    blocking(&app, |app| Ok(Json(all(app)))).await
}

/// A run's state, and its summary once it has ended
#[utoipa::path(get, path = "/v1/runs/{id}", operation_id = "show_run", params(("id" = String, Path)), responses((status = 200, description = "The run", body = Run)))]
pub async fn show(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Run>, ApiError> {
    blocking(&app, move |app| {
        let run = describe(app, &id)?;
        let has_ended = !matches!(run.progress.status, RunState::Queued | RunState::Running);
        let summary = std::fs::read(app.runs.folder(&id)?.file(folder::SUMMARY)).ok().filter(|_| has_ended);
        Ok(Json(Run { summary: summary.and_then(|bytes| serde_json::from_slice(&bytes).ok()), ..run }))
    })
    .await
}

/// Follow a run: `progress` events, and a last one named `end`
#[utoipa::path(get, path = "/v1/runs/{id}/events", operation_id = "follow_run", params(("id" = String, Path)),
    responses((status = 200, description = "Server-sent events, each with the JSON of a Progress", body = Object, content_type = "text/event-stream")))]
pub async fn events(State(app): State<App>, Path(id): Path<String>) -> Result<impl IntoResponse, ApiError> {
    let folder = app.runs.folder(&id)?;
    let next = move |last: Option<Progress>| {
        let (app, id, folder) = (app.clone(), id.clone(), folder.clone());
        async move {
            let is_over = |it: &Progress| !matches!(it.status, RunState::Queued | RunState::Running);
            loop {
                if let Some(last) = &last {
                    app.draining.unless(tokio::time::sleep(EVENTS_APART)).await.filter(|()| !is_over(last))?;
                }
                let now = app.runs.progress(&id, &folder);
                if Some(&now) != last.as_ref() {
                    let event =
                        Event::default().event(if is_over(&now) { "end" } else { "progress" }).json_data(&now).ok()?;
                    return Some((Ok::<_, Infallible>(event), Some(now)));
                }
            }
        }
    };
    Ok(Sse::new(futures_util::stream::unfold(None, next)).keep_alive(KeepAlive::default()))
}

/// The summary, from the records so far
#[utoipa::path(get, path = "/v1/runs/{id}/results", operation_id = "run_results", params(("id" = String, Path)), responses((status = 200, description = "As summary.json", body = Object)))]
pub async fn results(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Value>, ApiError> {
    blocking(&app, move |app| Ok(Json(serde_json::json!(begun(app, &id, RunFolder::read)?.score().summary)))).await
}

/// The items, from the records so far
#[utoipa::path(get, path = "/v1/runs/{id}/items", operation_id = "run_items", params(("id" = String, Path)),
    responses((status = 200, description = "As items.jsonl", body = String, content_type = "application/jsonl")))]
pub async fn items(State(app): State<App>, Path(id): Path<String>) -> Result<impl IntoResponse, ApiError> {
    let lines = blocking(&app, move |app| {
        let (stored, mut lines): (StoredRun, _) = (begun(app, &id, RunFolder::read)?, Vec::new());
        crate::run::write_items(&mut lines, &stored.score()).map_err(Refusal::from_defect)?;
        Ok(lines)
    });
    Ok(([(header::CONTENT_TYPE, "application/jsonl")], lines.await?))
}

/// The report, from the records and ratings so far
#[utoipa::path(get, path = "/v1/runs/{id}/report", operation_id = "run_report", params(("id" = String, Path), ReportQuery),
    responses((status = 200, description = "One self-contained page", body = String, content_type = "text/html")))]
pub async fn report(
    State(app): State<App>,
    Path(id): Path<String>,
    asked: Result<Query<ReportQuery>, QueryRejection>,
) -> Result<Html<String>, ApiError> {
    let Query(asked) = asked.map_err(|it| {
        ApiError::field(
            if it.body_text().contains("no_transcripts") { "no_transcripts" } else { "lang" },
            it.body_text(),
        )
    })?;
    let options = ReportOptions { language: asked.lang, without_transcripts: asked.no_transcripts == Some(true) };
    blocking(&app, move |app| {
        Ok(Html(
            begun(app, &id, |folder| Sources::read(std::slice::from_ref(&folder.path)))?
                .page(options, &app.assets())?,
        ))
    })
    .await
}

/// Stop a run once its calls in flight are saved
#[utoipa::path(post, path = "/v1/runs/{id}/cancel", operation_id = "cancel_run", params(("id" = String, Path)), responses((status = 200, description = "The run", body = Run)))]
pub async fn cancel(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Run>, ApiError> {
    blocking(&app, move |app| app.runs.cancel(&id, &app.runs.folder(&id)?).and_then(|()| describe(app, &id)).map(Json))
        .await
}

/// Go on with a run that has ended, retrying what failed
#[utoipa::path(post, path = "/v1/runs/{id}/resume", operation_id = "resume_run", params(("id" = String, Path)), responses((status = 200, description = "The run", body = Run)))]
pub async fn resume(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Run>, ApiError> {
    blocking(&app, move |app| runs::resume(app, &id, app.runs.folder(&id)?).and_then(|()| describe(app, &id)).map(Json))
        .await
}
