//! The answer to 429s: pause, go on at the rate that the endpoint was seen to accept, then speed up again.

use std::time::Duration;

use tokio::time::Instant;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
const MOST_PAUSE_DOUBLINGS: u32 = 8;
/// A server that asks for no wait and then refuses again is believed for this many pauses.
const PAUSES_ON_TRUST: u32 = 2;
/// After those, a pause lasts at least our own backoff divided by this.
const DISTRUST_DIVISOR: u32 = 8;

/// After a pause, only a few requests go in this time until one is accepted, in case the endpoint is still closed. A
/// shorter pause gets a shorter time.
const PROBE_FOR: Duration = Duration::from_secs(1);
const PROBING_REQUESTS: u32 = 4;

/// The rate doubles in this many seconds: few after one 429, more each time the same ceiling is met.
const FIRST_PATIENCE: f64 = 3.0;
const LONGEST_PATIENCE: f64 = 30.0;
const MOST_RATE_DOUBLINGS: f64 = 30.0;
/// A rate counts as raised once it has grown by this factor.
const NOTICEABLE_GROWTH: f64 = 1.1;
/// A rate that has grown by this factor without a 429 is no limit any more.
const UNLIMITED_GROWTH: f64 = 1000.0;
const MOST_STRIKES: u32 = 3;

/// A gap shorter than the timer's tick would cost a whole tick.
const TICK_SECONDS: f64 = 0.001;
const LONGEST_GAP_SECONDS: f64 = 60.0;
/// A gap shrinks with time, so a wait is looked at again this often.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(1);

/// Waiting is given up after this many pauses with nothing accepted, once a minute's window has surely passed.
const FUTILE_PAUSES: u32 = 8;
const FUTILE_AFTER: Duration = Duration::from_secs(75);

/// Whether waiting out 429s can still help.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prospect {
    WorthWaiting,
    /// The endpoint has refused everything for too long.
    Futile,
}

#[derive(Default)]
pub struct Throttle {
    sample: Option<RateSample>,
    slowed: Option<SlowedRate>,
    pause: Option<Pause>,
    resumed_at: Option<Instant>,
    probing_for: Duration,
    last_admitted_at: Option<Instant>,
    closed: Option<ClosedSpell>,
}

/// The requests since the rate was last set.
struct RateSample {
    start: Instant,
    sent: u32,
    refused: u32,
}

#[derive(Clone, Copy)]
struct SlowedRate {
    per_second: f64,
    since: Instant,
    patience: f64,
    /// How many 429s in a row came although the rate had not been raised.
    strikes: u32,
}

#[derive(Clone, Copy)]
struct Pause {
    from: Instant,
    until: Instant,
}

/// A time in which nothing has been accepted.
struct ClosedSpell {
    since: Instant,
    pauses: u32,
}

impl Throttle {
    pub fn wait(&mut self, now: Instant) -> Duration {
        if let Some(pause) = self.pause {
            if now < pause.until {
                return pause.until - now;
            }
            self.resume(pause, now);
        }
        if self.slowed.is_some_and(|slowed| slowed.growth(now) > UNLIMITED_GROWTH) {
            self.slowed = None;
        }
        let Some(last_admitted_at) = self.last_admitted_at else { return Duration::ZERO };
        let mut gap = self.slowed.map_or(Duration::ZERO, |slowed| slowed.gap(now));
        let is_probing = self.resumed_at.is_some_and(|resumed_at| now < resumed_at + self.probing_for);
        if is_probing {
            gap = gap.max(self.probing_for / PROBING_REQUESTS);
        }
        (last_admitted_at + gap).saturating_duration_since(now).min(LOOK_AGAIN_AFTER)
    }

    pub fn pause_left(&self, now: Instant) -> Duration {
        self.pause.map_or(Duration::ZERO, |pause| pause.until.saturating_duration_since(now))
    }

    pub fn admitted(&mut self, now: Instant) {
        self.last_admitted_at = Some(now);
        let sample = self.sample.get_or_insert(RateSample { start: now, sent: 0, refused: 0 });
        sample.sent += 1;
    }

    pub fn accepted(&mut self, admitted_at: Instant) {
        self.closed = None;
        if self.resumed_at.is_some_and(|resumed_at| admitted_at >= resumed_at) {
            self.probing_for = Duration::ZERO;
        }
    }

    pub fn refused(&mut self, admitted_at: Instant, now: Instant, retry_after: Option<Duration>) -> Prospect {
        let went_since_the_last_pause = self.resumed_at.is_none_or(|resumed_at| admitted_at >= resumed_at);
        if went_since_the_last_pause && let Some(sample) = &mut self.sample {
            sample.refused += 1;
        }
        let closed = self.closed.get_or_insert(ClosedSpell { since: now, pauses: 0 });
        // The requests that were in flight together make one pause, not one each.
        if self.pause.is_none() && went_since_the_last_pause {
            closed.pauses += 1;
        }
        let pause = self.pause.get_or_insert(Pause { from: now, until: now });
        pause.until = pause.until.max(now + closed.pause_length(retry_after));
        closed.prospect(now)
    }

    fn resume(&mut self, pause: Pause, now: Instant) {
        self.pause = None;
        self.resumed_at = Some(now);
        self.last_admitted_at = None;
        self.probing_for = PROBE_FOR.min(pause.until - pause.from);
        // With nothing accepted there is nothing to learn yet, and the sample goes on.
        if let Some(sample) = self.sample.take_if(|sample| sample.sent > sample.refused) {
            self.slowed = self.next_rate(&sample, pause, now);
        }
    }

    fn next_rate(&self, sample: &RateSample, pause: Pause, now: Instant) -> Option<SlowedRate> {
        let accepted_rate = sample.per_second(sample.sent - sample.refused, now);
        let Some(slowed) = self.slowed else {
            let sent_rate = sample.per_second(sample.sent, pause.from);
            let per_second = accepted_rate.max(sent_rate / 2.0);
            return Some(SlowedRate { per_second, since: now, patience: FIRST_PATIENCE, strikes: 0 });
        };
        if slowed.growth(pause.from) >= NOTICEABLE_GROWTH {
            return Some(SlowedRate {
                per_second: accepted_rate.max(slowed.per_second),
                since: now,
                patience: (slowed.patience * 2.0).min(LONGEST_PATIENCE),
                strikes: 0,
            });
        }
        if slowed.strikes >= MOST_STRIKES {
            // Slowing down has not helped, so the 429s are not about our rate, and slowing further would never end.
            return None;
        }
        Some(SlowedRate { per_second: accepted_rate, since: now, strikes: slowed.strikes + 1, ..slowed })
    }
}

impl RateSample {
    fn per_second(&self, requests: u32, end: Instant) -> f64 {
        f64::from(requests) / (end - self.start).as_secs_f64().max(TICK_SECONDS)
    }
}

impl SlowedRate {
    /// The rate grows slowly at first, to stay near one that worked, and ever faster, to leave a limit that is gone.
    fn growth(&self, now: Instant) -> f64 {
        let doublings = ((now - self.since).as_secs_f64() / self.patience).powi(2);
        doublings.min(MOST_RATE_DOUBLINGS).exp2()
    }

    /// The time between two requests.
    fn gap(&self, now: Instant) -> Duration {
        let seconds = 1.0 / (self.per_second * self.growth(now));
        if seconds < TICK_SECONDS { Duration::ZERO } else { Duration::from_secs_f64(seconds.min(LONGEST_GAP_SECONDS)) }
    }
}

impl ClosedSpell {
    fn pause_length(&self, retry_after: Option<Duration>) -> Duration {
        let doublings = self.pauses.saturating_sub(1).min(MOST_PAUSE_DOUBLINGS);
        let backoff = FIRST_PAUSE.saturating_mul(1 << doublings).min(LONGEST_PAUSE);
        match retry_after {
            Some(asked) if self.pauses > PAUSES_ON_TRUST => asked.max(backoff / DISTRUST_DIVISOR),
            Some(asked) => asked,
            None => backoff,
        }
    }

    fn prospect(&self, now: Instant) -> Prospect {
        let is_futile = self.pauses >= FUTILE_PAUSES && now - self.since >= FUTILE_AFTER;
        if is_futile { Prospect::Futile } else { Prospect::WorthWaiting }
    }
}
