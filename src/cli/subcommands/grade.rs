//! `grade`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::grading::GradingFlags;
use crate::domain::notice::Result;
use crate::input::Origin;
use crate::run::Candidates;

const EXAMPLES: &str = "Examples:
  clinjudge grade cmb-clin --data cases.json --answers answers.xlsx --judge deepseek
  clinjudge grade dialogue --data chats.jsonl --judge deepseek";

/// Grade answers that exist
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct GradeCommand {
    #[command(flatten)]
    grading: GradingFlags,
    /// A file with id, answer and optionally turn and model; repeat for several
    #[arg(long, value_name = "FILE", display_order = 2)]
    answers: Vec<PathBuf>,
    /// The name for answers whose rows name no model [default: the file's name]
    #[arg(long, value_name = "NAME", display_order = 2)]
    model: Option<String>,
}

impl GradeCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let files = self.answers.into_iter().map(Origin::Path).collect();
        let request = self.grading.request(Candidates::Supplied { files, name: self.model });
        self.grading.execute(&request, console)
    }
}
