//! What surrounds every request: its log line, its metrics, the headers that protect it, and the form of its error.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use axum::Json;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use serde_json::{Value, json};

use super::render::Reader;
use super::{ApiError, App, guard};
use crate::domain::notice::Refusal;

type By<M, const N: usize> = Family<[(&'static str, String); N], M>;

pub struct Metrics {
    registry: Registry,
    requests: By<Counter, 2>,
    seconds: By<Histogram, 1>,
    pub grades: By<Counter, 1>,
    pub ratings: Counter,
    upstream: By<Counter, 1>,
    throttled: By<Counter, 1>,
    pending: Gauge,
    runs: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let seconds: By<Histogram, 1> =
            Family::new_with_constructor(|| Histogram::new([0.001, 0.01, 0.1, 1.0, 5.0, 20.0, 60.0, 300.0]));
        let (requests, grades, ratings, upstream, throttled, pending, runs) = Default::default();
        let mut it = Self {
            registry: Registry::with_prefix("clinjudge"),
            requests,
            seconds,
            grades,
            ratings,
            upstream,
            throttled,
            pending,
            runs,
        };
        it.registry.register("http_requests", "Requests answered", it.requests.clone());
        it.registry.register("http_request_seconds", "Time to answer", it.seconds.clone());
        it.registry.register("grades", "Dialogues graded, repeats of a recent request aside", it.grades.clone());
        it.registry.register("ratings", "Ratings stored from the rating page", it.ratings.clone());
        it.registry.register("upstream_requests", "Requests sent to model endpoints", it.upstream.clone());
        it.registry.register("upstream_throttled", "Those that got a 429", it.throttled.clone());
        it.registry.register("grades_pending", "Dialogues being graded", it.pending.clone());
        it.registry.register("runs_active", "Runs that are going or waiting", it.runs.clone());
        it
    }
}

/// Whether the server is up
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200, description = "It is", body = Object)))]
pub async fn health() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "Text", body = String, content_type = "text/plain")))]
pub async fn metrics(State(app): State<App>) -> Result<impl IntoResponse, ApiError> {
    let metrics = &app.metrics;
    for link in app.pool.links() {
        for (family, count) in [(&metrics.upstream, &link.requests), (&metrics.throttled, &link.throttled)] {
            family
                .get_or_create(&[("endpoint", link.name.replace(['"', '\\', '\n'], "_"))])
                .inner()
                .store(count.load(Relaxed), Relaxed);
        }
    }
    metrics.pending.set(app.grader.pending() as i64);
    metrics.runs.set(app.runs.active() as i64);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &metrics.registry).map_err(Refusal::from_defect)?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}

/// Only the route's pattern is logged: a path can hold a rater's secret, and an error can quote a case.
pub async fn around(State(app): State<App>, request: Request, next: Next) -> Response {
    let (start, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let wants_a_page = guard::text(request.headers(), "accept").is_some_and(|it| it.starts_with("text/html"));
    let reader = wants_a_page.then(|| Reader::new(request.headers(), request.uri()));
    let mut response = next.run(request).await;
    let status = response.status();
    if status.is_client_error() || status.is_server_error() {
        let unexplained = || match status.as_u16() {
            400 => ApiError::field("path", "a part of the path is malformed; studies, raters and places go by number"),
            _ => ApiError::new(status, status.canonical_reason().unwrap_or_default().to_lowercase()),
        };
        let (refusal, allowed) = (
            response.extensions().get::<ApiError>().cloned().unwrap_or_else(unexplained),
            response.headers().get(header::ALLOW).cloned(),
        );
        response =
            reader.and_then(|reader| app.pages.error(&reader, &refusal)).unwrap_or_else(|| refusal.into_response());
        response.headers_mut().extend(allowed.map(|allowed| (header::ALLOW, allowed)));
    }
    let protections = [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    response.headers_mut().extend(protections.map(|(name, value)| (name, HeaderValue::from_static(value))));
    let seconds = start.elapsed().as_secs_f64();
    tracing::info!(
        method = crate::text::excerpt::excerpt(method.as_str(), 10),
        route,
        status = status.as_u16(),
        seconds,
        "request"
    );
    app.metrics.seconds.get_or_create(&[("route", route.clone())]).observe(seconds);
    app.metrics.requests.get_or_create(&[("route", route), ("status", status.as_u16().to_string())]).inc();
    response
}
