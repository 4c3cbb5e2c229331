//! Chooses between speed and memory in the allocator, by the work that a command has.

use std::ffi::OsStr;

use crate::run::Request;

const LARGE_FILE_BYTES: u64 = 8 << 20;

/// Huge pages make the work on a large file a fifth faster, and would add half to a small run's memory.
pub fn suit_the_files() {
    if !names_a_large_file() {
        do_without_huge_pages();
    }
}

/// A large run that calls models spends its time waiting for them, so memory is what it can save.
pub fn suit_a_run(request: &Request) {
    let has_judges = !request.judging.judges.is_empty() || request.judging.profile_file.is_some();
    let may_call_models = has_judges || !request.candidates.asked().is_empty();
    if may_call_models && names_a_large_file() {
        do_without_huge_pages();
        // Otherwise memory that was freed stays with the process for seconds.
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    }
}

fn names_a_large_file() -> bool {
    let is_large = |path: &OsStr| std::fs::metadata(path).is_ok_and(|file| file.len() > LARGE_FILE_BYTES);
    std::env::args_os().skip(1).any(|word| {
        let flag_and_value = word.to_str().and_then(|word| word.split_once('='));
        is_large(&word) || flag_and_value.is_some_and(|(_, value)| is_large(value.as_ref()))
    })
}

fn do_without_huge_pages() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}
