//! Tunes a run's judge: has each contender grade the rated answers, chooses one, and writes its profile.

mod contenders;
mod outcome;
mod request;
mod setup;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
pub use request::TuneRequest;
use rustc_hash::FxHashMap;

use self::outcome::Outcome;
use self::setup::Setup;
use super::agree::JudgedRun;
use crate::analysis::score;
use crate::analysis::tuning::TuningResult;
use crate::client::event::{Event, Listener};
use crate::client::pool::{Pool, PoolRole};
use crate::client::remote::Submitter;
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Notice, Refusal, Result, Words, kinds};
use crate::run::Forecast;
use crate::run::trial::{self, FinishedTrial, Trial};
use crate::settings::config::Config;
use crate::store::cache::Cache;
use crate::store::folder::RunFolder;
use crate::store::held_out_uses::HeldOutUses;

const PROFILE: &str = "judge.toml";
const RESULT: &str = "tuning.json";

pub enum Tuned {
    Finished {
        result: Box<TuningResult>,
        profile: PathBuf,
    },
    /// Nothing was chosen, and the held-out part has not been looked at.
    Stopped {
        reason: Notice,
    },
}

/// Walks every variant without calling. It needs no key, and writes nothing.
pub async fn forecast(request: &TuneRequest, listener: &Listener) -> Result<Forecast> {
    let existing_cache = request.calls.calling.cache.clone().filter(|path| Cache::exists(path));
    let pool = Pool::new(Config::load(request.calls.config.as_deref())?, existing_cache, PoolRole::Run(None));
    let listener = &without_repeats(listener, Arc::default());
    let stored = request.run.read()?;
    let run = JudgedRun::new(request.run.clone(), &stored);
    let setup = Setup::new(request, &run, &pool, listener)?;
    trial::forecast(setup.trials(&pool, listener)?, setup.tried().clone(), &request.calls, &pool, listener).await
}

pub async fn tune(request: &TuneRequest, listener: &Listener, stop: &Stop) -> Result<Tuned> {
    let config = Config::load(request.calls.config.as_deref())?;
    let submitter = Submitter::connect(request.calls.calling.workers.as_ref()).await?;
    let pool = Pool::new(config, request.calls.calling.cache.clone(), PoolRole::Run(submitter));
    let heard = Arc::default();
    let listener = &without_repeats(listener, Arc::clone(&heard));

    let stored = request.run.read()?;
    let run = JudgedRun::new(request.run.clone(), &stored);
    let setup = Setup::new(request, &run, &pool, listener)?;
    let trials = setup.trials(&pool, listener)?;
    trials.iter().try_for_each(|trial| trial.check(&request.calls, &pool))?;
    HeldOutUses::read(&request.folders_with_ratings())?;

    let out = request.out_folder();
    let _lock = out.lock()?;
    let finished = carry_out(&setup, trials, &pool, listener, stop).await?;
    if let Some(warning) = score::warning_of_risk(outcome::money_at_risk(&finished), pool.config.currency.as_deref()) {
        listener(Event::Warning(warning));
    }
    if stop.is_raised() && out.file(PROFILE).exists() {
        listener(Event::Warning(TuneLine::EarlierResults { profile: out.file(PROFILE) }.into()));
    }
    match stop.reason() {
        Some(StopReason::Misconfigured(advice)) if !finished.iter().any(has_spent) => return Err(Refusal::new(advice)),
        Some(StopReason::Misconfigured(cause) | StopReason::Blocked(cause)) => {
            let Some(last) = setup.contenders[1..=finished.len()].last() else {
                return Ok(Tuned::Stopped { reason: cause });
            };
            let reason = TuneLine::StoppedAtAJudge { cause, judge: last.judging.judges.join("+") }.into();
            return Ok(Tuned::Stopped { reason });
        }
        // A trial knows only what was left of the budget.
        Some(StopReason::Budget(left)) => {
            let reason = StopReason::Budget(request.calls.calling.budget.unwrap_or(left)).notice();
            return Ok(Tuned::Stopped { reason });
        }
        Some(reason) => return Ok(Tuned::Stopped { reason: reason.notice() }),
        None => {}
    }

    let mut outcome = outcome::conclude(&setup, &finished, &pool.config, listener)?;
    outcome.result.warnings.clone_from(&heard.lock().warnings);
    write(&outcome, &out).map_err(Refusal::unexpected)?;
    Ok(Tuned::Finished { result: Box::new(outcome.result), profile: out.file(PROFILE) })
}

/// The trials share the budget, also with those of earlier tunings in the same folder.
async fn carry_out(
    setup: &Setup<'_>,
    trials: Vec<Trial>,
    pool: &Arc<Pool>,
    listener: &Listener,
    stop: &Stop,
) -> Result<Vec<FinishedTrial>> {
    let mut calls = setup.request.calls.clone();
    let budget = calls.calling.budget;
    let mut spent = if budget.is_some() { spent_by_folder(&setup.variants_folder())? } else { FxHashMap::default() };
    let total = trials.len();
    let mut finished = Vec::new();
    for (trial, contender) in trials.into_iter().zip(&setup.contenders[1..]) {
        if stop.is_raised() {
            break;
        }
        let name = contender.name_for(&contender.judging.judges);
        listener(Event::Notice(TuneLine::Trying { name, number: finished.len() + 1, total }.into()));
        let path = trial.folder.path.clone();
        spent.remove(&path);
        calls.calling.budget = budget.map(|budget| (budget - spent.values().sum::<f64>()).max(0.0));
        let done = trial.carry_out(&calls, pool, listener, stop).await?;
        spent.insert(path, score::spent_at_most(&done.plan.manifest, &done.records, &done.unsettled));
        finished.push(done);
    }
    Ok(finished)
}

fn has_spent(trial: &FinishedTrial) -> bool {
    score::has_spent(&trial.plan.manifest, &trial.records)
}

fn spent_by_folder(parent: &Path) -> Result<FxHashMap<PathBuf, f64>> {
    let mut spent = FxHashMap::default();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let folder = RunFolder::new(entry.path());
        if let Some(manifest) = folder.manifest()? {
            let unsettled = folder.unsettled_calls()?.all();
            spent.insert(entry.path(), score::spent_at_most(&manifest, &folder.journal()?.records, &unsettled));
        }
    }
    Ok(spent)
}

fn write(Outcome { result, profile }: &Outcome, out: &RunFolder) -> Result<()> {
    let mut text = String::from("# A judge profile, for --judge-profile. Any examples in it hold the text of cases.\n");
    // A name may hold a character that would end the comment.
    text += &format!("# {}\n", result.conclusion.english().replace(char::is_control, " "));
    text += &toml::to_string(profile).map_err(Refusal::from_defect)?;
    out.write(PROFILE, |file| file.write_all(text.as_bytes()))?;
    out.write_json(RESULT, result)
}

#[derive(Default)]
struct Heard {
    notices: Vec<Notice>,
    warnings: Vec<Notice>,
}

/// Every trial would say the same of the hosts and the cache.
fn without_repeats(next: &Listener, heard: Arc<Mutex<Heard>>) -> Listener {
    let next = next.clone();
    Arc::new(move |event| {
        let mut heard = heard.lock();
        let (known, notice) = match &event {
            Event::Notice(notice) => (&mut heard.notices, notice),
            Event::Warning(warning) => (&mut heard.warnings, warning),
            _ => return next(event),
        };
        if !known.contains(notice) {
            known.push(notice.clone());
            next(event);
        }
    })
}

kinds! {
    enum TuneLine {
        StoppedAtAJudge { cause: Notice, judge: String } => {
            en: "{cause} (to go on without {judge}, leave it out of --judge; the others' verdicts are kept)",
            zh: "{cause}（如要跳过 {judge}，请把它从 --judge 中去掉；其他评审已给出的结果会保留）",
        }
        EarlierResults { profile: PathBuf } => {
            en: "{profile} is from an earlier tuning, as is the tuning.json beside it. This one chose nothing.",
            zh: "{profile} 和同一文件夹中的 tuning.json 来自此前的调优，本次没有选出任何方案。",
        }
        Trying { name: String, number: usize, total: usize } => {
            en: "Trying {name} ({number} of {total}).",
            zh: "正在试用 {name}（第 {number} 个，共 {total} 个）。",
        }
    }
}
