//! Carries out submitted runs in the background.

use std::fs;
use std::pin::pin;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};

use super::stored::Submission;
use super::{run_request, unmasked_uploads};
use crate::client::event::{Event, Listener};
use crate::client::stop::StopReason;
use crate::domain::notice::{Notice, Refusal, kinds};
use crate::run::run_in;
use crate::server::error::ApiError;
use crate::server::log;
use crate::server::state::run_notes::RunNotes;
use crate::server::state::{ActiveRun, App, RunProgress, RunState, run_files, run_survey};
use crate::store::folder::RunFolder;

/// Starts every submitted run that has no ending.
pub fn resume_all(app: &App) {
    for (id, run) in app.runs.all() {
        if run_files::is_submitted(&run) && !run_files::ending(&run).exists() {
            start(app, &id, run);
        }
    }
}

pub fn check_it_was_submitted(run: &RunFolder) -> Result<(), ApiError> {
    if run_files::is_submitted(run) {
        unmasked_uploads::check_they_are_kept(run)
    } else {
        Err(ApiError::conflict(CannotResume::NotSubmitted))
    }
}

/// A run that is resumed leaves the archive, so that its end is not missed.
pub fn resume(app: &App, id: &str, run: RunFolder) -> Result<(), ApiError> {
    check_it_was_submitted(&run)?;
    if RunNotes::read(&run)?.archived {
        RunNotes::change(&run, |notes| notes.archived = false)?;
    }
    match app.runs.active(id) {
        Some(active) if active.stop.is_raised() => return Err(ApiError::conflict(CannotResume::StillStopping)),
        Some(_) => {}
        None => {
            _ = fs::remove_file(run_files::ending(&run));
            start(app, id, run);
        }
    }
    Ok(())
}

/// Does nothing if the run is active already, or the server is draining.
pub fn start(app: &App, id: &str, run: RunFolder) {
    if let Some(active) = app.runs.activate(id, &app.draining) {
        app.background.handle.spawn(wait_and_execute(app.clone(), id.to_owned(), run, active));
    }
}

async fn wait_and_execute(app: App, id: String, run: RunFolder, active: ActiveRun) {
    let Some(place) = active.stop.unless(app.runs.places.acquire()).await else {
        app.runs.deactivate(&id, &run, RunState::Cancelled, None);
        return;
    };
    let execution = {
        let (app, id, run, active) = (app.clone(), id.clone(), run.clone(), active.clone());
        tokio::task::spawn_blocking(move || execute(&app, &id, &run, &active))
    };
    let mut execution = pin!(execution);
    let outcome = tokio::select! {
        outcome = &mut execution => outcome,
        () = active.waits_for_batches.notified() => {
            // A run that waits for a day must not keep the others waiting too.
            drop(place);
            execution.await
        }
    };
    match outcome.unwrap_or_else(|panic| Err(Refusal::from_defect(panic).into())) {
        Ok(None) => app.runs.deactivate(&id, &run, RunState::Done, None),
        Ok(Some(shortfall)) => app.runs.deactivate(&id, &run, RunState::Incomplete, Some(shortfall)),
        Err(error) => app.runs.deactivate(&id, &run, RunState::Failed, Some(error.message)),
    }
}

/// Returns why the run is not complete, if it is not.
fn execute(app: &App, id: &str, run: &RunFolder, active: &ActiveRun) -> Result<Option<Notice>, ApiError> {
    let mut submission = Submission::read(run)?;
    if let Some(raised) = RunNotes::read(run)?.budget {
        submission.choices.budget = Some(raised);
    }
    let request = run_request::of(&submission, app, run)?;
    active.progress.send_modify(|progress| progress.state = RunState::Running);
    let listener = progress_listener(id.to_owned(), active.progress.clone(), active.waits_for_batches.clone());
    let turn_to_score = async { app.lanes.heavy(run_survey::expected_memory(run)).place_however_late().await };
    let finished = Handle::current().block_on(run_in(&app.pool, &request, &listener, &active.stop, turn_to_score))?;
    if submission.choices.budget.is_some() {
        let is_by_its_budget = matches!(active.stop.reason(), Some(StopReason::Budget(_)));
        // Without the note, the run's page offers more budget beside resuming, which is no reason to fail the run.
        _ = RunNotes::change(run, |notes| notes.was_stopped_by_its_budget = Some(is_by_its_budget));
    }
    if finished.shortfall.is_none() {
        unmasked_uploads::remove(run);
    }
    Ok(finished.shortfall.map(Notice::from))
}

/// A warning is shown until the next step is done, and an outage until it is over.
fn progress_listener(id: String, sender: watch::Sender<RunProgress>, waits_for_batches: Arc<Notify>) -> Listener {
    let outage: Mutex<Option<Notice>> = Mutex::default();
    Arc::new(move |event| match event {
        Event::Started { steps } => sender.send_modify(|progress| progress.total = steps),
        Event::Progress { steps, .. } => sender.send_modify(|progress| {
            progress.done += steps;
            progress.message.clone_from(&outage.lock());
        }),
        Event::Outage(news) => {
            log_outage(&id, news.as_ref());
            outage.lock().clone_from(&news);
            sender.send_modify(|progress| progress.message = news);
        }
        Event::Warning(warning) => sender.send_modify(|progress| progress.message = Some(warning)),
        Event::Waiting(news) => {
            sender.send_modify(|progress| progress.message = Some(news));
            waits_for_batches.notify_one();
        }
        Event::Notice(_) | Event::Finished => {}
    })
}

fn log_outage(id: &str, news: Option<&Notice>) {
    match news {
        Some(news) => tracing::warn!(run = id, cause = log::cause(news), "run waits for an endpoint"),
        None => tracing::info!(run = id, "run no longer waits for an endpoint"),
    }
}

kinds! {
    enum CannotResume {
        NotSubmitted => {
            en: "this run was started from the command line; the same command resumes it",
            zh: "此评测是从命令行启动的；再次运行同一条命令即可继续",
        }
        StillStopping => {
            en: "the run is still stopping; resume it once it has ended",
            zh: "此评测仍在停止中；请等它结束后再继续",
        }
    }
}
