//! Starts a run in its folder, as a new one or after earlier starts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::request::Request;
use super::resume::{self, Differences};
use crate::client::event::{Event, Listener};
use crate::client::pool::Pool;
use crate::client::route::Routes;
use crate::domain::manifest::{Manifest, Start, THINKING_VERSION};
use crate::domain::notice::{Common, Context, Result, bail, kinds};
use crate::domain::plan::Plan;
use crate::store::clock::since_1970;
use crate::store::folder::{self, RunFolder};
use crate::store::journal::{Contents, Journal};
use crate::text::digest;

const DEFAULT_PARENT: &str = "runs";

/// The folder that the request names, or else one that the same request will find again.
pub fn folder_for(request: &Request, manifest: &Manifest) -> RunFolder {
    if let Some(folder) = &request.results.folder {
        return RunFolder::new(folder);
    }
    let task = Path::new(&request.task).file_stem().unwrap_or_default().to_string_lossy();
    let stem = if manifest.is_an_audit() { "audit" } else { &task };
    let name = format!("{stem}-{}", resume::identity(manifest));
    RunFolder::new(Path::new(DEFAULT_PARENT).join(name))
}

/// There are none where workers make the calls, since they have the keys.
pub fn local_routes(pool: &Pool, manifest: &Manifest) -> Result<Routes> {
    if pool.has_workers() {
        return Ok(Routes::default());
    }
    pool.routes(&manifest.models)
}

/// Reads what earlier starts left in the folder, and refuses it if this is another run.
pub fn take_over(
    request: &Request,
    manifest: &mut Manifest,
    folder: &RunFolder,
    listener: &Listener,
) -> Result<Contents> {
    let Some(old) = folder.manifest()? else { return Ok(Contents::default()) };
    // The demo may replace the demo of another release, which cost nothing.
    if old.example && manifest.example {
        return Ok(Contents::default());
    }
    let contents = folder.journal()?;
    let differences = resume::differences(&old, manifest, &contents.records, &request.calling);
    if !differences.is_empty() {
        bail!(Resuming::DifferentRun { folder: folder.path.clone(), differences });
    }
    manifest.starts = old.starts;
    // Leaving the flag out must not take the flagged answers out of the report.
    if manifest.safety.is_none() && old.safety.is_some() {
        manifest.safety = old.safety;
        listener(Event::Notice(Resuming::KeepsItsCheckForHarm.into()));
    }

    if let Some(warning) = contents.warning_of_damage(&folder.name_of(folder::JOURNAL)) {
        listener(Event::Warning(warning));
    }
    let finished_calls = contents.records.all().iter().filter(|record| record.is_final()).count();
    if finished_calls > 0 {
        listener(Event::Notice(Resuming::GoingOn { folder: folder.path.clone(), finished_calls }.into()));
    }
    Ok(contents)
}

/// Writes the plan. The manifest goes first, since it marks the other files as ours.
pub fn begin(command: String, plan: &mut Plan, folder: &RunFolder) -> Result<()> {
    let now = since_1970();
    let moved_models = folder.manifest()?.map(|old| moved_models(&old, &plan.manifest)).unwrap_or_default();
    plan.manifest.starts.push(Start {
        at: now.as_secs(),
        millisecond: now.subsec_millis(),
        command,
        thinking_version: THINKING_VERSION,
        moved_models,
    });
    let Plan { manifest, cases, transcripts, examples } = &*plan;
    folder.write_json(folder::MANIFEST, manifest)?;

    let keep_questions = || {
        folder.keep_rows(folder::CASES, &manifest.cases_hash, cases)?;
        folder.keep_rows(folder::EXAMPLES, &manifest.examples_hash, examples)
    };
    let keep_answers = || folder.keep_rows(folder::ANSWERS, &manifest.answers_hash, transcripts);
    let (questions_kept, answers_kept) = rayon::join(keep_questions, keep_answers);
    questions_kept?;
    answers_kept?;
    if let Some(hash) = &manifest.slices_hash {
        folder.keep_rows(folder::SLICES, hash, &plan.slice_values())?;
    }
    if let Some(hash) = &manifest.passages_hash {
        folder.keep_rows(folder::PASSAGES, hash, &plan.supplied_passages())?;
    }
    Ok(())
}

fn moved_models(old: &Manifest, new: &Manifest) -> Vec<String> {
    let mut moved = Vec::new();
    for (name, model) in &new.models {
        if old.models.get(name).is_some_and(|old_model| old_model.endpoint != model.endpoint) {
            moved.push(name.clone());
        }
    }
    moved
}

/// The plan has to be in the folder already, since the journal refers to its texts.
pub fn open_journal(plan: &Arc<Plan>, folder: &RunFolder, earlier: &Contents) -> Result<Journal> {
    let path = folder.file(folder::JOURNAL);
    Journal::open(&path, earlier, plan.clone()).context(Common::CannotWrite { path })
}

/// What workers know the run by. It is the same at every start, so that replies to an earlier one are found.
pub fn name_on_the_queue(folder: &RunFolder, manifest: &Manifest) -> String {
    let place = std::path::absolute(&folder.path).unwrap_or_default();
    let first_start = manifest.starts[0].at;
    digest::short(digest::of_json(&(place.to_string_lossy(), &manifest.cases_hash, first_start)))
}

kinds! {
    enum Resuming {
        DifferentRun { folder: PathBuf, differences: Differences } => {
            en: "{folder} holds a different run: {differences}. Undo the change to resume it, or choose another --out; \
                 the cache keeps every reply that still applies",
            zh: "{folder} 中是另一个评测：{differences}。撤销改动即可继续，或用 --out 另选一个文件夹；仍然适用的回复都保留在缓存中",
            service: {
                en: "{folder} holds a different run: {differences}. Undo the change to resume it, or start a new run; \
                     the cache keeps every reply that still applies",
                zh: "{folder} 中是另一个评测：{differences}。撤销改动即可继续，或新建一个评测；仍然适用的回复都保留在缓存中",
            },
        }
        KeepsItsCheckForHarm => {
            settings: [Safety],
            en: "This run was given {Safety} at an earlier start, and keeps it.",
            zh: "此评测先前启动时使用了 {Safety}，现继续保留。",
        }
        GoingOn { folder: PathBuf, finished_calls: usize } => {
            en: "Resuming {folder}, which has {finished_calls} finished calls.",
            en_if_one: (finished_calls, "Resuming {folder}, which has {finished_calls} finished call."),
            zh: "继续 {folder} 中的评测，其中已有 {finished_calls} 次完成的调用。",
        }
    }
}
