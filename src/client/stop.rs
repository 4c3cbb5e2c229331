//! The signal that ends a run early. Calls in flight finish and are recorded; no new one starts.

use std::sync::Arc;

use tokio::sync::watch;

use crate::domain::notice::{Notice, kinds};

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum StopReason {
    Interrupted,
    Budget(f64),
    /// The config has to be mended.
    Misconfigured(Notice),
    /// Something outside has to change: credit, disk space, a server.
    Blocked(Notice),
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
    }
}

impl StopReason {
    pub fn notice(&self) -> Notice {
        match self {
            Self::Interrupted => Stopped::Interrupted.into(),
            Self::Budget(budget) => Stopped::BudgetUsedUp { budget: *budget }.into(),
            Self::Misconfigured(notice) | Self::Blocked(notice) => notice.clone(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Stop(Arc<watch::Sender<Option<StopReason>>>);

impl Stop {
    /// The first reason stands.
    pub fn raise(&self, reason: StopReason) {
        self.0.send_if_modified(|current| current.is_none() && current.replace(reason).is_none());
    }

    pub fn reason(&self) -> Option<StopReason> {
        self.0.borrow().clone()
    }

    pub fn is_raised(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// Lets `work` finish, and is raised meanwhile if `other` is.
    pub async fn following<T>(&self, other: &Self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        if let Some(output) = other.unless(&mut work).await {
            return output;
        }
        self.raise(StopReason::Interrupted);
        work.await
    }

    /// Waits for `future`, unless the run stops first.
    pub async fn unless<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        let mut raised = self.0.subscribe();
        tokio::select! {
            biased;
            _ = raised.wait_for(Option::is_some) => None,
            output = future => Some(output),
        }
    }
}
