//! The signal that ends a run early. Calls in flight finish and are recorded; no new one starts.

use std::sync::Arc;

use tokio::sync::watch;

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, thiserror::Error)]
pub enum StopReason {
    #[error("interrupted")]
    Interrupted,
    #[error("the next call could pass the budget of {0}; raise --budget to go on")]
    Budget(f64),
    /// The config has to be mended.
    #[error("{0}")]
    Misconfigured(String),
    /// Something outside has to change: credit, disk space, a server.
    #[error("{0}")]
    Blocked(String),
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
