//! Finishes every response: the words of its error, the headers that protect it, its log line and its metrics.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use super::error_responses::{self, ErrorFormat};
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::log;
use crate::server::state::App;
use crate::text::excerpt::excerpt;

const PROTECTIONS: [(HeaderName, &str); 4] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::REFERRER_POLICY, "same-origin"),
];
/// These say that one of the server's limits was reached.
const LIMIT_STATUSES: [StatusCode; 3] =
    [StatusCode::PAYLOAD_TOO_LARGE, StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE];
/// A client can make up a method of any length.
const LONGEST_LOGGED_METHOD: usize = 10;

pub async fn finish(State(app): State<App>, request: Request, next: Next) -> Response {
    let began_at = Instant::now();
    let method = request.method().clone();
    // Only the route's pattern is logged: a path can hold a rater's secret, and an error can quote a case.
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let audience = Audience::new(request.headers(), request.uri());
    let error_format = ErrorFormat::wanted_by(request.headers());

    let mut response = next.run(request).await;
    let status = response.status();
    let cause = response.extensions().get::<ApiError>().map(|error| log::cause(&error.message));
    if status.is_client_error() || status.is_server_error() {
        response = error_responses::worded(&app, &response, &audience, error_format);
    }
    for (name, value) in PROTECTIONS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }

    let seconds = began_at.elapsed().as_secs_f64();
    let method = excerpt(method.as_str(), LONGEST_LOGGED_METHOD);
    if LIMIT_STATUSES.contains(&status) {
        tracing::warn!(method, route, status = status.as_u16(), seconds, cause, "request");
    } else if status.is_server_error() {
        tracing::error!(method, route, status = status.as_u16(), seconds, cause, "request");
    } else {
        tracing::info!(method, route, status = status.as_u16(), seconds, "request");
    }
    app.metrics.count_request(route, status, seconds);
    response
}
