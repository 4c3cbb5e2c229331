//! What a user asks of `tune`.

use std::path::PathBuf;

use crate::commands::agree::AgreementRequest;
use crate::run::Request;
use crate::store::folder::RunFolder;

const DEFAULT_PARENT: &str = "runs";

pub struct TuneRequest {
    pub run: RunFolder,
    /// Where the ratings are and how they are read, with the seed and the number of resamples.
    pub ratings: AgreementRequest,
    /// The judges to try, and how their calls are made. Without any, the run's own are tried.
    pub calls: Request,
    /// These are tried beside the run's own prompt.
    pub prompts: Vec<PathBuf>,
    /// Each prompt is tried without examples, and with this many.
    pub shots: u32,
    pub calibrates: bool,
    pub out: Option<PathBuf>,
}

impl TuneRequest {
    pub fn out_folder(&self) -> RunFolder {
        let by_the_run = || PathBuf::from(DEFAULT_PARENT).join(format!("tune-{}", self.run.name()));
        RunFolder::new(self.out.clone().unwrap_or_else(by_the_run))
    }

    /// The run, and those whose studies give ratings.
    pub fn folders_with_ratings(&self) -> Vec<RunFolder> {
        let given = self.ratings.humans.iter().filter_map(|origin| origin.path()).filter(|path| path.is_dir());
        given.map(RunFolder::new).chain([self.run.clone()]).collect()
    }
}
