//! The one process that has the store open, and the threads on which it answers its guests.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use socket2::Socket;

use super::error::CacheError;
use super::held_store::HeldStore;
use super::messages::{self, Request};
use super::sled_store::SledStore;
use super::socket::{self, SocketFile};
use crate::text::compact_json;

/// Whoever locks this file is the holder. sled's own lock would not cover the socket, or the replacing of the store.
const LOCK: &str = "format-1.lock";
const PAUSE_AFTER_A_FAILED_ACCEPT: Duration = Duration::from_millis(100);
const WAKE_WITHIN: Duration = Duration::from_millis(100);

/// Its fields are dropped in their order, so that the lock goes last.
pub struct Holder {
    pub store: Arc<HeldStore>,
    /// Some file systems have no sockets, and there the holder has no guests.
    _listening: Option<Listening>,
    _lock: File,
}

/// Guests are accepted until this is dropped.
struct Listening {
    folder: PathBuf,
    has_ended: Arc<AtomicBool>,
    _file: SocketFile,
}

impl Holder {
    /// Fails with `Locked` if another process has the store.
    pub fn start(folder: &Path) -> Result<Self, CacheError> {
        let lock = take_the_lock(folder)?;
        // The first release knows only sled's lock.
        if SledStore::is_locked(folder) {
            return Err(CacheError::Locked);
        }
        let store = Arc::new(HeldStore::closed(folder));
        // A large store takes seconds to open, and guests wait only for a holder that greets them meanwhile.
        let listening = Listening::start(folder, store.clone()).ok();
        store.open()?;
        Ok(Self { store, _listening: listening, _lock: lock })
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        self.store.close();
    }
}

impl Listening {
    fn start(folder: &Path, store: Arc<HeldStore>) -> io::Result<Self> {
        let (listener, file) = socket::listen(folder)?;
        let has_ended: Arc<AtomicBool> = Arc::default();
        let listening = Self { folder: folder.to_owned(), has_ended: has_ended.clone(), _file: file };
        thread::Builder::new().spawn(move || accept_guests(&listener, &store, &has_ended))?;
        Ok(listening)
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.has_ended.store(true, SeqCst);
        // Only a connection wakes the thread that accepts them.
        _ = socket::connect(&self.folder, WAKE_WITHIN);
    }
}

fn take_the_lock(folder: &Path) -> Result<File, CacheError> {
    fs::create_dir_all(folder).map_err(CacheError::unusable)?;
    let path = folder.join(LOCK);
    let file = match File::create(&path) {
        Ok(file) => file,
        // Another user may have made the file, and to read it is enough.
        Err(error) => File::open(&path).map_err(|_| CacheError::unusable(error))?,
    };
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(CacheError::Locked),
        Err(TryLockError::Error(error)) => Err(CacheError::unusable(error)),
    }
}

fn accept_guests(listener: &Socket, store: &Arc<HeldStore>, has_ended: &AtomicBool) {
    while !has_ended.load(SeqCst) {
        let Ok((guest, _)) = listener.accept() else {
            thread::sleep(PAUSE_AFTER_A_FAILED_ACCEPT);
            continue;
        };
        let store = store.clone();
        _ = thread::Builder::new().spawn(move || answer_guest(&guest, &store));
    }
}

/// Once the store is closed it hangs up, and the guest looks for the next holder.
fn answer_guest(guest: &Socket, store: &HeldStore) -> io::Result<()> {
    for line in BufReader::new(guest).split(b'\n') {
        let Some(request) = compact_json::from_bytes::<Request>(&line?) else { break };
        match store.answer(&request) {
            Err(CacheError::Locked) => break,
            answer => messages::send(guest, &answer)?,
        }
    }
    Ok(())
}
