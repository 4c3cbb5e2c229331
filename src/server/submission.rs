//! A run as it is submitted: names from the server's own lists, and uploaded files. Never a path or an address.

use std::path::Path;

use axum::body::Bytes;
use axum::extract::Request as HttpRequest;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{ApiError, App, body};
use crate::domain::asking::Asking;
use crate::domain::manifest::{History, LEXICAL};
use crate::domain::notice::FrontEnd;
use crate::input::Origin;
use crate::run::{Candidates, DEFAULT_SHOTS, Request, Selection};
use crate::text::excerpt::excerpt;
use crate::text::file_name::safe_for_a_file;
use crate::text::names::suggest;

pub const FORMAT: u32 = 1;
const ROLES: [&str; 6] = ["data", "answers", "key", "labels", "examples", "key_points"];
const TEXT_FIELDS: [&str; 4] = ["task", "rubric", "history", "idempotency_key"];
const LIST_FIELDS: [&str; 4] = ["models", "model", "judges", "judge"];

/// One name, or several.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a name, or a list of names")]
pub enum Names {
    One(String),
    Several(Vec<String>),
}

impl Names {
    pub fn into_list(self) -> Vec<String> {
        match self {
            Self::One(name) => vec![name],
            Self::Several(names) => names,
        }
    }
}

/// The fields mean what the flags of `clinjudge run` mean. Without `models`, existing answers are graded.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Choices {
    #[schema(example = "dialogue")]
    pub task: String,
    #[serde(alias = "model")]
    models: Option<Names>,
    #[serde(alias = "judge")]
    #[schema(example = "lexical")]
    judges: Option<Names>,
    #[schema(example = "cmb-clin")]
    rubric: Option<String>,
    #[schema(value_type = Option<String>, pattern = "^(own|reference)$")]
    history: Option<History>,
    #[schema(minimum = 1)]
    limit: Option<u32>,
    #[schema(minimum = 1, maximum = 1000)]
    repeats: Option<u32>,
    seed: Option<u64>,
    #[schema(minimum = 0)]
    budget: Option<f64>,
    cot: Option<bool>,
    explain: Option<bool>,
    /// For a form, which cannot send the header `Idempotency-Key`.
    #[serde(skip_serializing)]
    pub idempotency_key: Option<String>,
}

/// In JSON, a file is its text or its rows. In a multipart form it is a file of any kind that the command line reads.
#[derive(Serialize, ToSchema)]
pub struct RunRequest {
    #[serde(flatten)]
    choices: Choices,
    #[schema(example = json!([{"id": 1, "reference": "低盐饮食。", "messages": [{"role": "user", "content": "饮食要注意什么？"}, {"role": "assistant", "content": "低盐。"}]}]))]
    data: Value,
    answers: Option<Value>,
    key: Option<Value>,
    labels: Option<Value>,
    examples: Option<Value>,
    key_points: Option<Value>,
}

/// What is stored of a submission, beside its files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Submission {
    pub format: u32,
    pub choices: Choices,
    /// Each file's role, its name in the submission's folder, and its hash.
    pub files: Vec<(String, String, String)>,
}

pub async fn read(request: HttpRequest) -> Result<(Submission, Vec<Bytes>), ApiError> {
    let mut files: Vec<(String, String, Bytes)> = Vec::new();
    let mut fields = Map::new();
    if body::is_multipart(&request) {
        for part in body::parts(request).await? {
            let text = || String::from_utf8_lossy(&part.bytes).into_owned();
            match &*part.name {
                role if ROLES.contains(&role) => {
                    files.push((part.name.clone(), part.file_name.unwrap_or(part.name), part.bytes))
                }
                name if LIST_FIELDS.contains(&name) => fields
                    .entry(name)
                    .or_insert(Value::Array(Vec::new()))
                    .as_array_mut()
                    .into_iter()
                    .for_each(|list| list.push(text().into())),
                name if TEXT_FIELDS.contains(&name) => _ = fields.insert(part.name.clone(), text().into()),
                _ => {
                    _ = fields.insert(
                        part.name.clone(),
                        serde_json::from_slice(&part.bytes[..part.bytes.len().min(100)])
                            .unwrap_or_else(|_| text().into()),
                    )
                }
            }
        }
    } else {
        // The files stay text: as parsed JSON they would take many times their size.
        let bytes = body::bytes(request.into_body(), body::LARGEST_UPLOAD).await?;
        for (name, raw) in body::json_as::<indexmap::IndexMap<String, &RawValue>>(&bytes)? {
            match raw.get() {
                "null" => {}
                raw if ROLES.contains(&&*name) => {
                    let text = if raw.starts_with('"') { body::json_as(raw.as_bytes())? } else { raw.to_owned() };
                    files.push((name.clone(), name, text.into()));
                }
                raw if raw.len() > body::LARGEST_FORM || fields.len() > 100 => {
                    return Err(ApiError::field(excerpt(&name, 60), "it is too long, or one field too many"));
                }
                raw => _ = fields.insert(name, body::json(raw.as_bytes())?),
            }
        }
    }
    let choices: Choices = body::typed(fields.clone().into())?;
    let known = serde_json::json!(choices);
    let known = known
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str())
        .chain(TEXT_FIELDS)
        .chain(LIST_FIELDS)
        .chain(ROLES);
    fields.keys().try_for_each(|name| check_among(name, name, known.clone()))?;
    let count = |role: &str| files.iter().filter(|file| file.0 == role).count();
    if let Some(role) =
        ROLES.into_iter().find(|&role| (role == "data" && count(role) == 0) || (role != "answers" && count(role) > 1))
    {
        return Err(ApiError::field(role, format!("upload one file as `{role}`")));
    }
    // A folder each, since a file's own name can stand for a model, and two can be equal.
    let stored = |(number, (role, name, bytes)): (usize, &(String, String, Bytes))| {
        (
            role.clone(),
            format!("{number}/{}", safe_for_a_file(name.rsplit(['/', '\\']).next().unwrap_or_default())),
            crate::text::digest::of_bytes(bytes),
        )
    };
    let submission = Submission { format: FORMAT, choices, files: files.iter().enumerate().map(stored).collect() };
    Ok((submission, files.into_iter().map(|file| file.2).collect()))
}

fn check_among<'a>(field: &str, name: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> Result<(), ApiError> {
    match known.clone().into_iter().any(|it| it == name) {
        true => Ok(()),
        false => Err(ApiError::field(
            field,
            format!("the server has no `{}`; {}", excerpt(name, 60), suggest(&excerpt(name, 60), known)),
        )),
    }
}

pub fn check_judges(app: &App, field: &str, judges: &[String]) -> Result<(), ApiError> {
    judges.iter().try_for_each(|judge| check_among(field, judge, app.pool.config.model_names().chain([LEXICAL])))
}

pub fn check_rubric(app: &App, rubric: Option<&str>) -> Result<(), ApiError> {
    rubric.map_or(Ok(()), |name| check_among("rubric", name, app.assets().rubric_names().iter().map(String::as_str)))
}

/// Suites come before their tasks.
pub fn task_names(app: &App) -> Result<indexmap::IndexSet<String>, ApiError> {
    let mut tasks = app.assets().tasks()?;
    tasks.sort_by_key(|task| (task.is_keyed(), task.suite().is_some()));
    Ok(tasks.iter().flat_map(|task| task.suite().into_iter().chain([&*task.name])).map(str::to_owned).collect())
}

impl Submission {
    pub fn models(&self) -> Vec<String> {
        self.choices.models.clone().map(Names::into_list).unwrap_or_default()
    }

    /// `uploads` holds its files, and `out` is to be its run folder.
    pub fn request(&self, app: &App, uploads: &Path, out: &Path) -> Result<Request, ApiError> {
        let Choices { task, judges, rubric, history, limit, repeats, seed, budget, cot, explain, .. } =
            self.choices.clone();
        let (models, judges) = (self.models(), judges.map(Names::into_list).unwrap_or_default());
        check_among("task", &task, task_names(app)?.iter().map(String::as_str))?;
        models.iter().try_for_each(|model| check_among("models", model, app.pool.config.model_names()))?;
        check_judges(app, "judges", &judges).and_then(|()| check_rubric(app, rubric.as_deref()))?;
        let paths = |role: &'static str| {
            self.files.iter().filter(move |file| file.0 == role).map(|file| Origin::Upload {
                path: uploads.join(&file.1),
                name: file.1.rsplit('/').next().unwrap_or_default().to_owned(),
            })
        };
        if !models.is_empty() && paths("answers").next().is_some() {
            return Err(ApiError::field("answers", "name `models` to ask, or upload `answers` to grade, not both"));
        }
        let candidates = match models.is_empty() {
            true => Candidates::Supplied { files: paths("answers").collect(), name: None },
            false => Candidates::Asked(models),
        };
        let shots = if paths("examples").next().is_some() { DEFAULT_SHOTS } else { 0 };
        let mut request = Request::new(task, paths("data").next(), candidates);
        request.data.selection = limit.map_or(Selection::All, |count| Selection::First(count as usize));
        request.data.key = paths("key").next();
        request.data.labels = paths("labels").next();
        request.data.examples = paths("examples").next();
        request.data.key_points = paths("key_points").next();
        request.answering.history = history.unwrap_or_default();
        request.answering.repeats = repeats.unwrap_or(1);
        request.answering.asking =
            Asking { cot: cot == Some(true), explain: explain == Some(true), shots, ..Asking::default() };
        request.judging.judges = judges;
        request.judging.rubric = rubric;
        request.calling.budget = budget;
        request.results.folder = Some(out.to_owned());
        request.results.front_end = FrontEnd::Api;
        request.seed = seed.unwrap_or_default();
        request.results.command = self.command(&request);
        Ok(request)
    }

    /// The command line that does the same, for the report's methods.
    fn command(&self, request: &Request) -> String {
        let models = self.models();
        let mut words = vec![if models.is_empty() { "grade" } else { "run" }.to_owned(), request.task.clone()];
        let files = self
            .files
            .iter()
            .map(|(role, name, _)| (role.replace('_', "-"), name.rsplit('/').next().unwrap_or_default().to_owned()));
        let names = models
            .into_iter()
            .map(|it| ("model".to_owned(), it))
            .chain(request.judging.judges.iter().map(|it| ("judge".to_owned(), it.clone())));
        words.extend(files.chain(names).flat_map(|(flag, value)| [format!("--{flag}"), value]));
        for (flag, value) in serde_json::json!(self.choices)
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(flag, _)| !["task", "models", "judges"].contains(&flag.as_str()))
        {
            match value {
                Value::Null | Value::Bool(false) => {}
                Value::Bool(true) => words.push(format!("--{flag}")),
                value => {
                    words.extend([format!("--{flag}"), value.as_str().map_or_else(|| value.to_string(), str::to_owned)])
                }
            }
        }
        crate::text::shell::command_line(words)
    }
}
