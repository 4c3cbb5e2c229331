//! What was used in the last minute. Pacing alone can pass a limit by the size of one request.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// This is a minute, and time for a request to reach the server.
const SPAN: Duration = Duration::from_millis(60_250);

pub struct MinuteWindow {
    pub limit: u64,
    entries: VecDeque<WindowEntry>,
    /// How many entries have left. An entry's number less this is its position.
    expired: u64,
    sum: u64,
}

struct WindowEntry {
    expires_at: Instant,
    amount: u64,
}

impl MinuteWindow {
    pub fn new(limit: u64) -> Self {
        Self { limit, entries: VecDeque::new(), expired: 0, sum: 0 }
    }

    /// How long until `amount` fits. One that is larger than the limit gets a minute to itself.
    pub fn wait(&mut self, now: Instant, amount: u64) -> Duration {
        while let Some(gone) = self.entries.pop_front_if(|entry| entry.expires_at <= now) {
            self.sum -= gone.amount;
            self.expired += 1;
        }
        let mut excess = (self.sum + amount.min(self.limit)).saturating_sub(self.limit);
        let mut fits_at = now;
        for entry in &self.entries {
            if excess == 0 {
                break;
            }
            excess = excess.saturating_sub(entry.amount);
            fits_at = entry.expires_at;
        }
        fits_at - now
    }

    /// Returns the entry's number.
    pub fn add(&mut self, now: Instant, amount: u64) -> u64 {
        let number = self.expired + self.entries.len() as u64;
        self.entries.push_back(WindowEntry { expires_at: now + SPAN, amount });
        self.sum += amount;
        number
    }

    /// Puts the real amount in place of the reserved one, unless the entry has expired.
    pub fn settle(&mut self, number: u64, amount: u64) {
        if let Some(position) = number.checked_sub(self.expired)
            && let Some(entry) = self.entries.get_mut(position as usize)
        {
            self.sum = self.sum - entry.amount + amount;
            entry.amount = amount;
        }
    }
}
