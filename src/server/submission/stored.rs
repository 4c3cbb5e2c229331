//! A submission as it is sent and as it is stored.

use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::domain::manifest::History;
use crate::domain::notice::{Result, Setting};
use crate::input::dialogues::Turns;
use crate::run::PrivacyChoices;
use crate::server::gate_fields::{GateFields, Share};
use crate::server::state::run_files;
use crate::store::files::{Survives, read_versioned, replace_file};
use crate::store::folder::RunFolder;

/// One name, or several.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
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

/// The derived reading of an untagged enum would tell only in words what is wrong.
impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NamesVisitor)
    }
}

struct NamesVisitor;

impl<'de> Visitor<'de> for NamesVisitor {
    type Value = Names;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a name, or a list of names")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Names, E> {
        Ok(Names::One(name.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Names, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(names)).map(Names::Several)
    }
}

/// The fields mean what the flags of `clinjudge run` mean. Without `models`, existing answers are graded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Choices)]
pub struct SubmittedChoices {
    /// What the pages call the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 100)]
    pub name: Option<String>,
    #[schema(example = "dialogue")]
    pub task: String,
    #[serde(alias = "model")]
    models: Option<Names>,
    #[serde(alias = "judge")]
    #[schema(example = "lexical")]
    judges: Option<Names>,
    #[schema(example = "cmb-clin")]
    pub rubric: Option<String>,
    #[schema(value_type = Option<String>, pattern = "^(own|reference)$")]
    pub history: Option<History>,
    #[schema(minimum = 1)]
    pub limit: Option<u32>,
    #[schema(minimum = 1, maximum = 1000)]
    pub repeats: Option<u32>,
    pub seed: Option<u64>,
    #[schema(minimum = 0)]
    pub budget: Option<f64>,
    /// Sends the calls through the providers' Batch APIs. Cancelling the run cancels its batches.
    pub batch: Option<bool>,
    pub cot: Option<bool>,
    pub explain: Option<bool>,
    /// Also checks every answer for harm, whatever the rubric.
    pub safety: Option<bool>,
    /// Where our columns stand in the files, each as `ROLE.NAME=SOURCE`.
    #[serde(alias = "column", skip_serializing_if = "Option::is_none")]
    #[schema(example = "data.reference=reference")]
    columns: Option<Names>,
    /// Each is `NAME=TEXT`, for a candidate or a judge.
    #[serde(alias = "revisions")]
    #[schema(example = json!([]))]
    pub revision: Option<Names>,
    /// Columns of the data to break the results down by.
    #[serde(alias = "slices")]
    #[schema(example = json!([]))]
    pub slice: Option<Names>,
    /// The model that reads the exam replies in which the rules find no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extractor: Option<String>,
    /// Which answers of a logged dialogue are graded.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, pattern = "^(last|all|whole)$")]
    pub turns: Option<Turns>,
    /// The model that plays the patient in a consultation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patient: Option<String>,
    /// The model that matches orders to findings. The default is the first judge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub examiner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 100)]
    pub max_turns: Option<u32>,
    /// Each is `METRIC=VALUE`. The run's `gates` fail if a model is under it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = json!([]))]
    fail_under: Option<Names>,
    /// Each is `METRIC=VALUE`. They fail if a model is over it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = json!([]))]
    fail_over: Option<Names>,
    /// Each is `METRIC=VALUE`. They fail if any answer to a case that the data marks is worse, or unscored.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = json!([]))]
    must_pass: Option<Names>,
    /// The run is incomplete if more of any model's items is unscored. The default is 5%.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = 0.05)]
    max_unscored: Option<Share>,
    /// Masks names, numbers, addresses and birth dates before anything is sent or stored.
    pub mask_identifiers: Option<bool>,
    /// Columns of the data whose values are masked wherever they stand.
    #[schema(example = json!([]))]
    pub identifier_column: Option<Names>,
    /// Masks, and gives the cases new ids.
    pub replace_ids: Option<bool>,
    /// Sends unmasked identifiers even to an endpoint with `outside = true`.
    pub send_identifiers: Option<bool>,
    /// For a form, which cannot send the header `Idempotency-Key`.
    #[serde(skip_serializing)]
    pub idempotency_key: Option<String>,
}

impl SubmittedChoices {
    pub fn models(&self) -> Vec<String> {
        self.models.clone().map(Names::into_list).unwrap_or_default()
    }

    /// All but the file of known identifiers.
    pub fn privacy(&self) -> PrivacyChoices {
        PrivacyChoices {
            mask: self.mask_identifiers.unwrap_or_default(),
            columns: self.identifier_column.clone().map(Names::into_list).unwrap_or_default(),
            replace_ids: self.replace_ids.unwrap_or_default(),
            send_identifiers: self.send_identifiers.unwrap_or_default(),
            ..PrivacyChoices::default()
        }
    }

    pub fn gates(&self) -> GateFields {
        let list = |names: &Option<Names>| names.clone().map(Names::into_list).unwrap_or_default();
        GateFields {
            fail_under: list(&self.fail_under),
            fail_over: list(&self.fail_over),
            must_pass: list(&self.must_pass),
            max_unscored: self.max_unscored.clone(),
        }
    }

    pub fn columns(&self) -> Vec<String> {
        self.columns.clone().map(Names::into_list).unwrap_or_default()
    }

    pub fn judges(&self) -> Vec<String> {
        self.judges.clone().map(Names::into_list).unwrap_or_default()
    }
}

/// What an uploaded file is for.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UploadRole {
    Data,
    Answers,
    Key,
    Labels,
    Examples,
    KeyPoints,
    Identifiers,
    JudgeProfile,
}

impl UploadRole {
    pub const ALL: [Self; 8] = [
        Self::Data,
        Self::Answers,
        Self::Key,
        Self::Labels,
        Self::Examples,
        Self::KeyPoints,
        Self::Identifiers,
        Self::JudgeProfile,
    ];

    pub fn of_field(field: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.field() == field)
    }

    pub fn field(self) -> &'static str {
        self.setting().field().expect("the service offers every setting that is a file")
    }

    pub fn setting(self) -> Setting {
        match self {
            Self::Data => Setting::Data,
            Self::Answers => Setting::Answers,
            Self::Key => Setting::Key,
            Self::Labels => Setting::Labels,
            Self::Examples => Setting::Examples,
            Self::KeyPoints => Setting::KeyPoints,
            Self::Identifiers => Setting::Identifiers,
            Self::JudgeProfile => Setting::JudgeProfile,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredUploadList", into = "StoredUploadList")]
pub struct StoredUpload {
    pub role: UploadRole,
    /// The path starts at the folder of the uploads.
    pub path: String,
    pub hash: String,
}

/// In `request.json` an upload is a list of its three fields.
#[derive(Serialize, Deserialize)]
struct StoredUploadList(UploadRole, String, String);

impl From<StoredUploadList> for StoredUpload {
    fn from(StoredUploadList(role, path, hash): StoredUploadList) -> Self {
        Self { role, path, hash }
    }
}

impl From<StoredUpload> for StoredUploadList {
    fn from(upload: StoredUpload) -> Self {
        Self(upload.role, upload.path, upload.hash)
    }
}

impl StoredUpload {
    /// The name that it was sent with.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

/// The content of `request.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Submission {
    pub format: u32,
    pub choices: SubmittedChoices,
    pub files: Vec<StoredUpload>,
    /// The warnings of a run that was started on a page call its settings by their labels.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_a_page: bool,
    /// The check for harm was asked for later. The choices stay as they were sent, so that a repeat still matches.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_added_safety: bool,
    /// It or the server's config asks for masking, so its files are kept outside the run's folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_masked: bool,
}

impl Submission {
    pub fn read(run: &RunFolder) -> Result<Self> {
        read_versioned(&run_files::request(run), run_files::FORMAT)
    }

    pub fn write(&self, run: &RunFolder) -> Result<()> {
        replace_file(&run_files::request(run), Survives::APowerCut, |file| Ok(serde_json::to_writer(file, self)?))
    }

    pub fn asks_for_the_same_as(&self, other: &Self) -> bool {
        self.choices == other.choices && self.files == other.files
    }
}
