//! What a run folder keeps of each batch, from before its upload until its files at the provider are deleted.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::messages::BatchRefusal;
use crate::client::call::Call;
use crate::client::retry::LineTally;
use crate::domain::model::Model;
use crate::domain::notice::{Common, Context, Result, ensure};
use crate::store::files::{Survives, read_versioned, replace_file, sync_folder};
use crate::store::folder::RunFolder;
use crate::store::json_lines::write_lines;
use crate::store::secret::secret;

const FOLDER: &str = "open-batches";
/// It is the version of a batch's lines too.
const FORMAT: u32 = 1;
const START_OF_A_NAME: &str = "clinjudge-";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredBatch {
    format: u32,
    /// It is random, and is the name of its files here and at the provider.
    pub name: String,
    pub model: String,
    /// The model as it was when the lines were written.
    pub settings: Model,
    pub lines: usize,
    pub rate: f64,
    #[serde(flatten)]
    pub stage: Stage,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "snake_case")]
pub enum Stage {
    /// Its file may have reached the provider.
    Written,
    /// It may have been created.
    Uploaded {
        input_file: String,
    },
    Created {
        input_file: String,
        id: String,
    },
    /// Whatever it brought is in the journal, and only these files are left to delete.
    Over {
        files: Vec<String>,
    },
}

/// A line's request is its call's body in its tally's format.
#[derive(Serialize, Deserialize)]
pub struct Line {
    pub custom_id: String,
    pub call: Call,
    pub tally: LineTally,
}

pub struct BatchFolder {
    run: PathBuf,
    path: PathBuf,
}

impl StoredBatch {
    pub(super) fn new(model: &str, settings: &Model, lines: usize, rate: f64) -> Self {
        Self {
            format: FORMAT,
            name: format!("{START_OF_A_NAME}{}", secret()),
            model: model.to_owned(),
            settings: settings.clone(),
            lines,
            rate,
            stage: Stage::Written,
        }
    }

    /// Whether its calls would be paid for twice if they were sent now.
    pub fn may_be_running(&self) -> bool {
        matches!(self.stage, Stage::Uploaded { .. } | Stage::Created { .. })
    }

    pub(super) fn file_name(&self) -> String {
        format!("{}.jsonl", self.name)
    }
}

pub fn calls_that_may_be_running(batches: &[StoredBatch]) -> usize {
    batches.iter().filter(|batch| batch.may_be_running()).map(|batch| batch.lines).sum()
}

impl BatchFolder {
    pub fn of(run: &RunFolder) -> Self {
        Self { run: run.path.clone(), path: run.file(FOLDER) }
    }

    pub fn batches(&self) -> Result<Vec<StoredBatch>> {
        let unreadable = || Common::CannotRead { path: self.path.clone() };
        let entries = match fs::read_dir(&self.path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Vec::new());
            }
            entries => entries.with_context(unreadable)?,
        };
        let mut batches = Vec::new();
        for entry in entries {
            let entry = entry.with_context(unreadable)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(START_OF_A_NAME) && name.ends_with(".json") {
                batches.push(read_versioned(&entry.path(), FORMAT)?);
            }
        }
        Ok(batches)
    }

    pub fn file_of(&self, batch: &StoredBatch) -> PathBuf {
        self.path.join(format!("{}.json", batch.name))
    }

    pub(super) fn add(&self, batch: &StoredBatch, lines: &[Line]) -> Result<()> {
        let made = fs::create_dir_all(&self.path).and_then(|()| sync_folder(&self.run));
        made.with_context(|| Common::CannotWriteInFolder { folder: self.path.clone() })?;
        self.save(batch)?;
        replace_file(&self.lines_file_of(batch), Survives::APowerCut, |file| write_lines(file, lines, |line| line))
    }

    pub(super) fn advance(&self, batch: &mut StoredBatch, stage: Stage) -> Result<()> {
        batch.stage = stage;
        self.save(batch)
    }

    pub(super) fn lines(&self, batch: &StoredBatch) -> Result<Vec<Line>> {
        let path = self.lines_file_of(batch);
        let damaged = || BatchRefusal::LinesAreDamaged { path: path.clone(), file: self.file_of(batch) };
        let bytes = fs::read(&path).with_context(damaged)?;
        let lines: serde_json::Result<Vec<Line>> = serde_json::Deserializer::from_slice(&bytes).into_iter().collect();
        let lines = lines.with_context(damaged)?;
        ensure!(lines.len() == batch.lines, damaged());
        Ok(lines)
    }

    /// What cannot be removed now is met again at the next start, and does no harm there.
    pub(super) fn forget(&self, batch: &StoredBatch) {
        let lines = self.lines_file_of(batch);
        for path in [lines.with_added_extension("partial"), lines, self.file_of(batch)] {
            _ = fs::remove_file(path);
        }
        _ = fs::remove_dir(&self.path);
    }

    fn save(&self, batch: &StoredBatch) -> Result<()> {
        replace_file(&self.file_of(batch), Survives::APowerCut, |file| Ok(serde_json::to_writer_pretty(file, batch)?))
    }

    fn lines_file_of(&self, batch: &StoredBatch) -> PathBuf {
        self.path.join(batch.file_name())
    }
}
