//! Reads a submission from a multipart form or from JSON.

use axum::body::Bytes;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Number, Value, json};

use super::known_names::{self, LONGEST_QUOTED_NAME};
use super::stored::{StoredUpload, Submission, SubmittedChoices, UploadRole};
use super::unmasked_uploads::name_without_identifiers;
use crate::domain::notice::{FrontEnd, Setting, kinds};
use crate::server::body::{self, FormPart};
use crate::server::error::ApiError;
use crate::server::headers;
use crate::server::run_form::{self, Input};
use crate::server::state::run_files;
use crate::server::upload::Upload;
use crate::settings::config::Config;
use crate::text::digest;
use crate::text::excerpt::excerpt;
use crate::text::file_name::safe_for_a_file;

/// A program may also call the lists by these names.
const OTHER_NAMES_OF_LISTS: [&str; 5] = ["column", "model", "judge", "revisions", "slices"];
const IDEMPOTENCY_FIELD: &str = "idempotency_key";
const MOST_FIELDS: usize = 100;
/// A form's field of more bytes than this is neither a number nor a truth value.
const LONGEST_SCALAR: usize = 100;

/// A submission that has been read, and is not yet stored.
pub struct ReceivedSubmission {
    pub submission: Submission,
    /// The contents of the submission's files, in their order.
    pub contents: Vec<Bytes>,
    pub idempotency_key: Option<String>,
}

/// A request's body, sorted into files and the rest.
#[derive(Default)]
struct SortedBody {
    uploads: Vec<ReceivedUpload>,
    fields: Map<String, Value>,
}

struct ReceivedUpload {
    role: UploadRole,
    name: String,
    bytes: Bytes,
}

/// How a form's field is read.
enum FieldType {
    /// It may be repeated.
    List,
    /// It stays text, even where it looks like a number.
    Text,
    Scalar,
}

impl FieldType {
    fn of(field: &str) -> Self {
        match run_form::input_of(field) {
            Some(Input::Lines | Input::Several(_)) => Self::List,
            Some(Input::Text | Input::One(_) | Input::OneOrNone(_)) => Self::Text,
            None if OTHER_NAMES_OF_LISTS.contains(&field) => Self::List,
            None if field == IDEMPOTENCY_FIELD => Self::Text,
            _ => Self::Scalar,
        }
    }
}

pub fn read(request: Upload, front_end: FrontEnd, config: &Config) -> Result<ReceivedSubmission, ApiError> {
    let key_in_header = headers::text(request.headers(), "idempotency-key").filter(|key| !key.is_empty());
    let key_in_header = key_in_header.map(str::to_owned);
    let SortedBody { mut uploads, fields } = if body::is_multipart(request.headers()) {
        sort_form(request.into_parts()?, front_end)?
    } else {
        sort_json(&request.into_bytes()?)?
    };

    let mut choices: SubmittedChoices = body::fields(Value::Object(fields.clone()))?;
    check_field_names(&fields, &choices)?;
    check_upload_counts(&uploads)?;
    uploads.iter().try_for_each(ReceivedUpload::check_it_has_content)?;
    let key_in_body = choices.idempotency_key.take();

    let is_masked =
        choices.privacy().masks(config) || uploads.iter().any(|upload| upload.role == UploadRole::Identifiers);
    if is_masked {
        for upload in &mut uploads {
            upload.name = name_without_identifiers(upload.role, &upload.name);
        }
    }
    let files = uploads.iter().enumerate().map(|(position, upload)| upload.stored_at(position)).collect();
    let is_from_a_page = front_end == FrontEnd::Page;
    Ok(ReceivedSubmission {
        submission: Submission {
            format: run_files::FORMAT,
            choices,
            files,
            is_from_a_page,
            has_added_safety: false,
            is_masked,
        },
        contents: uploads.into_iter().map(|upload| upload.bytes).collect(),
        idempotency_key: key_in_header.or(key_in_body),
    })
}

fn sort_form(parts: Vec<FormPart>, front_end: FrontEnd) -> Result<SortedBody, ApiError> {
    let mut sorted = SortedBody::default();
    for FormPart { name, file_name, bytes } in parts {
        if let Some(role) = UploadRole::of_field(&name) {
            sorted.uploads.push(ReceivedUpload { role, name: file_name.unwrap_or(name), bytes });
            continue;
        }
        if bytes.len() > body::LARGEST_FORM {
            return Err(refuse_field(&name, SubmittedFormRefusal::TooMuch));
        }
        let text = String::from_utf8_lossy(&bytes);
        match FieldType::of(&name) {
            FieldType::List => {
                if let Value::Array(list) = sorted.fields.entry(name).or_insert(json!([])) {
                    list.extend(entries(&text, front_end));
                }
            }
            FieldType::Text => _ = sorted.fields.insert(name, text.into()),
            FieldType::Scalar => _ = sorted.fields.insert(name, scalar(&text).unwrap_or_else(|| text.into())),
        }
    }
    Ok(sorted)
}

/// A program repeats the field of a list. A page has one box for it, with an entry on each line.
fn entries(text: &str, front_end: FrontEnd) -> Vec<Value> {
    if front_end != FrontEnd::Page {
        return vec![text.into()];
    }
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Value::from).collect()
}

/// A browser sends a number as it was typed, so `.5` and `010` are numbers too, although JSON has no such forms.
fn scalar(text: &str) -> Option<Value> {
    if text.len() > LONGEST_SCALAR {
        return None;
    }
    if let Ok(value) = serde_json::from_str(text) {
        return Some(value);
    }
    if let Ok(integer) = text.parse::<u64>() {
        return Some(integer.into());
    }
    text.parse().ok().and_then(Number::from_f64).map(Value::Number)
}

fn sort_json(bytes: &[u8]) -> Result<SortedBody, ApiError> {
    // The files stay text: as parsed JSON they would take many times their size.
    let object: IndexMap<String, &RawValue> = body::parse_json(bytes)?;
    let mut sorted = SortedBody::default();
    for (name, raw) in object {
        let json = raw.get();
        if json == "null" {
            continue;
        }
        if let Some(role) = UploadRole::of_field(&name) {
            let is_a_string = json.starts_with('"');
            let text = if is_a_string { parse_field(&name, json)? } else { json.to_owned() };
            sorted.uploads.push(ReceivedUpload { role, name, bytes: text.into() });
        } else if json.len() > body::LARGEST_FORM || sorted.fields.len() > MOST_FIELDS {
            return Err(refuse_field(&name, SubmittedFormRefusal::TooMuch));
        } else {
            let value = parse_field(&name, json)?;
            sorted.fields.insert(name, value);
        }
    }
    Ok(sorted)
}

/// The body's syntax has been checked, but not what its escapes and numbers stand for.
fn parse_field<T: DeserializeOwned>(name: &str, json: &str) -> Result<T, ApiError> {
    serde_json::from_str(json).map_err(|_| refuse_field(name, SubmittedFormRefusal::UnreadableValue))
}

fn refuse_field(name: &str, refusal: SubmittedFormRefusal) -> ApiError {
    ApiError::bad_field(excerpt(name, LONGEST_QUOTED_NAME), refusal)
}

fn check_field_names(fields: &Map<String, Value>, choices: &SubmittedChoices) -> Result<(), ApiError> {
    let choices = json!(choices);
    let mut known: Vec<&str> = choices.as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
    known.extend(run_form::controls().map(|control| -> &str { control.field() }));
    known.extend(OTHER_NAMES_OF_LISTS);
    known.push(IDEMPOTENCY_FIELD);
    known.extend(UploadRole::ALL.map(UploadRole::field));
    fields.keys().try_for_each(|name| known_names::check(name, name, known.iter().copied()))
}

fn check_upload_counts(uploads: &[ReceivedUpload]) -> Result<(), ApiError> {
    for role in UploadRole::ALL {
        let count = uploads.iter().filter(|upload| upload.role == role).count();
        let is_allowed = match role {
            UploadRole::Data => count == 1,
            UploadRole::Answers => true,
            _ => count <= 1,
        };
        if !is_allowed {
            let refusal = SubmittedFormRefusal::NotOneFile { setting: role.setting() };
            return Err(ApiError::bad_field(role.field(), refusal));
        }
    }
    Ok(())
}

impl ReceivedUpload {
    fn check_it_has_content(&self) -> Result<(), ApiError> {
        if !self.bytes.is_empty() {
            return Ok(());
        }
        let file = excerpt(&self.name, LONGEST_QUOTED_NAME);
        let refusal = SubmittedFormRefusal::EmptyFile { file, setting: self.role.setting() };
        Err(ApiError::bad_field(self.role.field(), refusal))
    }

    /// Each file gets a folder, since a file's own name can stand for a model, and two can be equal.
    fn stored_at(&self, position: usize) -> StoredUpload {
        let without_folders = self.name.rsplit(['/', '\\']).next().unwrap_or_default();
        StoredUpload {
            role: self.role,
            path: format!("{position}/{}", safe_for_a_file(without_folders)),
            hash: digest::of_bytes(&self.bytes),
        }
    }
}

kinds! {
    enum SubmittedFormRefusal {
        TooMuch => {
            en: "it is too long, or one field too many",
            zh: "此字段太长，或字段太多",
        }
        UnreadableValue => {
            en: "it holds half of a surrogate pair, a number that is too large, or lists that are nested too deep",
            zh: "此字段含有不完整的字符转义、过大的数字，或嵌套过深的列表",
        }
        NotOneFile { setting: Setting } => {
            en: "upload one file as {setting}",
            zh: "请为 {setting} 上传一个文件",
        }
        EmptyFile { file: String, setting: Setting } => {
            en: "{file} is empty; save it again, or choose another file as {setting}",
            zh: "{file} 是空文件；请重新保存，或为 {setting} 另选一个文件",
        }
    }
}
