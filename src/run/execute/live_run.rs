//! The part of a run that costs money.

use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexSet;

use super::executor::{Executor, Supplier};
use super::schedule;
use super::waves::Waves;
use crate::analysis::score;
use crate::client::batch::{BatchFolder, BatchSetup, Collector};
use crate::client::breaker::Breaker;
use crate::client::budget::Budget;
use crate::client::caching;
use crate::client::call_notes::CallNotes;
use crate::client::caller::{Caller, Dispatch, Ledger};
use crate::client::event::{Event, Listener};
use crate::client::outage::OutageLog;
use crate::client::pool::Pool;
use crate::client::route::Routes;
use crate::client::stop::Stop;
use crate::domain::manifest::Start;
use crate::domain::notice::{Common, Context, Listed, Refusal, Result, kinds};
use crate::domain::plan::Plan;
use crate::domain::privacy::host_of;
use crate::domain::record::{Record, Records};
use crate::run::privacy::Guard;
use crate::run::request::Request;
use crate::store::folder::RunFolder;
use crate::store::journal::Journal;
use crate::store::unsettled::{UnsettledCalls, UnsettledFile};

/// A crash can lose the cache's last half second. This many records cover it at any speed.
const RECORDS_REFILLED_ON_RESUME: usize = 5000;

pub struct LiveRun<'a> {
    pub pool: &'a Arc<Pool>,
    pub request: &'a Request,
    pub dispatch: Dispatch,
    /// How many calls this process can have in flight. Workers tell their own number.
    pub local_capacity: usize,
    pub batches: Option<BatchSetup>,
    pub folder: &'a RunFolder,
    pub journal: Journal,
    pub guard: Guard,
    pub listener: &'a Listener,
    pub stop: &'a Stop,
}

impl LiveRun<'_> {
    /// Makes the calls that the `earlier` records lack, and hands those back.
    pub async fn make_calls(self, plan: Arc<Plan>, earlier: Records) -> Result<Records> {
        let Self { pool, request, dispatch, local_capacity, batches, folder, journal, guard, listener, stop } = self;
        let mut cache_was_sound_at = None;
        if let Some(cache) = pool.open_cache(listener) {
            cache_was_sound_at = Some(Instant::now());
            // A batch's records all come within a moment.
            let refilled = if batches.is_some() { usize::MAX } else { RECORDS_REFILLED_ON_RESUME };
            let first_refilled = earlier.all().len().saturating_sub(refilled);
            caching::refill(cache, &plan.manifest, &earlier.all()[first_refilled..]);
        }
        listener(Event::Notice(receivers(&dispatch).into()));
        let outages = OutageLog::new(listener.clone());
        if let Dispatch::Local(routes) = &dispatch {
            mark_models_that_have_replied(routes, &earlier, &plan.manifest.starts);
            for route in routes.values() {
                route.availability.report_to(&outages);
            }
        }

        let unsettled = folder.unsettled_calls()?;
        if let Some(damage) = &unsettled.damage {
            listener(Event::Warning(damage.clone()));
        }
        let mut budget = None;
        if let Some(limit) = request.calling.budget {
            budget = Some(Budget::new(limit, spent_before(&plan, &earlier, &unsettled, folder)?));
        }
        let start = plan.manifest.starts.len() as u32;
        let notes = CallNotes::new(UnsettledFile::new(&folder.path, unsettled.by_name), start, stop.clone());
        let caller = Caller {
            pool: pool.clone(),
            dispatch: dispatch.clone(),
            ledger: Ledger::Journal { journal, notes: Box::new(notes) },
            budget,
            breaker: Breaker::resuming(&earlier),
            stop: stop.clone(),
            start,
        };
        let slots = || match &dispatch {
            Dispatch::Workers(remote) => remote.capacity(),
            Dispatch::Local(_) => local_capacity,
        };
        listener(Event::Started { steps: score::Steps::planned(&plan) });
        let earlier = if let Some(setup) = batches {
            let collector =
                Collector::new(caller, setup, BatchFolder::of(folder), &earlier, listener.clone(), outages.clone());
            let collector = Arc::new(collector);
            Waves { plan, guard, earlier, collector, folder, slots: local_capacity, listener }.run().await?
        } else {
            let supplier = Supplier::Live(Box::new(caller));
            let executor = Arc::new(Executor::new(plan, guard, supplier, earlier, listener.clone())?);
            schedule::run_jobs(&executor, slots, stop).await?;
            Arc::into_inner(executor).context(Common::Defect)?.earlier
        };
        outages.sum_up();
        listener(Event::Finished);

        // A run that stopped leaves its place on the queue, where its next start finds the late replies.
        if let Dispatch::Workers(remote) = &dispatch
            && !stop.is_raised()
        {
            remote.close().await;
        }
        let (pool, listener) = (pool.clone(), listener.clone());
        let flushed = tokio::task::spawn_blocking(move || pool.flush_cache(cache_was_sound_at, &listener));
        flushed.await.map_err(Refusal::from_defect)?;
        Ok(earlier)
    }
}

/// An open batch is left out, since it is collected, and its real cost counted, before anything else is sent.
fn spent_before(plan: &Plan, earlier: &Records, unsettled: &UnsettledCalls, folder: &RunFolder) -> Result<f64> {
    let mut lost = unsettled.by_name.clone();
    for batch in BatchFolder::of(folder).batches()? {
        lost.swap_remove(&batch.name);
    }
    Ok(score::spent_at_most(&plan.manifest, earlier, &Vec::from_iter(lost.into_values())))
}

/// An error from a model that has replied before is no sign of a wrong name. If the reply came from the present
/// address, silence is no sign of a wrong address either, and is waited out.
fn mark_models_that_have_replied(routes: &Routes, records: &Records, starts: &[Start]) {
    for (name, route) in routes {
        let is_its_reply = |record: &&Record| record.reply().is_some() && record.call.callee() == name;
        let Some(latest_reply) = records.all().iter().rfind(is_its_reply) else { continue };
        route.learned().has_replied = true;
        let mut later_starts = starts.iter().skip(latest_reply.start as usize);
        if !later_starts.any(|start| start.moved_models.contains(name)) {
            route.endpoint.note_reply();
        }
    }
}

fn receivers(dispatch: &Dispatch) -> Receivers {
    match dispatch {
        Dispatch::Local(routes) => Receivers::Hosts { hosts: Listed::all(hosts(routes)) },
        Dispatch::Workers(remote) => Receivers::Queue { host: remote.host().to_string() },
    }
}

fn hosts(routes: &Routes) -> Vec<Host> {
    let mut hosts_and_proxies = IndexSet::new();
    for route in routes.values() {
        for replica in route.endpoint.settings.replicas() {
            let Ok(url) = replica.url() else { continue };
            let Some(host) = host_of(url.as_str()) else { continue };
            hosts_and_proxies.insert((host, replica.proxy.as_deref().and_then(host_of)));
        }
    }
    let as_host = |(host, proxy)| match proxy {
        Some(proxy) => Host::ThroughAProxy { host, proxy },
        None => Host::Direct { host },
    };
    hosts_and_proxies.into_iter().map(as_host).collect()
}

kinds! {
    enum Receivers {
        Hosts { hosts: Listed<Host> } => {
            en: "Case text will be sent to: {hosts}",
            zh: "病例文本将发送至：{hosts}",
        }
        Queue { host: String } => {
            en: "Case text will be sent to: the queue at {host}, its workers, and the endpoints in their configs",
            zh: "病例文本将发送至：位于 {host} 的队列、其工作进程，以及它们配置中的端点",
        }
    }
}

kinds! {
    enum Host {
        Direct { host: String } => {
            en: "{host}",
            zh: "{host}",
        }
        ThroughAProxy { host: String, proxy: String } => {
            en: "{host} (through {proxy})",
            zh: "{host}（经由 {proxy}）",
        }
    }
}
