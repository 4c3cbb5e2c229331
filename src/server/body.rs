//! Request bodies, within limits on size and time.

use std::fmt;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::ApiError;
use super::field_faults;
use crate::domain::notice::{Language, Wording, Words, kinds};
use crate::input::ValueTree;
use crate::text::excerpt::excerpt;

pub const LARGEST_FORM: usize = 256 << 10;
pub const LARGEST_JSON: usize = 2 << 20;
pub const LARGEST_BATCH: usize = 16 << 20;
pub const LARGEST_UPLOAD: usize = 256 << 20;
/// A client reads the refusal only once it has sent everything, so an excess up to this size is heard out.
const LARGEST_EXCESS: usize = LARGEST_UPLOAD / 4;
const READ_WITHIN: Duration = Duration::from_secs(30);
const UPLOAD_WITHIN: Duration = Duration::from_secs(300);
const MOST_PARTS: usize = 300;
const LONGEST_SYNTAX_ERROR: usize = 200;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A field of a multipart form.
pub struct FormPart {
    pub name: String,
    pub file_name: Option<String>,
    pub bytes: Bytes,
}

pub async fn bytes(body: Body, limit: usize) -> Result<Vec<u8>, ApiError> {
    let time = if limit > LARGEST_BATCH { UPLOAD_WITHIN } else { READ_WITHIN };
    within(time, read_up_to(limit, body)).await
}

async fn read_up_to(limit: usize, body: Body) -> Result<Vec<u8>, ApiError> {
    let mut body = Limited::new(body, limit + LARGEST_EXCESS);
    let mut bytes = Vec::new();
    let mut size = 0;
    while let Some(frame) = body.frame().await {
        let frame = match frame {
            Ok(frame) => frame,
            Err(error) if error.is::<LengthLimitError>() => return Err(too_large(limit)),
            Err(_) => return Err(ApiError::bad_request(BodyRefusal::BrokeOff)),
        };
        let Some(chunk) = frame.data_ref() else { continue };
        size += chunk.len();
        if size <= limit {
            bytes.extend_from_slice(chunk);
        }
    }
    if size > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

async fn within<T>(time: Duration, reading: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    match tokio::time::timeout(time, reading).await {
        Ok(outcome) => outcome,
        Err(_) => Err(ApiError::new(StatusCode::REQUEST_TIMEOUT, BodyRefusal::TooSlow { seconds: time.as_secs() })),
    }
}

fn too_large(limit: usize) -> ApiError {
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, BodyRefusal::TooLarge { kibibytes: limit >> 10 })
}

pub fn parse_json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, ApiError> {
    serde_json::from_slice(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)).map_err(|error| {
        if error.is_data() {
            return ApiError::bad_request(BodyRefusal::NotAnObject);
        }
        ApiError::bad_request(BodyRefusal::NotJson { problem: SyntaxFault::of(&error) })
    })
}

pub async fn json<T: DeserializeOwned>(body: Body, limit: usize) -> Result<T, ApiError> {
    fields(parse_json(&bytes(body, limit).await?)?)
}

/// Reads a request that is a JSON object. A refusal names the field at fault.
pub fn fields<T: DeserializeOwned>(value: Value) -> Result<T, ApiError> {
    if !value.is_object() {
        return Err(ApiError::bad_request(BodyRefusal::NotAnObject));
    }
    serde_path_to_error::deserialize(ValueTree::from(value)).map_err(field_faults::refusal)
}

pub async fn form(body: Body) -> Result<IndexMap<String, String>, ApiError> {
    let bytes = bytes(body, LARGEST_FORM).await?;
    Ok(url::form_urlencoded::parse(&bytes).into_owned().collect())
}

pub fn is_multipart(request: &Request) -> bool {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    content_type.is_some_and(|value| value.as_bytes().starts_with(b"multipart/form-data"))
}

/// Leaves out the fields that a browser sends although they were left empty, but not a chosen file that is empty.
/// The router limits the size.
pub async fn parts(request: Request) -> Result<Vec<FormPart>, ApiError> {
    within(UPLOAD_WITHIN, read_parts(request)).await
}

async fn read_parts(request: Request) -> Result<Vec<FormPart>, ApiError> {
    let form = Multipart::from_request(request, &()).await;
    let mut form = form.map_err(|_| ApiError::bad_request(BodyRefusal::MalformedForm))?;
    let mut parts = Vec::new();
    while let Some(field) = form.next_field().await.map_err(unreadable_part)? {
        if parts.len() == MOST_PARTS {
            return Err(ApiError::bad_request(BodyRefusal::TooManyParts { most: MOST_PARTS }));
        }
        let name = field.name().unwrap_or_default().to_owned();
        let file_name = field.file_name().map(str::to_owned);
        let bytes = field.bytes().await.map_err(unreadable_part)?;
        let is_a_chosen_file = file_name.as_ref().is_some_and(|name| !name.is_empty());
        if is_a_chosen_file || !bytes.is_empty() {
            parts.push(FormPart { name, file_name, bytes });
        }
    }
    Ok(parts)
}

fn unreadable_part(error: MultipartError) -> ApiError {
    if error.status() == StatusCode::PAYLOAD_TOO_LARGE {
        too_large(LARGEST_UPLOAD)
    } else {
        ApiError::bad_request(BodyRefusal::MalformedForm)
    }
}

/// The English words are the parser's. The Chinese ones are made from the place that it tells.
#[derive(Debug, Clone)]
struct SyntaxFault {
    parser_words: String,
    line: usize,
    byte: usize,
    is_cut_short: bool,
}

impl SyntaxFault {
    fn of(error: &serde_json::Error) -> Self {
        Self {
            parser_words: excerpt(&error.to_string(), LONGEST_SYNTAX_ERROR),
            line: error.line(),
            byte: error.column(),
            is_cut_short: error.is_eof(),
        }
    }
}

impl Words for SyntaxFault {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        match wording.language {
            Language::English => out.write_str(&self.parser_words),
            Language::Chinese if self.is_cut_short => out.write_str("内容为空或不完整"),
            Language::Chinese => write!(out, "第 {} 行第 {} 个字节附近有误", self.line, self.byte),
        }
    }
}

kinds! {
    enum BodyRefusal {
        TooLarge { kibibytes: usize } => {
            en: "the body is larger than {kibibytes} KiB, the most that this route takes",
            zh: "提交的内容超过了此处的上限 {kibibytes} KiB",
        }
        TooSlow { seconds: u64 } => {
            en: "the body did not arrive within {seconds} seconds",
            zh: "提交的内容未能在 {seconds} 秒内传完",
        }
        BrokeOff => {
            en: "the body broke off",
            zh: "提交的内容在传输中途断开",
        }
        NotJson { problem: SyntaxFault } => {
            en: "the body is not a JSON object in UTF-8: {problem}",
            zh: "提交的内容不是 UTF-8 编码的 JSON 对象：{problem}",
        }
        NotAnObject => {
            en: "it must be a JSON object",
            zh: "必须是一个 JSON 对象",
        }
        TooManyParts { most: usize } => {
            en: "the form has more than {most} fields",
            zh: "表单的字段超过了 {most} 个",
        }
        MalformedForm => {
            en: "the body is not a whole multipart form; send it as multipart/form-data, with the boundary that its \
                 Content-Type names",
            zh: "提交的内容不是完整的表单；请以 multipart/form-data 发送，并使用 Content-Type 中指明的分隔符",
        }
    }
}
