//! The `clinjudge` command.

fn main() -> std::process::ExitCode {
    clinjudge::command_line()
}
