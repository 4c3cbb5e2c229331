//! `run`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::grading::GradingFlags;
use crate::cli::flags::values::{any_count, count_in};
use crate::domain::notice::Result;
use crate::input::Origin;
use crate::run::{Candidates, DEFAULT_SHOTS};

const EXAMPLES: &str = "Example:
  clinjudge run cmb-clin --data cases.json --model qwen --model glm --judge deepseek";

/// Ask models, and grade what they say
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RunCommand {
    #[command(flatten)]
    grading: GradingFlags,
    /// A candidate, by its name in the config; repeat for several
    #[arg(long = "model", value_name = "NAME", required = true, display_order = 2)]
    models: Vec<String>,
    /// Take each model through each case this many times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = any_count, help_heading = "Protocol")]
    repeats: u32,
    /// Your own template for the candidates' messages
    #[arg(long, value_name = "FILE", help_heading = "Protocol")]
    prompt: Option<PathBuf>,
    /// The model of the config that plays the patient
    #[arg(long, value_name = "NAME", help_heading = "Consultations")]
    patient: Option<String>,
    /// The model that matches orders to the names of the recorded findings [default: the first judge]
    #[arg(long, value_name = "NAME", help_heading = "Consultations")]
    examiner: Option<String>,
    /// After this many messages the doctor is asked for a diagnosis [default: 15]
    #[arg(long, value_name = "N", value_parser = count_in(1..=100), help_heading = "Consultations")]
    max_turns: Option<u32>,
    /// Have the model reason before it answers
    #[arg(long, conflicts_with = "explain", help_heading = "Exams and suites")]
    cot: bool,
    /// Worked examples, drawn by --seed and never from the questions being scored
    #[arg(long, value_name = "PATH", help_heading = "Exams and suites")]
    examples: Option<PathBuf>,
    /// How many examples each question gets [default: 3]
    #[arg(long, value_name = "N", value_parser = count_in(1..=100))]
    #[arg(requires = "examples", help_heading = "Exams and suites")]
    shots: Option<u32>,
    /// Ask N times and take the commonest answer; it needs a temperature above 0
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = count_in(1..=100))]
    #[arg(conflicts_with = "explain", help_heading = "Exams and suites")]
    votes: u32,
    /// Also ask with the options in N other orders, to see how much the order matters
    #[arg(long, value_name = "N", value_parser = count_in(1..=20), help_heading = "Exams and suites")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    shuffle_options: Option<u32>,
}

impl RunCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let mut request = self.grading.request(Candidates::Asked(self.models));
        if let Some(examples) = self.examples {
            request.data.examples = Some(Origin::Path(examples));
            request.answering.asking.shots = self.shots.unwrap_or(DEFAULT_SHOTS);
        }
        request.answering.asking.cot = self.cot;
        request.answering.asking.votes = self.votes;
        request.answering.asking.shuffles = self.shuffle_options.unwrap_or(0);
        request.answering.repeats = self.repeats;
        request.answering.prompt = self.prompt;
        request.consulting.patient = self.patient;
        request.consulting.examiner = self.examiner;
        request.consulting.max_turns = self.max_turns;
        self.grading.execute(&request, console)
    }
}
