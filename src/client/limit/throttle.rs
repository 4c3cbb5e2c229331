//! The answer to 429s: pause, go on at the rate that the endpoint was seen to accept, then speed up again.

use std::time::Duration;

use tokio::time::Instant;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// After a pause, four requests go in this time until one is accepted, in case the endpoint is still closed. A shorter
/// pause gets a shorter time.
const PROBE_FOR: Duration = Duration::from_secs(1);

/// Seconds in which the rate doubles: short after one 429, longer each time the same ceiling is met.
const FIRST_PATIENCE: f64 = 3.0;
const LONGEST_PATIENCE: f64 = 30.0;

/// Waiting is given up after this many pauses with nothing accepted, once a minute's window has surely passed.
const FUTILE_PAUSES: u32 = 8;
const FUTILE_AFTER: Duration = Duration::from_secs(75);

#[derive(Default)]
pub struct Throttle {
    stretch: Option<Stretch>,
    slowed: Option<Slowed>,
    pause: Option<Pause>,
    resumed: Option<Instant>,
    probing_for: Duration,
    last_admitted: Option<Instant>,
    /// Since when, and for how many pauses, nothing has been accepted.
    closed: Option<(Instant, u32)>,
}

/// The requests since the rate was last set.
struct Stretch {
    start: Instant,
    sent: u32,
    refused: u32,
}

#[derive(Clone, Copy)]
struct Slowed {
    per_second: f64,
    since: Instant,
    patience: f64,
    /// 429s in a row that came although the rate had not been raised.
    strikes: u32,
}

#[derive(Clone, Copy)]
struct Pause {
    from: Instant,
    until: Instant,
}

impl Slowed {
    /// Slow at first, to stay near a rate that worked, and ever faster, to leave a limit that is gone.
    fn growth(&self, now: Instant) -> f64 {
        ((now - self.since).as_secs_f64() / self.patience).powi(2).min(30.0).exp2()
    }
}

impl Throttle {
    pub fn wait(&mut self, now: Instant) -> Duration {
        if let Some(pause) = self.pause {
            if now < pause.until {
                return pause.until - now;
            }
            self.resume(pause, now);
        }
        self.slowed.take_if(|slowed| slowed.growth(now) > 1000.0);
        let probing = self.resumed.is_some_and(|resumed| now < resumed + self.probing_for);
        let paced = self.slowed.map_or(0.0, |slowed| 1.0 / (slowed.per_second * slowed.growth(now)));
        // A gap shorter than the timer's tick would cost a whole tick.
        let paced = if paced < 0.001 { Duration::ZERO } else { Duration::from_secs_f64(paced.min(60.0)) };
        let gap = if probing { paced.max(self.probing_for / 4) } else { paced };
        // Looked at again each second, because the gap shrinks with time.
        self.last_admitted.map_or(Duration::ZERO, |last| ((last + gap) - now).min(Duration::from_secs(1)))
    }

    pub fn pause_left(&self, now: Instant) -> Duration {
        self.pause.map_or(Duration::ZERO, |pause| pause.until - now)
    }

    pub fn admitted(&mut self, now: Instant) {
        self.last_admitted = Some(now);
        self.stretch.get_or_insert(Stretch { start: now, sent: 0, refused: 0 }).sent += 1;
    }

    pub fn accepted(&mut self, admitted: Instant) {
        self.closed = None;
        if self.resumed.is_some_and(|resumed| admitted >= resumed) {
            self.probing_for = Duration::ZERO;
        }
    }

    /// Returns whether further waiting is futile.
    pub fn refused(&mut self, admitted: Instant, now: Instant, retry_after: Option<Duration>) -> bool {
        let is_current = self.resumed.is_none_or(|resumed| admitted >= resumed);
        if let Some(stretch) = self.stretch.as_mut().filter(|_| is_current) {
            stretch.refused += 1;
        }
        let (closed_since, pauses) = self.closed.get_or_insert((now, 0));
        // The requests that were in flight together make one pause, not one each.
        if self.pause.is_none() && is_current {
            *pauses += 1;
        }
        let backoff = FIRST_PAUSE.saturating_mul(1 << pauses.saturating_sub(1).min(8)).min(LONGEST_PAUSE);
        // A server that asks for no wait and then refuses again is not believed for long.
        let length = retry_after.map_or(backoff, |asked| if *pauses > 2 { asked.max(backoff / 8) } else { asked });
        let pause = self.pause.get_or_insert(Pause { from: now, until: now });
        pause.until = pause.until.max(now + length);
        *pauses >= FUTILE_PAUSES && now - *closed_since >= FUTILE_AFTER
    }

    fn resume(&mut self, pause: Pause, now: Instant) {
        (self.pause, self.resumed, self.last_admitted) = (None, Some(now), None);
        self.probing_for = PROBE_FOR.min(pause.until - pause.from);
        // With nothing accepted there is nothing to learn yet, and the stretch goes on.
        let Some(stretch) = self.stretch.take_if(|stretch| stretch.sent > stretch.refused) else { return };
        let per_second = |count: u32, end: Instant| f64::from(count) / (end - stretch.start).as_secs_f64().max(0.001);
        let accepted = per_second(stretch.sent - stretch.refused, now);
        self.slowed = match self.slowed {
            None => {
                let per_second = accepted.max(per_second(stretch.sent, pause.from) / 2.0);
                Some(Slowed { per_second, since: now, patience: FIRST_PATIENCE, strikes: 0 })
            }
            Some(slowed) if slowed.growth(pause.from) >= 1.1 => Some(Slowed {
                per_second: accepted.max(slowed.per_second),
                since: now,
                patience: (slowed.patience * 2.0).min(LONGEST_PATIENCE),
                strikes: 0,
            }),
            // Slowing down has not helped, so the 429s are not about our rate, and slowing further would never end.
            Some(Slowed { strikes: 3.., .. }) => None,
            Some(slowed) => Some(Slowed { per_second: accepted, since: now, strikes: slowed.strikes + 1, ..slowed }),
        };
    }
}
