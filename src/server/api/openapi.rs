//! The OpenAPI document, made from the handlers' own annotations and types.

use axum::Json;
use axum::extract::State;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{OpenApi, PartialSchema};

use super::{
    agreement, grading, limit_descriptions, monitoring, preview, run_results, run_upkeep, runs, safety, studies,
    study_files, study_shares,
};
use crate::server::error::ErrorBody;
use crate::server::state::App;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "clinjudge",
        description = "Grades clinical answers, runs evaluations and collects doctors' ratings. Messages are in \
                       English, or in Chinese with `?lang=zh` or `Accept-Language: zh` on any route.",
    ),
    paths(
        grading::one, grading::batch,
        runs::submit, runs::list, runs::show, runs::events,
        run_results::results, run_results::items, run_results::report, run_results::conclusions,
        runs::cancel, runs::resume, safety::add_check, preview::show,
        run_upkeep::raise_budget, run_upkeep::rename, run_upkeep::archive, run_upkeep::restore,
        agreement::check, agreement::disagreements,
        studies::create, studies::list, studies::show, studies::plan, studies::add,
        study_files::export_sheet, study_files::import_sheets, study_files::export_ratings,
        study_shares::revoke, study_shares::reissue, study_shares::hand_on, study_shares::archive,
        study_shares::restore,
        monitoring::health, monitoring::metrics,
    ),
    components(schemas(ErrorBody)),
    security(("token" = [])),
)]
struct AnnotatedRoutes;

pub async fn document(State(app): State<App>) -> Json<utoipa::openapi::OpenApi> {
    let mut document = AnnotatedRoutes::openapi();
    document.info.license = None;
    let limits = limit_descriptions::all(&app.limits);
    let description = document.info.description.get_or_insert_default();
    *description += &format!("\n\nThis server's limits:\n\n{}", limit_descriptions::as_markdown(&limits));
    document.extensions = Some([("x-limits", limit_descriptions::as_json(&limits))].into_iter().collect());
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);

    let error = ResponseBuilder::new()
        .description("An error. 429 and 503 come with Retry-After. With `Accept: text/html` it is a page")
        .content("application/json", Content::new(Some(Ref::from_schema_name("ErrorBody"))))
        .content("text/html", Content::new(Some(String::schema())))
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post].into_iter().flatten() {
            operation.responses.responses.insert("default".to_owned(), error.clone().into());
        }
    }
    Json(document)
}
