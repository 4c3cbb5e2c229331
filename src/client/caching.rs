//! A run's dealings with the cache: whatever is wrong with it, the run says so and goes on.

use std::path::PathBuf;
use std::time::Instant;

use super::event::{Event, Listener};
use crate::domain::manifest::Manifest;
use crate::domain::notice::kinds;
use crate::domain::record::Record;
use crate::store::cache::{Cache, CacheError, Entry};

/// Returns whether the cache can be used just now. A damaged one is replaced.
pub fn begin(cache: &Cache, listener: &Listener) -> bool {
    let folder = cache.folder().to_owned();
    let mut checked = cache.check();
    if matches!(checked, Err(CacheError::Damaged)) {
        if cache.replace_if_damaged() {
            listener(Event::Warning(CacheWarning::StartingAnew { folder: folder.clone() }.into()));
        }
        checked = cache.check();
    }
    let Err(fault) = checked else { return true };
    listener(Event::Warning(CacheWarning::GoingOnWithout { folder, fault }.into()));
    false
}

/// Blocks until the replies are written. `sound_at` is when `begin` found nothing to warn of, if it did not.
pub fn end(cache: &Cache, sound_at: Option<Instant>, listener: &Listener) {
    if matches!(cache.flush(), Err(CacheError::Damaged)) {
        cache.replace_if_damaged();
    }
    if let Some(fault) = sound_at.and_then(|moment| cache.fault_since(moment)) {
        listener(Event::Warning(CacheWarning::WentOnWithout { folder: cache.folder().to_owned(), fault }.into()));
    }
}

/// Returns how many replies the cache did not have.
pub fn refill(cache: &Cache, manifest: &Manifest, records: &[Record]) -> usize {
    let mut added = 0;
    // A conversation that was started again has two replies under one key, and only the later leads on.
    for record in records.iter().rev() {
        let Some(model) = manifest.models.get(record.call.callee()) else { continue };
        let Some(entry) = Entry::of(record, &model.sampling.model) else { continue };
        let was_missing = cache.refill(&record.cache_key.text(), entry);
        if was_missing {
            added += 1;
        }
    }
    added
}

kinds! {
    enum CacheWarning {
        StartingAnew { folder: PathBuf } => {
            en: "the cache in {folder} is damaged; starting a new one. \
                 `clinjudge cache refill RUN...` restores its replies from run folders",
            zh: "{folder} 中的缓存已损坏，将新建一个。\
                 可用 `clinjudge cache refill RUN...` 从评测文件夹恢复其中的回复",
            service: {
                en: "the cache in {folder} is damaged; starting a new one. No result is lost",
                zh: "{folder} 中的缓存已损坏，将新建一个。评测结果不受影响",
            },
        }
        GoingOnWithout { folder: PathBuf, fault: CacheError } => {
            en: "the cache in {folder} {fault}; going on without it for now. \
                 The run's own journal still prevents paying twice",
            zh: "{folder} 中的缓存{fault}；暂时不用缓存继续。评测自己的调用记录仍可避免重复付费",
        }
        WentOnWithout { folder: PathBuf, fault: CacheError } => {
            en: "the cache in {folder} {fault}, so the run went on without it. \
                 `clinjudge cache refill RUN...` adds what it lacks",
            zh: "{folder} 中的缓存{fault}，因此评测没有继续使用它。\
                 可用 `clinjudge cache refill RUN...` 补上缺少的回复",
            service: {
                en: "the cache in {folder} {fault}, so the run went on without it. No result is lost",
                zh: "{folder} 中的缓存{fault}，因此评测没有继续使用它。评测结果不受影响",
            },
        }
    }
}
