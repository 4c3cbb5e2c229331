//! The routes under `/v1/runs`.

use std::convert::Infallible;
use std::fs;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{Html, IntoResponse};
use futures_util::stream;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};

use super::presentation_query::{PresentationQuery, QueryPairs};
use super::run_descriptions::{RunDescription, describe, describe_all, read_results, unreadable_results};
use crate::commands::reporting::ReportSources;
use crate::domain::notice::{FrontEnd, Language, Refusal, Wording, kinds};
use crate::output::report::ReportOptions;
use crate::rating::study_folder::StudyFolder;
use crate::run::write_items;
use crate::server::audience::Audience;
use crate::server::error::{ApiError, NoSuch};
use crate::server::field_faults::bad_parameter;
use crate::server::headers;
use crate::server::state::{App, Progress, blocking};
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

// Each of the report's parameters is read by itself, so that an error can name its field.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LanguageQuery {
    /// `en` or `zh`. The default is the language chosen for the run's own report, or else that of the cases.
    #[param(value_type = Option<String>, pattern = "^(en|zh)$")]
    lang: Option<Language>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TranscriptsQuery {
    /// Leaves out every case's text, for sharing outside the hospital.
    no_transcripts: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SourcesQuery {
    /// The id of another run, whose check of the same judge against people is cited.
    validation: Option<String>,
    /// The number of one of the run's studies. All the runs that it has ratings for are then taken together.
    #[param(value_type = Option<u32>, minimum = 1)]
    study: Option<String>,
}

impl SourcesQuery {
    fn sources_of(&self, run: &RunFolder, parameters: QueryPairs, app: &App) -> Result<ReportSources, ApiError> {
        let presentation = PresentationQuery::read(parameters)?;
        let mut paths = vec![run.path.clone()];
        for id in presentation.with.iter().filter(|id| **id != run.name()) {
            paths.push(app.runs.folder(id).map_err(|error| ApiError::bad_field("with", error.message))?.path);
        }
        let sources = match &self.study {
            Some(_) if paths.len() > 1 => return Err(ApiError::bad_field("with", SourcesRefusal::BesideAStudy)),
            Some(number) => {
                let study = number.parse().ok().and_then(|number| StudyFolder::of(run, number));
                ReportSources::of_study(&study.ok_or_else(|| ApiError::bad_field("study", NoSuch::Study))?)
            }
            None => ReportSources::read(&paths),
        };
        let mut sources = sources.map_err(|refusal| unreadable_results(run, refusal))?;
        if paths.len() > 1 {
            sources.call_runs_by_their_titles();
        }
        if let Some(id) = &self.validation {
            let cited = app.runs.folder(id).map_err(|error| ApiError::bad_field("validation", error.message))?;
            sources.cite(&cited).map_err(|refusal| ApiError::bad_field("validation", refusal))?;
        }
        presentation.apply_to(&mut sources)?;
        Ok(sources)
    }
}

kinds! {
    enum SourcesRefusal {
        BesideAStudy => {
            en: "`study` and `with` both choose the runs; keep one",
            zh: "`study` 和 `with` 都用来选择评测；请只保留一个",
        }
    }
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
    let _turn = app.uploads.acquire().await;
    let received = reading::read(request, wording.front_end, &app.pool.config).await?;
    let accept = move |app: &App| {
        let id = intake::accept(app, &received)?;
        Ok(describe(app, &id, &app.runs.folder(&id)?, wording))
    };
    let description = blocking(&app, accept).await?;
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

/// A run's state, and its summary once it has ended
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

/// The summary, from the records so far
#[utoipa::path(
    get, path = "/v1/runs/{id}/results", tag = "runs_api", operation_id = "run_results",
    params(("id" = String, Path)),
    responses((status = 200, description = "As summary.json", body = Object)),
)]
pub async fn results(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Value>, ApiError> {
    blocking(&app, move |app| {
        let stored = read_results(&app.runs.folder(&id)?)?;
        Ok(Json(json!(stored.score().summary)))
    })
    .await
}

/// What the report's first screen says, as data
#[utoipa::path(
    get, path = "/v1/runs/{id}/conclusions", tag = "runs_api", operation_id = "run_conclusions",
    params(("id" = String, Path), SourcesQuery, PresentationQuery),
    responses((status = 200, description = "As `report --json`, without the files", body = Object)),
)]
pub async fn conclusions(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(cited): Query<SourcesQuery>,
    Query(parameters): Query<QueryPairs>,
) -> Result<Json<Value>, ApiError> {
    blocking(&app, move |app| {
        let run = app.runs.folder(&id)?;
        let sources = cited.sources_of(&run, parameters, app)?;
        Ok(Json(json!(sources.conclusions())))
    })
    .await
}

/// The items, from the records so far
#[utoipa::path(
    get, path = "/v1/runs/{id}/items", tag = "runs_api", operation_id = "run_items",
    params(("id" = String, Path)),
    responses((status = 200, description = "As items.jsonl", body = String, content_type = "application/jsonl")),
)]
pub async fn items(State(app): State<App>, Path(id): Path<String>) -> Result<impl IntoResponse, ApiError> {
    blocking(&app, move |app| {
        let stored = read_results(&app.runs.folder(&id)?)?;
        let mut lines = Vec::new();
        write_items(&mut lines, &stored.score()).map_err(Refusal::from_defect)?;
        Ok(([(header::CONTENT_TYPE, "application/jsonl")], lines))
    })
    .await
}

/// The report, from the records and ratings so far
#[utoipa::path(
    get, path = "/v1/runs/{id}/report", tag = "runs_api", operation_id = "run_report",
    params(("id" = String, Path), LanguageQuery, TranscriptsQuery, SourcesQuery, PresentationQuery),
    responses((status = 200, description = "One self-contained page", body = String, content_type = "text/html")),
)]
pub async fn report(
    State(app): State<App>,
    Path(id): Path<String>,
    request_headers: HeaderMap,
    language: Result<Query<LanguageQuery>, QueryRejection>,
    transcripts: Result<Query<TranscriptsQuery>, QueryRejection>,
    Query(cited): Query<SourcesQuery>,
    Query(parameters): Query<QueryPairs>,
) -> Result<Html<String>, ApiError> {
    let language = language.map_err(|_| bad_parameter("lang", &["en", "zh"]))?;
    let transcripts = transcripts.map_err(|_| bad_parameter("no_transcripts", &["true", "false"]))?;
    blocking(&app, move |app| {
        let run = app.runs.folder(&id)?;
        let without_transcripts = transcripts.no_transcripts.unwrap_or_default();
        // A report that is saved or sent on would have a dead link.
        let stays_here = headers::wants_a_page(&request_headers) && !without_transcripts;
        let options = ReportOptions {
            language: language.lang.or_else(|| run.report_language()),
            without_transcripts,
            front_end: if stays_here { FrontEnd::Page } else { FrontEnd::CommandLine },
        };
        let sources = cited.sources_of(&run, parameters, app)?;
        Ok(Html(sources.page(options, &app.assets())?))
    })
    .await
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
        app.runs.cancel(&id, &run)?;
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
