//! The routes that plan a rating study, draw it, add to it and follow it.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::run_descriptions::read_results;
use super::study_paths::{ChangedStudy, StudyPath, cannot_be_done, worded};
use crate::domain::notice::Language;
use crate::rating::organise::{self, StudyProgress};
use crate::rating::outcome::Outcome;
use crate::rating::planning::{Effort, StudyPlan, USUAL_READING_SPEED};
use crate::rating::rater_names;
use crate::rating::study::{Design, Selection};
use crate::rating::study_folder::StudyFolder;
use crate::rating::supply::Source;
use crate::rating::top_up::{self, TopUp};
use crate::rating::top_up_plan::{self, Planned, PlannedAddition};
use crate::server::audience::Audience;
use crate::server::body;
use crate::server::error::{ApiError, NoSuch};
use crate::server::state::{App, RunsRead, blocking, heavy, memory_to_score};
use crate::settings::blind_names;
use crate::text::url_path::as_path_segment;

const DEFAULT_SIZE: usize = 100;
const DEFAULT_OVERLAP: f64 = 0.3;

// A number that is left out counts as 0, so that its refusal names it as the form does.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanRequest {
    /// How many people will rate.
    #[serde(default)]
    #[schema(required = true, minimum = 1, maximum = 200, example = 3)]
    raters: usize,
    /// How long each of them can spend.
    #[serde(default)]
    #[schema(required = true, minimum = 1, maximum = 60000, example = 120)]
    minutes: u32,
    /// Chinese characters a minute; a word of another language counts as 1.5. The default is 300.
    #[schema(minimum = 1, maximum = 10000)]
    reading_speed: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct PlanReply {
    #[serde(flatten)]
    plan: StudyPlan,
    /// For an addition, the study's page with the plan filled in.
    top_up_page: Option<String>,
    /// The plan in sentences.
    messages: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StudyRequest {
    #[schema(min_items = 1, max_items = 200, example = json!(["A", "B"]))]
    raters: Vec<String>,
    /// With `flagged` or `lowest`, those answers are mixed with a random sample and reviewed for harm.
    #[serde(default)]
    #[schema(value_type = String, pattern = "^(random|flagged|lowest)$")]
    select: Selection,
    /// How many answers in all. The default is 100.
    #[schema(minimum = 1, maximum = 20000)]
    size: Option<usize>,
    /// The share of them that every rater gets. The default is 0.3.
    #[schema(minimum = 0, maximum = 1)]
    overlap: Option<f64>,
    seed: Option<u64>,
    /// The default is the language of the cases.
    #[schema(value_type = Option<String>, pattern = "^(en|zh)$")]
    lang: Option<Language>,
    /// Names to hide from the raters, beside those of the config.
    #[serde(default)]
    blind_names: Vec<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TopUpRequest {
    /// The id of the run to draw from, in which the study's ratings then count too. The default is all its runs.
    run: Option<String>,
    /// How many answers to add. The default is enough to bring every model level.
    #[schema(minimum = 1, maximum = 20000)]
    size: Option<usize>,
    /// Draw only these models' answers.
    #[serde(default)]
    models: Vec<String>,
    /// Who gets the new answers. A new name joins the study. The default is all with a link.
    #[serde(default)]
    raters: Vec<String>,
    /// The share of the new answers that each of them gets. The default is 0.3.
    #[schema(minimum = 0, maximum = 1)]
    overlap: Option<f64>,
    /// Further names to hide, in old and new answers. With nothing else asked for, nothing is drawn.
    #[serde(default)]
    blind_names: Vec<String>,
}

/// Work out how many answers the raters have time for, and whether that can give a verdict. Nothing is stored
#[utoipa::path(
    post, path = "/v1/runs/{id}/study-plan", tag = "studies_api", operation_id = "plan_study",
    params(("id" = String, Path)),
    request_body = PlanRequest,
    responses((status = 200, description = "The plan", body = PlanReply)),
)]
pub async fn plan(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
    request: Body,
) -> Result<Json<PlanReply>, ApiError> {
    let asked: PlanRequest = body::json(request, body::LARGEST_FORM).await?;
    let wording = audience.json_wording();
    let reading_speed = asked.reading_speed.unwrap_or(USUAL_READING_SPEED);
    let effort = Effort { raters: asked.raters, minutes: asked.minutes, reading_speed };
    let memory = memory_to_score(&app, RunsRead::only(&id)).await?;
    heavy(&app, memory, move |app| {
        let folder = app.runs.folder(&id)?;
        let source = Source { stored: read_results(&folder)?, folder };
        let Planned { plan, addition, warnings } = top_up_plan::plan(source, &effort).map_err(cannot_be_done)?;
        Ok(Json(PlanReply {
            top_up_page: addition.map(|addition| top_up_page(&addition, &id, &plan)),
            messages: worded(&plan.lines(), wording),
            warnings: worded(&warnings, wording),
            plan,
        }))
    })
    .await
}

/// `id` is that of the run which was planned for.
fn top_up_page(addition: &PlannedAddition, id: &str, plan: &StudyPlan) -> String {
    let page = format!("/runs/{}/studies/{}", as_path_segment(&addition.study.run.name()), addition.study.number);
    let source = if addition.is_of_another_run { format!("&run={}", as_path_segment(id)) } else { String::new() };
    format!("{page}?size={}&overlap={:.0}{source}#top-up", plan.size, 100.0 * plan.overlap)
}

/// Draw a blind sample of the run's answers, and make a private link for each rater
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies", tag = "studies_api", operation_id = "create_study",
    params(("id" = String, Path)),
    request_body = StudyRequest,
    responses((status = 201, description = "The study", body = ChangedStudy)),
)]
pub async fn create(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
    request: Body,
) -> Result<impl IntoResponse, ApiError> {
    let asked: StudyRequest = body::json(request, body::LARGEST_FORM).await?;
    let wording = audience.json_wording();
    let design = Design {
        raters: rater_names::as_meant(asked.raters, wording.front_end).map_err(cannot_be_done)?,
        selection: asked.select,
        size: asked.size.unwrap_or(DEFAULT_SIZE),
        overlap: asked.overlap.unwrap_or(DEFAULT_OVERLAP),
        seed: asked.seed.unwrap_or_default(),
        language: asked.lang,
        configured_names: app.pool.config.blind_names.clone(),
        blind_names: blind_names::as_meant(&asked.blind_names).map_err(cannot_be_done)?,
    };
    let memory = memory_to_score(&app, RunsRead::only(&id)).await?;
    heavy(&app, memory, move |app| {
        let run = app.runs.folder(&id)?;
        let drawn = organise::draw(&run, &read_results(&run)?.score(), &design).map_err(cannot_be_done)?;
        let folder = StudyFolder::create(&run, &drawn.study, &drawn.blinded)?;
        let outcome = Outcome { messages: Vec::new(), warnings: drawn.warnings };
        Ok((StatusCode::CREATED, Json(ChangedStudy::new(app, &folder, &outcome, wording)?)))
    })
    .await
}

/// Add a new model, more answers or another rater. Nothing is drawn twice
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies/{study}/add", tag = "studies_api", operation_id = "add_to_study",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1)),
    request_body = TopUpRequest,
    responses((status = 200, description = "The study", body = ChangedStudy)),
)]
pub async fn add(
    State(app): State<App>,
    Path(path): Path<StudyPath>,
    audience: Audience,
    request: Body,
) -> Result<Json<ChangedStudy>, ApiError> {
    let asked: TopUpRequest = body::json(request, body::LARGEST_FORM).await?;
    let wording = audience.json_wording();
    let top_up = TopUp {
        raters: rater_names::as_meant(asked.raters, wording.front_end).map_err(cannot_be_done)?,
        models: asked.models,
        size: asked.size,
        configured_names: app.pool.config.blind_names.clone(),
        blind_names: blind_names::as_meant(&asked.blind_names).map_err(cannot_be_done)?,
        overlap: asked.overlap.unwrap_or(DEFAULT_OVERLAP),
    };
    let memory = memory_to_score(&app, RunsRead::and(&path.id, asked.run.as_ref())).await?;
    heavy(&app, memory, move |app| {
        let folder = path.folder(app)?;
        let mut source = None;
        if let Some(id) = &asked.run {
            let run = app.runs.folder(id).map_err(|_| ApiError::bad_field("run", NoSuch::Run))?;
            source = Some(Source { stored: read_results(&run)?, folder: run });
        }
        let outcome = top_up::add(&folder, source, &top_up).map_err(cannot_be_done)?;
        ChangedStudy::new(app, &folder, &outcome, wording).map(Json)
    })
    .await
}

/// List the run's studies
#[utoipa::path(
    get, path = "/v1/runs/{id}/studies", tag = "studies_api", operation_id = "list_studies",
    params(("id" = String, Path)),
    responses((status = 200, description = "The oldest first", body = Vec<StudyProgress>)),
)]
pub async fn list(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Vec<StudyProgress>>, ApiError> {
    blocking(&app, move |app| Ok(Json(organise::progress_of_all(&app.runs.folder(&id)?)?))).await
}

/// Each rater's progress and link
#[utoipa::path(
    get, path = "/v1/runs/{id}/studies/{study}", tag = "studies_api", operation_id = "show_study",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1)),
    responses((status = 200, description = "The study", body = StudyProgress)),
)]
pub async fn show(State(app): State<App>, Path(path): Path<StudyPath>) -> Result<Json<StudyProgress>, ApiError> {
    blocking(&app, move |app| Ok(Json(organise::progress(&path.folder(app)?)?))).await
}
