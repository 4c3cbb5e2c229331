//! How much a file may cost, and a guard around libraries that panic on damaged files.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::domain::notice::{Result, anyhow};

pub const LARGEST_FILE: u64 = 2 << 30;
pub const LARGEST_TOML: usize = 4 << 20;
pub const LONGEST_CELL: usize = 4 << 20;
/// Parsed, a list takes many times the room of its text.
pub const LONGEST_LIST: usize = 64 << 20;
pub const MOST_COLUMNS: usize = 2000;

const MOST_EXPANSION: u64 = 200;
/// A small table of few different values packs far better than 200 to 1.
const ALWAYS_ALLOWED: u64 = 64 << 20;

/// The bytes that a packed file may still unpack to.
#[derive(Clone)]
pub struct Room(u64);

#[derive(Debug, thiserror::Error)]
#[error("it unpacks to more than {MOST_EXPANSION} times its size or 2 GiB; split it, or save it as plain CSV or JSON")]
pub struct TooLarge;

impl Room {
    pub fn for_packed(bytes: usize) -> Self {
        Self((bytes as u64).saturating_mul(MOST_EXPANSION).clamp(ALWAYS_ALLOWED, LARGEST_FILE))
    }

    pub fn spend(&mut self, bytes: u64) -> Result<(), TooLarge> {
        self.0 = self.0.checked_sub(bytes).ok_or(TooLarge)?;
        Ok(())
    }
}

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic into the error `damaged`, and prints nothing. Panics anywhere else are reported as before.
pub fn without_panic<T>(damaged: &'static str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    static HUSH: Once = Once::new();
    HUSH.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                earlier(panic);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(anyhow!(damaged)))
}

impl From<TooLarge> for crate::domain::notice::Refusal {
    fn from(error: TooLarge) -> Self {
        Self::from_library(&error)
    }
}
