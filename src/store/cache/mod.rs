//! Replies and verdicts kept across runs, in sled. Losing them loses no result, so no fault here may stop a run.
//!
//! Only one process can have sled's store open. That one is the holder, and answers the others, its guests, over a
//! socket in the cache's folder. When the holder ends, the first guest to notice takes its place.

mod entry;
mod error;
mod guest;
mod held_store;
mod holder;
mod membership;
mod messages;
mod sled_store;
mod socket;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub use entry::Entry;
pub use error::CacheError;
use membership::Membership;
use messages::{Answer, Request};
pub use messages::{Inventory, Pruning};
use parking_lot::Mutex;
use sled_store::SledStore;
pub use sled_store::is_at_work;

pub const DEFAULT_PATH: &str = ".clinjudge/cache";

pub struct Cache {
    folder: PathBuf,
    membership: Arc<Membership>,
    latest_fault: Mutex<Option<Fault>>,
}

struct Fault {
    at: Instant,
    error: CacheError,
}

impl Cache {
    pub fn exists(folder: &Path) -> bool {
        SledStore::exists(folder)
    }

    pub fn bytes_on_disk(folder: &Path) -> u64 {
        SledStore::bytes_on_disk(folder)
    }

    /// A cache that cannot be used finds nothing, and `check` says why.
    pub fn open(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), membership: Membership::join(folder), latest_fault: Mutex::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Says whether the cache can be used just now.
    pub fn check(&self) -> Result<(), CacheError> {
        self.ask(Request::Check).map(drop)
    }

    /// Why the latest request that failed did so, if that was after `moment`.
    pub fn fault_since(&self, moment: Instant) -> Option<CacheError> {
        match &*self.latest_fault.lock() {
            Some(fault) if fault.at >= moment => Some(fault.error.clone()),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<Entry> {
        match self.ask(Request::Get { key: key.to_owned() }) {
            Ok(Answer::Found(entry)) => Some(*entry),
            _ => None,
        }
    }

    pub fn put(&self, key: &str, entry: &Entry) {
        _ = self.ask(Request::Put { key: key.to_owned(), entry: Box::new(entry.clone()) });
    }

    /// Adds the entry unless the key has one, and says whether it did.
    pub fn refill(&self, key: &str, entry: Entry) -> bool {
        let answer = self.ask(Request::Refill { key: key.to_owned(), entry: Box::new(entry) });
        matches!(answer, Ok(Answer::Done))
    }

    /// Counts the entries that are left after the pruning, if there is one.
    pub fn take_stock(&self, pruning: Option<Pruning>) -> Result<Inventory, CacheError> {
        match self.ask(Request::TakeStock { pruning })? {
            Answer::Stock(inventory) => Ok(inventory),
            _ => Err(CacheError::Locked),
        }
    }

    /// Blocks until the entries are written.
    pub fn flush(&self) -> Result<(), CacheError> {
        self.ask(Request::Flush).map(drop)
    }

    /// Sets a damaged store aside for a new one, and says whether it did.
    pub fn replace_if_damaged(&self) -> bool {
        matches!(self.ask(Request::ReplaceIfDamaged), Ok(Answer::Done))
    }

    /// Leaves the cache to the other processes, as dropping it does.
    pub fn leave(&self) {
        self.membership.leave();
    }

    fn ask(&self, request: Request) -> Result<Answer, CacheError> {
        let answer = self.membership.ask(request);
        if let Err(error) = &answer {
            *self.latest_fault.lock() = Some(Fault { at: Instant::now(), error: error.clone() });
        }
        answer
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.leave();
    }
}
