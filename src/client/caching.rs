//! A run's dealings with the cache: whatever is wrong with it, the run says so and goes on.

use std::path::Path;

use super::event::{Event, Listener};
use crate::domain::manifest::Manifest;
use crate::domain::record::Record;
use crate::store::cache::{Cache, CacheError, Entry};

pub fn open(folder: &Path, listener: &Listener) -> Option<Cache> {
    let warn = |error: &CacheError, next: &str| {
        listener(Event::Warning(format!("the cache in {} {error}; {next}", folder.display()).into()));
    };
    let opened = Cache::open(folder).or_else(|error| match error {
        CacheError::Damaged if Cache::set_aside(folder).is_ok() => {
            warn(&error, "starting a new one. `clinjudge cache refill RUN...` restores its replies from run folders");
            Cache::open(folder)
        }
        other => Err(other),
    });
    opened
        .inspect_err(|error| warn(error, "going on without it. The run's own journal still prevents paying twice"))
        .ok()
}

pub fn close(cache: &Cache, folder: &Path, listener: &Listener) {
    if let Err(error) = cache.close() {
        if matches!(error, CacheError::Damaged) {
            _ = Cache::set_aside(folder);
        }
        let folder = folder.display();
        listener(Event::Warning(format!(
            "the cache in {folder} {error}, so the run went on without it. `clinjudge cache refill RUN...` adds what it lacks"
        ).into()));
    }
}

/// Returns how many replies the cache did not have.
pub fn refill(cache: &Cache, manifest: &Manifest, records: &[Record]) -> usize {
    let is_new = |record: &&Record| {
        let model = manifest.models.get(record.call.callee());
        let entry = model.and_then(|model| Entry::of(record, &model.sampling.model));
        entry.is_some_and(|entry| cache.refill(&record.cache_key, &entry))
    };
    records.iter().filter(is_new).count()
}
