//! How long a request to a Batch API is tried again.

use std::time::Duration;

use tokio::time::Instant;

use crate::client::provider::Fault;
use crate::client::retry::{FIRST_CONTACT_ATTEMPTS, LONGEST_RETRY_AFTER, backoff_after};
use crate::settings::endpoint::Endpoint;

/// It lasts until both the attempts and the time are used up.
pub struct Patience {
    attempts: u32,
    until: Instant,
    failures: u32,
}

impl Patience {
    pub fn for_a_first_contact(settings: &Endpoint) -> Self {
        Self::new(settings.max_attempts.min(FIRST_CONTACT_ATTEMPTS), Duration::ZERO)
    }

    pub fn usual(settings: &Endpoint) -> Self {
        Self::new(settings.max_attempts, Duration::ZERO)
    }

    /// A wait of hours must outlast an outage of minutes.
    pub fn for_a_running_batch(settings: &Endpoint) -> Self {
        Self::new(settings.max_attempts, settings.deadline())
    }

    fn new(attempts: u32, time: Duration) -> Self {
        Self { attempts, until: Instant::now() + time, failures: 0 }
    }

    /// Backs off if another attempt is worth making, and else hands the fault back.
    pub async fn bear(&mut self, fault: Fault) -> Result<(), Fault> {
        let backoff = backoff_after(self.failures);
        self.failures += 1;
        let is_used_up = self.failures >= self.attempts && Instant::now() >= self.until;
        if is_used_up || !fault.may_pass() {
            return Err(fault);
        }
        tokio::time::sleep(backoff.max(fault.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER))).await;
        Ok(())
    }

    /// This is only for a request that does no harm if it arrives twice.
    pub async fn persist<T, F>(mut self, request: impl Fn() -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        loop {
            match request().await {
                Ok(reply) => return Ok(reply),
                Err(fault) => self.bear(fault).await?,
            }
        }
    }
}
