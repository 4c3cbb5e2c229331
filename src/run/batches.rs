//! Decides which models of a run go in batches, and keeps a start from passing over the batches of an earlier one.

use std::path::PathBuf;

use super::request::{Batches, Request};
use crate::client::batch::{BatchFolder, BatchRates, BatchSetup, StoredBatch, calls_that_may_be_running};
use crate::client::event::{Event, Listener};
use crate::client::pool::Pool;
use crate::client::route::Routes;
use crate::client::stop::{Stop, StopReason};
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Listed, Notice, Result, ensure, kinds};
use crate::settings::batch_terms::{BatchTerms, is_known_to_lack_batches};
use crate::store::folder::RunFolder;

/// Refuses what can be found wrong without asking the endpoints.
pub fn rates(request: &Request, manifest: &Manifest, pool: &Pool, listener: &Listener) -> Result<BatchRates> {
    let mut rates = BatchRates::default();
    if request.calling.batches == Batches::Unused {
        return Ok(rates);
    }
    ensure!(!pool.has_workers() && request.calling.workers.is_none(), BatchChoiceRefusal::WithWorkers);
    if request.calling.batches == Batches::Cancelled || manifest.models.is_empty() {
        return Ok(rates);
    }
    let mut live = Vec::new();
    for (model, settings) in &manifest.models {
        let (name, endpoint) = pool.config.endpoint_of(model)?;
        if endpoint.batch == Some(false) {
            live.push(model);
        } else {
            let lacks_the_api =
                BatchChoiceRefusal::KnownToLackTheApi { model: model.clone(), endpoint: name.to_owned() };
            ensure!(!is_known_to_lack_batches(endpoint), lacks_the_api);
            rates.by_model.insert(model.clone(), BatchTerms::of(endpoint).rate);
        }
        if settings.keeps_sessions() && manifest.consulting.is_some() {
            rates.doctors_in_sessions.push(model.clone());
            listener(Event::Notice(BatchNote::ConsultsLive { model: model.clone() }.into()));
        }
    }
    ensure!(!rates.by_model.is_empty(), BatchChoiceRefusal::AllAreLive);
    if !live.is_empty() {
        listener(Event::Notice(BatchNote::CalledLive { models: Listed::all(live) }.into()));
    }
    Ok(rates)
}

/// Asks each endpoint whether it has the API. Returns `None` for a run that has nothing to do with batches.
pub async fn set_up(request: &Request, rates: BatchRates, routes: &Routes, stop: &Stop) -> Result<Option<BatchSetup>> {
    match request.calling.batches {
        Batches::Unused => return Ok(None),
        Batches::Used => {}
        Batches::Cancelled => stop.cancel(StopReason::Blocked(BatchNote::Cancelled.into())),
    }
    let setup = BatchSetup::new(rates, routes)?;
    stop.unless(setup.check()).await.transpose()?;
    Ok(Some(setup))
}

/// Refuses a start that would pay again for the calls in open batches, or take them for another model's.
pub fn check_the_open(request: &Request, manifest: &Manifest, run: &RunFolder, listener: &Listener) -> Result<()> {
    let open = BatchFolder::of(run).batches()?;
    let folder = run.path.clone();
    for batch in open.iter().filter(|batch| batch.may_be_running()) {
        let changed = BatchChoiceRefusal::ModelHasChanged { folder: folder.clone(), model: batch.model.clone() };
        ensure!(is_for_the_same_model(batch, manifest, request), changed);
    }
    match request.calling.batches {
        Batches::Used => {}
        Batches::Cancelled => ensure!(!open.is_empty(), BatchChoiceRefusal::NothingToCancel { folder }),
        Batches::Unused => {
            let calls = calls_that_may_be_running(&open);
            ensure!(calls == 0, BatchChoiceRefusal::BatchesAreOpen { folder, calls });
            if !open.is_empty() {
                listener(Event::Warning(BatchNote::FilesMayBeLeft.into()));
            }
        }
    }
    Ok(())
}

pub fn tell_a_dry_run_of_the_open(run: &RunFolder, listener: &Listener) -> Result<()> {
    let calls = calls_that_may_be_running(&BatchFolder::of(run).batches()?);
    if calls > 0 {
        listener(Event::Notice(BatchNote::CountedAsUnsent { calls }.into()));
    }
    Ok(())
}

/// Whether this is the reason to stop that `--cancel-batches` gives.
pub fn is_a_cancellation(reason: &Notice) -> bool {
    matches!(reason.as_kind(), Some(BatchNote::Cancelled))
}

fn is_for_the_same_model(batch: &StoredBatch, manifest: &Manifest, request: &Request) -> bool {
    let Some(model) = manifest.models.get(&batch.model) else { return false };
    let is_at_the_same_place = model.endpoint == batch.settings.endpoint || request.calling.endpoint_moved;
    is_at_the_same_place && model.sampling == batch.settings.sampling
}

kinds! {
    enum BatchChoiceRefusal {
        WithWorkers => {
            settings: [Batch],
            en: "{Batch} needs no workers, and cannot use their keys; leave out --queue, and set the keys here",
            zh: "{Batch} 不需要工作进程，也无法使用它们的密钥；请去掉 --queue，并在本机设置密钥",
            service: {
                settings: [Batch],
                en: "this server hands its calls to workers, and so cannot send batches; leave out {Batch}",
                zh: "此服务器把调用交给工作进程，因此无法发送批次；请去掉 {Batch}",
            },
        }
        KnownToLackTheApi { model: String, endpoint: String } => {
            settings: [Batch],
            en: "{model} is at [endpoints.{endpoint}], which has no Batch API that clinjudge knows of. Leave out \
                 {Batch}, or set `batch = false` there to call its models live while the others go in batches",
            zh: "{model} 位于 [endpoints.{endpoint}]，该端点没有 clinjudge 已知的批量接口。请去掉 {Batch}；\
                 或在该端点中设置 `batch = false`，让它的模型实时调用，其余模型仍走批量",
        }
        AllAreLive => {
            settings: [Batch],
            en: "every endpoint of this run has `batch = false`; leave out {Batch}",
            zh: "此评测用到的端点都设置了 `batch = false`；请去掉 {Batch}",
        }
        BatchesAreOpen { folder: PathBuf, calls: usize } => {
            settings: [Batch],
            en: "{folder} has calls in batches at a provider ({calls}), which would be paid for twice. Add {Batch} to \
                 collect them, or first run this command with --cancel-batches, which keeps what is finished",
            zh: "{folder} 还有 {calls} 次调用在服务商的批次中，再次发送会重复计费。请加上 {Batch} 取回结果；\
                 或先加上 --cancel-batches 运行此命令，取消批次并保留已完成的部分",
        }
        ModelHasChanged { folder: PathBuf, model: String } => {
            en: "{folder} has an open batch for {model}, whose settings or address have changed since, or which is no \
                 longer called. Undo the change until the batch is collected or cancelled",
            zh: "{folder} 中还有 {model} 的批次未取回，而该模型的设置或地址已改变，或已不再被调用。\
                 请先撤销改动，待批次取回或取消后再修改",
        }
        NothingToCancel { folder: PathBuf } => {
            en: "{folder} has no open batch; leave out --cancel-batches",
            zh: "{folder} 中没有未取回的批次；请去掉 --cancel-batches",
        }
    }
}

kinds! {
    enum BatchNote {
        CalledLive { models: Listed } => {
            en: "Called live and at the full price, because of `batch = false`: {models}.",
            zh: "以下模型因设置了 `batch = false` 而实时调用，按原价计费：{models}。",
        }
        ConsultsLive { model: String } => {
            en: "{model} keeps sessions, which cannot wait for a batch, so its patient and examiner are called live.",
            zh: "{model} 使用会话，无法等待批次，因此与它对话的模拟患者和检查员改为实时调用。",
        }
        CountedAsUnsent { calls: usize } => {
            en: "The calls in this run's open batches ({calls}) are counted as still to be sent.",
            zh: "此评测未取回的批次中有 {calls} 次调用，这里仍按待发送计算。",
        }
        FilesMayBeLeft => {
            settings: [Batch],
            en: "files of this run's batches may be left at the provider; a start with {Batch} deletes them",
            zh: "此评测的批次可能还有文件留在服务商处；使用 {Batch} 再启动一次即可删除",
        }
        Cancelled => {
            en: "--cancel-batches was given",
            zh: "本次指定了 --cancel-batches",
        }
    }
}
