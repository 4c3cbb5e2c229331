//! Remembers what was worked out from a run's folder until its files change, since clients ask again and again.

use std::convert::Infallible;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use quick_cache::sync::Cache;

use crate::store::folder::{self, RunFolder};

const WATCHED_FILES: [&str; 5] = [folder::MANIFEST, folder::CASES, folder::ANSWERS, folder::JOURNAL, folder::NOTICES];

const MOST_FOLDERS: usize = 4096;

/// The files of a run that is going change all the time. It is left alone this many times as long as reading it took.
const REST_PER_READING: u32 = 10;
const SHORTEST_REST: Duration = Duration::from_secs(1);

pub struct FolderMemo<T> {
    by_folder: Cache<PathBuf, Slot<T>>,
}

/// Each folder has a lock of its own, so that clients who ask at once wait for one reading.
type Slot<T> = Arc<Mutex<Option<Remembered<T>>>>;

struct Remembered<T> {
    value: T,
    /// A file that is missing has no stamp.
    stamps: [Option<FileStamp>; WATCHED_FILES.len()],
    rests_until: Instant,
}

#[derive(PartialEq)]
struct FileStamp {
    length: u64,
    modified: Option<SystemTime>,
}

impl<T: Clone> FolderMemo<T> {
    pub fn new() -> Self {
        Self { by_folder: Cache::new(MOST_FOLDERS) }
    }

    /// An error is not remembered.
    pub fn get<E>(&self, run: &RunFolder, work_out: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let Ok(slot) = self.by_folder.get_or_insert_with(&run.path, || Ok::<_, Infallible>(Slot::<T>::default()));
        let mut slot = slot.lock();
        let stamps = WATCHED_FILES.map(|name| stamp_of(run, name));
        let began = Instant::now();
        if let Some(remembered) = &*slot
            && (remembered.stamps == stamps || (began < remembered.rests_until && run.is_locked()))
        {
            return Ok(remembered.value.clone());
        }
        let value = work_out()?;
        let rest = SHORTEST_REST.max(REST_PER_READING * began.elapsed());
        *slot = Some(Remembered { value: value.clone(), stamps, rests_until: Instant::now() + rest });
        Ok(value)
    }
}

fn stamp_of(run: &RunFolder, name: &str) -> Option<FileStamp> {
    let metadata = fs::metadata(run.file(name)).ok()?;
    Some(FileStamp { length: metadata.len(), modified: metadata.modified().ok() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_read_again_only_once_it_has_changed() {
        let place = tempfile::tempdir().unwrap();
        let run = RunFolder::new(place.path());
        let memo = FolderMemo::new();
        let get = |outcome: Result<&'static str, &'static str>| memo.get(&run, || outcome);
        assert_eq!(get(Err("busy")), Err("busy"));
        assert_eq!(get(Ok("first")), Ok("first"));
        assert_eq!(get(Ok("second")), Ok("first"));
        fs::write(run.file(folder::JOURNAL), "a record\n").unwrap();
        assert_eq!(get(Ok("third")), Ok("third"));
        assert_eq!(get(Ok("fourth")), Ok("third"));
    }
}
