//! `/healthz` and `/metrics`.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::domain::notice::Refusal;
use crate::server::error::ApiError;
use crate::server::headers;
use crate::server::state::{App, MetricsFormat};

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
    responses((
        status = 200, description = "Prometheus's text format 0.0.4, or OpenMetrics 1.0.0 if `Accept` prefers that",
        content((String = "text/plain"), (String = "application/openmetrics-text"))
    )),
)]
pub async fn metrics(State(app): State<App>, request_headers: HeaderMap) -> Result<impl IntoResponse, ApiError> {
    app.metrics.copy_endpoint_counts(&app.pool);
    app.metrics.grades_pending.set(app.grading.pending_count() as i64);
    app.metrics.runs_active.set(app.runs.active_count() as i64);
    app.metrics.heavy_jobs_going.set(app.lanes.heavy_jobs_going() as i64);
    app.metrics.heavy_jobs_waiting.set(app.lanes.heavy_jobs_waiting() as i64);
    let format = preferred_format(headers::text(&request_headers, header::ACCEPT).unwrap_or_default());
    let text = app.metrics.as_text(format).map_err(Refusal::from_defect)?;
    Ok(([(header::CONTENT_TYPE, format.content_type()), (header::VARY, "accept")], text))
}

/// Every scraper reads the older format, so OpenMetrics goes only to one that names it.
fn preferred_format(accept: &str) -> MetricsFormat {
    let open_metrics = quality_of("application/openmetrics-text", accept);
    if open_metrics > 0.0 && open_metrics >= quality_of("text/plain", accept) {
        MetricsFormat::OpenMetrics
    } else {
        MetricsFormat::PrometheusText
    }
}

/// The highest `q` with which an `Accept` header names the media type, or 0 if it does not.
fn quality_of(media_type: &str, accept: &str) -> f64 {
    let mut highest = 0.0_f64;
    for entry in accept.split(',') {
        let mut parts = entry.split(';').map(str::trim);
        if parts.next().is_some_and(|name| name.eq_ignore_ascii_case(media_type)) {
            let quality = parts.find_map(|parameter| parameter.strip_prefix("q=")?.parse().ok());
            highest = highest.max(quality.unwrap_or(1.0));
        }
    }
    highest
}
