//! The routes of a run's rating studies.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::runs_api::begun;
use super::{ApiError, App, blocking, body};
use crate::domain::notice::Language;
use crate::input::InputFile;
use crate::rating::organise::{self, StudyProgress};
use crate::rating::study::Design;
use crate::rating::study_folder::StudyFolder;
use crate::store::secret::secret;

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StudyRequest {
    #[schema(min_items = 1, max_items = 200, example = json!(["A", "B"]))]
    raters: Vec<String>,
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
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a form")]
struct Sheets {
    /// A filled workbook; it may be repeated.
    #[schema(format = Binary)]
    file: String,
}

pub fn study(app: &App, id: &str, number: u32) -> Result<StudyFolder, ApiError> {
    StudyFolder::of(&app.runs.folder(id)?, number).ok_or_else(|| ApiError::not_found("study"))
}

/// Draw a blind sample of the run's answers, and make a private link for each rater
#[utoipa::path(post, path = "/v1/runs/{id}/studies", operation_id = "create_study", params(("id" = String, Path)), request_body = StudyRequest,
    responses((status = 201, description = "The study", body = StudyProgress)))]
pub async fn create(
    State(app): State<App>,
    Path(id): Path<String>,
    request: Body,
) -> Result<impl IntoResponse, ApiError> {
    let StudyRequest { raters, size, overlap, seed, lang } =
        body::typed(body::json(&body::bytes(request, body::LARGEST_FORM).await?)?)?;
    let design = Design {
        raters,
        size: size.unwrap_or(100),
        overlap: overlap.unwrap_or(0.3),
        seed: seed.unwrap_or_default(),
        language: lang,
    };
    let created = blocking(&app, move |app| {
        let stored = begun(app, &id, |folder| folder.read())?;
        let (study, blinded) = crate::rating::study::draw(&stored.score(), &design, secret).map_err(|error| {
            let message = error.to_string();
            match message.split('`').nth(1) {
                Some(field) => ApiError::field(field, &message),
                None => ApiError::new(StatusCode::CONFLICT, message),
            }
        })?;
        let folder = StudyFolder::create(&app.runs.folder(&id)?, &study, &blinded)?;
        app.links.add(&folder, &study);
        Ok(organise::progress(&folder)?)
    });
    Ok((StatusCode::CREATED, Json(created.await?)))
}

/// List the run's studies
#[utoipa::path(get, path = "/v1/runs/{id}/studies", operation_id = "list_studies", params(("id" = String, Path)), responses((status = 200, description = "The oldest first", body = Vec<StudyProgress>)))]
pub async fn list(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Vec<StudyProgress>>, ApiError> {
    blocking(&app, move |app| {
        Ok(Json(StudyFolder::all(&app.runs.folder(&id)?).iter().map(organise::progress).collect::<Result<_, _>>()?))
    })
    .await
}

/// Each rater's progress and link
#[utoipa::path(get, path = "/v1/runs/{id}/studies/{study}", operation_id = "show_study", params(("id" = String, Path), ("study" = u32, Path)),
    responses((status = 200, description = "The study", body = StudyProgress)))]
pub async fn show(
    State(app): State<App>,
    Path((id, number)): Path<(String, u32)>,
) -> Result<Json<StudyProgress>, ApiError> {
    blocking(&app, move |app| Ok(Json(organise::progress(&study(app, &id, number)?)?))).await
}

/// End a rater's link. The ratings that they have given still count
#[utoipa::path(post, path = "/v1/runs/{id}/studies/{study}/raters/{rater}/revoke", operation_id = "revoke_rater",
    params(("id" = String, Path), ("study" = u32, Path), ("rater" = u32, Path)), responses((status = 200, description = "The study", body = StudyProgress)))]
pub async fn revoke(
    State(app): State<App>,
    Path((id, number, rater)): Path<(String, u32, usize)>,
) -> Result<Json<StudyProgress>, ApiError> {
    blocking(&app, move |app| {
        let folder = study(app, &id, number)?;
        if folder.revoke(rater.wrapping_sub(1))? {
            Ok(Json(organise::progress(&folder)?))
        } else {
            Err(ApiError::not_found("rater"))
        }
    })
    .await
}

/// A rater's blind workbook
#[utoipa::path(get, path = "/v1/runs/{id}/studies/{study}/raters/{rater}/sheet", operation_id = "export_sheet",
    params(("id" = String, Path), ("study" = u32, Path), ("rater" = u32, Path)),
    responses((status = 200, description = "XLSX", body = Vec<u8>, content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))]
pub async fn sheet(
    State(app): State<App>,
    Path((id, number, rater)): Path<(String, u32, usize)>,
) -> Result<impl IntoResponse, ApiError> {
    let bytes = blocking(&app, move |app| {
        organise::workbook(&study(app, &id, number)?, rater.wrapping_sub(1), &app.assets())?
            .ok_or_else(|| ApiError::not_found("rater"))
    });
    let name = format!("attachment; filename=\"study-{number}-rater-{rater}.xlsx\"");
    Ok(([(header::CONTENT_TYPE, XLSX.to_owned()), (header::CONTENT_DISPOSITION, name)], bytes.await?))
}

/// Read filled workbooks back: all of their ratings, or none
#[utoipa::path(post, path = "/v1/runs/{id}/studies/{study}/sheets", operation_id = "import_sheets", params(("id" = String, Path), ("study" = u32, Path)),
    request_body(content = Sheets, content_type = "multipart/form-data"), responses((status = 200, description = "How many answers were `rated`, and `changed`", body = Object)))]
pub async fn take_back(
    State(app): State<App>,
    Path((id, number)): Path<(String, u32)>,
    request: Request,
) -> Result<Json<Value>, ApiError> {
    let parts = body::parts(request).await?.into_iter();
    let files: Vec<InputFile> =
        parts.map(|part| InputFile::from_bytes(part.file_name.unwrap_or(part.name), part.bytes)).collect();
    blocking(&app, move |app| {
        let folder = study(app, &id, number)?;
        if files.is_empty() {
            return Err(ApiError::field("file", "upload a filled workbook"));
        }
        let (rated, changed) =
            organise::take_back(&folder, &files, &app.assets()).map_err(|error| ApiError::field("file", error))?;
        Ok(Json(json!({"rated": rated, "changed": changed})))
    })
    .await
}
