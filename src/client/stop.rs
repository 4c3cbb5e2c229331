//! The signal that ends a run early. Calls in flight finish and are recorded; no new one starts.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::domain::money::Money;
use crate::domain::notice::{Notice, kinds};

/// Workers send it to their runs as JSON, so the names of its variants are part of the queue's format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum StopReason {
    Interrupted,
    Budget(f64),
    /// The config has to be mended.
    Misconfigured(Notice),
    /// Something outside has to change: credit, disk space, a server.
    Blocked(Notice),
}

impl StopReason {
    pub fn notice(&self) -> Notice {
        match self {
            Self::Interrupted => Stopped::Interrupted.into(),
            Self::Budget(budget) => Stopped::BudgetUsedUp { budget: *budget }.into(),
            Self::Misconfigured(notice) | Self::Blocked(notice) => notice.clone(),
        }
    }

    /// The same for a run whose money has been counted.
    pub fn notice_with_sums(&self, at_risk: f64, currency: Option<&str>) -> Notice {
        let Self::Budget(budget) = self else { return self.notice() };
        let budget = Money::new(*budget, currency);
        if at_risk > 0.0 {
            Stopped::BudgetPartlyAtRisk { budget, at_risk: Money::new(at_risk, currency) }.into()
        } else {
            Stopped::BudgetSpent { budget }.into()
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Stop {
    reason: Arc<watch::Sender<Option<StopReason>>>,
    is_cancelled: Arc<AtomicBool>,
    unfinished_calls: Arc<AtomicUsize>,
}

impl Stop {
    /// The first reason stands.
    pub fn raise(&self, reason: StopReason) {
        self.reason.send_if_modified(|current| {
            let is_the_first = current.is_none();
            if is_the_first {
                *current = Some(reason);
            }
            is_the_first
        });
    }

    /// Stops the run, and ends its batches too. Any other stop leaves them running.
    pub fn cancel(&self, reason: StopReason) {
        self.is_cancelled.store(true, Relaxed);
        self.raise(reason);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    pub fn reason(&self) -> Option<StopReason> {
        self.reason.borrow().clone()
    }

    pub fn is_raised(&self) -> bool {
        self.reason.borrow().is_some()
    }

    /// Counts a call that was sent, and that the stop leaves without a record.
    pub fn count_unfinished_call(&self) {
        self.unfinished_calls.fetch_add(1, Relaxed);
    }

    /// Those of workers are not among them.
    pub fn unfinished_calls(&self) -> usize {
        self.unfinished_calls.load(Relaxed)
    }

    /// Lets `work` finish. This signal is raised meanwhile if `other` is.
    pub async fn following<T>(&self, other: &Self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        if let Some(output) = other.unless(&mut work).await {
            return output;
        }
        self.raise(StopReason::Interrupted);
        work.await
    }

    /// Waits for `future`, unless the run stops first.
    pub async fn unless<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        let mut raised = self.reason.subscribe();
        tokio::select! {
            biased;
            _ = raised.wait_for(Option::is_some) => None,
            output = future => Some(output),
        }
    }
}

kinds! {
    enum Stopped {
        Interrupted => {
            en: "interrupted",
            zh: "已中断",
        }
        BudgetUsedUp { budget: f64 } => {
            settings: [Budget],
            en: "the next call could pass the budget of {budget}; raise {Budget} to go on",
            zh: "下一次调用可能超出 {budget} 的预算；如需继续，请提高 {Budget}",
        }
        BudgetSpent { budget: Money } => {
            settings: [Budget],
            en: "the next call could pass the budget of {budget}; raise {Budget} to go on",
            zh: "下一次调用可能超出 {budget} 的预算；如需继续，请提高 {Budget}",
        }
        BudgetPartlyAtRisk { budget: Money, at_risk: Money } => {
            settings: [Budget],
            en: "the next call could pass the budget of {budget}, of which {at_risk} is not known to be spent, but is \
                 held for calls whose replies never came; raise {Budget} to go on",
            zh: "下一次调用可能超出 {budget} 的预算，其中 {at_risk} 是为未收到回复的调用预留的，不一定已经计费；\
                 如需继续，请提高 {Budget}",
        }
    }
}
