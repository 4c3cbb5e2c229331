//! Passes on to a run's user that a worker is waiting for one of the run's models.

use indexmap::IndexMap;
use tokio::time::Instant;

use crate::client::event::{Event, Listener};
use crate::client::queue::Presence;
use crate::domain::notice::{Notice, kinds};
use crate::output::time_span::TimeSpan;

/// The workers that wait, by their names.
#[derive(Default)]
pub struct WorkerOutages(IndexMap<String, WaitingWorker>);

struct WaitingWorker {
    since: Instant,
    news: Notice,
}

impl WorkerOutages {
    pub fn update(&mut self, workers: &[Presence], is_of_the_run: impl Fn(&str) -> bool, listener: &Listener) {
        let mut earlier = std::mem::take(&mut self.0);
        let mut has_changed = false;
        for worker in workers {
            let Some((_, news)) = worker.outages.iter().find(|(model, _)| is_of_the_run(model)) else { continue };
            let waiting = earlier.shift_remove(&worker.name).unwrap_or_else(|| {
                let news = Notice::from(WorkerOutage::Begun { worker: worker.name.clone(), news: news.clone().into() });
                listener(Event::Warning(news.clone()));
                has_changed = true;
                WaitingWorker { since: Instant::now(), news }
            });
            self.0.insert(worker.name.clone(), waiting);
        }
        if has_changed || !earlier.is_empty() {
            listener(Event::Outage(self.0.values().next().map(|waiting| waiting.news.clone())));
        }
        for (worker, waiting) in earlier {
            listener(Event::Warning(WorkerOutage::Ended { worker, time: TimeSpan(waiting.since.elapsed()) }.into()));
        }
    }
}

kinds! {
    enum WorkerOutage {
        Begun { worker: String, news: Notice } => {
            en: "on worker {worker}: {news}",
            zh: "在工作进程 {worker} 上：{news}",
        }
        Ended { worker: String, time: TimeSpan } => {
            en: "worker {worker} is no longer waiting for its endpoint, after {time}",
            zh: "工作进程 {worker} 等待端点 {time}后，已不再等待",
        }
    }
}
