//! The routes of a run's rating studies.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Deserialize;
use utoipa::ToSchema;

use super::run_descriptions::read_results;
use crate::domain::notice::{FrontEnd, Language, Refusal, Setting, kinds};
use crate::input::InputFile;
use crate::rating::organise::{self, SheetImport, StudyProgress};
use crate::rating::rater_names;
use crate::rating::study::Design;
use crate::rating::study_folder::StudyFolder;
use crate::server::audience::Audience;
use crate::server::body;
use crate::server::error::{ApiError, NoSuch};
use crate::server::state::{App, blocking};

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const DEFAULT_SIZE: usize = 100;
const DEFAULT_OVERLAP: f64 = 0.3;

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

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it describes a body")]
struct Workbook(Vec<u8>);

/// The parts of a path that name a study.
#[derive(Deserialize)]
pub struct StudyPath {
    pub id: String,
    study: u32,
}

/// The parts of a path that name a rater.
#[derive(Deserialize)]
pub struct RaterPath {
    id: String,
    study: u32,
    /// Raters count from 1.
    rater: usize,
}

impl StudyPath {
    pub fn folder(&self, app: &App) -> Result<StudyFolder, ApiError> {
        study_folder(app, &self.id, self.study)
    }
}

impl RaterPath {
    fn folder(&self, app: &App) -> Result<StudyFolder, ApiError> {
        study_folder(app, &self.id, self.study)
    }

    fn position(&self) -> Result<usize, ApiError> {
        self.rater.checked_sub(1).ok_or_else(|| ApiError::not_found(NoSuch::Rater))
    }
}

fn study_folder(app: &App, id: &str, number: u32) -> Result<StudyFolder, ApiError> {
    StudyFolder::of(&app.runs.folder(id)?, number).ok_or_else(|| ApiError::not_found(NoSuch::Study))
}

/// Draw a blind sample of the run's answers, and make a private link for each rater
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies", tag = "studies_api", operation_id = "create_study",
    params(("id" = String, Path)),
    request_body = StudyRequest,
    responses((status = 201, description = "The study", body = StudyProgress)),
)]
pub async fn create(
    State(app): State<App>,
    Path(id): Path<String>,
    audience: Audience,
    request: Body,
) -> Result<impl IntoResponse, ApiError> {
    let asked: StudyRequest = body::json(request, body::LARGEST_FORM).await?;
    if audience.json_wording().front_end == FrontEnd::Page {
        rater_names::check_lines_of_a_form(&asked.raters).map_err(cannot_be_drawn)?;
    }
    let design = Design {
        raters: asked.raters,
        size: asked.size.unwrap_or(DEFAULT_SIZE),
        overlap: asked.overlap.unwrap_or(DEFAULT_OVERLAP),
        seed: asked.seed.unwrap_or_default(),
        language: asked.lang,
        blind_names: app.pool.config.blind_names.clone(),
    };
    blocking(&app, move |app| {
        let run = app.runs.folder(&id)?;
        let (study, blinded) = organise::draw(&run, &read_results(&run)?, &design).map_err(cannot_be_drawn)?;
        let folder = StudyFolder::create(&run, &study, &blinded)?;
        app.links.add(&folder, &study);
        Ok((StatusCode::CREATED, Json(organise::progress(&folder)?)))
    })
    .await
}

/// Where no field is to blame, the run is not one that can be rated.
fn cannot_be_drawn(refusal: Refusal) -> ApiError {
    match refusal.setting().and_then(Setting::field) {
        Some(field) => ApiError::bad_field(field, refusal),
        None => ApiError::conflict(refusal),
    }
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

/// End a rater's link. The ratings that they have given still count
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies/{study}/raters/{rater}/revoke",
    tag = "studies_api", operation_id = "revoke_rater",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1), ("rater" = u32, Path, minimum = 1)),
    responses((status = 200, description = "The study", body = StudyProgress)),
)]
pub async fn revoke(State(app): State<App>, Path(path): Path<RaterPath>) -> Result<Json<StudyProgress>, ApiError> {
    blocking(&app, move |app| {
        let folder = path.folder(app)?;
        let was_found = folder.revoke(path.position()?)?;
        if !was_found {
            return Err(ApiError::not_found(NoSuch::Rater));
        }
        Ok(Json(organise::progress(&folder)?))
    })
    .await
}

/// A rater's blind workbook
#[utoipa::path(
    get, path = "/v1/runs/{id}/studies/{study}/raters/{rater}/sheet",
    tag = "studies_api", operation_id = "export_sheet",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1), ("rater" = u32, Path, minimum = 1)),
    responses((status = 200, description = "XLSX", body = inline(Workbook), content_type = XLSX)),
)]
pub async fn export_sheet(State(app): State<App>, Path(path): Path<RaterPath>) -> Result<impl IntoResponse, ApiError> {
    blocking(&app, move |app| {
        let workbook = organise::workbook(&path.folder(app)?, path.position()?, &app.assets())?;
        let bytes = workbook.ok_or_else(|| ApiError::not_found(NoSuch::Rater))?;
        let disposition = format!("attachment; filename=\"study-{}-rater-{}.xlsx\"", path.study, path.rater);
        Ok(([(header::CONTENT_TYPE, XLSX.to_owned()), (header::CONTENT_DISPOSITION, disposition)], bytes))
    })
    .await
}

/// Read filled workbooks back: all of their ratings, or none
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies/{study}/sheets", tag = "studies_api", operation_id = "import_sheets",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1)),
    request_body(content = Sheets, content_type = "multipart/form-data"),
    responses((status = 200, description = "How many answers were `rated`, and `changed`", body = SheetImport)),
)]
pub async fn import_sheets(
    State(app): State<App>,
    Path(path): Path<StudyPath>,
    request: Request,
) -> Result<Json<SheetImport>, ApiError> {
    let mut files = Vec::new();
    for part in body::parts(request).await? {
        files.push(InputFile::from_bytes(part.file_name.unwrap_or(part.name), part.bytes));
    }
    blocking(&app, move |app| {
        let folder = path.folder(app)?;
        if files.is_empty() {
            return Err(ApiError::bad_field("file", SheetUploadRefusal::NoFile));
        }
        let imported = organise::import_sheets(&folder, &files, &app.assets());
        imported.map(Json).map_err(|refusal| ApiError::bad_field("file", refusal))
    })
    .await
}

kinds! {
    enum SheetUploadRefusal {
        NoFile => {
            en: "upload a filled workbook",
            zh: "请上传填好的表格",
        }
    }
}
