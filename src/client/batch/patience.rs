//! How long a request to a Batch API is tried again.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::client::outage::{Outage, OutageLog, PauseEnding, WatchedModel};
use crate::client::provider::Fault;
use crate::client::retry::{FIRST_CONTACT_ATTEMPTS, LONGEST_RETRY_AFTER, backoff_after};
use crate::client::route::Route;
use crate::settings::endpoint::Endpoint;

/// The user is told of an outage once this many requests in a row have met it.
const FAILURES_THAT_SHOW_AN_OUTAGE: u32 = 3;

/// It lasts until both the attempts and the time are used up.
pub struct Patience {
    attempts: u32,
    time: Duration,
    since: Instant,
    failures: u32,
    for_an_outage: Option<OutagePatience>,
}

struct OutagePatience {
    model: WatchedModel,
    log: Arc<OutageLog>,
    has_told: bool,
}

impl Patience {
    pub fn for_a_first_contact(settings: &Endpoint) -> Self {
        Self::new(settings.max_attempts.min(FIRST_CONTACT_ATTEMPTS), Duration::ZERO)
    }

    pub fn usual(settings: &Endpoint) -> Self {
        Self::new(settings.max_attempts, Duration::ZERO)
    }

    /// It is the usual one, unless the server is down.
    pub fn through_an_outage(route: &Route, log: &Arc<OutageLog>) -> Self {
        let endpoint = &route.endpoint;
        let longest_wait = endpoint.settings.batch_outage_wait();
        let model = WatchedModel { name: route.name.clone(), endpoint: endpoint.name.clone(), longest_wait };
        let for_an_outage = Some(OutagePatience { model, log: log.clone(), has_told: false });
        Self { for_an_outage, ..Self::usual(&endpoint.settings) }
    }

    /// A wait of hours must outlast any trouble of minutes.
    pub fn for_a_running_batch(route: &Route, log: &Arc<OutageLog>) -> Self {
        Self { time: route.endpoint.settings.deadline(), ..Self::through_an_outage(route, log) }
    }

    fn new(attempts: u32, time: Duration) -> Self {
        Self { attempts, time, since: Instant::now(), failures: 0, for_an_outage: None }
    }

    /// Backs off if another attempt is worth making, and else hands the fault back.
    pub async fn bear(&mut self, fault: Fault) -> Result<(), Fault> {
        let backoff = backoff_after(self.failures);
        self.failures += 1;
        let for_an_outage = if fault.outage_sign().is_some() { self.for_an_outage.as_mut() } else { None };
        let time = for_an_outage.as_ref().map_or(self.time, |outage| outage.model.longest_wait);
        let is_used_up = self.failures >= self.attempts && self.since.elapsed() >= time;
        if is_used_up || !fault.may_pass() {
            return Err(fault);
        }
        if let Some(outage) = for_an_outage
            && self.failures >= FAILURES_THAT_SHOW_AN_OUTAGE
            && !time.is_zero()
        {
            outage.has_told = true;
            outage.log.begin(&outage.model, &Outage { since: self.since, problem: fault.problem.without_full_stop() });
        }
        tokio::time::sleep(backoff.max(fault.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER))).await;
        Ok(())
    }

    pub fn note_success(&mut self) {
        if let Some(outage) = &mut self.for_an_outage {
            outage.end(&PauseEnding::OutageIsOver);
        }
    }

    /// This is only for a request that does no harm if it arrives twice.
    pub async fn persist<T, F>(mut self, request: impl Fn() -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        loop {
            match request().await {
                Ok(reply) => {
                    self.note_success();
                    return Ok(reply);
                }
                Err(fault) => self.bear(fault).await?,
            }
        }
    }
}

impl OutagePatience {
    fn end(&mut self, ending: &PauseEnding) {
        if std::mem::take(&mut self.has_told) {
            self.log.end(&self.model, ending);
        }
    }
}

impl Drop for OutagePatience {
    fn drop(&mut self) {
        self.end(&PauseEnding::Abandoned);
    }
}
