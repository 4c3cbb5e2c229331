//! Tells the user of a run or a worker when an endpoint goes down and when it is back.

use std::sync::Arc;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::gate::PauseEnding;
use crate::client::event::{Event, Listener};
use crate::client::provider::RequestProblem;
use crate::domain::notice::{Notice, kinds};
use crate::output::time_span::TimeSpan;

/// An endpoint's later outages are only counted in the report, which a flapping server would otherwise fill.
const OUTAGES_KEPT_AS_WARNINGS: usize = 3;

pub struct WatchedModel {
    pub name: String,
    pub endpoint: String,
    pub longest_wait: Duration,
}

pub struct Outage {
    pub since: Instant,
    pub problem: RequestProblem,
}

pub struct OutageLog {
    listener: Listener,
    /// Each endpoint has one, under its name. Models that are down together make one outage.
    histories: Mutex<IndexMap<String, OutageHistory>>,
    recovered_models: Mutex<IndexSet<String>>,
}

#[derive(Default)]
struct OutageHistory {
    present: Option<PresentOutage>,
    count: usize,
    time_down: Duration,
}

struct PresentOutage {
    since: Instant,
    paused_models: IndexSet<String>,
    news: Notice,
}

impl OutageLog {
    pub fn new(listener: Listener) -> Arc<Self> {
        Arc::new(Self { listener, histories: Mutex::default(), recovered_models: Mutex::default() })
    }

    /// What the user has been told of each model that is paused now.
    pub fn news_by_model(&self) -> IndexMap<String, Notice> {
        let mut news = IndexMap::new();
        for outage in self.histories.lock().values().filter_map(|history| history.present.as_ref()) {
            news.extend(outage.paused_models.iter().map(|model| (model.clone(), outage.news.clone())));
        }
        news
    }

    /// The models whose latest outage ended with an answer.
    pub fn recovered_models(&self) -> Vec<String> {
        self.recovered_models.lock().iter().cloned().collect()
    }

    /// Gives the totals of the endpoints that went down more than once.
    pub fn sum_up(&self) {
        for (endpoint, history) in self.histories.lock().iter().filter(|(_, history)| history.count > 1) {
            let present = history.present.as_ref().map_or(Duration::ZERO, |outage| outage.since.elapsed());
            let time = TimeSpan(history.time_down + present);
            let totals = OutageNews::Totals { endpoint: endpoint.clone(), count: history.count, time };
            (self.listener)(Event::Warning(totals.into()));
        }
    }

    pub fn begin(&self, model: &WatchedModel, outage: &Outage) {
        self.recovered_models.lock().shift_remove(&model.name);
        let mut histories = self.histories.lock();
        let history = histories.entry(model.endpoint.clone()).or_default();
        if let Some(present) = &mut history.present {
            present.paused_models.insert(model.name.clone());
            return;
        }
        let news = Notice::from(OutageNews::Begun {
            endpoint: model.endpoint.clone(),
            model: model.name.clone(),
            problem: outage.problem.clone(),
            longest_wait: TimeSpan(model.longest_wait),
        });
        let paused_models = IndexSet::from([model.name.clone()]);
        history.present = Some(PresentOutage { since: outage.since, paused_models, news: news.clone() });
        history.count += 1;
        (self.listener)(history.event_for(news.clone()));
        (self.listener)(Event::Outage(Some(news)));
    }

    pub fn end(&self, model: &WatchedModel, ending: &PauseEnding) {
        if matches!(ending, PauseEnding::OutageIsOver | PauseEnding::FalseAlarm) {
            self.recovered_models.lock().insert(model.name.clone());
        }
        let mut histories = self.histories.lock();
        let Some(history) = histories.get_mut(&model.endpoint) else { return };
        let Some(present) = &mut history.present else { return };
        present.paused_models.shift_remove(&model.name);
        if !present.paused_models.is_empty() {
            return;
        }
        let (endpoint, time) = (model.endpoint.clone(), TimeSpan(present.since.elapsed()));
        history.present = None;
        history.time_down += time.0;
        let event = match ending {
            PauseEnding::OutageIsOver | PauseEnding::FalseAlarm => {
                Some(history.event_for(OutageNews::Over { endpoint, time }.into()))
            }
            PauseEnding::Unproven => Some(history.event_for(OutageNews::Unproven { endpoint, time }.into())),
            // The run stops, and says why.
            PauseEnding::WaitRanOut(_) | PauseEnding::Abandoned => None,
        };
        let another_outage = histories.values().find_map(|history| history.present.as_ref());
        (self.listener)(Event::Outage(another_outage.map(|outage| outage.news.clone())));
        if let Some(event) = event {
            (self.listener)(event);
        }
    }
}

impl OutageHistory {
    fn event_for(&self, news: Notice) -> Event {
        if self.count <= OUTAGES_KEPT_AS_WARNINGS { Event::Warning(news) } else { Event::Notice(news) }
    }
}

kinds! {
    enum OutageNews {
        Begun { endpoint: String, model: String, problem: RequestProblem, longest_wait: TimeSpan } => {
            en: "the endpoint {endpoint} did not answer calls to {model} ({problem}); in an outage, calls wait up to \
                 {longest_wait} for it to come back",
            zh: "模型 {model}（端点 {endpoint}）出现无响应：{problem}；遇到这种情况，调用会等待它恢复，\
                 最多等 {longest_wait}",
        }
        Over { endpoint: String, time: TimeSpan } => {
            en: "the endpoint {endpoint} is back after an outage of {time}, and the calls that waited go on",
            zh: "端点 {endpoint} 中断 {time}后已恢复，等待中的调用继续进行",
        }
        Unproven { endpoint: String, time: TimeSpan } => {
            en: "the wait for the endpoint {endpoint} has ended after {time}: too few cases had failed to show \
                 an outage, and the fault may lie in them",
            zh: "等待端点 {endpoint} {time}后不再等待：出错的病例太少，不足以断定端点中断，问题可能出在病例上",
        }
        Totals { endpoint: String, count: usize, time: TimeSpan } => {
            en: "the endpoint {endpoint} had {count} outages, of {time} in all; check its server",
            zh: "端点 {endpoint} 共中断 {count} 次，合计 {time}；请检查它的服务器",
        }
    }
}
