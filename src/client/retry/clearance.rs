//! All that an attempt has to wait for before it is sent.

use futures_util::future::BoxFuture;
use tokio::sync::SemaphorePermit;

use super::outage_wait::{InAnOutage, OutageWait};
use crate::client::budget::{Budget, Hold};
use crate::client::call::Call;
use crate::client::call_notes::CallNote;
use crate::client::limit::Admission;
use crate::client::queue::Reservation;
use crate::client::route::Route;
use crate::client::stop::{Stop, StopReason};
use crate::domain::callee::CalleeRole;

/// How a call behaves towards others.
#[derive(Clone, Copy, Default)]
pub struct Conduct<'a> {
    /// Whether it lets single requests go first.
    pub gives_way: bool,
    /// This is asked just before each attempt, for a worker whose run may have stopped meanwhile.
    pub is_wanted: Option<&'a (dyn Fn() -> BoxFuture<'a, bool> + Sync)>,
    /// A message that stops the run names this. A check of the config has none.
    pub role: Option<CalleeRole>,
    pub in_an_outage: InAnOutage,
    /// A run's call has one, which is written before each attempt.
    pub note: Option<&'a CallNote<'a>>,
}

/// Leave to send one attempt.
pub struct Clearance<'route, 'budget> {
    pub slot: SemaphorePermit<'route>,
    pub hold: Option<Hold<'budget>>,
    pub admission: Admission,
    /// On a worker, this is its share of the limits that all workers have together.
    pub reservation: Option<Reservation>,
}

/// Returns `None` if the run stops meanwhile, or no longer wants the call.
pub async fn wait_for_clearance<'route, 'budget>(
    route: &'route Route,
    call: &Call,
    budget: Option<&'budget Budget>,
    stop: &Stop,
    conduct: Conduct<'_>,
    outage_wait: &mut OutageWait<'_>,
) -> Option<Clearance<'route, 'budget>> {
    let endpoint = &route.endpoint;
    let (head_of_the_line, slot) = loop {
        outage_wait.until_its_turn().await?;
        let mut head_of_the_line = None;
        if conduct.gives_way {
            head_of_the_line = Some(stop.unless(endpoint.line_for_runs.lock()).await?);
        }
        let slot = stop.unless(endpoint.limiter.slot()).await?;
        // A call whose model was paused meanwhile leaves the slot to the endpoint's other models.
        if !outage_wait.is_held_back() {
            break (head_of_the_line, slot);
        }
    };

    let mut hold = None;
    if let Some(budget) = budget {
        let most_cost = budget.cost(&route.model, route.most_usage(call));
        hold = stop.unless(budget.hold(most_cost)).await?;
        if hold.is_none() {
            stop.raise(StopReason::Budget(budget.limit));
            return None;
        }
    }

    let admission = stop.unless(endpoint.limiter.admit(|| route.demand(call))).await?;
    let mut reservation = None;
    if let Some(shared_limits) = &endpoint.shared_limits {
        reservation = Some(stop.unless(shared_limits.admit(|| route.demand(call))).await?);
    }
    drop(head_of_the_line);

    if let Some(is_wanted) = conduct.is_wanted
        && !stop.unless(is_wanted()).await?
    {
        return None;
    }
    Some(Clearance { slot, hold, admission, reservation })
}
