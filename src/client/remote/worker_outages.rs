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
    model: String,
    since: Instant,
    news: Notice,
}

impl WorkerOutages {
    pub fn update(&mut self, workers: &[Presence], is_of_the_run: impl Fn(&str) -> bool, listener: &Listener) {
        let mut earlier = std::mem::take(&mut self.0);
        let mut has_changed = false;
        for worker in workers {
            let Some((model, news)) = worker.outages.iter().find(|(model, _)| is_of_the_run(model)) else { continue };
            let waiting = earlier.shift_remove(&worker.name).unwrap_or_else(|| {
                let news = Notice::from(WorkerOutage::Begun { worker: worker.name.clone(), news: news.clone().into() });
                listener(Event::Warning(news.clone()));
                has_changed = true;
                WaitingWorker { model: model.clone(), since: Instant::now(), news }
            });
            self.0.insert(worker.name.clone(), waiting);
        }
        if has_changed || !earlier.is_empty() {
            listener(Event::Outage(self.0.values().next().map(|waiting| waiting.news.clone())));
        }
        for (worker, WaitingWorker { model, since, .. }) in earlier {
            let time = TimeSpan(since.elapsed());
            let is_back = workers.iter().any(|present| present.name == worker && present.recovered.contains(&model));
            let news =
                if is_back { WorkerOutage::Over { worker, model, time } } else { WorkerOutage::Ended { worker, time } };
            listener(Event::Warning(news.into()));
        }
    }
}

kinds! {
    enum WorkerOutage {
        Begun { worker: String, news: Notice } => {
            en: "on worker {worker}: {news}",
            zh: "在工作进程 {worker} 上：{news}",
        }
        Over { worker: String, model: String, time: TimeSpan } => {
            en: "on worker {worker}: the endpoint of {model} is back after an outage of {time}",
            zh: "在工作进程 {worker} 上：模型 {model} 的端点中断 {time}后已恢复",
        }
        Ended { worker: String, time: TimeSpan } => {
            en: "worker {worker} is no longer waiting for its endpoint, after {time}",
            zh: "工作进程 {worker} 等待端点 {time}后，已不再等待",
        }
    }
}
