//! Replies and verdicts kept across runs, in sled. Losing it loses no result, so no fault in it may stop a run.

use std::cell::Cell;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::domain::chat::Reply;
use crate::domain::model::ReplyFormat;
use crate::domain::record::Record;
use crate::text::compact_json;

pub const DEFAULT_PATH: &str = ".clinjudge/cache";

/// The format is the name of the store's folder, so that releases with different formats can share a cache folder.
const STORE: &str = "format-1";
const SET_ASIDE: &str = "format-1.damaged";

/// A truncated store opens as an empty one. This file outside it says that the key below must be in it.
const WITNESS: &str = "format-1.created";
const WITNESS_KEY: &[u8] = b"created";

const CHECKSUM_BYTES: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The name that the server knows the model by.
    pub model: String,
    /// Seconds since 1970.
    pub at: u64,
    pub latency_ms: u64,
    pub response_format: Option<ReplyFormat>,
    pub reply: Reply,
}

impl Entry {
    /// `None` for a failure, which is never cached.
    pub fn of(record: &Record, model: &str) -> Option<Self> {
        let Record { at, latency_ms, response_format, .. } = *record;
        Some(Self { model: model.to_owned(), at, latency_ms, response_format, reply: record.reply()?.clone() })
    }
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum CacheError {
    #[error("is in use by another process")]
    Locked,
    #[error("is damaged")]
    Damaged,
    #[error("cannot be used ({0})")]
    Unusable(String),
}

pub struct Cache {
    folder: PathBuf,
    store: Option<sled::Db>,
    /// After its first fault the store is left alone.
    fault: OnceLock<CacheError>,
}

impl Cache {
    pub fn exists(folder: &Path) -> bool {
        folder.join(STORE).is_dir()
    }

    pub fn open(folder: &Path) -> Result<Self, CacheError> {
        let unusable = |error: std::io::Error| CacheError::Unusable(error.to_string());
        let was_created = Self::exists(folder) && folder.join(WITNESS).exists();
        fs::create_dir_all(folder).map_err(unusable)?;
        // sled's default of 1 GB would be most of the program's memory.
        let config = sled::Config::new().path(folder.join(STORE)).cache_capacity(8 << 20);
        let store = guarded(|| config.open())?;
        if !guarded(|| store.contains_key(WITNESS_KEY))? {
            if was_created {
                return Err(CacheError::Damaged);
            }
            _ = fs::remove_file(folder.join(WITNESS));
            guarded(|| store.insert(WITNESS_KEY, &[]).and_then(|_| store.flush()))?;
        }
        if !was_created {
            fs::write(folder.join(WITNESS), "").map_err(unusable)?;
        }
        Ok(Self { folder: folder.to_owned(), store: Some(store), fault: OnceLock::new() })
    }

    /// Moves a damaged store out of the way, so that the next `open` starts a new one.
    pub fn set_aside(folder: &Path) -> std::io::Result<PathBuf> {
        let aside = folder.join(SET_ASIDE);
        _ = fs::remove_dir_all(&aside);
        fs::rename(folder.join(STORE), &aside).map(|()| aside)
    }

    pub fn get(&self, key: &str) -> Option<Entry> {
        let value = self.using(|store| store.get(key))??;
        let entry = decode(key.as_bytes(), &value);
        if entry.is_none() {
            _ = self.fault.set(CacheError::Damaged);
        }
        entry
    }

    pub fn put(&self, key: &str, entry: &Entry) {
        let json = compact_json::to_bytes(entry);
        self.using(|store| store.insert(key, [&checksum(key.as_bytes(), &json), json.as_slice()].concat()));
    }

    /// Adds the entry unless the key has one, and says whether it did.
    pub fn refill(&self, key: &str, entry: &Entry) -> bool {
        let is_new = self.using(|store| store.contains_key(key)) == Some(false);
        if is_new {
            self.put(key, entry);
        }
        is_new
    }

    /// Visits every entry, and removes those for which `keep` is false.
    pub fn retain(&self, mut keep: impl FnMut(&Entry) -> bool) {
        self.using(|store| {
            for pair in store.iter() {
                let (key, value) = pair?;
                if key != WITNESS_KEY && !decode(&key, &value).is_some_and(|entry| keep(&entry)) {
                    store.remove(key)?;
                }
            }
            Ok(())
        });
    }

    /// Copies the entries to a new store and deletes the old one. sled would otherwise keep removed text on disk.
    pub fn compact(self) -> Result<(), CacheError> {
        let (folder, fresh) = (self.folder.clone(), self.folder.join("format-1.new"));
        _ = fs::remove_dir_all(&fresh);
        self.using(|store| {
            let copy = sled::Config::new().path(&fresh).cache_capacity(8 << 20).open()?;
            store.iter().try_for_each(|pair| pair.and_then(|(key, value)| copy.insert(key, value)).map(drop))?;
            copy.flush()
        });
        self.close()?;
        drop(self);
        let swapped = fs::remove_dir_all(folder.join(STORE)).and_then(|()| fs::rename(fresh, folder.join(STORE)));
        _ = fs::remove_dir_all(folder.join(SET_ASIDE));
        swapped.map_err(|error| CacheError::Unusable(error.to_string()))
    }

    pub fn bytes_on_disk(folder: &Path) -> u64 {
        let files =
            [folder.join(STORE), folder.join(STORE).join("blobs")].map(fs::read_dir).into_iter().flatten().flatten();
        files.filter_map(|file| file.ok()?.metadata().ok()).map(|metadata| metadata.len()).sum()
    }

    /// Blocks until the entries are written, and returns the first fault since opening.
    pub fn close(&self) -> Result<(), CacheError> {
        self.using(|store| store.flush());
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    fn using<T>(&self, action: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Option<T> {
        let store = self.store.as_ref().filter(|_| self.fault.get().is_none())?;
        guarded(|| action(store)).inspect_err(|fault| _ = self.fault.set(fault.clone())).ok()
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        // Dropping a store flushes it, which a broken one may never finish.
        if self.fault.get().is_some() {
            std::mem::forget(self.store.take());
        }
    }
}

thread_local! {
    static AT_WORK: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would be sled's, and be caught.
pub fn is_at_work() -> bool {
    AT_WORK.get()
}

/// sled answers some kinds of damage with a panic.
fn guarded<T>(action: impl FnOnce() -> sled::Result<T>) -> Result<T, CacheError> {
    use std::io::ErrorKind::{InvalidData, UnexpectedEof};
    AT_WORK.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(action));
    AT_WORK.set(false);
    match outcome {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(sled::Error::Io(error))) if error.to_string().contains("could not acquire lock") => {
            Err(CacheError::Locked)
        }
        Ok(Err(sled::Error::Io(error))) if !matches!(error.kind(), InvalidData | UnexpectedEof) => {
            Err(CacheError::Unusable(error.to_string()))
        }
        Ok(Err(_)) | Err(_) => Err(CacheError::Damaged),
    }
}

/// Covers the key too, so that damage cannot give one request the reply to another.
fn checksum(key: &[u8], json: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut checksum = [0; CHECKSUM_BYTES];
    blake3::Hasher::new().update(key).update(json).finalize_xof().fill(&mut checksum);
    checksum
}

fn decode(key: &[u8], value: &[u8]) -> Option<Entry> {
    let (stored, json) = value.split_at_checked(CHECKSUM_BYTES)?;
    (stored == checksum(key, json)).then(|| compact_json::from_bytes(json))?
}
