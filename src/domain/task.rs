//! Tasks: how rows become cases and how replies are graded. A task is a file that chooses from closed lists.

use std::iter::once;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::run_kind::RunKind;
use super::serde_defaults::first_format;

/// A task file under `rubrics/tasks/`. `docs/task-files.md` explains each key.
///
/// The fields come in groups, and each group says which [`TaskKind`] it is for. They are flat because the file is, and
/// manifests store them in this order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    // Both kinds: what the task is, and how its cases are read and asked.
    #[serde(default = "first_format")]
    pub format: u32,
    /// A name such as `suite/task` makes the task part of a suite.
    pub name: String,
    /// A line for the list of tasks.
    #[serde(default)]
    pub about: String,
    #[serde(rename = "reader")]
    pub layout: Layout,
    /// The name of the candidate's prompt template.
    pub prompt: String,

    // Which kind it is: a judged task names a rubric, and a keyed task names a parser.
    pub rubric: Option<String>,
    /// The name of the judge's prompt template for a rubric of dimensions, where it is not the usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge_prompt: Option<String>,
    #[serde(rename = "parser", default)]
    pub kind: TaskKind,

    // Keyed tasks: the figures that are reported.
    /// The first metric is the one that ranks.
    #[serde(default)]
    pub metrics: Vec<MetricName>,
    /// The fields that the scores are broken down by. A judged task can have them too.
    #[serde(default)]
    pub slices: Vec<String>,

    // Keyed tasks: what the model is shown.
    /// The field whose value a question shares with its worked examples.
    pub examples_by: Option<String>,
    /// The text that the prompt starts with.
    #[serde(default)]
    pub instruction: String,
    /// The fields that are shown to the model, and what each is called.
    #[serde(default)]
    pub fields: IndexMap<String, String>,

    // Keyed tasks: the expected answer, and the labels that it is chosen from.
    /// The field that holds the expected answer. [`Task::gold_field`] has its default.
    pub gold: Option<String>,
    /// Each label as the data writes it, and as the model is to say it.
    #[serde(default)]
    pub labels: IndexMap<String, String>,
    /// The start of the name of a file beside the data that lists the labels.
    pub labels_file: Option<String>,
    /// Other words for a label.
    #[serde(default)]
    pub synonyms: IndexMap<String, String>,
    /// The label that a case always has beside the ones it offers.
    pub other_label: Option<String>,
    /// How the data, predictions and submissions count the end of a span.
    #[serde(default, skip_serializing_if = "SpanEnd::is_inclusive")]
    pub end_idx: SpanEnd,

    // Both kinds: where the publisher's data is found.
    /// The publisher's names for the task.
    #[serde(default)]
    pub known_as: Vec<String>,
    /// What `fetch` downloads for the task.
    pub dataset: Option<String>,
    /// By split, the names of the publisher's files. The first split that is found is the default.
    #[serde(default)]
    pub files: IndexMap<String, Vec<String>>,
    /// For a file that is not found, its name in another of the publisher's downloads.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub other_names: IndexMap<String, String>,
    /// The task that stands in this one's place in the publisher's later downloads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_edition: Option<String>,

    // Keyed tasks: the publisher's keys, scorer and leaderboard.
    /// By split, the name of a separate file of keys.
    #[serde(default)]
    pub key_files: IndexMap<String, String>,
    pub official: Option<Official>,
    pub submission: Option<Submission>,
    pub published: Option<Published>,
}

/// How a task's replies are graded. A task file says which by naming a `parser`, or none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Option<Parser>", into = "Option<Parser>")]
pub enum TaskKind {
    /// A judge holds each answer against a rubric.
    #[default]
    Judged,
    /// Each reply is parsed and compared with the data's key.
    Keyed(Parser),
}

impl From<Option<Parser>> for TaskKind {
    fn from(parser: Option<Parser>) -> Self {
        parser.map_or(Self::Judged, Self::Keyed)
    }
}

impl From<TaskKind> for Option<Parser> {
    fn from(kind: TaskKind) -> Self {
        match kind {
            TaskKind::Judged => None,
            TaskKind::Keyed(parser) => Some(parser),
        }
    }
}

/// How the rows of a task's data become cases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    Clinical,
    Dialogue,
    Healthbench,
    Llmeval,
    Consultation,
    Exam,
    Rows,
    Promptcblue,
    Wsc,
    Cmrc,
    Chid,
    C3,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpanEnd {
    /// `end_idx` is the position of the last character.
    #[default]
    Inclusive,
    /// `end_idx` is the position after it.
    Exclusive,
}

impl SpanEnd {
    pub fn is_inclusive(&self) -> bool {
        *self == Self::Inclusive
    }

    /// How far `end_idx` lies past the last character.
    pub fn offset(self) -> usize {
        match self {
            Self::Inclusive => 0,
            Self::Exclusive => 1,
        }
    }
}

/// How a reply to a keyed task is read. Its serialised name is part of the protocol's hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parser {
    Choice,
    Label,
    Entities,
    Spans,
    Relations,
    Triples,
    Terms,
    Diagnoses,
    Events,
    Findings,
    Causes,
    Text,
    Sections,
    Excerpt,
    Tree,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MetricName {
    Accuracy,
    MicroF1,
    MacroF1,
    WeightedF1,
    Precision,
    Recall,
    #[serde(rename = "rouge_1")]
    Rouge1,
    #[serde(rename = "rouge_2")]
    Rouge2,
    RougeL,
    #[serde(rename = "bleu_1")]
    Bleu1,
    #[serde(rename = "bleu_4")]
    Bleu4,
    ExactMatch,
    F1,
    TreeEditRatio,
}

/// How the benchmark's publisher scores the task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Official {
    pub scorer: Scorer,
    /// The publisher's metrics, where they differ from the task's.
    #[serde(default)]
    pub metrics: Vec<MetricName>,
    /// What the scorer puts in place of an empty reply, or of a label that is not on offer.
    pub default_label: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scorer {
    Cmb,
    Cmexam,
    Promptcblue,
    /// The publisher scores parsed predictions as we do, and counts a missing one as wrong.
    Plain,
}

/// The file that the publisher's leaderboard takes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Submission {
    pub file: String,
    pub form: SubmissionForm,
    /// The file's name for each split that has one of its own.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub by_split: IndexMap<String, String>,
    /// A name that the file had before. It is still read, and gives way to `file` when a run is resumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_file: Option<String>,
    /// What is written where a reply gives no label that the leaderboard takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_label: Option<String>,
    /// The labels, types or predicates that the leaderboard takes. Without any, it takes whatever is written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<String>,
}

impl Submission {
    /// Every name that the file can have, the usual one first.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        once(&self.file).chain(&self.former_file).chain(self.by_split.values())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubmissionForm {
    Cmb,
    Promptcblue,
    /// The data's rows with the gold field filled in, as one array.
    Rows,
    /// The same rows, a line each.
    RowLines,
    IdLines,
    IdMap,
}

/// Test-set figures that the benchmark's publisher reports for the main metric.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    pub human: Option<f64>,
    pub best: Option<f64>,
    pub best_model: Option<String>,
    pub source: String,
}

impl Task {
    pub fn is_judged(&self) -> bool {
        self.kind == TaskKind::Judged
    }

    pub fn is_keyed(&self) -> bool {
        matches!(self.kind, TaskKind::Keyed(_))
    }

    /// The parser of a keyed task.
    pub fn parser(&self) -> Option<Parser> {
        self.kind.into()
    }

    pub fn suite(&self) -> Option<&str> {
        self.name.split_once('/').map(|(suite, _)| suite)
    }

    /// Whether a row, a file or a folder that goes by `name` means this task.
    pub fn goes_by(&self, name: &str) -> bool {
        let without_suite = self.name.rsplit('/').next().unwrap_or_default();
        self.name.eq_ignore_ascii_case(name)
            || without_suite.eq_ignore_ascii_case(name)
            || self.known_as.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn gold_field(&self) -> &str {
        self.gold.as_deref().unwrap_or("label")
    }

    pub fn scorer(&self) -> Option<Scorer> {
        self.official.as_ref().map(|official| official.scorer)
    }

    /// The leaderboard's file that a run of this kind writes. An exam's supplied answers are a submission already.
    pub fn submission_in(&self, kind: &RunKind) -> Option<&Submission> {
        if kind.has_supplied_answers() && self.layout == Layout::Exam {
            return None;
        }
        self.submission.as_ref()
    }

    /// Gives the submission the name that the leaderboard wants for this split.
    pub fn name_submission_for(&mut self, split: &str) {
        if let Some(submission) = &mut self.submission
            && let Some(name) = submission.by_split.get(split)
        {
            submission.file = name.clone();
        }
    }
}

impl Parser {
    /// Whether a reply is read as a set of things, such as entities or triples.
    pub fn gives_instances(self) -> bool {
        !matches!(self, Self::Choice | Self::Label | Self::Text | Self::Sections | Self::Excerpt | Self::Tree)
    }
}

impl MetricName {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::MicroF1 => "micro_f1",
            Self::MacroF1 => "macro_f1",
            Self::WeightedF1 => "weighted_f1",
            Self::Precision => "precision",
            Self::Recall => "recall",
            Self::Rouge1 => "rouge_1",
            Self::Rouge2 => "rouge_2",
            Self::RougeL => "rouge_l",
            Self::Bleu1 => "bleu_1",
            Self::Bleu4 => "bleu_4",
            Self::ExactMatch => "exact_match",
            Self::F1 => "f1",
            Self::TreeEditRatio => "tree_edit_ratio",
        }
    }
}
