//! The routes that look after a run: its name, its budget, and whether it is archived.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use serde::Deserialize;
use utoipa::ToSchema;

use super::run_descriptions::{RunDescription, describe};
use crate::domain::notice::kinds;
use crate::server::audience::Audience;
use crate::server::body;
use crate::server::error::ApiError;
use crate::server::state::run_notes::{self, RunNotes};
use crate::server::state::{App, blocking};
use crate::server::submission::background;
use crate::store::folder::RunFolder;

type Described = Result<Json<RunDescription>, ApiError>;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewName {
    /// An empty one takes the name away.
    #[schema(max_length = 100)]
    name: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBudget {
    /// The most that the whole run may cost, with what it has cost so far.
    #[schema(minimum = 0)]
    budget: f64,
}

/// Give a run another name
#[utoipa::path(
    post, path = "/v1/runs/{id}/name", tag = "runs_api", operation_id = "rename_run",
    params(("id" = String, Path)),
    request_body = NewName,
    responses((status = 200, description = "The run", body = RunDescription)),
)]
pub async fn rename(State(app): State<App>, Path(id): Path<String>, audience: Audience, request: Body) -> Described {
    let NewName { name } = body::json(request, body::LARGEST_FORM).await?;
    run_notes::check_name(&name)?;
    change(&app, id, audience, |_, run, _| Ok(RunNotes::change(run, |notes| notes.name = Some(name))?)).await
}

/// Raise the budget of a run that has ended, and go on with it
#[utoipa::path(
    post, path = "/v1/runs/{id}/budget", tag = "runs_api", operation_id = "raise_run_budget",
    params(("id" = String, Path)),
    request_body = NewBudget,
    responses((status = 200, description = "The run", body = RunDescription)),
)]
pub async fn raise_budget(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
    request: Body,
) -> Described {
    let NewBudget { budget } = body::json(request, body::LARGEST_FORM).await?;
    change(&app, id, audience, move |app, run, before| {
        background::check_it_was_submitted(run)?;
        check_it_has_ended(before)?;
        let Some(present) = before.budget else { return Err(ApiError::conflict(UpkeepRefusal::HasNoBudget)) };
        if budget <= present {
            return Err(ApiError::bad_field("budget", UpkeepRefusal::BudgetIsNotHigher { present }));
        }
        RunNotes::change(run, |notes| notes.budget = Some(budget))?;
        background::resume(app, &before.id, run.clone())
    })
    .await
}

/// Put a run that has ended out of sight on the pages. Nothing is deleted, and raters' links go on working
#[utoipa::path(
    post, path = "/v1/runs/{id}/archive", tag = "runs_api", operation_id = "archive_run",
    params(("id" = String, Path)),
    responses((status = 200, description = "The run", body = RunDescription)),
)]
pub async fn archive(State(app): State<App>, Path(id): Path<String>, audience: Audience) -> Described {
    change(&app, id, audience, |_, run, before| {
        check_it_has_ended(before)?;
        Ok(RunNotes::change(run, |notes| notes.archived = true)?)
    })
    .await
}

/// Take a run out of the archive
#[utoipa::path(
    post, path = "/v1/runs/{id}/restore", tag = "runs_api", operation_id = "restore_run",
    params(("id" = String, Path)),
    responses((status = 200, description = "The run", body = RunDescription)),
)]
pub async fn restore(State(app): State<App>, Path(id): Path<String>, audience: Audience) -> Described {
    change(&app, id, audience, |_, run, _| Ok(RunNotes::change(run, |notes| notes.archived = false)?)).await
}

/// `act` gets the run as it was. The reply has it as it is afterwards.
async fn change(
    app: &App,
    id: String,
    audience: Audience,
    act: impl FnOnce(&App, &RunFolder, &RunDescription) -> Result<(), ApiError> + Send + 'static,
) -> Described {
    let wording = audience.json_wording();
    blocking(app, move |app| {
        let run = app.runs.folder(&id)?;
        act(app, &run, &describe(app, &id, &run, wording))?;
        Ok(Json(describe(app, &id, &run, wording)))
    })
    .await
}

fn check_it_has_ended(run: &RunDescription) -> Result<(), ApiError> {
    if run.progress.status.has_ended() { Ok(()) } else { Err(ApiError::conflict(UpkeepRefusal::StillGoing)) }
}

kinds! {
    enum UpkeepRefusal {
        StillGoing => {
            en: "the run is still going; wait for its end, or cancel it first",
            zh: "此评测仍在进行；请等它结束，或先取消",
        }
        HasNoBudget => {
            en: "this run has no budget to raise; resuming it is enough",
            zh: "此评测没有设置预算，无需追加；直接继续评测即可",
        }
        BudgetIsNotHigher { present: f64 } => {
            settings: [Budget],
            en: "{Budget} must be more than the present {present}: it is for the whole run, with what is spent already",
            zh: "{Budget} 必须高于目前的 {present}：它是整个评测的总额，包含已经花掉的部分",
        }
    }
}
