//! Finishes every response: the words of its error, the headers that protect it, its log line and its metrics.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;

use super::error_responses::{self, ErrorFormat};
use crate::server::audience::Audience;
use crate::server::state::App;
use crate::text::excerpt::excerpt;

const PROTECTIONS: [(HeaderName, &str); 4] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::REFERRER_POLICY, "same-origin"),
];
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
    if status.is_client_error() || status.is_server_error() {
        response = error_responses::worded(&app, &response, &audience, error_format);
    }
    for (name, value) in PROTECTIONS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }

    let seconds = began_at.elapsed().as_secs_f64();
    let method = excerpt(method.as_str(), LONGEST_LOGGED_METHOD);
    tracing::info!(method, route, status = status.as_u16(), seconds, "request");
    app.metrics.count_request(route, status, seconds);
    response
}
