//! Request bodies, within limits on their size.

use std::fmt;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{HeaderMap, StatusCode, header};
use http_body_util::BodyExt;
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::allowance::Share;
use super::error::ApiError;
use super::field_faults;
use super::pace::{SLOWEST_BYTES_A_SECOND, TooSlow};
use crate::domain::notice::{Language, Wording, Words, kinds};
use crate::input::ValueTree;
use crate::text::excerpt::excerpt;

pub const LARGEST_FORM: usize = 256 << 10;
pub const LARGEST_JSON: usize = 2 << 20;
pub const LARGEST_BATCH: usize = 16 << 20;
/// A body that passes its limit by more than this is not heard out.
pub const LARGEST_EXCESS: u64 = 64 << 20;
const MOST_PARTS: usize = 300;
const LONGEST_SYNTAX_ERROR: usize = 200;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A field of a multipart form.
pub struct FormPart {
    pub name: String,
    pub file_name: Option<String>,
    pub bytes: Bytes,
}

/// The body's bytes are added to the `share`, if there is one.
pub async fn bytes(mut body: Body, limit: usize, share: Option<&mut Share>) -> Result<Vec<u8>, ApiError> {
    let bytes = read_up_to(limit, &mut body, share).await;
    if bytes.is_err() {
        hear_out(body, limit as u64).await;
    }
    bytes
}

async fn read_up_to(limit: usize, body: &mut Body, mut share: Option<&mut Share>) -> Result<Vec<u8>, ApiError> {
    let mut bytes = Vec::new();
    while let Some(chunk) = next_chunk(body).await? {
        if bytes.len() + chunk.len() > limit {
            return Err(too_large(limit));
        }
        if let Some(share) = &mut share {
            share.grow_by(chunk.len() as u64)?;
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub async fn next_chunk(body: &mut Body) -> Result<Option<Bytes>, ApiError> {
    match body.frame().await {
        None => Ok(None),
        Some(Ok(frame)) => Ok(Some(frame.into_data().unwrap_or_default())),
        Some(Err(error)) => Err(match TooSlow::among_the_causes_of(&error) {
            Some(TooSlow { timeout }) => {
                let refusal = BodyRefusal::TooSlow { seconds: timeout.as_secs(), bytes: SLOWEST_BYTES_A_SECOND };
                ApiError::new(StatusCode::REQUEST_TIMEOUT, refusal)
            }
            None => ApiError::bad_request(BodyRefusal::BrokeOff),
        }),
    }
}

/// A client reads a refusal only once it has sent everything, so the rest is let through unless it is far too much.
pub async fn hear_out(mut body: Body, limit: u64) {
    let mut heard = 0;
    while heard <= limit + LARGEST_EXCESS
        && let Ok(Some(chunk)) = next_chunk(&mut body).await
    {
        heard += chunk.len() as u64;
    }
}

fn too_large(limit: usize) -> ApiError {
    let (size, unit) = if limit >= 1 << 20 { (limit >> 20, "MiB") } else { (limit >> 10, "KiB") };
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, BodyRefusal::TooLarge { size, unit })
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
    fields(parse_json(&bytes(body, limit, None).await?)?)
}

/// Reads a request that is a JSON object. A refusal names the field at fault.
pub fn fields<T: DeserializeOwned>(value: Value) -> Result<T, ApiError> {
    if !value.is_object() {
        return Err(ApiError::bad_request(BodyRefusal::NotAnObject));
    }
    serde_path_to_error::deserialize(ValueTree::from(value)).map_err(field_faults::refusal)
}

pub async fn form(body: Body) -> Result<IndexMap<String, String>, ApiError> {
    let bytes = bytes(body, LARGEST_FORM, None).await?;
    Ok(url::form_urlencoded::parse(&bytes).into_owned().collect())
}

pub fn is_multipart(request_headers: &HeaderMap) -> bool {
    let content_type = request_headers.get(header::CONTENT_TYPE);
    content_type.is_some_and(|value| value.as_bytes().starts_with(b"multipart/form-data"))
}

/// Leaves out the fields that a browser sends although they were left empty, but not a chosen file that is empty.
pub async fn parts(request: Request) -> Result<Vec<FormPart>, ApiError> {
    let form = Multipart::from_request(request, &()).await;
    let mut form = form.map_err(malformed_form)?;
    let mut parts = Vec::new();
    while let Some(field) = form.next_field().await.map_err(malformed_form)? {
        if parts.len() == MOST_PARTS {
            return Err(ApiError::bad_request(BodyRefusal::TooManyParts { most: MOST_PARTS }));
        }
        let name = field.name().unwrap_or_default().to_owned();
        let file_name = field.file_name().map(str::to_owned);
        let bytes = field.bytes().await.map_err(malformed_form)?;
        let is_a_chosen_file = file_name.as_ref().is_some_and(|name| !name.is_empty());
        if is_a_chosen_file || !bytes.is_empty() {
            parts.push(FormPart { name, file_name, bytes });
        }
    }
    Ok(parts)
}

fn malformed_form<E>(_: E) -> ApiError {
    ApiError::bad_request(BodyRefusal::MalformedForm)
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
        TooLarge { size: usize, unit: &'static str } => {
            en: "the body is larger than {size} {unit}, the most that this route takes; shorten or split it",
            zh: "提交的内容超过了此处的上限 {size} {unit}；请缩短，或分几次提交",
        }
        TooSlow { seconds: u64, bytes: u64 } => {
            en: "the body stalled for {seconds} s, or came at less than {bytes} bytes a second; send it again",
            zh: "提交的内容停顿了 {seconds} 秒，或传输速度低于每秒 {bytes} 字节；请检查网络后重新提交",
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
