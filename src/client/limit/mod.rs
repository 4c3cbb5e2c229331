//! One endpoint's limits on calls in flight, requests and tokens, shared by candidates, judges and retries.

mod pace;
mod throttle;
mod tokens;
mod window;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use pace::PACE;
use pace::Pace;
use throttle::Throttle;
pub use tokens::{Demand, TokenGauge};
use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::Instant;
use window::Window;

pub struct Limiter {
    slots: Semaphore,
    /// First come, first served: without it a large request would wait for ever behind small ones.
    queue: tokio::sync::Mutex<()>,
    state: Mutex<State>,
    changed: Notify,
}

struct State {
    requests: Option<Quota>,
    tokens: Option<Quota>,
    throttle: Throttle,
}

/// The pace spreads a minute's allowance evenly; the window makes sure that no minute passes it.
struct Quota {
    pace: Pace,
    window: Window,
}

/// Leave to send one request. Hand it back with how the request went.
pub struct Ticket {
    admitted: Instant,
    demand: Demand,
    window_entry: Option<u64>,
}

impl Quota {
    fn new(per_minute: u32) -> Self {
        Self { pace: Pace::new(per_minute), window: Window::new(per_minute.into()) }
    }
}

impl Limiter {
    pub fn new(concurrency: u32, rpm: Option<u32>, tpm: Option<u32>) -> Self {
        let state = State { requests: rpm.map(Quota::new), tokens: tpm.map(Quota::new), throttle: Throttle::default() };
        Self {
            slots: Semaphore::new(concurrency as usize),
            queue: Default::default(),
            state: state.into(),
            changed: Notify::new(),
        }
    }

    /// A place among the calls in flight.
    pub async fn slot(&self) -> SemaphorePermit<'_> {
        self.slots.acquire().await.expect("the semaphore is never closed")
    }

    /// Waits until a request may go. `demand` is asked anew while waiting, as replies improve the estimate.
    pub async fn admit(&self, demand: impl Fn() -> Demand) -> Ticket {
        let _turn = self.queue.lock().await;
        loop {
            let changed = self.changed.notified();
            let wait = match self.state().try_admit(Instant::now(), &demand) {
                Ok(ticket) => return ticket,
                Err(wait) => wait,
            };
            _ = tokio::time::timeout(wait, changed).await;
        }
    }

    /// The request was taken on, and used `tokens`; `None` leaves its reservation as it is.
    pub fn settle(&self, ticket: Ticket, tokens: Option<u64>) {
        let mut state = self.state();
        state.throttle.accepted(ticket.admitted);
        state.correct(&ticket, tokens);
        drop(state);
        self.changed.notify_waiters();
    }

    /// The request got a 429. Returns whether the endpoint has refused everything for so long that waiting is futile.
    pub fn throttled(&self, ticket: Ticket, retry_after: Option<Duration>) -> bool {
        let mut state = self.state();
        state.correct(&ticket, Some(0));
        state.throttle.refused(ticket.admitted, Instant::now(), retry_after)
    }

    pub fn pause_left(&self) -> Duration {
        self.state().throttle.pause_left(Instant::now())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn try_admit(&mut self, now: Instant, demand: impl Fn() -> Demand) -> Result<Ticket, Duration> {
        let demand = if self.tokens.is_some() { demand() } else { Demand::default() };
        let wait_for = |quota: &mut Option<Quota>, amount| {
            quota.as_mut().map_or(Duration::ZERO, |quota| quota.pace.wait().max(quota.window.wait(now, amount)))
        };
        let wait =
            self.throttle.wait(now).max(wait_for(&mut self.requests, 1)).max(wait_for(&mut self.tokens, demand.most));
        if !wait.is_zero() {
            return Err(wait);
        }
        self.throttle.admitted(now);
        let take = |quota: &mut Quota, likely, most| {
            quota.pace.take(likely);
            quota.window.add(now, most)
        };
        self.requests.as_mut().map(|quota| take(quota, 1, 1));
        let window_entry = self.tokens.as_mut().map(|quota| take(quota, demand.likely, demand.most));
        Ok(Ticket { admitted: now, demand, window_entry })
    }

    fn correct(&mut self, ticket: &Ticket, tokens: Option<u64>) {
        if let (Some(quota), Some(entry), Some(tokens)) = (&mut self.tokens, ticket.window_entry, tokens) {
            // A server's absurd count must not stall the endpoint for longer than a minute.
            let tokens = tokens.min(quota.window.limit);
            quota.pace.correct(ticket.demand.likely, tokens);
            quota.window.settle(entry, tokens);
        }
    }
}

#[cfg(test)]
mod tests;
