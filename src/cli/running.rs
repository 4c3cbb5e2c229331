//! Carries a request out from the command line: the runtime, Ctrl-C, and what is printed at the end.

use anyhow::{Context, Result};

use super::{Exit, console, progress, results};
use crate::folder;
use crate::run::{self, Event, Finished, Listener, Request, RunError, Stop, StopReason};

pub fn forecast(request: &Request, json: bool) -> Result<Exit> {
    let forecast = runtime()?.block_on(run::forecast(request, &progress::listener()))?;
    if json {
        console::show_json(&forecast)
    } else {
        results::show_forecast(&forecast)
    }
    Ok(Exit::Done)
}

/// One thread keeps up with thousands of calls a second, and wakes no other.
pub fn runtime() -> Result<tokio::runtime::Runtime, RunError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.context("cannot start").map_err(RunError::Unexpected)
}

pub fn finish(request: &Request) -> Result<Finished, RunError> {
    let (listener, stop, runtime) = (progress::listener(), Stop::default(), runtime()?);
    let finished = runtime.block_on(async {
        // Past a limit on file size, a write must fail so that it can be reported, not kill the process.
        #[cfg(unix)]
        let _kept = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(libc::SIGXFSZ));
        tokio::spawn(stop_on_signal(stop.clone(), listener.clone()));
        run::run(request, &listener, &stop).await
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    finished
}

async fn stop_on_signal(stop: Stop, listener: Listener) {
    signal().await;
    stop.raise(StopReason::Interrupted);
    listener(Event::Notice(
        "Stopping once the calls in flight are saved. Press Ctrl-C again to abandon them.".to_owned(),
    ));
    signal().await;
    std::process::exit(Exit::Incomplete as i32);
}

async fn signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => return,
            Ok(()) = tokio::signal::ctrl_c() => return,
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

pub fn present(finished: &Finished, json: bool) {
    if json {
        console::show_json(&finished.summary)
    } else {
        results::show_summary(&finished.summary)
    }
    finished.summary.warnings.iter().for_each(|warning| console::warn(warning));
    name_report(finished, json);
}

pub fn name_report(finished: &Finished, json: bool) {
    if finished.is_written {
        let line = format!("Report: {}", finished.folder.file(folder::REPORT).display());
        if json { console::note(&line) } else { console::show(&line) }
    }
}

/// Says why, if it is.
pub fn is_incomplete(finished: &Finished, max_unscored: f64) -> bool {
    if let Some(reason) = &finished.summary.stopped {
        console::note(&format!("Stopped early: {reason}. The same command resumes."));
    } else if let Some((result, share)) = finished.summary.worst_unscored().filter(|(_, share)| *share > max_unscored) {
        console::note(&format!(
            "Incomplete: {:.1}% of {}'s items are unscored, more than --max-unscored allows. {} gives each one's cause, \
             and the same command retries failed calls.",
            share * 100.0,
            result.model,
            finished.folder.file(folder::ITEMS).display()
        ));
    } else if finished.is_written {
        return false;
    }
    true
}
