//! The OpenAPI document, made from the handlers' own annotations and types.

use axum::Json;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};

use super::error::ErrorBody;
use super::{grade, observe, runs_api, studies_api};

#[derive(OpenApi)]
#[openapi(
    info(title = "clinjudge", description = "Grades clinical answers, runs evaluations and collects doctors' ratings."),
    paths(
        grade::one, grade::batch, runs_api::submit, runs_api::list, runs_api::show, runs_api::events, runs_api::results,
        runs_api::items, runs_api::report, runs_api::cancel, runs_api::resume, studies_api::create, studies_api::list,
        studies_api::show, studies_api::sheet, studies_api::take_back, studies_api::revoke, observe::health, observe::metrics,
    ),
    components(schemas(ErrorBody)),
    security(("token" = [])),
)]
struct Api;

pub async fn document() -> Json<utoipa::openapi::OpenApi> {
    let mut api = Api::openapi();
    api.info.license = None;
    api.components
        .get_or_insert_default()
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    let error = ResponseBuilder::new()
        .description("An error. 429 and 503 come with Retry-After")
        .content("application/json", Content::new(Some(Ref::from_schema_name("ErrorBody"))))
        .build();
    for operation in api.paths.paths.values_mut().flat_map(|item| [&mut item.get, &mut item.post]).flatten() {
        operation.responses.responses.insert("default".to_owned(), error.clone().into());
    }
    Json(api)
}
