//! The `clinjudge` command.

use std::process::ExitCode;

/// Large exams spend much of their time allocating small strings, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    keep_huge_pages_for_large_files();
    clinjudge::command_line()
}

/// Huge pages make a run over a large file a fifth faster, and would add half to a small run's memory.
#[cfg(target_os = "linux")]
fn keep_huge_pages_for_large_files() {
    use std::ffi::OsStr;

    const LARGE_FILE_BYTES: u64 = 8 << 20;

    let is_large = |path: &OsStr| std::fs::metadata(path).is_ok_and(|file| file.len() > LARGE_FILE_BYTES);
    let names_a_large_file = std::env::args_os().skip(1).any(|word| {
        let flag_and_value = word.to_str().and_then(|word| word.split_once('='));
        is_large(&word) || flag_and_value.is_some_and(|(_, value)| is_large(value.as_ref()))
    });
    if !names_a_large_file {
        _ = rustix::thread::disable_transparent_huge_pages(true);
    }
}
