//! Keeps spending under `--budget`: a call starts only if the most that it could cost still fits.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

use crate::domain::chat::Usage;
use crate::domain::model::{Model, Price};

pub struct Budget {
    pub limit: f64,
    /// On a worker, the run's prices, which count in place of its own.
    price: Option<Price>,
    state: Mutex<State>,
    released: Notify,
}

struct State {
    spent: f64,
    held: f64,
    holds: usize,
}

/// Money set aside for a call in flight. Dropping it frees the money.
pub struct Hold<'a> {
    budget: &'a Budget,
    most: f64,
}

impl Budget {
    pub fn new(limit: f64, spent: f64) -> Self {
        Self { limit, price: None, state: Mutex::new(State { spent, held: 0.0, holds: 0 }), released: Notify::new() }
    }

    pub fn for_one_attempt(most: f64, price: Price) -> Self {
        Self { price: Some(price), ..Self::new(most, 0.0) }
    }

    pub fn cost(&self, model: &Model, usage: Usage) -> f64 {
        self.price.or(model.price).map_or(0.0, |price| price.of(usage))
    }

    /// Waits while calls in flight may yet leave room. `None` when the budget is used up.
    pub async fn hold(&self, most: f64) -> Option<Hold<'_>> {
        loop {
            // The run has set the allowance at what it takes the worst case to be, so a first attempt always fits.
            let most = if self.price.is_some() { most.min(self.limit) } else { most };
            let released = self.released.notified();
            {
                let mut state = self.state();
                if most == 0.0 || state.spent + state.held + most <= self.limit {
                    state.held += most;
                    state.holds += 1;
                    return Some(Hold { budget: self, most });
                }
                if state.holds == 0 {
                    return None;
                }
            }
            released.await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Hold<'_> {
    pub fn spend(self, model: &Model, usage: Usage) {
        self.budget.state().spent += self.budget.cost(model, usage);
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut state = self.budget.state();
        state.held -= self.most;
        state.holds -= 1;
        drop(state);
        self.budget.released.notify_waiters();
    }
}
