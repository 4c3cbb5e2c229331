//! Carries a request out from the command line: the runtime, Ctrl-C, and what is printed at the end.

use crate::domain::notice::Refusal;
use super::{Exit, console, progress, results};
use crate::analysis::score::Shortfall;
use crate::client::event::{Event, Listener};
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Context, Result};
use crate::run::{self, Finished, Request};
use crate::store::folder;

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
pub fn runtime() -> Result<tokio::runtime::Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.context("cannot start").map_err(Refusal::unexpected)
}

pub fn finish(request: &Request) -> Result<Finished> {
    let (listener, stop, runtime) = (progress::listener(), Stop::default(), runtime()?);
    let finished = runtime.block_on(async {
        let _survives = survive_a_file_size_limit();
        tokio::spawn(stop_on_signal(Signals::new(), stop.clone(), listener.clone()));
        run::run(request, &listener, &stop).await
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    finished
}

/// While this is held, a write past a limit on file size fails so that it can be reported, and does not end the process.
pub fn survive_a_file_size_limit() -> impl Sized {
    #[cfg(unix)]
    tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(libc::SIGXFSZ))
}

async fn stop_on_signal(mut signals: Signals, stop: Stop, listener: Listener) {
    signals.next().await;
    stop.raise(StopReason::Interrupted);
    listener(Event::Notice(
        "Stopping once the calls in flight are saved. Press Ctrl-C again to abandon them.".to_owned().into(),
    ));
    signals.exit_on_the_next().await;
}

/// Ctrl-C and SIGTERM, from the moment that this is made.
pub struct Signals {
    #[cfg(unix)]
    streams: Option<[tokio::signal::unix::Signal; 2]>,
}

impl Signals {
    pub fn new() -> Self {
        #[cfg(unix)]
        use tokio::signal::unix::{SignalKind, signal};
        Self {
            #[cfg(unix)]
            streams: signal(SignalKind::interrupt()).ok().zip(signal(SignalKind::terminate()).ok()).map(Into::into),
        }
    }

    pub async fn next(&mut self) {
        #[cfg(unix)]
        if let Some([interrupt, terminate]) = &mut self.streams {
            tokio::select! {
                _ = interrupt.recv() => return,
                _ = terminate.recv() => return,
            }
        }
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }

    pub async fn exit_on_the_next(mut self) {
        self.next().await;
        std::process::exit(Exit::Incomplete as i32);
    }
}

/// Only this program's own lines: a library's could quote a reply.
pub fn log_as_json() {
    use tracing_subscriber::prelude::*;
    let lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_current_span(false)
        .with_span_list(false)
        .with_writer(std::io::stderr);
    let own = tracing_subscriber::filter::Targets::new().with_target("clinjudge", tracing::Level::INFO);
    _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(lines.log_internal_errors(false)).with(own),
    );
}

pub fn present(finished: &Finished, json: bool) {
    if json {
        console::show_json(&finished.summary)
    } else {
        results::show_summary(&finished.summary)
    }
    finished.closing_warnings.iter().for_each(|warning| console::warn(warning));
    name_report(finished, json);
}

pub fn name_report(finished: &Finished, json: bool) {
    if finished.is_written {
        let line = format!("Report: {}", finished.folder.file(folder::REPORT).display());
        if json { console::note(&line) } else { console::show(&line) }
    }
}

/// Says why, if it is.
pub fn is_incomplete(finished: &Finished) -> bool {
    match &finished.shortfall {
        Some(Shortfall::Stopped { reason }) => {
            console::note(&format!("Stopped early: {reason}. The same command resumes."))
        }
        Some(Shortfall::TooManyUnscored { model, percent }) => console::note(&format!(
            "Incomplete: {percent:.1}% of {model}'s items are unscored, more than --max-unscored allows. {} gives each one's cause, \
             and the same command retries failed calls.",
            finished.folder.file(folder::ITEMS).display()
        )),
        Some(Shortfall::NotWritten) => {}
        None => return false,
    }
    true
}
