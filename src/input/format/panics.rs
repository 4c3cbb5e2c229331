//! A guard around libraries that panic on damaged files.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use crate::domain::notice::{Notice, Refusal, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic into the refusal `damaged`.
pub fn without_panic<T>(damaged: impl Into<Notice>, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(Refusal::new(damaged)))
}

/// Whether a panic on this thread would become a refusal. The command line's panic hook then prints nothing.
pub fn is_reading_under_guard() -> bool {
    IS_GUARDED.get()
}
