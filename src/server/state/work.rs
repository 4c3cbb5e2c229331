//! How handlers get work done that must not hold up the threads that answer requests.

use std::io::{self, Write};

use futures_util::FutureExt;
use serde::Serialize;

use super::lanes::Lane;
use super::remembered_replies::ReplyKey;
use super::run_survey;
use super::service::App;
use crate::domain::notice::Refusal;
use crate::server::error::ApiError;
use crate::server::spool::{Spool, SpoolWriter, cannot_hold};
use crate::store::folder::RunFolder;

/// On a full disk a reply up to this size is sent from memory.
const LARGEST_REPLY_IN_MEMORY: usize = 32 << 20;

/// The runs that some work reads, by their ids.
#[derive(Debug, Clone)]
pub struct RunsRead {
    pub id: String,
    /// The work itself refuses one of these that does not exist, and names its field.
    pub others: Vec<String>,
}

impl RunsRead {
    pub fn only(id: &str) -> Self {
        Self { id: id.to_owned(), others: Vec::new() }
    }

    pub fn and(id: &str, other: Option<&String>) -> Self {
        Self { id: id.to_owned(), others: other.into_iter().cloned().collect() }
    }

    fn folders(&self, app: &App) -> Result<Vec<RunFolder>, ApiError> {
        let mut runs = vec![app.runs.folder(&self.id)?];
        runs.extend(self.others.iter().filter_map(|id| app.runs.folder(id).ok()));
        Ok(run_survey::with_related(runs))
    }
}

pub async fn in_lane<T: Send + 'static>(
    app: &App,
    lane: &Lane,
    work: impl FnOnce(&App) -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    let app = app.clone();
    lane.run(move || work(&app)).await
}

/// This is for work on small files.
pub async fn blocking<T: Send + 'static>(
    app: &App,
    work: impl FnOnce(&App) -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    in_lane(app, &app.lanes.light, work).await
}

/// This is for work whose cost grows with an upload, a run or a study. It must not describe a run, which may have to
/// wait for a heavy lane itself.
pub async fn heavy<T: Send + 'static>(
    app: &App,
    expected_memory: u64,
    work: impl FnOnce(&App) -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    in_lane(app, app.lanes.heavy(expected_memory), work).await
}

pub async fn memory_to_score(app: &App, runs: RunsRead) -> Result<u64, ApiError> {
    blocking(app, move |app| Ok(expected_memory(&runs.folders(app)?))).await
}

fn expected_memory(folders: &[RunFolder]) -> u64 {
    folders.iter().map(run_survey::expected_memory).fold(0, u64::saturating_add)
}

/// Does the heavy work only if the runs' files have changed since the same `question` was last answered. The question
/// has to hold every option that the reply depends on.
pub async fn remembered(
    app: &App,
    runs: RunsRead,
    question: &str,
    work: impl FnOnce(&App) -> Result<Spool, ApiError> + Send + 'static,
) -> Result<Spool, ApiError> {
    let question = blake3::hash(format!("{runs:?} {question}").as_bytes());
    let survey = blocking(app, move |app| {
        let folders = runs.folders(app)?;
        Ok((stamp_of(app, &folders), expected_memory(&folders)))
    });
    let (stamp, memory) = survey.await?;
    let key = ReplyKey { question, stamp };
    if let Some(reply) = app.replies.recall(key) {
        return Ok(reply);
    }
    let make = move |app: &App| {
        // Work that an earlier client began and hung up on may have ended meanwhile.
        if let Some(reply) = app.replies.recall(key) {
            return Ok(reply);
        }
        app.metrics.count_scoring();
        let reply = work(app)?;
        app.replies.remember(key, &reply);
        Ok(reply)
    };
    let owned_app = app.clone();
    app.replies.share(key, async move { heavy(&owned_app, memory, make).await }.boxed()).await
}

fn stamp_of(app: &App, folders: &[RunFolder]) -> blake3::Hash {
    let mut stamp = blake3::Hasher::new();
    for run in folders {
        run_survey::add_to_stamp(run, &mut stamp);
    }
    // The user's own templates and words are read anew for each report.
    for text in app.assets().report_files().unwrap_or_default().values() {
        stamp.update(text.as_bytes());
    }
    stamp.finalize()
}

/// Puts a reply where it takes no memory while a client reads it.
pub fn spooled(app: &App, write: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<Spool, ApiError> {
    let mut writer = SpoolWriter::in_folder(app.runs.incoming());
    let disk_error = match write(&mut writer).and_then(|()| writer.finish()) {
        Ok(reply) => return Ok(reply),
        Err(error) => error,
    };
    app.replies.give_up_disk_space();
    let mut bytes = vec![0; LARGEST_REPLY_IN_MEMORY];
    let mut unused = bytes.as_mut_slice();
    write(&mut unused).map_err(|_| cannot_hold(disk_error))?;
    let length = LARGEST_REPLY_IN_MEMORY - unused.len();
    Ok(Spool::InMemory(bytes[..length].to_vec().into()))
}

pub fn spooled_bytes(app: &App, bytes: &[u8]) -> Result<Spool, ApiError> {
    spooled(app, |out| out.write_all(bytes))
}

pub fn spooled_json(app: &App, document: &impl Serialize) -> Result<Spool, ApiError> {
    spooled_bytes(app, &serde_json::to_vec(document).map_err(Refusal::from_defect)?)
}
