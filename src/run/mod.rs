//! Running: plan, resume, call, score, and write the results.

mod batches;
mod execute;
pub mod outputs;
pub mod plan;
pub mod privacy;
mod request;
mod resume;
pub mod scripted;
pub mod single;
mod start;
pub mod trial;
mod warning_log;

use std::future::ready;
use std::sync::Arc;

pub use batches::is_a_cancellation;
use execute::executor::{Executor, Supplier};
pub use execute::forecast::Forecast;
use execute::forecast::{Forecaster, LowerEnd};
pub use execute::forecast_lines::forecast_lines;
use execute::live_run::LiveRun;
pub use execute::samples;
pub use outputs::write_items;
use plan::prepare::{self, Prepared, prepare, prepare_for};
use privacy::Occasion;
pub use request::{Batches, CallChoices, Candidates, DEFAULT_SHOTS, JudgeChoices, PrivacyChoices, Request, Selection};
use warning_log::WarningLog;

use crate::analysis::audit::{self, Audit};
use crate::analysis::conclusions::Conclusions;
use crate::analysis::gate::{GateFindings, MissingTasks};
use crate::analysis::reuse;
use crate::analysis::score::{self, Scored, Shortfall, Steps, Summary};
use crate::client::caller::Dispatch;
use crate::client::capacity;
use crate::client::event::{Event, Listener};
use crate::client::pool::{Pool, PoolRole};
use crate::client::remote::Submitter;
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Notice, Refusal, Result, kinds};
use crate::domain::plan::Plan;
use crate::grading::consultation::ConsultationLength;
use crate::grading::run_size::RunSize;
use crate::store::cache::Cache;
use crate::store::folder::{JOURNAL, RunFolder};
use crate::store::memory_need;

pub struct Finished {
    pub summary: Summary,
    pub conclusions: Conclusions,
    pub audit: Option<Audit>,
    pub folder: RunFolder,
    /// Whether the summary, the items and the report could be written.
    pub is_written: bool,
    /// Why the run is not complete, if it is not.
    pub shortfall: Option<Shortfall>,
    pub missing_tasks: Option<MissingTasks>,
    pub must_pass: GateFindings,
    /// Those of the summary's warnings that follow from the results. The listener has not heard them.
    pub closing_warnings: Vec<Notice>,
}

/// What a run would read, and what it would take.
pub struct DryRun {
    pub plan: Arc<Plan>,
    pub forecast: Forecast,
}

/// Makes a run with the config, the cache and the workers that the request names.
pub async fn run(request: &Request, listener: &Listener, stop: &Stop) -> Result<Finished> {
    let config = prepare::config(request)?;
    let submitter = Submitter::connect(request.calling.workers.as_ref()).await?;
    let pool = Pool::new(config, request.calling.cache.clone(), PoolRole::Run(submitter));
    run_in(&pool, request, listener, stop, ready(())).await
}

/// Makes a run with the pool's config, cache and workers, and not the request's. Once the calls are made, it waits for
/// `turn_to_score`, and holds what that gives until its end.
pub async fn run_in(
    pool: &Arc<Pool>,
    request: &Request,
    listener: &Listener,
    stop: &Stop,
    turn_to_score: impl Future,
) -> Result<Finished> {
    let warning_log = WarningLog::new(request.results.front_end);
    let listener = &warning_log.listening_before(listener);

    let Prepared { mut plan, assets, guard } = prepare(request, &pool.config, listener)?;
    plan.manifest.privacy.uses_workers = pool.has_workers();
    let batch_rates = batches::rates(request, &plan.manifest, pool, listener)?;
    let routes = start::local_routes(pool, &plan.manifest)?;
    let local_capacity = capacity::capacity(&routes, plan.job_count())?;
    let batches = batches::set_up(request, batch_rates, &routes, stop).await?;

    let folder = start::folder_for(request, &plan.manifest);
    check_memory(&plan, &folder)?;
    let _lock = folder.lock()?;
    let mut earlier = start::take_over(request, &mut plan.manifest, &folder, listener)?;
    batches::check_the_open(request, &plan.manifest, &folder, listener)?;
    start::begin(guard.masked(&request.results.command), &mut plan, &folder)?;
    let plan = Arc::new(plan);
    let journal = start::open_journal(&plan, &folder, &earlier)?;
    warning_log.keep_in(&folder)?;
    let fail_unexpectedly = |refusal: Refusal| warning_log.fail(refusal.unexpected());

    if !plan.manifest.models.is_empty() {
        let dispatch = match pool.remote_for_run(start::name_on_the_queue(&folder, &plan.manifest), listener.clone()) {
            Some(remote) => Dispatch::Workers(remote),
            None => Dispatch::Local(routes),
        };
        let live_run = LiveRun {
            pool,
            request,
            dispatch,
            local_capacity,
            batches,
            folder: &folder,
            journal,
            guard,
            listener,
            stop,
        };
        earlier.records = live_run.make_calls(plan.clone(), earlier.records).await.map_err(fail_unexpectedly)?;
    }

    if !pool.is_shared
        && let Some(cache) = pool.cache()
    {
        // Scoring a large run needs the cache's memory.
        cache.leave();
    }

    let _turn = turn_to_score.await;
    let _memory = folder.reserve_memory(&plan).map_err(fail_unexpectedly)?;
    let records = folder.journal_after(earlier).map_err(fail_unexpectedly)?.records;
    if let Some(StopReason::Misconfigured(advice)) = stop.reason()
        && !score::has_spent(&plan.manifest, &records)
    {
        return Err(warning_log.fail(Refusal::new(advice)));
    }
    for warning in reuse::in_the_latest_start(&plan.manifest, &records) {
        listener(Event::Warning(warning));
    }
    if !request.results.gates.is_empty()
        && let Some(notice) = reuse::of_earlier_starts(&plan.manifest, &records)
    {
        listener(Event::Notice(notice));
    }
    if let Err(cause) = folder.agreement() {
        listener(Event::Warning(RunWarning::AgreementLeftOut { cause }.into()));
    }
    let name = folder.name();
    let mut scored = Scored::new(&name, &plan, &records);
    // `report` works them out anew from the studies, so a copy that cannot be read loses nothing.
    scored.harm_reviews = folder.harm_reviews().unwrap_or_default();
    scored.count_money_at_risk(&folder.unsettled_calls().map_err(fail_unexpectedly)?.all());
    scored.summary.calls.unfinished += stop.unfinished_calls();
    let (at_risk, currency) = (scored.summary.calls.at_risk, plan.manifest.currency.as_deref());
    scored.summary.stopped = stop.reason().map(|reason| reason.notice_with_sums(at_risk, currency));
    let closing_warnings = scored.summary.warnings.clone();
    scored.summary.warnings.extend(warning_log.all_warnings());

    let mut shortfall = scored.summary.shortfall(request.results.max_unscored);
    let outputs::Written { conclusions, must_pass, outcome: written } =
        outputs::write(&folder, &scored, &assets, request.results.language);
    let is_written = written.is_ok();
    if let Err(cause) = written {
        listener(Event::Warning(RunWarning::NotWritten { cause }.into()));
        shortfall.get_or_insert(Shortfall::NotWritten);
    }
    warning_log.end(shortfall.clone(), Steps::of(&plan, &records, &scored.items));
    Ok(Finished {
        audit: audit::of(&scored),
        summary: scored.summary,
        conclusions,
        folder,
        is_written,
        shortfall,
        missing_tasks: MissingTasks::of(&plan.manifest),
        must_pass,
        closing_warnings,
    })
}

/// A run that has begun counts with the calls that it has made, so that they can still be scored.
fn check_memory(plan: &Plan, folder: &RunFolder) -> Result<()> {
    if folder.file(JOURNAL).exists() {
        folder.reserve_memory(plan).map(drop)
    } else {
        memory_need::check_planned(RunSize::of(plan))
    }
}

/// Finds what a run would be refused for, without writing or calling. Its size is left to the caller.
pub fn check(pool: &Pool, request: &Request) -> Result<RunSize> {
    let deaf: Listener = Arc::new(drop);
    let prepared = prepare(request, &pool.config, &deaf)?;
    batches::rates(request, &prepared.plan.manifest, pool, &deaf)?;
    start::local_routes(pool, &prepared.plan.manifest)?;
    Ok(RunSize::of(&prepared.plan))
}

/// Walks the run without calling. It needs no key, and writes no run folder.
pub async fn forecast(request: &Request, listener: &Listener) -> Result<Forecast> {
    let config = prepare::config(request)?;
    let existing_cache = request.calling.cache.clone().filter(|path| Cache::exists(path));
    let pool = Pool::new(config, existing_cache, PoolRole::Run(None));
    Ok(dry_run_in(&pool, request, listener).await?.forecast)
}

/// Walks the run without calling, with the pool's config and cache.
pub async fn dry_run_in(pool: &Arc<Pool>, request: &Request, listener: &Listener) -> Result<DryRun> {
    let Prepared { mut plan, guard, .. } = prepare_for(Occasion::DryRun, request, &pool.config, listener)?;
    plan.manifest.privacy.uses_workers = pool.has_workers() || request.calling.workers.is_some();
    let folder = start::folder_for(request, &plan.manifest);
    check_memory(&plan, &folder)?;
    let earlier = start::take_over(request, &mut plan.manifest, &folder, listener)?;
    pool.open_cache(listener);
    let batch_rates = batches::rates(request, &plan.manifest, pool, listener)?;
    batches::tell_a_dry_run_of_the_open(&folder, listener)?;
    let forecaster = Arc::new(Forecaster::new(pool.clone(), batch_rates));
    let executor =
        Executor::new(Arc::new(plan), guard, Supplier::Dry(forecaster.clone()), earlier.records, listener.clone())?;
    let mut forecast = forecast_of_all_jobs(&executor, &forecaster, pool).await?;
    if executor.plan.manifest.consulting.is_some() {
        forecaster.start_again(ConsultationLength::Shortest);
        let Forecast { calls, cost, seconds, .. } = forecast_of_all_jobs(&executor, &forecaster, pool).await?;
        forecast.at_least = Some(LowerEnd { calls: calls.planned, cost, seconds });
    }
    Ok(DryRun { plan: executor.plan, forecast })
}

async fn forecast_of_all_jobs(executor: &Executor, forecaster: &Forecaster, pool: &Pool) -> Result<Forecast> {
    for job in executor.plan.jobs() {
        executor.execute(job).await?;
    }
    forecaster.forecast(&executor.plan.manifest, &pool.config)
}

kinds! {
    enum RunWarning {
        AgreementLeftOut { cause: Refusal } => {
            en: "the report leaves out the judge's agreement with raters: {cause}",
            zh: "报告中没有包含评审与评分者的一致性：{cause}",
        }
        NotWritten { cause: Refusal } => {
            en: "{cause}. No call is lost: the same command writes the results again",
            zh: "{cause}。调用没有丢失：重新运行同一命令即可再次写出结果",
            service: {
                en: "{cause}. No call is lost: resuming the run writes the results again",
                zh: "{cause}。调用没有丢失：继续此评测即可再次写出结果",
            },
        }
    }
}
