//! `--batch`: walks the run, has the calls that the walk lacked answered in batches, and walks it again.

use std::sync::Arc;

use super::executor::{Executor, Supplier};
use super::schedule;
use crate::analysis::score::{self, Steps};
use crate::client::batch::{Collector, Intent, RunSoFar, calls_that_may_be_running};
use crate::client::call::Call;
use crate::client::event::{Event, Listener};
use crate::client::stop::StopReason;
use crate::domain::call_id::CallId;
use crate::domain::notice::{Common, Context, Result, kinds};
use crate::domain::plan::Plan;
use crate::domain::record::Records;
use crate::run::privacy::Guard;
use crate::store::folder::RunFolder;

pub struct Waves<'a> {
    pub plan: Arc<Plan>,
    pub guard: Guard,
    pub earlier: Records,
    pub collector: Arc<Collector>,
    pub folder: &'a RunFolder,
    /// How many live calls can be in flight.
    pub slots: usize,
    pub listener: &'a Listener,
}

enum BatchWork {
    Wave(Vec<Call>),
    Stored(Intent),
}

impl Waves<'_> {
    /// Hands back the earlier records.
    pub async fn run(mut self) -> Result<Records> {
        let stop = self.collector.caller.stop.clone();
        if !stop.is_raised() {
            (self.listener)(Event::Notice(WaveNotice::CanBeLeft.into()));
        }
        // No walk is taken while a batch is open, so none can want a call that is in one.
        let mut work = BatchWork::Stored(Intent::Wait);
        let mut steps_told = self.tell_progress(0)?;
        while let Some(done) = stop.unless(self.carry_out(work)).await {
            if let Err(reason) = done {
                stop.raise(reason);
                break;
            }
            self = self.walk().await?;
            steps_told = self.tell_progress(steps_told)?;
            let wanted = self.collector.take_wanted();
            if wanted.is_empty() {
                break;
            }
            work = BatchWork::Wave(self.collector.settle_formats(wanted).await);
        }

        if stop.is_cancelled()
            && let Err(reason) = self.carry_out(BatchWork::Stored(Intent::Cancel)).await
        {
            (self.listener)(Event::Warning(reason.notice()));
        }
        self.tell_progress(steps_told)?;
        let calls = calls_that_may_be_running(&self.collector.folder.batches()?);
        if calls > 0 {
            (self.listener)(Event::Notice(WaveNotice::LeftRunning { calls }.into()));
        }
        Ok(self.earlier)
    }

    async fn carry_out(&self, work: BatchWork) -> Result<(), StopReason> {
        let masker_of = |call: &CallId| self.guard.masker_of(call);
        let run = RunSoFar { earlier: &self.earlier, masker_of: &masker_of };
        match work {
            BatchWork::Wave(calls) => self.collector.send_a_wave(calls, run).await,
            BatchWork::Stored(intent) => self.collector.follow_the_stored(intent, run).await,
        }
    }

    /// Each walk has an executor of its own, which has forgotten what the last one found missing.
    async fn walk(self) -> Result<Self> {
        let Self { plan, guard, earlier, collector, folder, slots, listener } = self;
        // A walk counts the steps that it could not take as done.
        let deaf: Listener = Arc::new(drop);
        let executor = Arc::new(Executor::new(plan, guard, Supplier::Batch(collector.clone()), earlier, deaf)?);
        schedule::run_jobs(&executor, || slots, &collector.caller.stop).await?;
        let Executor { plan, guard, earlier, .. } = Arc::into_inner(executor).context(Common::Defect)?;
        Ok(Self { plan, guard, earlier, collector, folder, slots, listener })
    }

    /// Counts the steps in the journal, and returns how many the listener now knows of.
    fn tell_progress(&self, steps_told: u64) -> Result<u64> {
        let records = self.folder.journal()?.records;
        let done = Steps::of(&self.plan, &records, &score::items(&self.plan, &records)).done.max(steps_told);
        // The time that a batch took says nothing of the next.
        (self.listener)(Event::Progress { steps: done - steps_told, called: false });
        Ok(done)
    }
}

kinds! {
    enum WaveNotice {
        CanBeLeft => {
            en: "A batch can take a day. Ctrl-C leaves it running, and the same command collects it.",
            zh: "一个批次可能需要一天。按 Ctrl-C 离开后批次仍会继续，再次运行同一条命令即可取回结果。",
        }
        LeftRunning { calls: usize } => {
            en: "{calls} calls are left in batches, which are billed even if nobody collects them. The same command \
                 collects them, and with --cancel-batches it ends any that are still running.",
            en_if_one: (calls, "{calls} call is left in a batch, which is billed even if nobody collects it. The same \
                 command collects it, and with --cancel-batches it ends it if it is still running."),
            zh: "还有 {calls} 次调用留在批次中，即使不取回也会计费。再次运行同一条命令即可取回结果，\
                 加上 --cancel-batches 则会取消其中仍在执行的批次。",
        }
    }
}
