//! Every route of the server.

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::middleware::{from_fn_with_state, map_request};
use axum::routing::{get, post};

use super::api::{
    agreement, grading, monitoring, openapi, preview, run_results, run_upkeep, runs, safety, studies, study_files,
    study_shares,
};
use super::middleware::{admission, responses};
use super::pace;
use super::pages::{self, login, organiser, rater, study};
use super::state::App;

pub fn router(app: &App) -> Router {
    let client_timeout = app.limits.client_timeout;
    Router::new()
        .route("/healthz", get(monitoring::health))
        .route("/metrics", get(monitoring::metrics))
        .route("/openapi.json", get(openapi::document))
        .route("/v1/grade", post(grading::one))
        .route("/v1/grade/batch", post(grading::batch))
        .route("/v1/preview", post(preview::show))
        .route("/v1/runs", get(runs::list).post(runs::submit))
        .route("/v1/runs/{id}", get(runs::show))
        .route("/v1/runs/{id}/events", get(runs::events))
        .route("/v1/runs/{id}/results", get(run_results::results))
        .route("/v1/runs/{id}/conclusions", get(run_results::conclusions))
        .route("/v1/runs/{id}/items", get(run_results::items))
        .route("/v1/runs/{id}/report", get(run_results::report))
        .route("/v1/runs/{id}/cancel", post(runs::cancel))
        .route("/v1/runs/{id}/resume", post(runs::resume))
        .route("/v1/runs/{id}/budget", post(run_upkeep::raise_budget))
        .route("/v1/runs/{id}/name", post(run_upkeep::rename))
        .route("/v1/runs/{id}/archive", post(run_upkeep::archive))
        .route("/v1/runs/{id}/restore", post(run_upkeep::restore))
        .route("/v1/runs/{id}/agreement", post(agreement::check))
        .route("/v1/runs/{id}/disagreements", get(agreement::disagreements))
        .route("/v1/runs/{id}/safety", post(safety::add_check))
        .route("/v1/runs/{id}/studies", get(studies::list).post(studies::create))
        .route("/v1/runs/{id}/studies/{study}", get(studies::show))
        .route("/v1/runs/{id}/studies/{study}/sheets", post(study_files::import_sheets))
        .route("/v1/runs/{id}/studies/{study}/raters/{rater}/sheet", get(study_files::export_sheet))
        .route("/v1/runs/{id}/studies/{study}/raters/{rater}/revoke", post(study_shares::revoke))
        .route("/v1/runs/{id}/studies/{study}/raters/{rater}/reissue", post(study_shares::reissue))
        .route("/v1/runs/{id}/studies/{study}/raters/{rater}/hand-on", post(study_shares::hand_on))
        .route("/v1/runs/{id}/studies/{study}/add", post(studies::add))
        .route("/v1/runs/{id}/studies/{study}/archive", post(study_shares::archive))
        .route("/v1/runs/{id}/studies/{study}/restore", post(study_shares::restore))
        .route("/v1/runs/{id}/study-plan", post(studies::plan))
        .route("/v1/runs/{id}/ratings", get(study_files::export_ratings))
        .route("/", get(organiser::run_list))
        .route("/preview", post(pages::preview::show))
        .route("/runs/{id}", get(organiser::run))
        .route("/runs/{id}/studies/{study}", get(study::show))
        .route("/login", get(login::go_on).post(login::log_in))
        .route("/logout", post(login::log_out))
        .route("/rate/{token}", get(rater::overview))
        .route("/rate/{token}/{place}", get(rater::show).post(rater::save))
        // Each route limits the size of its own body.
        .layer(DefaultBodyLimit::disable())
        .layer(map_request(move |request: Request| async move { pace::enforce(request, client_timeout) }))
        .layer(from_fn_with_state(app.clone(), admission::check))
        .layer(from_fn_with_state(app.clone(), responses::finish))
        .with_state(app.clone())
}
