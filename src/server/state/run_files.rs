//! What the server keeps in a submitted run's folder: the uploads, the request, and how the run ended.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::run_progress::{Progress, RunProgress};
use crate::domain::notice::{FrontEnd, KeptNotice, Kind, Language, Notice, Result, Verbatim, Wording, Words};
use crate::store::files::{Survives, read_versioned, replace_file};
use crate::store::folder::RunFolder;

/// The version of the request's file and of the ending's.
pub const FORMAT: u32 = 1;

/// The content of `ending.json`.
#[derive(Serialize, Deserialize)]
struct StoredEnding {
    format: u32,
    /// Its message is in English, with fields.
    #[serde(flatten)]
    progress: Progress,
    /// The first release did not store this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    worded_message: Option<StoredMessage>,
}

/// A message in both languages, for both of the server's front ends.
#[derive(Debug, Serialize, Deserialize)]
struct StoredMessage {
    api: KeptNotice,
    page: KeptNotice,
}

impl Words for StoredMessage {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        match wording.front_end {
            FrontEnd::Page => self.page.write(wording, out),
            FrontEnd::Api | FrontEnd::CommandLine => self.api.write(wording, out),
        }
    }
}

impl Kind for StoredMessage {
    fn name(&self) -> &str {
        self.api.name()
    }
}

pub fn uploads(run: &RunFolder) -> PathBuf {
    run.file("submission")
}

pub fn request(run: &RunFolder) -> PathBuf {
    uploads(run).join("request.json")
}

pub fn ending(run: &RunFolder) -> PathBuf {
    uploads(run).join("ending.json")
}

/// Whether the server carries the run out, and not the command line.
pub fn is_submitted(run: &RunFolder) -> bool {
    request(run).is_file()
}

pub fn read_ending(run: &RunFolder) -> Option<RunProgress> {
    let StoredEnding { progress, worded_message, .. } = read_versioned(&ending(run), FORMAT).ok()?;
    let message = match worded_message {
        Some(message) => Some(Notice::from(message)),
        None => progress.message.map(|english| Verbatim(english).into()),
    };
    Some(RunProgress { state: progress.status, done: progress.done, total: progress.total, message })
}

pub fn write_ending(run: &RunFolder, progress: &RunProgress) -> Result<()> {
    let in_every_wording = |message: &Notice| StoredMessage {
        api: KeptNotice::new(message, FrontEnd::Api),
        page: KeptNotice::new(message, FrontEnd::Page),
    };
    let stored = StoredEnding {
        format: FORMAT,
        progress: progress.worded(Wording::new(Language::English, FrontEnd::Api)),
        worded_message: progress.message.as_ref().map(in_every_wording),
    };
    replace_file(&ending(run), Survives::APowerCut, |file| Ok(serde_json::to_writer(file, &stored)?))
}
