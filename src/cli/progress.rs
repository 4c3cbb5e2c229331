//! Shows a run's events: a bar with the time left on a terminal, and an occasional line in a log.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::console::Console;
use crate::client::event::{Event, Listener};
use crate::domain::notice::kinds;
use crate::output::time_span::TimeSpan;

const LOG_EVERY: Duration = Duration::from_secs(60);
const REDRAW_EVERY: Duration = Duration::from_millis(250);
const BAR_TEMPLATE: &str = "{elapsed_precise} {wide_bar} {pos}/{len} {msg}";

pub fn listener(console: Console) -> Listener {
    let display = Mutex::new(EventDisplay { console, meter: None });
    Arc::new(move |event| display.lock().show(event))
}

struct EventDisplay {
    console: Console,
    /// There is a meter from `Event::Started` to `Event::Finished`.
    meter: Option<Meter>,
}

impl EventDisplay {
    fn show(&mut self, event: Event) {
        match event {
            Event::Notice(notice) | Event::Waiting(notice) => self.above_the_bar(|| self.console.note(&notice)),
            Event::Warning(warning) => self.above_the_bar(|| self.console.warn(&warning)),
            Event::Outage(_) => {}
            Event::Started { steps } => self.meter = Some(Meter::start(steps)),
            Event::Progress { steps, called } => {
                if let Some(meter) = &mut self.meter {
                    meter.done_steps += steps;
                    if called {
                        meter.called_steps += steps;
                    }
                    meter.show(self.console);
                }
            }
            Event::Finished => {
                if let Some(meter) = self.meter.take() {
                    meter.bar.finish_and_clear();
                }
            }
        }
    }

    fn above_the_bar(&self, print: impl FnOnce()) {
        match &self.meter {
            Some(meter) => meter.bar.suspend(print),
            None => print(),
        }
    }
}

struct Meter {
    bar: ProgressBar,
    started_at: Instant,
    logged_at: Instant,
    total_steps: u64,
    done_steps: u64,
    /// Those of the done steps that took a call.
    called_steps: u64,
}

impl Meter {
    fn start(total_steps: u64) -> Self {
        let bar = if io::stderr().is_terminal() { ProgressBar::new(total_steps) } else { ProgressBar::hidden() };
        if let Ok(style) = ProgressStyle::with_template(BAR_TEMPLATE) {
            bar.set_style(style);
        }
        if !bar.is_hidden() {
            bar.enable_steady_tick(REDRAW_EVERY);
        }
        let now = Instant::now();
        Self { bar, started_at: now, logged_at: now, total_steps, done_steps: 0, called_steps: 0 }
    }

    fn show(&mut self, console: Console) {
        if !self.bar.is_hidden() {
            self.bar.set_position(self.done_steps);
            self.bar.set_message(self.time_left(console));
        } else if self.logged_at.elapsed() >= LOG_EVERY {
            self.logged_at = Instant::now();
            console.note(&format!("{}/{} {}", self.done_steps, self.total_steps, self.time_left(console)));
        }
    }

    /// The estimate rests on the steps that took a call, since cached ones say nothing about the rest.
    fn time_left(&self, console: Console) -> String {
        if self.called_steps == 0 {
            return String::new();
        }
        let steps_left = self.total_steps.saturating_sub(self.done_steps);
        let time_left = self.started_at.elapsed().mul_f64(steps_left as f64 / self.called_steps as f64);
        console.words(&MeterText::TimeLeft { time: TimeSpan(time_left) })
    }
}

kinds! {
    enum MeterText {
        TimeLeft { time: TimeSpan } => {
            en: "about {time} left",
            zh: "还需约 {time}",
        }
    }
}
