//! Answers requests from the store, for the process that holds it and for its guests.

use std::mem;
use std::path::{Path, PathBuf};

use parking_lot::RwLock;

use super::error::CacheError;
use super::messages::{Answer, Inventory, Pruning, Request, VERSION};
use super::sled_store::SledStore;

type Opened = Result<SledStore, CacheError>;

/// Before the store is opened and after it is closed, it is for some other process to hold.
const CLOSED: Opened = Err(CacheError::Locked);

pub struct HeldStore {
    folder: PathBuf,
    /// Requests wait while the store is being opened, compacted, replaced or closed.
    store: RwLock<Opened>,
}

impl HeldStore {
    pub fn closed(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), store: RwLock::new(CLOSED) }
    }

    /// A damaged store is held all the same, so that only one process sets it aside.
    pub fn open(&self) -> Result<(), CacheError> {
        let mut store = self.store.write();
        match SledStore::open(&self.folder) {
            opened @ (Ok(_) | Err(CacheError::Damaged)) => *store = opened,
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    pub fn close(&self) {
        *self.store.write() = CLOSED;
    }

    pub fn answer(&self, request: &Request) -> Result<Answer, CacheError> {
        match request {
            Request::Hello { version } if *version == VERSION && !self.is_closed() => {}
            Request::Hello { .. } => return Err(CacheError::Locked),
            Request::Check => self.using(SledStore::check)?,
            Request::Get { key } => {
                let found = self.using(|store| store.get(key))?;
                return Ok(found.map_or(Answer::Nothing, |entry| Answer::Found(Box::new(entry))));
            }
            Request::Refill { key, .. } if self.using(|store| store.contains(key))? => return Ok(Answer::Nothing),
            Request::Put { key, entry } | Request::Refill { key, entry } => {
                self.using(|store| store.put(key, entry))?;
            }
            Request::Flush => self.using(SledStore::flush)?,
            Request::TakeStock { pruning } => return self.take_stock(pruning.as_ref()).map(Answer::Stock),
            Request::ReplaceIfDamaged => return self.replace_if_damaged(),
        }
        Ok(Answer::Done)
    }

    /// It does not wait for a store that is busy.
    fn is_closed(&self) -> bool {
        self.store.try_read().is_some_and(|store| matches!(*store, Err(CacheError::Locked)))
    }

    fn using<T>(&self, action: impl FnOnce(&SledStore) -> Result<T, CacheError>) -> Result<T, CacheError> {
        action(usable(&self.store.read())?)
    }

    fn take_stock(&self, pruning: Option<&Pruning>) -> Result<Inventory, CacheError> {
        let mut inventory = Inventory::default();
        self.using(|store| {
            store.retain(|entry| {
                if pruning.is_some_and(|pruning| pruning.removes(entry)) {
                    inventory.removed += 1;
                    return false;
                }
                *inventory.replies_by_model.entry(entry.model.clone()).or_default() += 1;
                true
            })
        })?;
        if inventory.removed > 0 {
            self.compact()?;
        }
        Ok(inventory)
    }

    fn compact(&self) -> Result<(), CacheError> {
        let mut store = self.store.write();
        usable(&store)?.copy()?;
        *store = mem::replace(&mut *store, CLOSED).and_then(SledStore::exchange_for_the_copy);
        usable(&store).map(drop)
    }

    fn replace_if_damaged(&self) -> Result<Answer, CacheError> {
        let mut store = self.store.write();
        let is_damaged = matches!(usable(&store).and_then(SledStore::check), Err(CacheError::Damaged));
        if !is_damaged {
            return Ok(Answer::Nothing);
        }
        SledStore::set_aside(&self.folder)?;
        *store = SledStore::open(&self.folder);
        Ok(Answer::Done)
    }
}

fn usable(opened: &Opened) -> Result<&SledStore, CacheError> {
    opened.as_ref().map_err(CacheError::clone)
}
