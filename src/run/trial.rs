//! Carries out a plan that was made from a stored run, in a folder of its own and by the same path as a run.

use std::path::Path;
use std::sync::Arc;

use super::execute::executor::{Executor, Supplier};
use super::execute::forecast::{Forecast, Forecaster};
use super::execute::live_run::LiveRun;
use super::privacy::{self, Guard};
use super::request::Request;
use super::{resume, start};
use crate::client::batch::BatchRates;
use crate::client::caller::Dispatch;
use crate::client::capacity;
use crate::client::event::Listener;
use crate::client::pool::Pool;
use crate::client::route::Routes;
use crate::client::stop::Stop;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Refusal, Result};
use crate::domain::plan::Plan;
use crate::domain::record::Records;
use crate::domain::unsettled::UnsettledCall;
use crate::store::folder::RunFolder;

/// A plan that has been let through the door.
pub struct Trial {
    plan: Plan,
    guard: Guard,
    pub folder: RunFolder,
}

pub struct FinishedTrial {
    pub plan: Arc<Plan>,
    pub records: Records,
    pub unsettled: Vec<UnsettledCall>,
}

impl Trial {
    /// Its folder is under `parent`, and is named so that the same plan finds it again.
    pub fn new(mut plan: Plan, parent: &Path, request: &Request, pool: &Pool, listener: &Listener) -> Result<Self> {
        let guard = privacy::admit_stored(&mut plan, &request.privacy, &pool.config, listener)?;
        plan.manifest.privacy.uses_workers = request.calling.workers.is_some();
        let folder = RunFolder::new(parent.join(resume::identity(&plan.manifest)));
        Ok(Self { plan, guard, folder })
    }

    /// Finds a missing key, or a folder that cannot be resumed, before any trial has spent anything.
    pub fn check(&self, request: &Request, pool: &Pool) -> Result<()> {
        let deaf: Listener = Arc::new(drop);
        start::take_over(request, &mut self.plan.manifest.clone(), &self.folder, &deaf)?;
        self.local_routes(pool).map(drop)
    }

    pub async fn carry_out(
        self,
        request: &Request,
        pool: &Arc<Pool>,
        listener: &Listener,
        stop: &Stop,
    ) -> Result<FinishedTrial> {
        let routes = self.local_routes(pool)?;
        let Self { mut plan, guard, folder } = self;
        let local_capacity = capacity::capacity(&routes, plan.job_count())?;
        let _lock = folder.lock()?;
        let mut earlier = start::take_over(request, &mut plan.manifest, &folder, listener)?;
        start::begin(guard.masked(&request.results.command), &mut plan, &folder)?;
        let plan = Arc::new(plan);
        let journal = start::open_journal(&plan, &folder, &earlier)?;

        if !plan.manifest.models.is_empty() {
            let name_on_the_queue = start::name_on_the_queue(&folder, &plan.manifest);
            let dispatch = match pool.remote_for_run(name_on_the_queue, listener.clone()) {
                Some(remote) => Dispatch::Workers(remote),
                None => Dispatch::Local(routes),
            };
            let live_run = LiveRun {
                pool,
                request,
                dispatch,
                local_capacity,
                batches: None,
                folder: &folder,
                journal,
                guard,
                listener,
                stop,
            };
            earlier.records = live_run.make_calls(plan.clone(), earlier.records).await.map_err(Refusal::unexpected)?;
        }
        let records = folder.journal_after(earlier).map_err(Refusal::unexpected)?.records;
        let unsettled = folder.unsettled_calls().map_err(Refusal::unexpected)?.all();
        Ok(FinishedTrial { plan, records, unsettled })
    }

    fn local_routes(&self, pool: &Pool) -> Result<Routes> {
        start::local_routes(pool, &self.plan.manifest)
    }
}

/// Walks all the trials without calling. `whole` is a manifest with the models of all.
pub async fn forecast(
    trials: Vec<Trial>,
    mut whole: Manifest,
    request: &Request,
    pool: &Arc<Pool>,
    listener: &Listener,
) -> Result<Forecast> {
    pool.open_cache(listener);
    let forecaster = Arc::new(Forecaster::new(pool.clone(), BatchRates::default()));
    for Trial { mut plan, guard, folder } in trials {
        let earlier = start::take_over(request, &mut plan.manifest, &folder, listener)?;
        let supplier = Supplier::Dry(forecaster.clone());
        let executor = Executor::new(Arc::new(plan), guard, supplier, earlier.records, listener.clone())?;
        for job in executor.plan.jobs() {
            executor.execute(job).await?;
        }
        whole.take_in_the_receivers_of(executor.plan.manifest.clone());
    }
    forecaster.forecast(&whole, &pool.config)
}

impl Manifest {
    /// A forecast says which host is sent what, and the trials with examples send the most.
    fn take_in_the_receivers_of(&mut self, trial: Self) {
        self.privacy.destinations.extend(trial.privacy.destinations);
        self.privacy.found = trial.privacy.found.or(self.privacy.found.take());
        self.privacy.uses_workers = trial.privacy.uses_workers;
        if let (Some(all), Some(own)) = (&mut self.judging, trial.judging) {
            all.tuning = own.tuning.or(all.tuning.take());
        }
    }
}
