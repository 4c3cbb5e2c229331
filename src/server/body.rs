//! Request bodies, within limits on size and time.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ApiError;

pub const LARGEST_FORM: usize = 256 << 10;
pub const LARGEST_JSON: usize = 2 << 20;
pub const LARGEST_BATCH: usize = 16 << 20;
pub const LARGEST_UPLOAD: usize = 256 << 20;
const READ_WITHIN: Duration = Duration::from_secs(30);
const UPLOAD_WITHIN: Duration = Duration::from_secs(300);
const MOST_PARTS: usize = 300;

/// A field of a multipart form.
pub struct Part {
    pub name: String,
    pub file_name: Option<String>,
    pub bytes: Bytes,
}

fn too_large(limit: usize) -> ApiError {
    ApiError::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        format!("the body is larger than {} KiB, the most that this route takes", limit >> 10),
    )
}

async fn within<T>(limit: usize, reading: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    let time = if limit > LARGEST_BATCH { UPLOAD_WITHIN } else { READ_WITHIN };
    let late = || {
        Err(ApiError::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("the body did not arrive within {} seconds", time.as_secs()),
        ))
    };
    tokio::time::timeout(time, reading).await.unwrap_or_else(|_| late())
}

pub async fn bytes(body: Body, limit: usize) -> Result<Vec<u8>, ApiError> {
    within(limit, async {
        let (mut chunks, mut bytes, mut size) = (body.into_data_stream(), Vec::new(), 0);
        // A client reads the refusal only once it has sent everything, so a moderate excess is heard out.
        while size <= limit + LARGEST_UPLOAD / 4
            && let Some(chunk) = chunks.next().await
        {
            let chunk = chunk.map_err(|_| ApiError::new(StatusCode::BAD_REQUEST, "the body broke off"))?;
            size += chunk.len();
            bytes.extend_from_slice(if size <= limit { &chunk } else { &[] });
        }
        if size > limit { Err(too_large(limit)) } else { Ok(bytes) }
    })
    .await
}

pub fn json(bytes: &[u8]) -> Result<Value, ApiError> {
    json_as(bytes)
}

pub fn json_as<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, ApiError> {
    let malformed = |error: serde_json::Error| {
        format!("the body is not a JSON object in UTF-8: {}", crate::text::excerpt::excerpt(&error.to_string(), 200))
    };
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
        .map_err(|error| ApiError::new(StatusCode::BAD_REQUEST, malformed(error)))
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, ApiError> {
    if !value.is_object() {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, "it must be a JSON object"));
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, problem) =
            (error.path().to_string(), crate::text::excerpt::excerpt(&error.inner().to_string(), 300));
        let missing = problem.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`'));
        match missing {
            Some(name) if path == "." => ApiError::field(name, &problem),
            Some(name) => ApiError::field(format!("{path}.{name}"), &problem),
            None => ApiError::field(&path, format!("{path}: {problem}")),
        }
    })
}

pub fn is_multipart(request: &Request) -> bool {
    request.headers().get(header::CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"multipart/form-data"))
}

/// Without the fields that a browser sends although they were left empty.
pub async fn parts(request: Request) -> Result<Vec<Part>, ApiError> {
    within(LARGEST_UPLOAD, async {
        let mut form = Multipart::from_request(request, &())
            .await
            .map_err(|it| ApiError::new(StatusCode::BAD_REQUEST, it.body_text()))?;
        let broken = |error: axum::extract::multipart::MultipartError| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(LARGEST_UPLOAD),
            _ => ApiError::new(StatusCode::BAD_REQUEST, error.body_text()),
        };
        let mut parts = Vec::new();
        while let Some(field) = form.next_field().await.map_err(broken)? {
            if parts.len() == MOST_PARTS {
                return Err(ApiError::new(
                    StatusCode::BAD_REQUEST,
                    format!("the form has more than {MOST_PARTS} fields"),
                ));
            }
            let (name, file_name) = (field.name().unwrap_or_default().to_owned(), field.file_name().map(str::to_owned));
            let bytes = field.bytes().await.map_err(broken)?;
            parts.extend((!bytes.is_empty()).then_some(Part { name, file_name, bytes }));
        }
        Ok(parts)
    })
    .await
}

pub async fn form(body: Body) -> Result<indexmap::IndexMap<String, String>, ApiError> {
    Ok(url::form_urlencoded::parse(&bytes(body, LARGEST_FORM).await?).into_owned().collect())
}
