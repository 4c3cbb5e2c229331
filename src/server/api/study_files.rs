//! The routes that send and take a study's files: the raters' workbooks, and the table of ratings.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::header;
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;
use utoipa::{IntoParams, ToSchema};

use super::study_paths::{RaterPath, StudyPath, worded};
use crate::domain::notice::kinds;
use crate::input::InputFile;
use crate::rating::ratings_table::{self, RatingsFormat};
use crate::rating::sheet_merge::{self, OnConflict, ReturnedFile};
use crate::rating::{drawn_answers, organise};
use crate::server::audience::Audience;
use crate::server::body::FormPart;
use crate::server::error::{ApiError, NoSuch};
use crate::server::field_faults::bad_parameter;
use crate::server::state::{App, heavy, spooled_bytes};

/// A study is small enough for its files to count as work of ordinary size.
const MEMORY_OF_A_STUDY: u64 = 32 << 20;

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const CSV: &str = "text/csv";
const JSON_LINES: &str = "application/jsonl";

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a form")]
struct Sheets {
    /// A filled workbook; it may be repeated.
    #[schema(format = Binary)]
    file: String,
    /// Take a sheet's cells even where the rating has changed since.
    #[schema(nullable = false)]
    overwrite: Option<bool>,
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it describes a body")]
struct Workbook(Vec<u8>);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FormatQuery {
    /// The default is `csv`.
    #[param(nullable = false, pattern = "^(csv|xlsx|jsonl)$")]
    format: Option<String>,
}

/// What came of reading sheets back.
#[derive(Serialize, ToSchema)]
pub struct SheetImport {
    /// How many answers the sheets rate.
    rated: usize,
    /// How many of those ratings are new or changed.
    changed: usize,
    /// The ids of the rows with a cell that was passed over, because its rating has changed since the sheet.
    passed_over: Vec<String>,
    /// A line for each file, and one for each row that replaced something.
    messages: Vec<String>,
    warnings: Vec<String>,
}

/// A rater's blind workbook
#[utoipa::path(
    get, path = "/v1/runs/{id}/studies/{study}/raters/{rater}/sheet",
    tag = "studies_api", operation_id = "export_sheet",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1), ("rater" = u32, Path, minimum = 1)),
    responses((status = 200, description = "XLSX", body = inline(Workbook), content_type = XLSX)),
)]
pub async fn export_sheet(State(app): State<App>, Path(path): Path<RaterPath>) -> Result<impl IntoResponse, ApiError> {
    heavy(&app, MEMORY_OF_A_STUDY, move |app| {
        let (folder, position) = path.find(app)?;
        let workbook = organise::workbook(&folder, position, &app.assets())?;
        let bytes = workbook.ok_or_else(|| ApiError::not_found(NoSuch::Answer))?;
        let rater = &organise::progress(&folder)?.raters[position];
        // The name has no space, which a form's encoding would write otherwise than a header's.
        let name: String = form_urlencoded::byte_serialize(rater.workbook_name().as_bytes()).collect();
        let plain_name = format!("study-{}-rater-{}.xlsx", folder.number, rater.number);
        let disposition = format!("attachment; filename=\"{plain_name}\"; filename*=UTF-8''{name}");
        Ok(([(header::CONTENT_DISPOSITION, disposition)], spooled_bytes(app, &bytes)?.sent_as(XLSX)))
    })
    .await
}

/// Read filled workbooks back. One bad cell refuses them all
#[utoipa::path(
    post, path = "/v1/runs/{id}/studies/{study}/sheets", tag = "studies_api", operation_id = "import_sheets",
    params(("id" = String, Path), ("study" = u32, Path, minimum = 1)),
    request_body(content = Sheets, content_type = "multipart/form-data"),
    responses((status = 200, description = "How many answers were `rated`, and `changed`", body = SheetImport)),
)]
pub async fn import_sheets(
    State(app): State<App>,
    Path(path): Path<StudyPath>,
    audience: Audience,
    request: Request,
) -> Result<Json<SheetImport>, ApiError> {
    let upload = app.uploads.receive(request).await?;
    heavy(&app, MEMORY_OF_A_STUDY + upload.expected_memory(), move |app| {
        let (files, on_conflict) = read_form(upload.into_parts()?)?;
        let folder = path.folder(app)?;
        if files.is_empty() {
            return Err(ApiError::bad_field("file", SheetUploadRefusal::NoFile));
        }
        let merged = sheet_merge::import(&folder, &files, on_conflict, &app.assets());
        let merged = merged.map_err(|refusal| ApiError::bad_field("file", refusal))?;
        Ok(Json(SheetImport {
            rated: merged.rated,
            changed: merged.changed,
            passed_over: merged.passed_over,
            messages: worded(&merged.messages, audience.json_wording()),
            warnings: worded(&merged.warnings, audience.json_wording()),
        }))
    })
    .await
}

fn read_form(parts: Vec<FormPart>) -> Result<(Vec<ReturnedFile>, OnConflict), ApiError> {
    let mut files = Vec::new();
    let mut on_conflict = OnConflict::PassOver;
    for part in parts {
        match (part.name.as_str(), &*part.bytes) {
            ("overwrite", b"true") => on_conflict = OnConflict::Overwrite,
            ("overwrite", b"false") => on_conflict = OnConflict::PassOver,
            ("overwrite", _) => return Err(bad_parameter("overwrite", &["true", "false"])),
            _ => {
                let file = InputFile::from_bytes(part.file_name.unwrap_or(part.name), part.bytes);
                files.push(ReturnedFile { file, written: None });
            }
        }
    }
    Ok((files, on_conflict))
}

/// The ratings of all the studies that count in the run, as `study ratings` writes them
#[utoipa::path(
    get, path = "/v1/runs/{id}/ratings", tag = "studies_api", operation_id = "export_ratings",
    params(("id" = String, Path), FormatQuery),
    responses((
        status = 200, description = "A row for each score",
        content((String = "text/csv"), (String = "application/jsonl"), (inline(Workbook) = XLSX))
    )),
)]
pub async fn export_ratings(
    State(app): State<App>,
    Path(id): Path<String>,
    query: Result<Query<FormatQuery>, QueryRejection>,
) -> Result<impl IntoResponse, ApiError> {
    let bad_format = || bad_parameter("format", &["csv", "xlsx", "jsonl"]);
    let Query(FormatQuery { format }) = query.map_err(|_| bad_format())?;
    let extension = format.unwrap_or_else(|| "csv".to_owned());
    let format = RatingsFormat::of_extension(&extension).ok_or_else(bad_format)?;
    heavy(&app, MEMORY_OF_A_STUDY, move |app| {
        let bytes = format.bytes_of(ratings_table::table(&drawn_answers::for_run(&app.runs.folder(&id)?)?))?;
        let content_type = match format {
            RatingsFormat::Csv => CSV,
            RatingsFormat::Xlsx => XLSX,
            RatingsFormat::JsonLines => JSON_LINES,
        };
        let disposition = format!("attachment; filename=\"ratings.{extension}\"");
        Ok(([(header::CONTENT_DISPOSITION, disposition)], spooled_bytes(app, &bytes)?.sent_as(content_type)))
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
