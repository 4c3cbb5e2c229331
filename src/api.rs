//! The library's public face. It is kept small, because every item here has to work in every later release.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::client::event::Listener;
use crate::client::stop::Stop;
use crate::domain::manifest::History;
use crate::domain::notice::Words;
use crate::input::Origin;
use crate::run::{self, Candidates, Finished, Request, Selection};

/// A run to be made. Its methods mean what the flags of the same names mean on the command line.
#[derive(Debug, Clone)]
#[must_use]
pub struct Evaluation {
    request: Request,
}

/// Why an evaluation gave no results. A failed call is not an error: it is an unscored item.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad usage, configuration or input. The message names the fix, and nothing was spent.
    #[error("{0}")]
    Refused(String),
    /// Anything else, such as a run folder that can no longer be read.
    #[error("{0}")]
    Unexpected(String),
}

/// What an evaluation found.
pub struct Results {
    finished: Finished,
}

impl Evaluation {
    /// Asks `models`, named as in the config, and grades what they say.
    pub fn run(task: &str, data: impl Into<PathBuf>, models: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let candidates = Candidates::Asked(models.into_iter().map(Into::into).collect());
        Self::new(task, data.into(), candidates)
    }

    /// Grades the answers in some files. Logged dialogues hold their own answers and need none.
    pub fn grade(task: &str, data: impl Into<PathBuf>, answers: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let files = answers.into_iter().map(|path| Origin::Path(path.into())).collect();
        Self::new(task, data.into(), Candidates::Supplied { files, name: None })
    }

    /// Adds a judge: a model of the config, or `lexical`, the built-in weak baseline.
    pub fn judge(mut self, name: impl Into<String>) -> Self {
        self.request.judging.judges.push(name.into());
        self
    }

    /// Says where one of our columns stands in a file, as `ROLE.NAME=SOURCE`.
    pub fn column(mut self, choice: impl Into<String>) -> Self {
        self.request.data.columns.push(choice.into());
        self
    }

    /// The config file, if not `./clinjudge.toml`.
    pub fn config(mut self, path: impl Into<PathBuf>) -> Self {
        self.request.config = Some(path.into());
        self
    }

    /// A rubric's name, or the path of its file.
    pub fn rubric(mut self, name: impl Into<String>) -> Self {
        self.request.judging.rubric = Some(name.into());
        self
    }

    /// The run folder. The same evaluation with the same folder resumes.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.request.results.folder = Some(folder.into());
        self
    }

    /// The cache's folder, or `None` for no cache.
    pub fn cache(mut self, folder: Option<&Path>) -> Self {
        self.request.calling.cache = folder.map(Path::to_owned);
        self
    }

    /// Puts the reference answers in the earlier turns, in place of the model's own.
    pub fn reference_history(mut self) -> Self {
        self.request.answering.history = History::Reference;
        self
    }

    /// Takes only the first `cases` cases.
    pub fn limit(mut self, cases: usize) -> Self {
        self.request.data.selection = Selection::First(cases);
        self
    }

    /// Takes each model through each case this many times.
    pub fn repeats(mut self, repeats: u32) -> Self {
        self.request.answering.repeats = repeats;
        self
    }

    /// Seeds the intervals.
    pub fn seed(mut self, seed: u64) -> Self {
        self.request.seed = seed;
        self
    }

    /// Stops before the run folder's spending could pass this sum.
    pub fn budget(mut self, sum: f64) -> Self {
        self.request.calling.budget = Some(sum);
        self
    }

    /// Makes the calls and writes the run folder. It needs a tokio runtime, and prints nothing. Dropping the future
    /// loses only the calls in flight.
    pub async fn execute(self) -> Result<Results, Error> {
        // The warnings are in the summary, so nobody has to hear them.
        let deaf: Listener = Arc::new(drop);
        match run::run(&self.request, &deaf, &Stop::default()).await {
            Ok(finished) => Ok(Results { finished }),
            Err(refusal) if refusal.is_unexpected() => Err(Error::Unexpected(refusal.english())),
            Err(refusal) => Err(Error::Refused(refusal.english())),
        }
    }

    fn new(task: &str, data: PathBuf, candidates: Candidates) -> Self {
        let mut request = Request::new(task, Some(Origin::Path(data)), candidates);
        // `Results::is_complete` promises that every item is scored.
        request.results.max_unscored = 0.0;
        Self { request }
    }
}

impl Results {
    /// The run folder, which holds `summary.json`, `items.jsonl` and `report.html`.
    pub fn folder(&self) -> &Path {
        &self.finished.folder.path
    }

    /// Whether the run reached its end with every item scored.
    pub fn is_complete(&self) -> bool {
        self.finished.shortfall.is_none()
    }

    /// A model's value of a metric in the run's first task; `None` if either is unknown or nothing was scored.
    pub fn value(&self, model: &str, metric: &str) -> Option<f64> {
        let result = self.finished.summary.results.iter().find(|result| result.model == model)?;
        result.metrics.get(metric)?.estimate.value
    }

    /// Every figure with its interval and counts: the document that `--json` prints.
    pub fn summary_json(&self) -> String {
        serde_json::json!(self.finished.summary).to_string()
    }
}
