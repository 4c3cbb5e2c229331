//! What the attempts of one call have used so far, in requests, time and tokens.

use std::time::Duration;

use tokio::time::Instant;

use crate::client::call::Call;
use crate::domain::chat::Usage;
use crate::domain::model::ReplyFormat;
use crate::settings::endpoint::Endpoint;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const MOST_BACKOFF_DOUBLINGS: u32 = 10;

pub struct AttemptTally {
    /// The format that the call asks for at present, if it has a schema.
    pub format: Option<ReplyFormat>,
    pub attempts: u32,
    /// How many attempts failed. Waiting one's turn after a 429 is not a failure.
    pub failures: u32,
    /// The time in attempts and backoffs, without the time in the limiter's queue.
    pub time_spent: Duration,
    pub wasted: Usage,
    pub at_risk: Usage,
    first_sent_at: Option<Instant>,
}

impl AttemptTally {
    pub fn new(call: &Call) -> Self {
        Self {
            format: if call.schema.is_some() { Some(ReplyFormat::JsonSchema) } else { None },
            attempts: 0,
            failures: call.turn.as_ref().map_or(0, |turn| turn.earlier_failures),
            time_spent: Duration::ZERO,
            wasted: Usage::default(),
            at_risk: Usage::default(),
            first_sent_at: None,
        }
    }

    pub fn time_left(&self, settings: &Endpoint) -> Duration {
        settings.deadline().saturating_sub(self.time_spent)
    }

    pub fn count_attempt(&mut self, sent_at: Instant, latency: Duration) {
        self.attempts += 1;
        self.first_sent_at.get_or_insert(sent_at);
        self.time_spent += latency;
    }

    /// An attempt that met an outage uses up none of the call's time.
    pub fn excuse_attempt(&mut self, latency: Duration) {
        self.time_spent = self.time_spent.saturating_sub(latency);
        self.first_sent_at = None;
    }

    /// The most that the attempts which failed can have been billed.
    pub fn most_billed(&self) -> Usage {
        self.wasted + self.at_risk
    }

    /// Returns how long to back off, or `None` when the attempts or the deadline are used up.
    pub fn count_failure(&mut self, settings: &Endpoint, retry_after: Option<Duration>) -> Option<Duration> {
        let backoff = backoff_after(self.failures).max(retry_after.unwrap_or_default());
        self.failures += 1;
        if self.failures >= settings.max_attempts || backoff >= self.time_left(settings) {
            return None;
        }
        self.time_spent += backoff;
        Some(backoff)
    }

    /// Whether this call keeps getting 429s while others pass.
    pub fn is_starved(&self, settings: &Endpoint) -> bool {
        self.attempts >= settings.max_attempts
            && self.first_sent_at.is_some_and(|sent_at| sent_at.elapsed() >= settings.deadline())
    }
}

/// It doubles with each earlier failure, and is jittered.
pub fn backoff_after(earlier_failures: u32) -> Duration {
    let ceiling = FIRST_BACKOFF.saturating_mul(1 << earlier_failures.min(MOST_BACKOFF_DOUBLINGS)).min(LONGEST_BACKOFF);
    ceiling.mul_f64(rand::random_range(0.5..=1.0))
}
