//! What a user asks of a run, and what they are told while it goes.

use std::path::PathBuf;

use crate::analysis::gate::Gate;
use crate::client::pool::Workers;
use crate::domain::asking::Asking;
use crate::domain::manifest::{History, Manner};
use crate::input::Origin;
use crate::input::dialogues::Turns;

#[derive(Debug, Clone)]
pub enum Candidates {
    /// Models of the config, to be asked.
    Asked(Vec<String>),
    /// Files of answers; none when the data holds the answers. `name` is for rows that name no model.
    Supplied { files: Vec<Origin>, name: Option<String> },
    /// An audit's answers, made from the references.
    Probes { threshold: f64 },
}

#[derive(Debug, Clone, Copy, Default)]
pub enum Selection {
    #[default]
    All,
    First(usize),
    Sample(usize),
}

#[derive(Debug, Clone)]
pub struct Request {
    pub task: String,
    /// `None` for what `fetch` has downloaded.
    pub data: Option<Origin>,
    pub split: Option<String>,
    pub key: Option<PathBuf>,
    pub labels: Option<PathBuf>,
    pub examples: Option<PathBuf>,
    pub asking: Asking,
    pub candidates: Candidates,
    pub judges: Vec<String>,
    pub manner: Manner,
    pub key_points: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub rubric: Option<String>,
    pub prompt: Option<PathBuf>,
    pub judge_prompt: Option<PathBuf>,
    pub history: History,
    pub turns: Turns,
    pub selection: Selection,
    pub repeats: u32,
    pub seed: u64,
    pub out: Option<PathBuf>,
    /// `None` turns the cache off.
    pub cache: Option<PathBuf>,
    pub budget: Option<f64>,
    /// Gates that the caller will apply; their metrics are checked before anything is spent.
    pub gates: Vec<Gate>,
    /// `None` makes the calls here.
    pub workers: Option<Workers>,
    /// Lets a run resume although a model's `base_url` has changed.
    pub endpoint_moved: bool,
    /// The report's language; by default that of the cases.
    pub language: Option<crate::output::strings::Language>,
    /// The command line, for the manifest.
    pub command: String,
}

impl Request {
    pub fn new(task: impl Into<String>, data: impl Into<Option<Origin>>, candidates: Candidates) -> Self {
        Self {
            task: task.into(),
            data: data.into(),
            split: None,
            key: None,
            labels: None,
            examples: None,
            asking: Asking::default(),
            candidates,
            judges: Vec::new(),
            manner: Manner::default(),
            key_points: None,
            config: None,
            rubric: None,
            prompt: None,
            judge_prompt: None,
            history: History::Own,
            turns: Turns::Last,
            selection: Selection::All,
            repeats: 1,
            seed: 0,
            out: None,
            cache: Some(crate::store::cache::DEFAULT_PATH.into()),
            budget: None,
            gates: Vec::new(),
            workers: None,
            endpoint_moved: false,
            language: None,
            command: String::new(),
        }
    }

    /// The bundled examples depend on no file of the user's.
    pub fn is_example(&self) -> bool {
        matches!(self.data, Some(Origin::Bundled { .. }))
    }
}
