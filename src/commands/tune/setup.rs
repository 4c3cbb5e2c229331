//! Everything about a tuning that is settled before any call.

use std::path::PathBuf;
use std::sync::Arc;

use super::contenders::{self, Contender};
use super::request::TuneRequest;
use crate::analysis::tuning::RatedAnswers;
use crate::client::event::{Event, Listener};
use crate::client::pool::Pool;
use crate::commands::agree::{self, JudgedRun};
use crate::domain::manifest::{Judging, Manifest};
use crate::domain::notice::{Context, Result, ensure, kinds};
use crate::rating::linked_runs;
use crate::run::Batches;
use crate::run::plan::variant::Regrading;
use crate::run::trial::Trial;
use crate::settings::assets::Assets;

const VARIANTS: &str = "variants";

pub struct Setup<'a> {
    pub request: &'a TuneRequest,
    pub run: &'a JudgedRun<'a>,
    pub rated: RatedAnswers<'a>,
    /// The first is the run's own judge.
    pub contenders: Vec<Contender>,
    regrading: Regrading,
}

impl<'a> Setup<'a> {
    pub fn new(request: &'a TuneRequest, run: &'a JudgedRun<'a>, pool: &Pool, listener: &Listener) -> Result<Self> {
        ensure!(request.calls.calling.batches == Batches::Unused, TuneRefusal::NoBatches);
        let config = &pool.config;
        let manifest = &run.stored.plan.manifest;
        let name = || run.stored.name.clone();
        let own = manifest.judging.as_ref().with_context(|| TuneRefusal::NoJudge { run: name() })?;
        ensure!(manifest.consulting.is_none(), TuneRefusal::OfConsultations { run: name() });
        let is_masked = manifest.privacy.masking.is_some();
        ensure!(is_masked || !config.mask_identifiers, TuneRefusal::NotMasked { run: name() });

        let rated = read_ratings(request, run, own, listener)?;
        let mut calls = request.calls.clone();
        if calls.judging.judges.is_empty() {
            calls.judging.judges.clone_from(&own.judges);
        }
        let regrading = Regrading::new(manifest, own, rated.as_supplied(), &calls, config, listener)?;
        let assets = Assets::new(Some(config.folder()));
        let contenders = contenders::list(request, &rated, (manifest, own), regrading.manifest(), config, &assets)?;
        Ok(Self { request, run, rated, contenders, regrading })
    }

    /// It has all the judges that are tried.
    pub fn tried(&self) -> &Manifest {
        self.regrading.manifest()
    }

    pub fn variants_folder(&self) -> PathBuf {
        self.request.out_folder().file(VARIANTS)
    }

    /// There is one for each contender but the first.
    pub fn trials(&self, pool: &Arc<Pool>, listener: &Listener) -> Result<Vec<Trial>> {
        let mut trials = Vec::new();
        for contender in &self.contenders[1..] {
            let plan = self.regrading.plan_for(contender.judging.clone());
            let trial = Trial::new(plan, &self.variants_folder(), &self.request.calls, pool, listener);
            trials.push(trial.with_context(|| TuneRefusal::AsTheRunHasThem { run: self.run.stored.name.clone() })?);
        }
        Ok(trials)
    }
}

fn read_ratings<'a>(
    request: &TuneRequest,
    run: &'a JudgedRun<'a>,
    own: &'a Judging,
    listener: &Listener,
) -> Result<RatedAnswers<'a>> {
    let warn = |warning| listener(Event::Warning(warning));
    run.stored.damage.iter().cloned().chain(linked_runs::damage(&request.run)).for_each(warn);
    let ratings = agree::join_ratings(&request.ratings, std::slice::from_ref(run), listener)?;
    let ratings = ratings.ok_or_else(|| agree::no_human_ratings(std::slice::from_ref(run)))?;
    ratings.warnings.iter().cloned().chain(ratings.intake.warnings()).for_each(warn);

    let history = run.stored.plan.manifest.history;
    let rated = RatedAnswers::new(own, history, &run.items, &ratings.joined, request.ratings.seed)?;
    rated.warnings.iter().cloned().for_each(warn);
    Ok(rated)
}

kinds! {
    enum TuneRefusal {
        NoBatches => {
            en: "`tune` sends no batches, since each variant would wait up to a day for the one before; leave out \
                 --batch and --cancel-batches",
            zh: "`tune` 不使用批量接口，否则每个方案都可能要等前一个方案一整天；请去掉 --batch 和 --cancel-batches",
        }
        NoJudge { run: String } => {
            en: "{run} is marked by a key, and has no judge to tune; name a judged run",
            zh: "{run} 按标准答案判分，没有可调优的评审；请指定一个由评审评分的评测",
        }
        OfConsultations { run: String } => {
            en: "{run} holds consultations, whose judge cannot be tuned; grade their transcripts with `grade dialogue \
                 --turns whole`, and tune that run",
            zh: "{run} 是问诊评测，无法调优其评审；请用 `grade dialogue --turns whole` 给问诊记录评分，再调优那个评测",
        }
        NotMasked { run: String } => {
            en: "the config has mask_identifiers = true, and {run} was made without masking; make the run again, and \
                 tune that",
            zh: "配置中设置了 mask_identifiers = true，而 {run} 没有遮蔽身份信息；请重新评测，再调优新的评测",
        }
        AsTheRunHasThem { run: String } => {
            en: "`tune` sends the texts as {run} holds them, so to mask them that run has to be made again",
            zh: "`tune` 按 {run} 中保存的原样发送文本，如需遮蔽，须重新进行该评测",
        }
    }
}
