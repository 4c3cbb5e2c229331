//! The dialogues being graded: a bounded number, equal ones together, and the latest results at hand.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use futures_util::future::{BoxFuture, FutureExt, Shared};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use rustc_hash::FxHashMap;

use super::ApiError;
use crate::domain::notice::Refusal;
use crate::run::single::Grader;

const RECENT_BYTES: u64 = 8 << 20;
const MOST_GRADERS: usize = 256;

pub type Key = blake3::Hash;
/// A grade as JSON.
pub type Outcome = Result<Bytes, ApiError>;
pub type Pending = Shared<BoxFuture<'static, Outcome>>;
/// Judges and rubric.
pub type Panel = (Vec<String>, Option<String>);

#[derive(Clone)]
struct BySize;

impl Weighter<Key, Bytes> for BySize {
    fn weight(&self, _: &Key, json: &Bytes) -> u64 {
        json.len() as u64 + 128
    }
}

pub struct Graders {
    pub ready: Cache<Panel, Arc<Grader>>,
    /// Spares a repeated request its parsing and its prompt, which cost more than all the rest.
    recent: Cache<Key, Bytes, BySize>,
    pending: Arc<Mutex<FxHashMap<Key, Pending>>>,
    pub most_pending: usize,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Graders {
    pub fn new(most_pending: usize) -> Self {
        Self {
            ready: Cache::new(MOST_GRADERS),
            recent: Cache::with_weighter(10_000, RECENT_BYTES, BySize),
            pending: Arc::default(),
            most_pending,
        }
    }

    pub fn recall(&self, key: &Key) -> Option<Bytes> {
        self.recent.get(key)
    }

    pub fn remember(&self, key: Key, json: Bytes) {
        self.recent.insert(key, json);
    }

    pub fn pending(&self) -> usize {
        locked(&self.pending).len()
    }

    /// Starts all of the work that is not under way already, or none of it. It goes on if its client hangs up, so
    /// that what has been paid for reaches the cache.
    pub fn start(&self, work: Vec<(Key, BoxFuture<'static, Outcome>)>) -> Result<Vec<Pending>, ApiError> {
        let mut pending = locked(&self.pending);
        if pending.len() + work.iter().filter(|(key, _)| !pending.contains_key(key)).count() > self.most_pending {
            return Err(ApiError::busy("too many dialogues are being graded"));
        }
        let start = |(key, grading): (Key, BoxFuture<'static, Outcome>)| {
            let spawn = || {
                let (all, task) = (self.pending.clone(), tokio::spawn(grading));
                let finished = async move {
                    let outcome = task.await.unwrap_or_else(|defect| Err(Refusal::from_defect(defect).into()));
                    locked(&all).remove(&key);
                    outcome
                };
                let shared = finished.boxed().shared();
                tokio::spawn(shared.clone());
                shared
            };
            pending.entry(key).or_insert_with(spawn).clone()
        };
        Ok(work.into_iter().map(start).collect())
    }

    pub async fn wait_for_all(&self) {
        let all: Vec<Pending> = locked(&self.pending).values().cloned().collect();
        futures_util::future::join_all(all).await;
    }
}
