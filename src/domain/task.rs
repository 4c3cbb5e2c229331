//! Tasks: how rows become cases and how replies are graded. A task is a file that chooses from closed lists.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::rubric::first_format;
use crate::domain::notice::{Result, ensure};

const FORMAT: u32 = 1;

/// A task file under `rubrics/tasks/`. `docs/tasks.md` explains each key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(default = "first_format")]
    pub format: u32,
    pub name: String,
    #[serde(default)]
    pub about: String,
    #[serde(rename = "reader")]
    pub layout: Layout,
    pub prompt: String,
    pub rubric: Option<String>,
    #[serde(rename = "parser", default)]
    pub kind: TaskKind,
    /// The first is the one that ranks.
    #[serde(default)]
    pub metrics: Vec<MetricName>,
    #[serde(default)]
    pub slices: Vec<String>,
    /// The field whose value a question shares with its worked examples.
    pub examples_by: Option<String>,
    #[serde(default)]
    pub instruction: String,
    /// The fields that are shown to the model, and what each is called.
    #[serde(default)]
    pub fields: IndexMap<String, String>,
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
    /// The publisher's names for the task.
    #[serde(default)]
    pub known_as: Vec<String>,
    pub dataset: Option<String>,
    /// By split, the names of the publisher's files. The first split that is found is the default.
    #[serde(default)]
    pub files: IndexMap<String, Vec<String>>,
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
    Exam,
    Rows,
    Promptcblue,
    Wsc,
    Cmrc,
    Chid,
    C3,
}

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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Official {
    pub scorer: Scorer,
    /// Where they differ from the task's.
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Submission {
    pub file: String,
    pub form: SubmissionForm,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubmissionForm {
    Cmb,
    Promptcblue,
    /// The data's rows with the gold field filled in, as one array or a line each.
    Rows,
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
        let short = self.name.rsplit('/').next().unwrap_or_default();
        [&self.name, short]
            .into_iter()
            .chain(self.known_as.iter().map(String::as_str))
            .any(|own| own.eq_ignore_ascii_case(name))
    }

    pub fn gold_field(&self) -> &str {
        self.gold.as_deref().unwrap_or("label")
    }

    pub fn scorer(&self) -> Option<Scorer> {
        self.official.as_ref().map(|official| official.scorer)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.format <= FORMAT, "it has format {}, which is newer than this clinjudge; upgrade", self.format);
        let TaskKind::Keyed(parser) = self.kind else {
            ensure!(
                matches!(self.layout, Layout::Clinical | Layout::Dialogue | Layout::Healthbench),
                "this reader needs a `parser`"
            );
            ensure!(self.rubric.is_some(), "it needs a `rubric` or a `parser`");
            return Ok(());
        };
        let fits_reader = match self.layout {
            Layout::Clinical | Layout::Dialogue | Layout::Healthbench => false,
            Layout::Exam | Layout::Chid | Layout::C3 => parser == Parser::Choice,
            Layout::Cmrc => parser == Parser::Excerpt,
            Layout::Rows | Layout::Wsc | Layout::Promptcblue => parser != Parser::Choice,
        };
        ensure!(fits_reader, "its `parser` does not go with its `reader`");
        ensure!(self.layout != Layout::Rows || !self.fields.is_empty(), "the reader `rows` needs `fields` to show");
        ensure!(!self.metrics.is_empty(), "it needs at least one of `metrics`");
        for metric in self.metrics.iter().chain(self.official.iter().flat_map(|official| &official.metrics)) {
            ensure!(metric.suits(parser), "the metric `{}` does not go with its `parser`", metric.as_str());
        }
        let file = self.submission.as_ref().map_or("file", |submission| &submission.file);
        ensure!(
            !file.is_empty() && !file.starts_with('.') && !file.contains(['/', '\\']),
            "the submission's `file` must be a plain name"
        );
        Ok(())
    }
}

impl Parser {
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

    fn suits(self, parser: Parser) -> bool {
        match self {
            Self::Accuracy | Self::MacroF1 | Self::WeightedF1 => matches!(parser, Parser::Choice | Parser::Label),
            Self::MicroF1 => parser.gives_instances() || parser == Parser::Label,
            Self::Precision | Self::Recall => parser.gives_instances(),
            Self::Rouge1 | Self::Rouge2 | Self::RougeL | Self::Bleu1 | Self::Bleu4 => {
                matches!(parser, Parser::Text | Parser::Sections)
            }
            Self::ExactMatch | Self::F1 => parser == Parser::Excerpt,
            Self::TreeEditRatio => parser == Parser::Tree,
        }
    }
}
