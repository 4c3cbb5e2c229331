//! The jobs of a run that have not begun, and which of them come next.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::client::breaker::Breaker;
use crate::client::stop::Stop;
use crate::domain::callee::{Callee, CalleeRole};
use crate::domain::plan::Plan;

/// A doubted model is tried on so many jobs from all over the rest of the run.
const TRIAL_JOBS: usize = 12;

pub struct WaitingJobs<'a> {
    plan: &'a Plan,
    /// All the jobs before this one have begun.
    next_in_order: usize,
    begun_out_of_order: BTreeSet<usize>,
    tried: FxHashSet<Callee>,
}

impl<'a> WaitingJobs<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, next_in_order: 0, begun_out_of_order: BTreeSet::new(), tried: FxHashSet::default() }
    }

    /// Takes up to `count` jobs in the plan's order.
    pub fn in_order(&mut self, count: usize) -> Vec<usize> {
        let jobs: Vec<usize> = self.waiting().take(count).collect();
        if let Some(last) = jobs.last() {
            self.next_in_order = last + 1;
        }
        jobs
    }

    /// Data is often sorted, so a model may refuse all the first cases and take the rest. This gives it jobs from all
    /// over the run, and stops the run if it is still in doubt after those.
    pub fn try_or_give_up(&mut self, doubted: Callee, breaker: &Breaker, stop: &Stop) -> Vec<usize> {
        if self.waiting().next().is_none() {
            return Vec::new();
        }
        if self.tried.contains(&doubted)
            && let Some(reason) = breaker.give_up_on(&doubted)
        {
            stop.raise(reason);
            return Vec::new();
        }
        let jobs = self.spread_for(&doubted);
        self.begun_out_of_order.extend(&jobs);
        self.tried.insert(doubted);
        jobs
    }

    /// The last job is always among these.
    fn spread_for(&self, callee: &Callee) -> Vec<usize> {
        let calls_the_model =
            |index: &usize| callee.role != CalleeRole::Candidate || self.plan.job(*index).model == callee.model;
        let mut jobs: Vec<usize> = self.waiting().filter(calls_the_model).collect();
        if jobs.is_empty() {
            // Only other models' jobs are left, and with none to try the run would end without a word.
            jobs = self.waiting().collect();
        }
        let count = TRIAL_JOBS.min(jobs.len());
        (1..=count).map(|step| jobs[step * jobs.len() / count - 1]).collect()
    }

    fn waiting(&self) -> impl Iterator<Item = usize> {
        (self.next_in_order..self.plan.job_count()).filter(|index| !self.begun_out_of_order.contains(index))
    }
}
