//! What a run was asked to do, in full, so that its folder can be scored and resumed without any other file.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::asking::Asking;
use super::calibration::Calibration;
use super::gates::{Gates, MustPassCases};
use super::model::Model;
use super::privacy::Privacy;
use super::rubric::Rubric;
use super::run_kind::RunKind;
use super::serde_defaults::is_zero;
use super::task::Task;
use super::tuning::{RatedExamples, Tuning};
use crate::stats::quantile;
use crate::text::thinking::{OwnMarkers, Thinking};

/// The version of the run folder: manifest, cases, answers and journal. In format 1 each line of the journal has its
/// whole request.
pub const FORMAT: u32 = 2;

/// How this version takes thinking out of the replies that it shows to judges and to later turns.
pub const THINKING_VERSION: u32 = 1;

/// The name of the built-in judge.
pub const LEXICAL: &str = "lexical";

/// Whose answers stand in the earlier turns of a conversation. Its serialised name is part of the protocol's hash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum History {
    #[default]
    Own,
    Reference,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub tool_version: String,
    pub seed: u64,
    pub repeats: u32,
    pub history: History,
    #[serde(default)]
    pub asking: Asking,
    pub tasks: Vec<TaskPlan>,
    /// The tasks of the suite that were asked for, and that the data does not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_tasks: Vec<String>,
    pub candidates: Vec<String>,
    #[serde(flatten)]
    pub kind: RunKind,
    pub judging: Option<Judging>,
    /// A check for harm beside another rubric. It is no part of the protocol, so a finished run can be given one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub safety: Option<Judging>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extraction: Option<Extraction>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consulting: Option<Consulting>,
    /// Every model that is called, by its name in the config.
    pub models: IndexMap<String, Model>,
    /// The config's markers of thinking, for the models that have any. A model whose answers are supplied can too.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub thinking: IndexMap<String, OwnMarkers>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub privacy: Privacy,
    /// These are the gates of the latest start.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub gates: Gates,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub must_pass_cases: MustPassCases,
    pub sources: Vec<Source>,
    /// Hashes of the folder's `cases.jsonl`, `answers.jsonl` and `examples.jsonl`.
    pub cases_hash: String,
    pub answers_hash: String,
    pub examples_hash: String,
    /// The hash of `case-slices.jsonl`, which a run has if any of its tasks has `slices`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slices_hash: Option<String>,
    /// The hash of `answer-passages.jsonl`, which a run has if any of its supplied answers came with passages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passages_hash: Option<String>,
    /// This marks the bundled model-written examples, so that no page passes them off as real results.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub example: bool,
    pub starts: Vec<Start>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskPlan {
    pub task: Task,
    pub prompt: String,
    /// The columns of the cases' `slice_values` that the results are broken down by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slices: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judging {
    pub judges: Vec<String>,
    pub rubric: Rubric,
    pub prompt: String,
    pub ask_again_prompt: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split_prompt: Option<String>,
    #[serde(rename = "manner", default)]
    pub options: JudgeOptions,
    /// This is set where the judges come from a profile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuning: Option<Tuning>,
}

impl Judging {
    pub fn examples(&self) -> Option<&RatedExamples> {
        self.tuning.as_ref()?.examples.as_ref()
    }

    pub fn calibration(&self) -> Option<&Calibration> {
        self.tuning.as_ref()?.calibration.as_ref()
    }
}

/// How a run's consultations are played and judged. All of it is part of the protocol.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Consulting {
    pub patient: String,
    pub examiner: String,
    /// After this many messages the doctor is asked for a diagnosis.
    pub max_turns: u32,
    pub patient_prompt: String,
    pub examiner_prompt: String,
    pub whole_case_prompt: String,
    /// This is `None` where the run's own rubric is the one of the diagnosis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Judging>,
    /// Finds the facts of the history in what the patient said.
    pub history: Judging,
    /// Checks that the patient kept to its role and its record.
    pub patient_check: Judging,
}

/// The model that reads the exam replies which the rules cannot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Extraction {
    pub extractor: String,
    pub prompt: String,
}

/// How verdicts become scores. Its serialised form is part of the protocol's hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct JudgeOptions {
    pub jury: Jury,
    /// Verdicts that each judge gives on an answer, which are averaged.
    pub samples: u32,
    pub by_probability: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Jury {
    Mean,
    Median,
}

impl Jury {
    /// `scores` must not be empty.
    pub fn combine(self, mut scores: Vec<f64>) -> f64 {
        match self {
            Self::Mean => scores.iter().sum::<f64>() / scores.len() as f64,
            Self::Median => quantile(&mut scores, 0.5),
        }
    }
}

impl Default for JudgeOptions {
    fn default() -> Self {
        Self { jury: Jury::Mean, samples: 1, by_probability: false }
    }
}

/// A file that the run read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub role: String,
    pub name: String,
    pub blake3: String,
    /// Its cases that could not be split for a consultation.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cases_left_out: usize,
}

/// One time that the run was started or resumed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// Seconds since 1970.
    pub at: u64,
    /// It orders the runs that a script starts within one second. The first release wrote none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub millisecond: u32,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// Its [`THINKING_VERSION`]. The first release wrote none.
    #[serde(default)]
    pub thinking_version: u32,
    /// The models that it calls at another address than the start before it did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved_models: Vec<String>,
}

impl Manifest {
    pub fn is_an_audit(&self) -> bool {
        matches!(self.kind, RunKind::Audit { .. })
    }

    /// Whether several tasks were asked for, however many of them were found.
    pub fn is_of_a_suite(&self) -> bool {
        self.tasks.len() + self.missing_tasks.len() > 1
    }

    pub fn thinking_of(&self, model: &str) -> Thinking<'_> {
        Thinking::new(self.thinking.get(model))
    }

    /// `start` is a record's, which counts from 1.
    pub fn is_of_the_first_release(&self, start: u32) -> bool {
        let start = (start as usize).checked_sub(1).and_then(|position| self.starts.get(position));
        start.is_some_and(|start| start.thinking_version == 0)
    }

    pub fn began_under_the_first_release(&self) -> bool {
        self.is_of_the_first_release(1)
    }

    /// The candidates that are also a judge.
    pub fn judged_by_themselves(&self) -> impl Iterator<Item = &String> {
        let judges = self.judging.iter().flat_map(|judging| &judging.judges);
        let judges: Vec<&str> = judges.map(|judge| self.name_at_the_server(judge)).collect();
        self.candidates.iter().filter(move |candidate| judges.contains(&self.name_at_the_server(candidate)))
    }

    /// A model that is not called, such as one whose answers were supplied, has only the name given.
    fn name_at_the_server<'a>(&'a self, name: &'a str) -> &'a str {
        self.models.get(name).map_or(name, |model| &model.sampling.model)
    }
}
