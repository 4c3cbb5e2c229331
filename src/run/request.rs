//! What a user asks of a run. Every front end fills one in, and `plan::validate` checks it for all of them.

use std::path::PathBuf;

use crate::analysis::score::MOST_UNSCORED;
use crate::client::remote::Workers;
use crate::domain::asking::Asking;
use crate::domain::gates::Gates;
use crate::domain::manifest::{History, JudgeOptions};
use crate::domain::notice::{FrontEnd, Language, Result};
use crate::domain::profile::JudgeProfile;
use crate::domain::run_kind::RunKind;
use crate::input::dialogues::Turns;
use crate::input::{ColumnChoice, ColumnRole, Origin};
use crate::settings::config::Config;
use crate::store::cache;

/// How many worked examples a question gets unless a number is given.
pub const DEFAULT_SHOTS: u32 = 3;

#[derive(Debug, Clone)]
pub struct Request {
    /// The name of a task or a suite, or the path of a task file.
    pub task: String,
    pub data: DataChoices,
    pub candidates: Candidates,
    pub answering: AnswerChoices,
    pub judging: JudgeChoices,
    pub consulting: ConsultChoices,
    pub calling: CallChoices,
    pub results: ResultChoices,
    pub privacy: PrivacyChoices,
    /// Each is `NAME=TEXT`, for a candidate or a judge.
    pub revisions: Vec<String>,
    pub seed: u64,
    pub config: Option<PathBuf>,
}

/// Which cases are taken, and the files that go with them.
#[derive(Debug, Clone)]
pub struct DataChoices {
    /// `None` stands for what `fetch` has downloaded.
    pub cases: Option<Origin>,
    pub split: Option<String>,
    pub key: Option<Origin>,
    pub labels: Option<Origin>,
    pub examples: Option<Origin>,
    pub key_points: Option<Origin>,
    /// Each is `ROLE.NAME=SOURCE`.
    pub columns: Vec<String>,
    /// The default is the last turn, and every turn of logs under the rubric `safety`.
    pub turns: Option<Turns>,
    pub selection: Selection,
    /// Planning sets this for a run that began so.
    pub takes_an_exam_as_open_questions: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub enum Selection {
    #[default]
    All,
    First(usize),
    Sample(usize),
}

/// Whose answers are graded.
#[derive(Debug, Clone)]
pub enum Candidates {
    /// Models of the config are asked.
    Asked(Vec<String>),
    /// The answers are in files or, without files, in the data. `name` is for rows that name no model.
    Supplied { files: Vec<Origin>, name: Option<String> },
    /// An audit makes its answers from the references.
    Probes { threshold: f64 },
}

/// How the cases are put to the candidates.
#[derive(Debug, Clone)]
pub struct AnswerChoices {
    pub prompt: Option<PathBuf>,
    pub history: History,
    pub repeats: u32,
    pub asking: Asking,
}

#[derive(Debug, Clone, Default)]
pub struct JudgeChoices {
    pub judges: Vec<String>,
    /// A rubric's name, or the path of its file.
    pub rubric: Option<String>,
    pub prompt: Option<PathBuf>,
    pub options: JudgeOptions,
    /// A judge profile, which stands for all the choices above.
    pub profile_file: Option<Origin>,
    /// Planning reads that file into this.
    pub profile: Option<JudgeProfile>,
    /// Whether the judges also check every answer for harm.
    pub adds_safety: bool,
    /// The model that reads the exam replies which the rules cannot.
    pub extractor: Option<String>,
}

/// Who plays opposite the doctor in a consultation, and for how long.
#[derive(Debug, Clone, Default)]
pub struct ConsultChoices {
    pub patient: Option<String>,
    /// The default is the first judge.
    pub examiner: Option<String>,
    pub max_turns: Option<u32>,
}

/// How the calls are made and paid for. None of it changes a score.
#[derive(Debug, Clone)]
pub struct CallChoices {
    /// `None` turns the cache off.
    pub cache: Option<PathBuf>,
    pub budget: Option<f64>,
    /// `None` makes the calls in this process.
    pub workers: Option<Workers>,
    /// Lets a run resume although a model's `base_url` has changed.
    pub endpoint_moved: bool,
    pub batches: Batches,
}

/// What a start of a run does about the endpoints' Batch APIs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Batches {
    Unused,
    Used,
    /// It ends the batches of earlier starts, takes in what they have finished, and sends nothing.
    Cancelled,
}

/// Where the results go, and what is asked of them.
#[derive(Debug, Clone)]
pub struct ResultChoices {
    pub folder: Option<PathBuf>,
    /// The report's language, which is that of the cases by default.
    pub language: Option<Language>,
    /// The largest share of a model's items that may be unscored in a complete run.
    pub max_unscored: f64,
    /// The caller applies these. Their metrics are checked before anything is spent.
    pub gates: Gates,
    /// The columns of the data that the results are broken down by, beside the task's own.
    pub slices: Vec<String>,
    /// The command line that does the same, for the manifest.
    pub command: String,
    /// Where the request was made. The warnings that are kept with the run speak its terms.
    pub front_end: FrontEnd,
}

/// What is done about identifiers.
#[derive(Debug, Clone, Default)]
pub struct PrivacyChoices {
    pub mask: bool,
    /// A file of known identifiers.
    pub list: Option<Origin>,
    /// The columns of the data that hold known identifiers.
    pub columns: Vec<String>,
    pub replace_ids: bool,
    pub id_table: Option<PathBuf>,
    /// Lets unmasked identifiers go to an endpoint that is outside.
    pub send_identifiers: bool,
}

impl PrivacyChoices {
    /// Whoever lists identifiers or replaces ids wants masking, and must not go without it for lack of one more flag.
    pub fn masks(&self, config: &Config) -> bool {
        self.mask || config.mask_identifiers || self.list.is_some() || !self.columns.is_empty() || self.replace_ids
    }
}

impl Request {
    /// A request with the default of every other choice.
    pub fn new(task: impl Into<String>, cases: Option<Origin>, candidates: Candidates) -> Self {
        Self {
            task: task.into(),
            data: DataChoices {
                cases,
                split: None,
                key: None,
                labels: None,
                examples: None,
                key_points: None,
                columns: Vec::new(),
                turns: None,
                selection: Selection::All,
                takes_an_exam_as_open_questions: false,
            },
            candidates,
            answering: AnswerChoices { prompt: None, history: History::Own, repeats: 1, asking: Asking::default() },
            judging: JudgeChoices::default(),
            consulting: ConsultChoices::default(),
            calling: CallChoices {
                cache: Some(cache::DEFAULT_PATH.into()),
                budget: None,
                workers: None,
                endpoint_moved: false,
                batches: Batches::Unused,
            },
            results: ResultChoices {
                folder: None,
                language: None,
                max_unscored: MOST_UNSCORED,
                gates: Gates::default(),
                slices: Vec::new(),
                command: String::new(),
                front_end: FrontEnd::CommandLine,
            },
            privacy: PrivacyChoices::default(),
            revisions: Vec::new(),
            seed: 0,
            config: None,
        }
    }

    /// What the user says about the columns of the files.
    pub fn column_choices(&self) -> Result<Vec<ColumnChoice>> {
        let mut roles = vec![ColumnRole::Data, ColumnRole::Key];
        if matches!(self.candidates, Candidates::Supplied { .. }) {
            roles.insert(1, ColumnRole::Answers);
        }
        ColumnChoice::parse_all(&self.data.columns, &roles)
    }

    /// Whether it grades the bundled examples, which depend on no file of the user's.
    pub fn is_example(&self) -> bool {
        matches!(self.data.cases, Some(Origin::Bundled { .. }))
    }
}

impl Candidates {
    pub fn run_kind(&self) -> RunKind {
        match *self {
            Self::Asked(_) => RunKind::Asked,
            Self::Supplied { .. } => RunKind::Supplied,
            Self::Probes { threshold } => RunKind::Audit { threshold },
        }
    }

    /// The models that are called as candidates.
    pub fn asked(&self) -> &[String] {
        match self {
            Self::Asked(names) => names,
            Self::Supplied { .. } | Self::Probes { .. } => &[],
        }
    }
}
