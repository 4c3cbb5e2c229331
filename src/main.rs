//! The `clinjudge` command.

/// Large exams spend much of their time allocating small strings, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Huge pages make a run over a large file a fifth faster, and would add half to a small run's memory.
#[cfg(target_os = "linux")]
fn keep_huge_pages_for_large_files() {
    let is_large = |path| std::fs::metadata(path).is_ok_and(|file| file.len() > 8 << 20);
    if !std::env::args_os().skip(1).any(is_large) {
        _ = rustix::thread::disable_transparent_huge_pages(true);
    }
}

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    keep_huge_pages_for_large_files();
    clinjudge::command_line()
}
