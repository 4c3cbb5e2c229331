//! Brings together equal calls that are in flight at the same time, so that only the first is paid for.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::store::cache::Entry;

/// It holds the reply once the first of several equal calls has it.
pub type Flight = tokio::sync::Mutex<Option<Entry>>;

#[derive(Default)]
pub struct Flights {
    by_cache_key: Mutex<FxHashMap<String, Weak<Flight>>>,
}

impl Flights {
    pub fn join(&self, cache_key: &str) -> Arc<Flight> {
        let mut flights = self.by_cache_key.lock();
        if let Some(flight) = flights.get(cache_key).and_then(Weak::upgrade) {
            return flight;
        }
        let flight = Arc::default();
        flights.insert(cache_key.to_owned(), Arc::downgrade(&flight));
        flight
    }

    pub fn leave(&self, cache_key: &str, flight: Arc<Flight>) {
        // The lock comes first, so that nobody can join between the count and the removal.
        let mut flights = self.by_cache_key.lock();
        let is_the_last = Arc::into_inner(flight).is_some();
        if is_the_last {
            flights.remove(cache_key);
        }
    }
}
