//! What was used in the last minute. Pacing alone can pass a limit by the size of one request.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// A minute, and time for a request to reach the server.
const SPAN: Duration = Duration::from_millis(60_250);

pub struct Window {
    pub limit: u64,
    entries: VecDeque<(Instant, u64)>,
    /// How many entries have left, which makes an entry's number a position.
    expired: u64,
    sum: u64,
}

impl Window {
    pub fn new(limit: u64) -> Self {
        Self { limit, entries: VecDeque::new(), expired: 0, sum: 0 }
    }

    /// How long until `amount` fits. One that is larger than the limit gets a minute to itself.
    pub fn wait(&mut self, now: Instant, amount: u64) -> Duration {
        while let Some((_, gone)) = self.entries.pop_front_if(|(at, _)| *at + SPAN <= now) {
            self.sum -= gone;
            self.expired += 1;
        }
        let mut excess = (self.sum + amount.min(self.limit)).saturating_sub(self.limit);
        let mut free_at = now;
        for (at, used) in &self.entries {
            if excess == 0 {
                break;
            }
            excess = excess.saturating_sub(*used);
            free_at = *at + SPAN;
        }
        free_at - now
    }

    /// Returns the entry's number.
    pub fn add(&mut self, now: Instant, amount: u64) -> u64 {
        self.entries.push_back((now, amount));
        self.sum += amount;
        self.expired + self.entries.len() as u64 - 1
    }

    pub fn settle(&mut self, entry: u64, amount: u64) {
        if let Some((_, reserved)) = entry.checked_sub(self.expired).and_then(|at| self.entries.get_mut(at as usize)) {
            self.sum = self.sum - *reserved + amount;
            *reserved = amount;
        }
    }
}
