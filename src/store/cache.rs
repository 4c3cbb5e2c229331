//! Replies and verdicts kept across runs, in sled. Losing it loses no result, so no fault in it may stop a run.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::domain::chat::Reply;
use crate::domain::model::ReplyFormat;
use crate::domain::notice::{Notice, SystemError, Wording, Words};
use crate::domain::record::{BatchMark, Record};
use crate::text::compact_json;

pub const DEFAULT_PATH: &str = ".clinjudge/cache";

/// The format is the name of the store's folder, so that releases with different formats can share a cache folder.
const STORE: &str = "format-1";
const SET_ASIDE: &str = "format-1.damaged";
const BEING_COMPACTED: &str = "format-1.new";

/// A truncated store opens as an empty one. This file outside it says that the key below must be in it.
const WITNESS: &str = "format-1.created";
const WITNESS_KEY: &[u8] = b"created";

const CHECKSUM_BYTES: usize = 8;

/// sled's default of 1 GB would be most of the program's memory.
const MEMORY_BYTES: u64 = 8 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The name that the server knows the model by.
    pub model: String,
    /// Seconds since 1970.
    pub at: u64,
    pub latency_ms: u64,
    pub response_format: Option<ReplyFormat>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<Box<BatchMark>>,
    pub reply: Reply,
}

impl Entry {
    /// `None` for a failure, which is never cached.
    pub fn of(record: &Record, model: &str) -> Option<Self> {
        let Record { at, latency_ms, response_format, .. } = *record;
        let reply = record.reply()?.clone();
        Some(Self { model: model.to_owned(), at, latency_ms, response_format, batch: record.batch.clone(), reply })
    }
}

/// Why the cache cannot be used. Its words follow "the cache at …".
#[derive(Debug, Clone)]
pub enum CacheError {
    Locked,
    Damaged,
    Unusable(Notice),
}

impl CacheError {
    fn unusable(error: io::Error) -> Self {
        Self::Unusable(SystemError::of(&error).into())
    }
}

impl Words for CacheError {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Locked => out.write_str(wording.choose("is in use by another process", "正被另一个进程使用")),
            Self::Damaged => out.write_str(wording.choose("is damaged", "已损坏")),
            Self::Unusable(cause) => {
                let cause = cause.words(wording);
                out.write_str(&wording.choose(format!("cannot be used ({cause})"), format!("无法使用（{cause}）")))
            }
        }
    }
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
        let was_created = Self::exists(folder) && folder.join(WITNESS).exists();
        fs::create_dir_all(folder).map_err(CacheError::unusable)?;
        let store = guarded(|| open_store(&folder.join(STORE)))?;
        if !guarded(|| store.contains_key(WITNESS_KEY))? {
            if was_created {
                return Err(CacheError::Damaged);
            }
            _ = fs::remove_file(folder.join(WITNESS));
            guarded(|| store.insert(WITNESS_KEY, &[]))?;
            guarded(|| store.flush())?;
        }
        if !was_created {
            fs::write(folder.join(WITNESS), "").map_err(CacheError::unusable)?;
        }
        Ok(Self { folder: folder.to_owned(), store: Some(store), fault: OnceLock::new() })
    }

    /// Moves a damaged store out of the way, so that the next `open` starts a new one.
    pub fn set_aside(folder: &Path) -> io::Result<PathBuf> {
        let aside = folder.join(SET_ASIDE);
        _ = fs::remove_dir_all(&aside);
        fs::rename(folder.join(STORE), &aside)?;
        Ok(aside)
    }

    pub fn get(&self, key: &str) -> Option<Entry> {
        let value = self.using(|store| store.get(key)).flatten()?;
        let entry = decode(key.as_bytes(), &value);
        if entry.is_none() {
            _ = self.fault.set(CacheError::Damaged);
        }
        entry
    }

    pub fn put(&self, key: &str, entry: &Entry) {
        let value = encode(key.as_bytes(), entry);
        self.using(|store| store.insert(key, value));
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
                if key == WITNESS_KEY {
                    continue;
                }
                let is_kept = decode(&key, &value).is_some_and(|entry| keep(&entry));
                if !is_kept {
                    store.remove(key)?;
                }
            }
            Ok(())
        });
    }

    /// Copies the entries to a new store and deletes the old one. sled would otherwise keep removed text on disk.
    pub fn compact(self) -> Result<(), CacheError> {
        let folder = self.folder.clone();
        let copy_path = folder.join(BEING_COMPACTED);
        _ = fs::remove_dir_all(&copy_path);
        self.using(|store| {
            let copy = open_store(&copy_path)?;
            for pair in store.iter() {
                let (key, value) = pair?;
                copy.insert(key, value)?;
            }
            copy.flush()
        });
        self.close()?;
        drop(self);
        _ = fs::remove_dir_all(folder.join(SET_ASIDE));
        fs::remove_dir_all(folder.join(STORE)).map_err(CacheError::unusable)?;
        fs::rename(copy_path, folder.join(STORE)).map_err(CacheError::unusable)
    }

    pub fn bytes_on_disk(folder: &Path) -> u64 {
        let entries = WalkDir::new(folder.join(STORE)).into_iter().flatten();
        let sizes = entries.filter_map(|entry| entry.metadata().ok()).filter(|metadata| metadata.is_file());
        sizes.map(|metadata| metadata.len()).sum()
    }

    /// Blocks until the entries are written, and returns the first fault since opening.
    pub fn close(&self) -> Result<(), CacheError> {
        self.using(|store| store.flush());
        match self.fault.get() {
            Some(fault) => Err(fault.clone()),
            None => Ok(()),
        }
    }

    /// `None` if the store has a fault, from this action or an earlier one.
    fn using<T>(&self, action: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Option<T> {
        if self.fault.get().is_some() {
            return None;
        }
        let store = self.store.as_ref()?;
        match guarded(|| action(store)) {
            Ok(value) => Some(value),
            Err(fault) => {
                _ = self.fault.set(fault);
                None
            }
        }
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

fn open_store(path: &Path) -> sled::Result<sled::Db> {
    match sled::Config::new().path(path).cache_capacity(MEMORY_BYTES).open() {
        // sled 0.34 gives a lock that is taken the kind `Other`, which no error of the system has.
        Err(sled::Error::Io(error)) if error.kind() == io::ErrorKind::Other => {
            Err(sled::Error::Io(io::ErrorKind::WouldBlock.into()))
        }
        opened => opened,
    }
}

thread_local! {
    static AT_WORK: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would be sled's, and be caught.
pub fn is_at_work() -> bool {
    AT_WORK.get()
}

/// Catches the panic with which sled answers some kinds of damage.
fn guarded<T>(action: impl FnOnce() -> sled::Result<T>) -> Result<T, CacheError> {
    AT_WORK.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(action));
    AT_WORK.set(false);
    match outcome {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(sled::Error::Io(error))) => Err(match error.kind() {
            io::ErrorKind::WouldBlock => CacheError::Locked,
            io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => CacheError::Damaged,
            _ => CacheError::unusable(error),
        }),
        Ok(Err(_)) | Err(_) => Err(CacheError::Damaged),
    }
}

/// The checksum covers the key too, so that damage cannot give one request the reply to another.
fn checksum(key: &[u8], json: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut checksum = [0; CHECKSUM_BYTES];
    blake3::Hasher::new().update(key).update(json).finalize_xof().fill(&mut checksum);
    checksum
}

fn encode(key: &[u8], entry: &Entry) -> Vec<u8> {
    let json = compact_json::to_bytes(entry);
    [&checksum(key, &json), json.as_slice()].concat()
}

fn decode(key: &[u8], value: &[u8]) -> Option<Entry> {
    let (stored_checksum, json) = value.split_at_checked(CHECKSUM_BYTES)?;
    if stored_checksum != checksum(key, json) {
        return None;
    }
    compact_json::from_bytes(json)
}
