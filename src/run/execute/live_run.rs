//! The part of a run that costs money.

use std::sync::Arc;

use indexmap::IndexSet;

use super::executor::{Executor, Supplier};
use super::schedule;
use crate::analysis::score;
use crate::client::budget::Budget;
use crate::client::caching;
use crate::client::caller::{Caller, Dispatch, Ledger};
use crate::client::event::{Event, Listener};
use crate::client::pool::{Pool, Routes};
use crate::client::stop::Stop;
use crate::domain::notice::{Context, Result};
use crate::domain::plan::Plan;
use crate::domain::record::Records;
use crate::run::Request;
use crate::store::journal::Journal;

/// A crash can lose the cache's last half second. This many records cover it at any speed.
const RECORDS_REFILLED_ON_RESUME: usize = 5000;

pub struct Calls<'a> {
    pub pool: &'a Arc<Pool>,
    pub request: &'a Request,
    pub dispatch: Dispatch,
    /// Of the local routes.
    pub capacity: usize,
    pub journal: Journal,
    pub listener: &'a Listener,
    pub stop: &'a Stop,
}

impl Calls<'_> {
    /// Hands back what it was given.
    pub async fn make(self, plan: Plan, earlier: Records) -> Result<(Plan, Records)> {
        let Self { pool, request, dispatch, capacity, journal, listener, stop } = self;
        let records = earlier.all();
        if let Some(cache) = pool.open_cache(listener) {
            caching::refill(
                cache,
                &plan.manifest,
                &records[records.len().saturating_sub(RECORDS_REFILLED_ON_RESUME)..],
            );
        }
        let receivers = match &dispatch {
            Dispatch::Local(routes) => {
                let has_replied = records
                    .iter()
                    .filter(|record| record.reply().is_some())
                    .filter_map(|record| routes.get(record.call.callee()));
                has_replied.for_each(|route| route.learned().has_replied = true);
                hosts(routes).join(", ")
            }
            Dispatch::Workers(remote) => {
                format!("the queue at {}, its workers, and the endpoints in their configs", remote.host())
            }
        };
        listener(Event::Notice(format!("Case text will be sent to: {receivers}").into()));
        let caller = Caller {
            pool: pool.clone(),
            dispatch: dispatch.clone(),
            ledger: Ledger::Journal(journal),
            budget: request.calling.budget.map(|limit| Budget::new(limit, score::spent(&plan.manifest, &earlier))),
            stop: stop.clone(),
            start: plan.manifest.starts.len() as u32,
        };
        let executor = Arc::new(Executor::new(plan, Supplier::Live(caller), earlier, listener.clone())?);
        listener(Event::Started { steps: executor.steps() });
        let capacity = || if let Dispatch::Workers(remote) = &dispatch { remote.capacity() } else { capacity };
        schedule::run_jobs(&executor, capacity, stop).await?;
        listener(Event::Finished);
        if let (Dispatch::Workers(remote), false) = (&dispatch, stop.is_raised()) {
            remote.close().await;
        }
        if !pool.is_shared {
            let (pool, listener) = (pool.clone(), listener.clone());
            tokio::task::spawn_blocking(move || pool.close_cache(&listener)).await?;
        }
        let Executor { plan, earlier, .. } = Arc::into_inner(executor).context("a job outlived its run")?;
        Ok((plan, earlier))
    }
}

fn hosts(routes: &Routes) -> Vec<String> {
    let host_of = |address: &str| {
        let url = url::Url::parse(address).or_else(|_| url::Url::parse(&format!("http://{address}"))).ok()?;
        Some(url[url::Position::BeforeHost..url::Position::AfterPort].to_owned())
    };
    let hosts = routes.values().flat_map(|route| route.link.settings.replicas()).filter_map(|replica| {
        let proxy = replica.proxy.as_deref().and_then(host_of);
        Some(
            host_of(replica.url().ok()?.as_str())?
                + &proxy.map(|proxy| format!(" (through {proxy})")).unwrap_or_default(),
        )
    });
    hosts.collect::<IndexSet<_>>().into_iter().collect()
}
