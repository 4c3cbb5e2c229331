//! The routes that check a run's judge against uploaded ratings, and send the largest disagreements.

use std::fs;

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::header;
use axum::response::IntoResponse;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::analysis::agreement::{Agreement, OffScale};
use crate::commands::agree::{self, AgreementRequest};
use crate::commands::reporting;
use crate::domain::notice::{Wording, Words, kinds};
use crate::input::{InputFile, Origin};
use crate::server::audience::Audience;
use crate::server::body::FormPart;
use crate::server::error::ApiError;
use crate::server::field_faults::bad_parameter;
use crate::server::state::{App, RunsRead, blocking, heavy, log_warnings, memory_to_score};
use crate::server::submission::known_names::LONGEST_QUOTED_NAME;
use crate::store::folder;
use crate::text::excerpt::excerpt;

const FIELDS: [&str; 6] = ["human", "human_run", "judged", "run", "columns", "off_scale"];

/// The fields mean what the flags of `clinjudge agree` mean, and all but `off_scale` may be repeated.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a form")]
struct UploadedRatings {
    /// A file of people's ratings. The run's own studies are always read.
    #[schema(format = Binary, nullable = false)]
    human: Option<String>,
    /// The id of another run, whose studies' ratings count for the same answers.
    #[schema(nullable = false)]
    human_run: Option<String>,
    /// A file of other judges' scores.
    #[schema(format = Binary, nullable = false)]
    judged: Option<String>,
    /// The id of another run, whose judges are checked on the same ratings. Nothing is saved then.
    #[schema(nullable = false)]
    run: Option<String>,
    /// Where one of our columns stands in the files, as `ROLE.NAME=SOURCE`.
    #[schema(nullable = false)]
    columns: Option<String>,
    #[schema(nullable = false, pattern = "^(drop|refuse|keep)$")]
    off_scale: Option<String>,
}

/// Check the run's judge against people's ratings. The result is saved with the run, and its report shows it
#[utoipa::path(
    post, path = "/v1/runs/{id}/agreement", tag = "runs_api", operation_id = "check_agreement",
    params(("id" = String, Path)),
    request_body(content = UploadedRatings, content_type = "multipart/form-data"),
    responses((status = 200, description = "What `clinjudge agree --json` prints", body = Object)),
)]
pub async fn check(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
    request: Request,
) -> Result<Json<Value>, ApiError> {
    let upload = app.uploads.receive(request).await?;
    let memory = memory_to_score(&app, RunsRead::only(&id)).await?.saturating_add(upload.expected_memory());
    heavy(&app, memory, move |app| {
        let parts = upload.into_parts()?;
        let folder = app.runs.folder(&id)?;
        if app.runs.active(&id).is_some() {
            return Err(ApiError::conflict(AgreementRouteRefusal::StillGoing));
        }
        let mut request = AgreementRequest::new(Vec::new(), vec![folder.path.clone()]);
        for part in parts {
            add_to(&mut request, part, app)?;
        }
        let checked = agree::check(&request, &log_warnings());
        let checked = checked.map_err(|refusal| ApiError::bad_field("human", refusal))?;
        if request.runs.len() == 1 {
            checked.save(&folder)?;
            reporting::refresh(&folder, &app.assets())?;
        }
        Ok(Json(worded(&checked.saved.agreement, audience.json_wording())))
    })
    .await
}

fn add_to(request: &mut AgreementRequest, part: FormPart, app: &App) -> Result<(), ApiError> {
    let FormPart { name, file_name, bytes } = part;
    let text = || String::from_utf8_lossy(&bytes).into_owned();
    let run = || app.runs.folder(&text()).map(|folder| folder.path).map_err(|error| error.in_field(&name));
    let upload = || Origin::in_memory(InputFile::from_bytes(file_name.as_deref().unwrap_or(&name), bytes.clone()));
    match name.as_str() {
        "human" => request.humans.push(upload()),
        "human_run" => request.humans.push(Origin::Path(run()?)),
        "judged" => request.judged.push(upload()),
        "run" => request.runs.push(run()?),
        "columns" | "column" => request.columns.push(text()),
        "off_scale" => {
            let choice = serde_json::from_value::<OffScale>(json!(text()));
            request.off_scale = choice.map_err(|_| bad_parameter("off_scale", &["drop", "refuse", "keep"]))?;
        }
        _ => {
            let refusal = AgreementRouteRefusal::UnknownField { fields: FIELDS.join(", ") };
            return Err(ApiError::bad_field(excerpt(&name, LONGEST_QUOTED_NAME), refusal));
        }
    }
    Ok(())
}

/// The warnings and the advice are in the client's language. The rest is as it is saved.
fn worded(agreement: &Agreement, wording: Wording) -> Value {
    let mut document = json!(agreement);
    document["warnings"] = agreement.warnings.iter().map(|warning| warning.words(wording)).collect();
    for (position, step) in agreement.next_steps.iter().enumerate() {
        document["next_steps"][position]["text"] = step.text.words(wording).into();
    }
    document
}

/// The answers on which the judge and the raters were furthest apart in the latest check, with both sides' reasons
#[utoipa::path(
    get, path = "/v1/runs/{id}/disagreements", tag = "runs_api", operation_id = "export_disagreements",
    params(("id" = String, Path)),
    responses((status = 200, description = "A row for each", body = String, content_type = "text/csv")),
)]
pub async fn disagreements(State(app): State<App>, Path(id): Path<String>) -> Result<impl IntoResponse, ApiError> {
    blocking(&app, move |app| {
        let path = app.runs.folder(&id)?.file(folder::DISAGREEMENTS);
        let bytes = fs::read(path).map_err(|_| ApiError::conflict(AgreementRouteRefusal::NotChecked))?;
        let disposition = format!("attachment; filename=\"{}\"", folder::DISAGREEMENTS);
        Ok(([(header::CONTENT_TYPE, "text/csv".to_owned()), (header::CONTENT_DISPOSITION, disposition)], bytes))
    })
    .await
}

kinds! {
    enum AgreementRouteRefusal {
        StillGoing => {
            en: "the run is still going; check its judge once it has ended",
            zh: "此评测仍在进行；请等它结束后再核对评审",
        }
        UnknownField { fields: String } => {
            en: "there is no such field; the fields are {fields}",
            zh: "没有这个字段；可用的字段有 {fields}",
        }
        NotChecked => {
            en: "the run's judge has not been checked yet; post ratings to the run's /agreement first",
            zh: "尚未核对此评测的评审；请先向该评测的 /agreement 提交人工评分",
        }
    }
}
