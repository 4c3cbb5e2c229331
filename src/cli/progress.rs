//! Shows a run's events: a bar with the time left on a terminal, and an occasional line in a log.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::console;
use crate::client::event::{Event, Listener};

const LOG_EVERY: Duration = Duration::from_secs(60);

struct Progress {
    bar: ProgressBar,
    started: Instant,
    logged: Instant,
    steps: u64,
    done: u64,
    called: u64,
}

pub fn listener() -> Listener {
    let progress: Mutex<Option<Progress>> = Mutex::default();
    Arc::new(move |event| {
        let mut progress = progress.lock().unwrap_or_else(PoisonError::into_inner);
        let bar = || progress.as_ref().map_or_else(ProgressBar::hidden, |progress| progress.bar.clone());
        match event {
            Event::Notice(text) => bar().suspend(|| console::note(&text.to_string())),
            Event::Warning(text) => bar().suspend(|| console::warn(&text)),
            Event::Started { steps } => *progress = Some(Progress::new(steps)),
            Event::Progress { steps, called } => {
                progress.iter_mut().for_each(|progress| progress.advance(steps, called))
            }
            Event::Finished => progress.take().into_iter().for_each(|progress| progress.bar.finish_and_clear()),
        }
    })
}

impl Progress {
    fn new(steps: u64) -> Self {
        let bar = if std::io::stderr().is_terminal() { ProgressBar::new(steps) } else { ProgressBar::hidden() };
        if let Ok(style) = ProgressStyle::with_template("{elapsed_precise} {wide_bar} {pos}/{len} {msg}") {
            bar.set_style(style);
        }
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { bar, started: Instant::now(), logged: Instant::now(), steps, done: 0, called: 0 }
    }

    fn advance(&mut self, steps: u64, called: bool) {
        self.done += steps;
        self.called += if called { steps } else { 0 };
        if !self.bar.is_hidden() {
            self.bar.set_position(self.done);
            self.bar.set_message(self.time_left());
        } else if self.logged.elapsed() >= LOG_EVERY {
            self.logged = Instant::now();
            console::note(&format!("{}/{} {}", self.done, self.steps, self.time_left()));
        }
    }

    /// From the steps that took a call, since cached ones say nothing about the rest.
    fn time_left(&self) -> String {
        if self.called == 0 {
            return String::new();
        }
        let left = self.started.elapsed().mul_f64(self.steps.saturating_sub(self.done) as f64 / self.called as f64);
        format!("about {} left", HumanDuration(left))
    }
}
