//! sled's store, with its panics caught and its faults named.

use std::cell::Cell;
use std::fs::{self, File, TryLockError};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use walkdir::WalkDir;

use super::entry::Entry;
use super::error::CacheError;

/// The format is the name of the store's folder, so that releases with different formats can share a cache folder.
pub const STORE: &str = "format-1";
/// sled keeps the entries in this file, and locks it.
pub const DATA_FILE: &str = "format-1/db";
const SET_ASIDE: &str = "format-1.damaged";
const BEING_COMPACTED: &str = "format-1.new";

/// A damaged store can open as an empty one, or take writes and lose them as it closes. So this file outside it and the
/// key below both count its openings, and a store whose own count is missing or behind is damaged.
const WITNESS: &str = "format-1.created";
const WITNESS_KEY: &[u8] = b"created";

/// sled's default of 1 GB would be most of the program's memory.
const MEMORY_BYTES: u64 = 8 << 20;

/// sled's own threads keep the lock for a moment after a store is dropped.
const UNLOCKED_WITHIN: Duration = Duration::from_secs(5);
const PAUSE_WHILE_LOCKED: Duration = Duration::from_millis(10);

pub struct SledStore {
    folder: PathBuf,
    /// It is taken only as the store is dropped.
    database: Option<sled::Db>,
    /// After its first fault the store is left alone.
    fault: OnceLock<CacheError>,
}

impl SledStore {
    pub fn exists(folder: &Path) -> bool {
        folder.join(STORE).is_dir()
    }

    pub fn is_locked(folder: &Path) -> bool {
        let Ok(file) = File::open(folder.join(DATA_FILE)) else { return false };
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
    }

    pub fn bytes_on_disk(folder: &Path) -> u64 {
        let entries = WalkDir::new(folder.join(STORE)).into_iter().flatten();
        let sizes = entries.filter_map(|entry| entry.metadata().ok()).filter(|metadata| metadata.is_file());
        sizes.map(|metadata| metadata.len()).sum()
    }

    pub fn open(folder: &Path) -> Result<Self, CacheError> {
        let witness = folder.join(WITNESS);
        let was_created = Self::exists(folder) && witness.exists();
        let database = guarded(|| open_database(&folder.join(STORE)))?;
        let count_inside = guarded(|| database.get(WITNESS_KEY))?.map(|value| count_in(&value));
        if was_created {
            let count_outside = count_in(&fs::read(&witness).unwrap_or_default());
            if count_inside.is_none_or(|count| count < count_outside) {
                return Err(CacheError::Damaged);
            }
        } else {
            _ = fs::remove_file(&witness);
        }

        let count = count_inside.unwrap_or_default().saturating_add(1).to_string();
        guarded(|| database.insert(WITNESS_KEY, count.as_bytes()))?;
        guarded(|| database.flush())?;
        // The file may be another user's, and a count that lags does no harm.
        if let Err(error) = fs::write(&witness, count)
            && !was_created
        {
            return Err(CacheError::unusable(error));
        }
        Ok(Self { folder: folder.to_owned(), database: Some(database), fault: OnceLock::new() })
    }

    /// Moves a damaged store out of the way, so that the next `open` starts a new one.
    pub fn set_aside(folder: &Path) -> Result<(), CacheError> {
        let aside = folder.join(SET_ASIDE);
        _ = fs::remove_dir_all(&aside);
        fs::rename(folder.join(STORE), &aside).map_err(CacheError::unusable)
    }

    /// Gives the first fault since opening.
    pub fn check(&self) -> Result<(), CacheError> {
        self.using(|_| Ok(()))
    }

    pub fn get(&self, key: &str) -> Result<Option<Entry>, CacheError> {
        let Some(value) = self.using(|database| database.get(key))? else { return Ok(None) };
        match Entry::decode(key.as_bytes(), &value) {
            Some(entry) => Ok(Some(entry)),
            None => Err(self.note_fault(CacheError::Damaged)),
        }
    }

    pub fn contains(&self, key: &str) -> Result<bool, CacheError> {
        self.using(|database| database.contains_key(key))
    }

    pub fn put(&self, key: &str, entry: &Entry) -> Result<(), CacheError> {
        let value = entry.encode(key.as_bytes());
        self.using(|database| database.insert(key, value)).map(drop)
    }

    /// Visits every entry, and removes those for which `keep` is false.
    pub fn retain(&self, mut keep: impl FnMut(&Entry) -> bool) -> Result<(), CacheError> {
        self.using(|database| {
            for pair in database.iter() {
                let (key, value) = pair?;
                if key == WITNESS_KEY {
                    continue;
                }
                let is_kept = Entry::decode(&key, &value).is_some_and(|entry| keep(&entry));
                if !is_kept {
                    database.remove(key)?;
                }
            }
            Ok(())
        })
    }

    /// It blocks, because sled's own async flush can hang.
    pub fn flush(&self) -> Result<(), CacheError> {
        self.using(|database| database.flush()).map(drop)
    }

    /// The first step of compacting, without which sled would keep removed text on disk. If the copy fails, as it does
    /// for lack of room, the store is none the worse.
    pub fn copy(&self) -> Result<(), CacheError> {
        self.flush()?;
        let copy_path = self.folder.join(BEING_COMPACTED);
        _ = fs::remove_dir_all(&copy_path);
        let copied = guarded(|| {
            let copy = open_database(&copy_path)?;
            for pair in self.database.iter().flat_map(|database| database.iter()) {
                let (key, value) = pair?;
                copy.insert(key, value)?;
            }
            copy.flush()
        });
        if copied.is_err() {
            _ = fs::remove_dir_all(&copy_path);
        }
        copied.map(drop)
    }

    /// The second step deletes this store, and opens the copy in its place.
    pub fn exchange_for_the_copy(self) -> Result<Self, CacheError> {
        let folder = self.folder.clone();
        drop(self);
        _ = fs::remove_dir_all(folder.join(SET_ASIDE));
        fs::remove_dir_all(folder.join(STORE)).map_err(CacheError::unusable)?;
        fs::rename(folder.join(BEING_COMPACTED), folder.join(STORE)).map_err(CacheError::unusable)?;
        let renamed_at = Instant::now();
        while Self::is_locked(&folder) && renamed_at.elapsed() < UNLOCKED_WITHIN {
            std::thread::sleep(PAUSE_WHILE_LOCKED);
        }
        Self::open(&folder)
    }

    fn using<T>(&self, action: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T, CacheError> {
        if let Some(fault) = self.fault.get() {
            return Err(fault.clone());
        }
        let database = self.database.as_ref().ok_or(CacheError::Locked)?;
        guarded(|| action(database)).map_err(|fault| self.note_fault(fault))
    }

    fn note_fault(&self, fault: CacheError) -> CacheError {
        self.fault.get_or_init(|| fault).clone()
    }
}

impl Drop for SledStore {
    fn drop(&mut self) {
        // Dropping a store flushes it, which a broken one may never finish.
        if self.fault.get().is_some() {
            std::mem::forget(self.database.take());
        }
    }
}

/// The first release leaves both counts empty.
fn count_in(bytes: &[u8]) -> u64 {
    String::from_utf8_lossy(bytes).parse().unwrap_or_default()
}

fn open_database(path: &Path) -> sled::Result<sled::Db> {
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
