//! The `clinjudge` command.

use std::process::ExitCode;

/// Large exams spend much of their time allocating small strings, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    clinjudge::command_line()
}
