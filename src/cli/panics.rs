//! Keeps the panics that are caught and reported in plain words off the terminal.

use std::panic::{self, PanicHookInfo};

use crate::input;
use crate::store::cache;

pub fn hush_those_that_are_caught() {
    let earlier_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !input::is_reading_under_guard() && !is_of_the_cache(panic) {
            earlier_hook(panic);
        }
    }));
}

/// sled panics on some damaged files, also on threads of its own.
fn is_of_the_cache(panic: &PanicHookInfo) -> bool {
    cache::is_at_work() || panic.location().is_some_and(|location| location.file().contains("sled-"))
}
