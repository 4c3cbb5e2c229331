//! Accepts a submission. It is checked and on disk before the client hears that it is accepted.

use std::fs;

use axum::http::StatusCode;

use super::reading::ReceivedSubmission;
use super::stored::Submission;
use super::{background, run_request, unmasked_uploads};
use crate::domain::notice::{Context, Result, Setting, ensure, kinds};
use crate::grading::run_size::RunSize;
use crate::run::{self, Request};
use crate::server::error::ApiError;
use crate::server::state::{App, MOST_WAITING, run_files, run_notes};
use crate::store::files::{Survives, replace_file, sync_folder};
use crate::store::folder::RunFolder;
use crate::store::memory_need;
use crate::store::secret::secret;
use crate::text::digest;

const ID_DIGITS: usize = 16;

/// Returns the run's id.
pub fn accept(app: &App, received: &ReceivedSubmission) -> Result<String, ApiError> {
    let id = run_id(received.idempotency_key.as_deref());
    let run = RunFolder::new(app.runs.root.join(&id));
    if was_accepted_before(&received.submission, &run)? {
        return Ok(id);
    }
    if app.runs.is_full() {
        return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, IntakeRefusal::TooManyRuns { most: MOST_WAITING }));
    }

    let incoming = app.runs.new_incoming_folder();
    let stored =
        store_and_check(app, received, &incoming).and_then(|_| move_into_place(app, received, &incoming, &run));
    if let Err(error) = stored {
        discard(&incoming);
        // Another request with the same key may have got there first.
        return if was_accepted_before(&received.submission, &run)? { Ok(id) } else { Err(error) };
    }
    background::start(app, &id, run);
    Ok(id)
}

pub fn discard(incoming: &RunFolder) {
    _ = fs::remove_dir_all(&incoming.path);
    unmasked_uploads::remove(incoming);
}

/// The same key leads to the same folder, which makes a repeated submission find the first.
fn run_id(idempotency_key: Option<&str>) -> String {
    let digits = match idempotency_key {
        Some(key) => digest::of_bytes(key.as_bytes()),
        None => secret(),
    };
    format!("run-{}", &digits[..ID_DIGITS])
}

/// Refuses the submission if the folder holds a different one.
fn was_accepted_before(submission: &Submission, run: &RunFolder) -> Result<bool, ApiError> {
    let Ok(earlier) = Submission::read(run) else { return Ok(false) };
    if earlier.asks_for_the_same_as(submission) {
        Ok(true)
    } else {
        Err(ApiError::conflict(IntakeRefusal::KeyWasUsed).in_field("Idempotency-Key"))
    }
}

/// Writes the files, and refuses whatever can be found wrong without a call.
pub fn store_and_check(app: &App, received: &ReceivedSubmission, incoming: &RunFolder) -> Result<Request, ApiError> {
    let submission = &received.submission;
    run_notes::check_name(submission.choices.name.as_deref().unwrap_or_default())?;
    let request = run_request::of(submission, app, incoming)?;
    fs::create_dir_all(run_files::uploads(incoming)).context(IntakeRefusal::CannotStoreUpload)?;
    let uploads = unmasked_uploads::folder_of(submission, incoming);
    for (upload, bytes) in submission.files.iter().zip(&received.contents) {
        let path = uploads.join(&upload.path);
        fs::create_dir_all(path.parent().unwrap_or(&uploads)).context(IntakeRefusal::CannotStoreUpload)?;
        replace_file(&path, Survives::APowerCut, |file| file.write_all(bytes))?;
    }
    let size = run::check(&app.pool, &request).map_err(|refusal| ApiError::bad_setting(refusal, Setting::Data))?;
    let blamed = if request.answering.repeats > 1 { Setting::Repeats } else { Setting::Data };
    check_size(size, app.limits.largest_run)
        .map_err(|refusal| ApiError::bad_setting(refusal.blaming(blamed), blamed))?;
    Ok(request)
}

fn check_size(size: RunSize, most: u64) -> Result<()> {
    let RunSize { items, calls } = size;
    ensure!(items.max(calls) <= most, IntakeRefusal::RunTooLarge { items, calls, most });
    memory_need::check_planned(size)
}

fn move_into_place(
    app: &App,
    received: &ReceivedSubmission,
    incoming: &RunFolder,
    run: &RunFolder,
) -> Result<(), ApiError> {
    received.submission.write(incoming)?;
    sync_folder(&incoming.path).context(IntakeRefusal::CannotStoreRun)?;
    fs::rename(&incoming.path, &run.path).context(IntakeRefusal::CannotStoreRun)?;
    if received.submission.is_masked {
        let (from, to) = (unmasked_uploads::folder_beside(incoming), unmasked_uploads::folder_beside(run));
        fs::rename(from, to).context(IntakeRefusal::CannotStoreRun)?;
    }
    sync_folder(&app.runs.root).context(IntakeRefusal::CannotStoreRun)?;
    Ok(())
}

kinds! {
    enum IntakeRefusal {
        TooManyRuns { most: usize } => {
            en: "too many runs are waiting, and the limit is {most}; try again shortly. The server's administrator \
                 can let more go at a time with --max-running",
            zh: "排队的评测太多（上限为 {most} 个）；请稍后再试。服务器管理员可以用 --max-running 让更多评测同时进行",
        }
        RunTooLarge { items: u64, calls: u64, most: u64 } => {
            settings: [Repeats, Limit],
            en: "this run is too large: it has {items} items and up to {calls} calls, and the server takes at most \
                 {most} of each. Lower {Repeats}, take fewer cases with {Limit}, or split the run; the server's \
                 administrator can raise the limit with --max-run-size",
            zh: "此评测规模过大：共 {items} 个条目、最多 {calls} 次调用，而服务器对两者的上限都是 {most}。\
                 请降低 {Repeats}、用 {Limit} 减少病例，或拆成几个评测；服务器管理员也可以用 --max-run-size 提高上限",
        }
        KeyWasUsed => {
            en: "this key was used for another submission; choose a new one (on a page, reload it)",
            zh: "这个幂等键已用于另一次提交；请换一个（在页面上请先刷新）",
        }
        CannotStoreUpload => {
            en: "cannot store the upload",
            zh: "无法保存上传的文件",
        }
        CannotStoreRun => {
            en: "cannot store the run",
            zh: "无法保存此评测",
        }
    }
}
