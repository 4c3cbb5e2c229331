//! Errors as JSON that name the field.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::notice::Refusal;

#[derive(Debug, Clone)]
pub struct ApiError {
    pub status: StatusCode,
    pub message: String,
    pub field: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ErrorBody {
    error: ErrorDetail,
}

#[derive(Serialize, ToSchema)]
struct ErrorDetail {
    /// The status in words, such as `bad_request`.
    code: String,
    message: String,
    /// The part of the request that is at fault, such as `messages[2].role`.
    field: Option<String>,
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), field: None }
    }

    pub fn field(field: impl Into<String>, problem: impl std::fmt::Display) -> Self {
        Self { field: Some(field.into()), ..Self::new(StatusCode::BAD_REQUEST, format!("{problem:#}")) }
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
    }

    pub fn busy(message: &str) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, format!("{message}; try again shortly"))
    }

    /// For a field of an entry of a list.
    pub fn within(self, place: &str) -> Self {
        Self { field: Some(self.field.map_or(place.to_owned(), |field| format!("{place}.{field}"))), ..self }
    }
}

impl From<Refusal> for ApiError {
    fn from(error: Refusal) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}"))
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let code = self.status.canonical_reason().unwrap_or_default().to_lowercase().replace(' ', "_");
        let body = ErrorBody { error: ErrorDetail { code, message: self.message.clone(), field: self.field.clone() } };
        let advice = match self.status {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some([(header::RETRY_AFTER, "5")]),
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            _ => None,
        };
        // The extension lets a browser be shown a page in its place.
        (self.status, advice, axum::Extension(self), Json(body)).into_response()
    }
}
