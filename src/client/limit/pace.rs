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

/// governor counts in cells. A unit, which is one request or one token, is cut into cells no longer than this.
const LONGEST_CELL_SECONDS: f64 = 0.001;

pub struct Pace {
    limiter: RateLimiter<NotKeyed, EarnedAt, TokioClock, NoOpMiddleware<Nanos>>,
    earned_at: EarnedAt,
    cell_nanos: u64,
    cells_per_unit: u64,
    /// These units were paid for and not used, and their refund came too late to move `earned_at`.
    credit: u64,
}

/// When the allowance spent so far will have been earned. It is shared with governor, which has neither refunds nor
/// requests larger than its burst.
#[derive(Clone, Default)]
struct EarnedAt {
    nanos: Arc<AtomicU64>,
}

/// This follows tokio's time, which tests can pause.
struct TokioClock {
    start: Instant,
}

impl Pace {
    pub fn new(per_minute: u32) -> Self {
        let unit_seconds = 60.0 / (f64::from(per_minute) * PACE);
        let cells_per_unit = (unit_seconds / LONGEST_CELL_SECONDS).ceil();
        let cell = Duration::from_nanos((unit_seconds / cells_per_unit * 1e9).ceil() as u64);
        let tolerated_cells = (TOLERANCE.as_nanos() / cell.as_nanos()) as u32;
        let burst = NonZeroU32::MIN.saturating_add(tolerated_cells);
        let quota = Quota::with_period(cell).expect("a cell lasts at least a nanosecond").allow_burst(burst);
        let earned_at = EarnedAt::default();
        Self {
            limiter: RateLimiter::new(quota, earned_at.clone(), TokioClock { start: Instant::now() }),
            earned_at,
            cell_nanos: cell.as_nanos() as u64,
            cells_per_unit: cells_per_unit as u64,
            credit: 0,
        }
    }

    /// How long until the next request may go, whatever its size. It takes nothing.
    pub fn wait(&self) -> Duration {
        // A check that passes spends a cell, which is given back.
        let before = self.earned_at.nanos.load(Relaxed);
        let decision = self.limiter.check();
        self.earned_at.nanos.store(before, Relaxed);
        match decision {
            Ok(()) => Duration::ZERO,
            Err(not_until) => not_until.wait_time_from(self.limiter.clock().now()),
        }
    }

    /// Spends `units` now; the next request waits until they are earned.
    pub fn take(&mut self, units: u64) {
        // Credit is used up gradually, so that it never becomes a burst.
        let credited = self.credit.min(units / 2);
        self.credit -= credited;
        // A check that passes spends the first cell.
        let spent_by_check = if self.limiter.check().is_ok() { self.cell_nanos } else { 0 };
        let rest = self.nanos_to_earn(units - credited).saturating_sub(spent_by_check);
        self.earned_at.nanos.fetch_add(rest, Relaxed);
    }

    /// Settles an estimate against what was really used.
    pub fn correct(&mut self, taken: u64, used: u64) {
        if used >= taken {
            self.charge(used - taken);
        } else {
            self.refund(taken - used);
        }
    }

    fn charge(&mut self, units: u64) {
        let credited = self.credit.min(units);
        self.credit -= credited;
        self.earned_at.nanos.fetch_add(self.nanos_to_earn(units - credited), Relaxed);
    }

    fn refund(&mut self, units: u64) {
        let nanos_ahead = self.earned_at.nanos.load(Relaxed).saturating_sub(self.limiter.clock().now().as_u64());
        let refunded = units.min(nanos_ahead / self.nanos_to_earn(1));
        self.earned_at.nanos.fetch_sub(self.nanos_to_earn(refunded), Relaxed);
        self.credit += units - refunded;
    }

    fn nanos_to_earn(&self, units: u64) -> u64 {
        units * self.cells_per_unit * self.cell_nanos
    }
}

impl StateStore for EarnedAt {
    type Key = NotKeyed;

    // The limiter's lock makes this the only writer, so there is nothing to compare and swap.
    fn measure_and_replace<T, F, E>(&self, _: &NotKeyed, measure: F) -> Result<T, E>
    where
        F: Fn(Option<Nanos>) -> Result<(T, Nanos), E>,
    {
        let (outcome, next) = measure(Some(Nanos::new(self.nanos.load(Relaxed))))?;
        self.nanos.store(next.as_u64(), Relaxed);
        Ok(outcome)
    }
}

impl Clock for TokioClock {
    type Instant = Nanos;

    fn now(&self) -> Nanos {
        self.start.elapsed().into()
    }
}
