//! Getting one call answered: from the cache, an endpoint or a worker, within limits and the budget.

pub mod budget;
pub mod caching;
pub mod call;
pub mod caller;
pub mod capacity;
pub mod endpoint_state;
pub mod event;
pub mod limit;
pub mod pool;
pub mod provider;
pub mod queue;
pub mod remote;
pub mod replicas;
pub mod retry;
pub mod route;
pub mod stop;
