//! Lets requests go, in order of arrival, when every limit has room for them.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::pace::Pace;
use super::throttle::{Prospect, Throttle};
use super::tokens::Demand;
use super::window::MinuteWindow;

const ONE_REQUEST: Demand = Demand { likely: 1, most: 1 };

pub struct Limiter {
    slots: Semaphore,
    /// Requests take turns, since a large one would otherwise wait for ever behind small ones.
    turn: tokio::sync::Mutex<()>,
    limits: Mutex<RateLimits>,
    changed: Notify,
}

struct RateLimits {
    requests: Option<MinuteLimit>,
    tokens: Option<MinuteLimit>,
    throttle: Throttle,
}

/// The pace spreads a minute's allowance evenly; the window makes sure that no minute passes it.
struct MinuteLimit {
    pace: Pace,
    window: MinuteWindow,
}

/// Leave to send one request. Hand it back with how the request went.
pub struct Admission {
    admitted_at: Instant,
    demand: Demand,
    /// The number of its entry in the window of the token limit, if there is one.
    window_entry: Option<u64>,
}

impl Limiter {
    pub fn new(concurrency: u32, rpm: Option<u32>, tpm: Option<u32>) -> Self {
        let limits = RateLimits {
            requests: rpm.map(MinuteLimit::new),
            tokens: tpm.map(MinuteLimit::new),
            throttle: Throttle::default(),
        };
        Self {
            slots: Semaphore::new(concurrency as usize),
            turn: tokio::sync::Mutex::default(),
            limits: Mutex::new(limits),
            changed: Notify::new(),
        }
    }

    /// Waits for a place among the calls in flight.
    pub async fn slot(&self) -> SemaphorePermit<'_> {
        self.slots.acquire().await.expect("the semaphore is never closed")
    }

    /// Waits until a request may go. `demand` is asked anew while waiting, as replies improve the estimate.
    pub async fn admit(&self, demand: impl Fn() -> Demand) -> Admission {
        let _turn = self.turn.lock().await;
        loop {
            let changed = self.changed.notified();
            let wait = match self.limits.lock().try_admit(Instant::now(), &demand) {
                Ok(admission) => return admission,
                Err(wait) => wait,
            };
            _ = tokio::time::timeout(wait, changed).await;
        }
    }

    /// The request was taken on, and used `tokens`; `None` leaves its reservation as it is.
    pub fn settle(&self, admission: Admission, tokens: Option<u64>) {
        let mut limits = self.limits.lock();
        limits.throttle.accepted(admission.admitted_at);
        if let Some(tokens) = tokens {
            limits.correct_tokens(&admission, tokens);
        }
        drop(limits);
        self.changed.notify_waiters();
    }

    /// The request got a 429.
    pub fn throttled(&self, admission: Admission, retry_after: Option<Duration>) -> Prospect {
        let mut limits = self.limits.lock();
        limits.correct_tokens(&admission, 0);
        limits.throttle.refused(admission.admitted_at, Instant::now(), retry_after)
    }

    pub fn pause_left(&self) -> Duration {
        self.limits.lock().throttle.pause_left(Instant::now())
    }
}

impl RateLimits {
    /// The error is how long to wait before asking again.
    fn try_admit(&mut self, now: Instant, demand: impl Fn() -> Demand) -> Result<Admission, Duration> {
        let demand = if self.tokens.is_some() { demand() } else { Demand::default() };
        let mut wait = self.throttle.wait(now);
        if let Some(requests) = &mut self.requests {
            wait = wait.max(requests.wait(now, ONE_REQUEST));
        }
        if let Some(tokens) = &mut self.tokens {
            wait = wait.max(tokens.wait(now, demand));
        }
        if !wait.is_zero() {
            return Err(wait);
        }

        self.throttle.admitted(now);
        if let Some(requests) = &mut self.requests {
            requests.take(now, ONE_REQUEST);
        }
        let mut window_entry = None;
        if let Some(tokens) = &mut self.tokens {
            window_entry = Some(tokens.take(now, demand));
        }
        Ok(Admission { admitted_at: now, demand, window_entry })
    }

    fn correct_tokens(&mut self, admission: &Admission, used: u64) {
        if let Some(tokens) = &mut self.tokens
            && let Some(entry) = admission.window_entry
        {
            // A server's absurd count must not stall the endpoint for longer than a minute.
            let used = used.min(tokens.window.limit);
            tokens.pace.correct(admission.demand.likely, used);
            tokens.window.settle(entry, used);
        }
    }
}

impl MinuteLimit {
    fn new(per_minute: u32) -> Self {
        Self { pace: Pace::new(per_minute), window: MinuteWindow::new(per_minute.into()) }
    }

    fn wait(&mut self, now: Instant, demand: Demand) -> Duration {
        self.pace.wait().max(self.window.wait(now, demand.most))
    }

    /// Returns the number of the window's new entry.
    fn take(&mut self, now: Instant, demand: Demand) -> u64 {
        self.pace.take(demand.likely);
        self.window.add(now, demand.most)
    }
}
