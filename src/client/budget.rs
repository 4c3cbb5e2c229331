//! Keeps spending under `--budget`: a call starts only if the most that it could cost still fits.

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::domain::chat::Usage;
use crate::domain::model::{Model, Price};

pub struct Budget {
    pub limit: f64,
    /// On a worker these are the run's prices, which count in place of its own.
    runs_price: Option<Price>,
    balance: Mutex<BudgetBalance>,
    released: Notify,
}

struct BudgetBalance {
    spent: f64,
    held: f64,
    holds: usize,
}

/// Money set aside for a call in flight. Dropping it frees the money.
pub struct Hold<'a> {
    budget: &'a Budget,
    amount: f64,
}

impl Budget {
    pub fn new(limit: f64, spent: f64) -> Self {
        let balance = BudgetBalance { spent, held: 0.0, holds: 0 };
        Self { limit, runs_price: None, balance: Mutex::new(balance), released: Notify::new() }
    }

    /// A worker's budget for one call, which is what the run has set aside for it.
    pub fn for_one_attempt(allowance: f64, runs_price: Price) -> Self {
        Self { runs_price: Some(runs_price), ..Self::new(allowance, 0.0) }
    }

    pub fn cost(&self, model: &Model, usage: Usage) -> f64 {
        match self.runs_price.or(model.price) {
            Some(price) => price.of(usage),
            None => 0.0,
        }
    }

    /// What is neither spent nor set aside.
    pub fn room(&self) -> f64 {
        let balance = self.balance.lock();
        self.limit - balance.spent - balance.held
    }

    pub fn add_spending(&self, cost: f64) {
        self.balance.lock().spent += cost;
    }

    /// Takes back a worst case that was counted as spent, now that the real cost is known.
    pub fn refund(&self, cost: f64) {
        self.add_spending(-cost);
        self.released.notify_waiters();
    }

    /// Waits while calls in flight may yet leave room. Returns `None` when the budget is used up.
    pub async fn hold(&self, most_cost: f64) -> Option<Hold<'_>> {
        // The run has set the allowance at what it takes the worst case to be, so a first attempt always fits.
        let is_an_allowance = self.runs_price.is_some();
        let amount = if is_an_allowance { most_cost.min(self.limit) } else { most_cost };
        loop {
            let released = self.released.notified();
            {
                let mut balance = self.balance.lock();
                if amount == 0.0 || balance.spent + balance.held + amount <= self.limit {
                    balance.held += amount;
                    balance.holds += 1;
                    return Some(Hold { budget: self, amount });
                }
                if balance.holds == 0 {
                    return None;
                }
            }
            released.await;
        }
    }
}

impl Hold<'_> {
    pub fn spend(self, model: &Model, usage: Usage) {
        self.budget.add_spending(self.budget.cost(model, usage));
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut balance = self.budget.balance.lock();
        balance.held -= self.amount;
        balance.holds -= 1;
        drop(balance);
        self.budget.released.notify_waiters();
    }
}
