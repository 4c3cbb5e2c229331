//! Carries out a run's request for `run`, `grade`, `audit` and `demo`, and prints how it ended.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::Console;
use super::exit::Exit;
use super::signals::{self, StopSignals};
use super::{allocator, progress, runtime, tables};
use crate::analysis::score::Shortfall;
use crate::client::event::{Event, Listener};
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Notice, Result, Setting, kinds};
use crate::run::{self, Finished, Forecast, Request};
use crate::store::files::{Survives, replace_file};
use crate::store::folder;
use crate::store::owned_files::ensure_no_run_owns;

pub fn dry_run(request: &Request, samples_file: Option<&Path>, console: Console) -> Result<Exit> {
    let forecast = runtime::on_one_thread(run::forecast(request, &progress::listener(console)))?;
    show_forecast(&forecast, samples_file, console)
}

pub fn show_forecast(forecast: &Forecast, samples_file: Option<&Path>, console: Console) -> Result<Exit> {
    if console.wants_json() {
        console.show_json(forecast);
    } else {
        tables::forecast::show(forecast, console);
    }
    if let Some(path) = samples_file {
        ensure_no_run_owns(path)?;
        let document = json!({"format": run::samples::FORMAT, "requests": forecast.samples});
        replace_file(path, Survives::ACrash, |file| Ok(serde_json::to_writer_pretty(file, &document)?))?;
        console.show_beside_json(&EndingLine::Samples { count: forecast.samples.len(), path: path.to_owned() });
    }
    Ok(Exit::Done)
}

pub fn carry_out(request: &Request, console: Console) -> Result<Finished> {
    allocator::suit_a_run(request);
    until_stopped(console, async |listener, stop| run::run(request, listener, stop).await)
}

/// Shows the work's progress, and stops it in good order on Ctrl-C.
pub fn until_stopped<T>(console: Console, work: impl AsyncFnOnce(&Listener, &Stop) -> Result<T>) -> Result<T> {
    let listener = progress::listener(console);
    let stop = Stop::default();
    runtime::on_one_thread(async {
        let _file_size_guard = signals::survive_a_file_size_limit();
        tokio::spawn(stop_on_signal(StopSignals::listen(), stop.clone(), listener.clone()));
        work(&listener, &stop).await
    })
}

async fn stop_on_signal(mut signals: StopSignals, stop: Stop, listener: Listener) {
    signals.next().await;
    stop.raise(StopReason::Interrupted);
    listener(Event::Notice(EndingLine::Stopping.into()));
    signals.exit_on_the_next().await;
}

pub fn show_summary(finished: &Finished, console: Console) {
    if console.wants_json() {
        console.show_json(&finished.summary);
    } else {
        tables::leaderboard::show(&finished.summary, console);
        tables::conclusions::show_gap(&finished.conclusions, console);
        tables::conclusions::show_best(&finished.conclusions, console);
        tables::conclusions::show_safety(&finished.conclusions, console);
        tables::usage::show(&finished.summary, console);
    }
}

/// Prints what follows the results: the last warnings, where the report is, and why the run is incomplete if it is.
pub fn conclude(finished: &Finished, console: Console) -> Exit {
    for warning in &finished.closing_warnings {
        console.warn(warning);
    }
    if finished.is_written {
        console.tell_host_of_the_folder(&finished.folder.path);
        console.show_beside_json(&EndingLine::Report { path: finished.folder.file(folder::REPORT) });
    }
    let Some(shortfall) = &finished.shortfall else { return Exit::Done };
    match shortfall {
        Shortfall::Stopped { reason } => tell_of_the_stop(reason.clone(), console),
        Shortfall::TooManyUnscored { .. }
        | Shortfall::TooManyPartlyScored { .. }
        | Shortfall::TooManyUnchecked { .. } => console.note(&EndingLine::TooManyUnscored {
            shortfall: shortfall.clone(),
            items: finished.folder.file(folder::ITEMS),
        }),
        // A warning has already said why.
        Shortfall::NotWritten => {}
    }
    Exit::Incomplete
}

pub fn tell_of_the_stop(reason: Notice, console: Console) {
    if run::is_a_cancellation(&reason) {
        console.note(&EndingLine::StoppedToCancel);
    } else if matches!(reason.setting(), Some(Setting::Budget)) {
        console.note(&EndingLine::StoppedByTheBudget { reason });
    } else {
        console.note(&EndingLine::StoppedEarly { reason });
    }
}

kinds! {
    enum EndingLine {
        Stopping => {
            en: "Stopping once the calls in flight are saved. Press Ctrl-C again to abandon them.",
            zh: "进行中的调用保存后即停止。再按一次 Ctrl-C 可放弃这些调用。",
        }
        Samples { count: usize, path: PathBuf } => {
            en: "Sample requests written to {path}: {count}.",
            zh: "已将 {count} 个示例请求写入 {path}。",
        }
        Report { path: PathBuf } => {
            en: "Report: {path}",
            zh: "报告：{path}",
        }
        StoppedEarly { reason: Notice } => {
            en: "Stopped early: {reason}. The same command resumes.",
            zh: "提前停止：{reason}。重新运行同一条命令即可继续。",
        }
        StoppedByTheBudget { reason: Notice } => {
            en: "Stopped early: {reason}. The finished calls are kept.",
            zh: "提前停止：{reason}。已完成的调用都会保留。",
        }
        StoppedToCancel => {
            en: "Stopped, as --cancel-batches sends nothing. To go on, give the command without it.",
            zh: "已停止：指定 --cancel-batches 时不会发送任何调用。如需继续，请去掉该选项再运行。",
        }
        TooManyUnscored { shortfall: Shortfall, items: PathBuf } => {
            en: "Incomplete: {shortfall}, more than --max-unscored allows. {items} gives each one's cause. Where \
                 a call failed, the same command retries it.",
            zh: "未完成：{shortfall}，超过了 --max-unscored 允许的比例。{items} 列有每个条目的原因；\
                 如果是调用失败，重新运行同一条命令即可重试。",
        }
    }
}
