//! Even spacing of requests or tokens, by governor's cell-rate algorithm.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use governor::clock::Clock;
use governor::middleware::NoOpMiddleware;
use governor::nanos::Nanos;
use governor::state::{NotKeyed, StateStore};
use governor::{Quota, RateLimiter};
use tokio::time::Instant;

/// The share of a limit that is used. The rest absorbs the network's jitter, also where a sixtieth of the limit is
/// enforced each second.
pub const PACE: f64 = 0.972;

/// A timer wakes late, and without this much burst the lateness would be lost on every request.
const TOLERANCE: Duration = Duration::from_millis(6);

const LONGEST_CELL: f64 = 0.001;

pub struct Pace {
    limiter: RateLimiter<NotKeyed, Schedule, TokioClock, NoOpMiddleware<Nanos>>,
    schedule: Schedule,
    cell_nanos: u64,
    cells_per_unit: u64,
    /// Units paid for and not used, when a refund came too late to move the schedule.
    credit: u64,
}

/// When the allowance spent so far will have been earned. It is shared with governor, which has neither refunds nor
/// requests larger than its burst.
#[derive(Clone, Default)]
struct Schedule(Arc<AtomicU64>);

/// Follows tokio's time, which tests can pause.
struct TokioClock(Instant);

impl Pace {
    pub fn new(per_minute: u32) -> Self {
        let unit_seconds = 60.0 / (f64::from(per_minute) * PACE);
        let cells_per_unit = (unit_seconds / LONGEST_CELL).ceil();
        let cell = Duration::from_nanos((unit_seconds / cells_per_unit * 1e9).ceil() as u64);
        let burst = NonZeroU32::MIN.saturating_add((TOLERANCE.as_nanos() / cell.as_nanos()) as u32);
        let quota = Quota::with_period(cell).expect("a cell lasts at least a nanosecond").allow_burst(burst);
        let schedule = Schedule::default();
        Self {
            limiter: RateLimiter::new(quota, schedule.clone(), TokioClock(Instant::now())),
            schedule,
            cell_nanos: cell.as_nanos() as u64,
            cells_per_unit: cells_per_unit as u64,
            credit: 0,
        }
    }

    /// How long until the next request may go, whatever its size. It takes nothing.
    pub fn wait(&self) -> Duration {
        let before = self.schedule.0.load(Relaxed);
        let decision = self.limiter.check();
        self.schedule.0.store(before, Relaxed);
        decision.err().map_or(Duration::ZERO, |not_until| not_until.wait_time_from(self.limiter.clock().now()))
    }

    /// Spends `units` now; the next request waits until they are earned.
    pub fn take(&mut self, units: u64) {
        // Credit is used up gradually, so that it never becomes a burst.
        let credited = self.credit.min(units / 2);
        self.credit -= credited;
        let first_cell = if self.limiter.check().is_ok() { self.cell_nanos } else { 0 };
        self.schedule.0.fetch_add(self.nanos(units - credited).saturating_sub(first_cell), Relaxed);
    }

    /// Settles an estimate against what was really used.
    pub fn correct(&mut self, taken: u64, used: u64) {
        if used >= taken {
            let credited = self.credit.min(used - taken);
            self.credit -= credited;
            self.schedule.0.fetch_add(self.nanos(used - taken - credited), Relaxed);
        } else {
            let ahead = self.schedule.0.load(Relaxed).saturating_sub(self.limiter.clock().now().as_u64());
            let refunded = (taken - used).min(ahead / self.nanos(1));
            self.schedule.0.fetch_sub(self.nanos(refunded), Relaxed);
            self.credit += taken - used - refunded;
        }
    }

    fn nanos(&self, units: u64) -> u64 {
        units * self.cells_per_unit * self.cell_nanos
    }
}

impl StateStore for Schedule {
    type Key = NotKeyed;

    // The limiter's lock makes this the only writer, so there is nothing to compare and swap.
    fn measure_and_replace<T, F, E>(&self, _: &NotKeyed, measure: F) -> Result<T, E>
    where
        F: Fn(Option<Nanos>) -> Result<(T, Nanos), E>,
    {
        let (outcome, next) = measure(Some(Nanos::new(self.0.load(Relaxed))))?;
        self.0.store(next.as_u64(), Relaxed);
        Ok(outcome)
    }
}

impl Clock for TokioClock {
    type Instant = Nanos;

    fn now(&self) -> Nanos {
        self.0.elapsed().into()
    }
}
