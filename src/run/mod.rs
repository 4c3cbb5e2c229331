//! Running: plan, resume, call, score, and write the results.

mod execute;
pub mod outputs;
pub mod plan;
mod request;
mod resume;
pub mod single;

use std::path::Path;
use std::sync::Arc;

use execute::executor::{Executor, Supplier};
pub use execute::forecast::Forecast;
use execute::forecast::Forecaster;
use execute::live_run::Calls;
pub use outputs::write_items;
use plan::prepare::{self, Prepared, prepare};
pub use request::{CallChoices, Candidates, DEFAULT_SHOTS, Request, Selection};

use crate::analysis::audit::{self, Audit};
use crate::analysis::score::{self, Scored, Shortfall, Summary};
use crate::client::caller::Dispatch;
use crate::client::event::{Event, Listener};
use crate::client::pool::{Pool, PoolRole, Submitter};
use crate::client::stop::{Stop, StopReason};
use crate::client::{caching, capacity, pool};
use crate::domain::manifest::{Manifest, Start};
use crate::domain::notice::{Context, Notice, Refusal, Result, anyhow, bail};
use crate::domain::plan::Plan;
use crate::store::cache::Cache;
use crate::store::clock::now;
use crate::store::folder::{self, RunFolder};
use crate::store::journal::{Contents, Journal};
use crate::text::names::first_few;

pub struct Finished {
    pub summary: Summary,
    pub audit: Option<Audit>,
    pub folder: RunFolder,
    /// Whether the summary, the items and the report could be written.
    pub is_written: bool,
    /// Why the run is not complete, if it is not.
    pub shortfall: Option<Shortfall>,
    /// Those of the summary's warnings that the listener has not heard.
    pub closing_warnings: Vec<Notice>,
}

pub async fn run(request: &Request, listener: &Listener, stop: &Stop) -> Result<Finished> {
    let config = prepare::config(request)?;
    let submitter = Submitter::connect(request.calling.workers.as_ref()).await?;
    run_in(&Pool::new(config, request.calling.cache.clone(), PoolRole::Run(submitter)), request, listener, stop).await
}

/// Finds what a run would be refused for, without writing or calling.
pub fn check(pool: &Pool, request: &Request) -> Result<()> {
    let Prepared { plan, .. } = prepare(request, &pool.config, &(Arc::new(drop) as Listener))?;
    local_routes(pool, &plan.manifest).map(drop)
}

/// None where workers make the calls, and have the keys.
fn local_routes(pool: &Pool, manifest: &Manifest) -> Result<pool::Routes> {
    if pool.has_workers() { Ok(Default::default()) } else { pool.routes(&manifest.models) }
}

/// The pool's config, cache and workers count, not the request's.
pub async fn run_in(
    pool: &Arc<Pool>,
    request: &Request,
    listener: &Listener,
    stop: &Stop,
) -> Result<Finished> {
    let mut prepared = prepare(request, &pool.config, listener)?;
    let routes = local_routes(pool, &prepared.plan.manifest)?;
    let capacity = capacity::capacity(&routes, prepared.plan.job_count())?;
    let folder = folder_for(request, &prepared.plan.manifest);
    let _lock = folder.lock()?;
    let mut earlier = take_over(request, &mut prepared.plan.manifest, &folder, listener)?;
    let journal = begin(request, &mut prepared, &folder, &earlier)?;

    let Prepared { mut plan, assets } = prepared;
    if !plan.manifest.models.is_empty() {
        let place = std::path::absolute(&folder.path).unwrap_or_default();
        let run = crate::text::digest::of_json(&(
            place.to_string_lossy(),
            &plan.manifest.cases_hash,
            plan.manifest.starts[0].at,
        ));
        let dispatch = pool
            .remote(crate::text::digest::short(run), false, listener.clone())
            .map_or(Dispatch::Local(routes), Dispatch::Workers);
        let calls = Calls { pool, request, dispatch, capacity, journal, listener, stop };
        (plan, earlier.records) = calls.make(plan, earlier.records).await.map_err(Refusal::unexpected)?;
    }
    let records = folder.journal_after(earlier).map_err(Refusal::unexpected)?.records;
    let name = folder.name();
    let mut scored = Scored::new(&name, &plan, &records);
    match stop.reason() {
        Some(StopReason::Misconfigured(advice)) if !score::has_spent(&plan.manifest, &records) => {
            return Err(Refusal::new(advice));
        }
        reason => scored.summary.stopped = reason.map(|reason| reason.notice()),
    }
    let written = outputs::write(&folder, &scored, &assets, request.results.language);
    if let Err(error) = &written {
        listener(Event::Warning(format!("{error:#}. No call is lost: the same command writes the results again").into()));
    }
    let mut shortfall = scored.summary.shortfall(request.results.max_unscored);
    if written.is_err() {
        shortfall.get_or_insert(Shortfall::NotWritten);
    }
    let closing_warnings = scored.summary.warnings.clone();
    Ok(Finished {
        shortfall,
        closing_warnings,
        audit: audit::of(&scored),
        summary: scored.summary,
        folder,
        is_written: written.is_ok(),
    })
}

/// Walks the run without calling, needing no key and writing no run folder.
pub async fn forecast(request: &Request, listener: &Listener) -> Result<Forecast> {
    let config = prepare::config(request)?;
    let Prepared { mut plan, .. } = prepare(request, &config, listener)?;
    let folder = folder_for(request, &plan.manifest);
    let earlier = take_over(request, &mut plan.manifest, &folder, listener)?;
    let cache = request
        .calling
        .cache
        .as_deref()
        .filter(|path| Cache::exists(path))
        .and_then(|path| caching::open(path, listener));
    let executor = Executor::new(plan, Supplier::Dry(Forecaster::new(cache)), earlier.records, listener.clone())?;
    for job in executor.plan.jobs() {
        executor.execute(job).await?;
    }
    match &executor.supplier {
        Supplier::Dry(forecaster) => forecaster.forecast(&executor.plan.manifest, &config),
        Supplier::Live(_) => unreachable!("the executor was made with a forecaster"),
    }
}

fn folder_for(request: &Request, manifest: &Manifest) -> RunFolder {
    RunFolder::new(request.results.folder.clone().unwrap_or_else(|| {
        let task = Path::new(&request.task).file_stem().unwrap_or_default().to_string_lossy();
        let task = if manifest.is_an_audit() { "audit".into() } else { task };
        Path::new("runs").join(format!("{task}-{}", resume::identity(manifest)))
    }))
}

/// Reads what earlier starts left in the folder, and refuses it if this is another run.
fn take_over(request: &Request, manifest: &mut Manifest, folder: &RunFolder, listener: &Listener) -> Result<Contents> {
    // The demo may replace the demo of another release, which cost nothing.
    let Some(old) = folder.manifest()?.filter(|old| !(old.example && manifest.example)) else {
        return Ok(Contents::default());
    };
    let contents = folder.journal()?;
    let differences = resume::differences(&old, manifest, &contents.records, request.calling.endpoint_moved);
    if !differences.is_empty() {
        bail!(
            "{} holds a different run: {}. Undo the change to resume it, or choose another --out; the cache keeps \
             every reply that still applies",
            folder.path.display(),
            differences.join("; ")
        );
    }
    manifest.starts = old.starts;
    if !contents.damaged_lines.is_empty() {
        let lines: Vec<String> = contents.damaged_lines.iter().map(usize::to_string).collect();
        let path = folder.file(folder::JOURNAL);
        listener(Event::Warning(format!(
            "{}: damaged lines are passed over: {}",
            path.display(),
            first_few(&lines, 5)
        ).into()));
    }
    if let kept @ 1.. = contents.records.all().iter().filter(|record| record.is_final()).count() {
        listener(Event::Notice(format!("Resuming {}, which has {kept} finished calls.", folder.path.display()).into()));
    }
    Ok(contents)
}

/// Writes the manifest first, since that is what marks the other files as ours.
fn begin(request: &Request, prepared: &mut Prepared, folder: &RunFolder, earlier: &Contents) -> Result<Journal> {
    let manifest = &mut prepared.plan.manifest;
    manifest.starts.push(Start { at: now(), command: request.results.command.clone() });
    folder.write(folder::MANIFEST, |file| Ok(serde_json::to_writer_pretty(file, manifest)?))?;
    let Plan { manifest, cases, transcripts, examples } = &prepared.plan;
    let (questions, answers) = rayon::join(
        || {
            folder
                .keep(folder::CASES, &manifest.cases_hash, cases)
                .and_then(|()| folder.keep(folder::EXAMPLES, &manifest.examples_hash, examples))
        },
        || folder.keep(folder::ANSWERS, &manifest.answers_hash, transcripts),
    );
    questions.and(answers)?;
    let path = folder.file(folder::JOURNAL);
    Journal::open(&path, earlier).with_context(|| format!("cannot write {}", path.display()))
}
