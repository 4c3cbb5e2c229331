//! `completions`.

use std::io::{self, Write};

use clap::Args;
use clap_complete::Shell;

use crate::cli::exit::Exit;

const EXAMPLES: &str = "Example:
  clinjudge completions bash > ~/.local/share/bash-completion/completions/clinjudge";

/// Print a script that completes commands and flags in a shell
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CompletionsCommand {
    shell: Shell,
}

impl CompletionsCommand {
    pub fn execute(self, mut command: clap::Command) -> Exit {
        // The script is gathered first, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "clinjudge", &mut script);
        _ = io::stdout().write_all(&script);
        Exit::Done
    }
}
