//! Getting one call answered: from the cache, an endpoint or a worker, within limits and the budget.
//!
//! A [`call::Call`] goes to a [`caller::Caller`], which looks in the cache and otherwise has it sent. Here that is the
//! work of [`retry`], along the model's [`route::Route`], within its endpoint's [`limit`]s and through a [`provider`].
//! With a [`queue`], [`remote`] hands the call to a [`worker`], which sends it in the same way.
//! Under `--batch`, calls are collected and go to the provider together, through [`batch`].
//! A server that is down is waited for, as an [`outage`].
//! The run's [`breaker`] sees every outcome, and stops the run if a model does nothing but fail.

pub mod batch;
pub mod breaker;
pub mod budget;
pub mod caching;
pub mod call;
pub mod call_notes;
pub mod caller;
pub mod capacity;
pub mod endpoint_state;
pub mod event;
mod flights;
pub mod limit;
pub mod masking;
pub mod outage;
pub mod pool;
pub mod provider;
pub mod queue;
pub mod remote;
pub mod replicas;
pub mod retry;
pub mod route;
pub mod sent;
pub mod stop;
pub mod worker;
