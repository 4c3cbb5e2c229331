//! `/healthz` and `/metrics`.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::domain::notice::Refusal;
use crate::server::error::ApiError;
use crate::server::state::App;

/// Whether the server is up
#[utoipa::path(
    get, path = "/healthz", tag = "observe", security(()),
    responses((status = 200, description = "It is", body = Object)),
)]
pub async fn health() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

/// Metrics for Prometheus
#[utoipa::path(
    get, path = "/metrics", tag = "observe",
    responses((status = 200, description = "Text", body = String, content_type = "text/plain")),
)]
pub async fn metrics(State(app): State<App>) -> Result<impl IntoResponse, ApiError> {
    app.metrics.copy_endpoint_counts(&app.pool);
    app.metrics.grades_pending.set(app.grading.pending_count() as i64);
    app.metrics.runs_active.set(app.runs.active_count() as i64);
    let text = app.metrics.as_text().map_err(Refusal::from_defect)?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}
