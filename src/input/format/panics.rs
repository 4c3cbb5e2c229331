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

/// Keeps the panics that become refusals from being printed. Any other panic is reported as usual.
///
/// The panic hook belongs to the whole process, so only the command line calls this.
pub fn silence_caught_panics() {
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_GUARDED.get() {
            usual_hook(panic);
        }
    }));
}
