//! The `clinjudge` command.

/// Large exams spend much of their time allocating small strings, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    clinjudge::command_line()
}
