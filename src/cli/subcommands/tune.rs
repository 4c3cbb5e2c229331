//! `tune`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::analysis::tuning::FORMAT;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::columns::ColumnFlags;
use crate::cli::flags::cost::CostFlags;
use crate::cli::flags::values::{count_in, share};
use crate::cli::{evaluation, progress, runtime, tables};
use crate::commands::agree::AgreementRequest;
use crate::commands::tune::{self, TuneRequest, Tuned};
use crate::domain::notice::Result;
use crate::domain::tuning::MOST_SHOTS;
use crate::input::Origin;
use crate::run::{Candidates, Request};
use crate::store::folder::RunFolder;

const EXAMPLES: &str = "Examples:
  clinjudge tune --run runs/june --human ratings.xlsx --judge glm --judge qwen --shots 3 --out tuned
  clinjudge grade cmb-clin --data cases.json --answers july.jsonl --judge-profile tuned/judge.toml";

/// Look for a judge that agrees better with human raters, and write its profile
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("batch", |flag| flag.hide(true)), mut_arg("cancel_batches", |flag| flag.hide(true)))]
pub struct TuneCommand {
    /// The run whose answers were rated, and whose judge is to be beaten
    #[arg(long, value_name = "DIR")]
    run: PathBuf,
    /// Ratings, or the folder of another run, as for `agree`. Repeat for several. The run's own studies are always read
    #[arg(long, value_name = "FILE|DIR", num_args = 1..)]
    human: Vec<PathBuf>,
    #[command(flatten)]
    columns: ColumnFlags,
    /// A model of the config to try, or `lexical`; repeat for several, and juries of them are tried too [default: the
    /// run's judges]
    #[arg(long = "judge", value_name = "NAME", num_args = 1..)]
    judges: Vec<String>,
    /// A prompt to try beside the run's own; repeat for several
    #[arg(long = "judge-prompt", value_name = "FILE", num_args = 1..)]
    prompts: Vec<PathBuf>,
    /// Also try each prompt with N rated answers as examples
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = count_in(0..=MOST_SHOTS))]
    shots: u32,
    /// Leave the map from the judge's scores to the raters' scale out of the profile
    #[arg(long)]
    no_calibration: bool,
    /// A variant with more of the rated answers unscored is not chosen, and the exit code is 3
    #[arg(long, value_name = "SHARE", default_value = "5%", value_parser = share)]
    max_unscored: f64,
    /// Seeds the split of the cases and the intervals
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where judge.toml is written; the same command with the same folder resumes [default: under runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Send unmasked identifiers even to an endpoint with outside = true
    #[arg(long, help_heading = "Identifiers")]
    send_identifiers: bool,
    #[command(flatten)]
    cost: CostFlags,
}

impl TuneCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let request = self.request();
        if self.cost.dry_run {
            let forecast = runtime::on_one_thread(tune::forecast(&request, &progress::listener(console)))?;
            return evaluation::show_forecast(&forecast, self.cost.sample_requests.as_deref(), console);
        }
        let tuned =
            evaluation::until_stopped(console, async |listener, stop| tune::tune(&request, listener, stop).await)?;
        match tuned {
            Tuned::Finished { result, profile } => {
                if console.wants_json() {
                    console.show_json(&result);
                } else {
                    tables::tuning::show(&result, console);
                }
                tables::tuning::show_where(&result, profile, console);
                let is_complete = result.variants.iter().all(|variant| variant.complete);
                Ok(if is_complete { Exit::Done } else { Exit::Incomplete })
            }
            Tuned::Stopped { reason } => {
                if console.wants_json() {
                    console.show_json(&json!({"format": FORMAT, "stopped": reason, "improved": false}));
                }
                evaluation::tell_of_the_stop(reason, console);
                Ok(Exit::Incomplete)
            }
        }
    }

    fn request(&self) -> TuneRequest {
        let humans = self.human.iter().cloned().map(Origin::Path).collect();
        let mut ratings = AgreementRequest::new(humans, vec![self.run.clone()]);
        ratings.columns = self.columns.columns.clone();
        ratings.seed = self.seed;
        ratings.config = self.config.clone();

        // The task and the answers are the run's.
        let mut calls = Request::new("", None, Candidates::Supplied { files: Vec::new(), name: None });
        calls.config = self.config.clone();
        calls.judging.judges = self.judges.clone();
        calls.results.max_unscored = self.max_unscored;
        calls.privacy.send_identifiers = self.send_identifiers;
        self.cost.add_to(&mut calls);
        TuneRequest {
            run: RunFolder::new(&self.run),
            ratings,
            calls,
            prompts: self.prompts.clone(),
            shots: self.shots,
            calibrates: !self.no_calibration,
            out: self.out.clone(),
        }
    }
}
