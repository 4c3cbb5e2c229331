//! `agree`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};

use crate::analysis::agreement::OffScale;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::columns::ColumnFlags;
use crate::cli::flags::values::{count_in, named_scale, share};
use crate::cli::{progress, tables};
use crate::commands::agree::{self, AgreementRequest};
use crate::commands::own_files::assets_beside;
use crate::commands::reporting;
use crate::domain::notice::{Result, kinds};
use crate::input::Origin;
use crate::stats::Scale;
use crate::store::folder;

const EXAMPLES: &str = "Examples:
  clinjudge agree --human 王医生.xlsx --human 李医生.xlsx --run runs/june
  clinjudge agree --human human.csv --judged judge.csv --scale 1-3 --scale accuracy=1-5";

/// Measure a judge against human raters
#[derive(Args)]
#[command(group(ArgGroup::new("judges").args(["run", "judged"]).required(true).multiple(true)), after_help = EXAMPLES)]
pub struct AgreeCommand {
    /// Ratings with case, rater, optionally turn and model, and the scores; or the folder of another run, whose
    /// studies' ratings count for the same answers. Repeat for several. A run's own studies are always read
    #[arg(long, value_name = "FILE", required_unless_present = "run", num_args = 1..)]
    human: Vec<PathBuf>,
    /// The run whose verdicts are checked; repeat to check several runs' judges on the same ratings
    #[arg(long, value_name = "DIR")]
    run: Vec<PathBuf>,
    /// Judges' scores, in the same form as the ratings; repeat for several
    #[arg(long, value_name = "FILE", num_args = 1..)]
    judged: Vec<PathBuf>,
    #[command(flatten)]
    columns: ColumnFlags,
    /// The scale of every dimension (1-5) or of one (accuracy=1-3) [default: the rubric's]
    #[arg(long, value_name = "[NAME=]MIN-MAX", value_parser = named_scale)]
    #[arg(value_delimiter = ',', allow_hyphen_values = true)]
    scale: Vec<(Option<String>, Scale)>,
    /// Gives scales, weights and other names for the dimensions [default: the run's]
    #[arg(long, value_name = "NAME|FILE")]
    rubric: Option<String>,
    /// What to do with scores that are off the scale
    #[arg(long, default_value = "drop")]
    off_scale: OffScaleFlag,
    /// The judge's head start in the alternative annotator test: 0.2 against experts, 0.1 against a crowd
    #[arg(long, default_value_t = agree::EPSILON, value_parser = share)]
    epsilon: f64,
    /// Bootstrap resamples
    #[arg(long, value_name = "N", default_value_t = agree::RESAMPLES, value_parser = count_in(100..=100_000))]
    resamples: u32,
    /// Seeds the intervals
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where agreement.json and disagreements.csv are saved [default: the only run's folder, or runs/agreement]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Your own rubrics are looked for in rubrics/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum OffScaleFlag {
    /// List them and leave them out
    Drop,
    /// Stop at the first
    Refuse,
    /// List them and use them
    Keep,
}

impl AgreeCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let request = self.request();
        let (checked, folder) = agree::agree(&request, &progress::listener(console))?;
        let agreement = checked.saved.agreement;
        reporting::refresh(&folder, &assets_beside(request.config.as_deref())?)?;

        if console.wants_json() {
            console.show_json(&agreement);
        } else {
            tables::agreement::show(&agreement, console);
        }
        for warning in &agreement.warnings {
            console.warn(warning);
        }
        console.tell_host_of_the_folder(&folder.path);
        console.note(&AgreeLine::Saved { path: folder.file(folder::AGREEMENT) });
        let count = checked.disagreements.rows.len();
        if count > 0 {
            console.note(&AgreeLine::Disagreements { count, path: folder.file(folder::DISAGREEMENTS) });
        }
        if !console.wants_json() {
            tables::agreement::show_next_steps(&agreement, console);
        }
        Ok(Exit::Done)
    }

    fn request(self) -> AgreementRequest {
        AgreementRequest {
            humans: self.human.into_iter().map(Origin::Path).collect(),
            runs: self.run,
            judged: self.judged.into_iter().map(Origin::Path).collect(),
            columns: self.columns.columns,
            scales: self.scale,
            rubric: self.rubric,
            off_scale: match self.off_scale {
                OffScaleFlag::Drop => OffScale::Drop,
                OffScaleFlag::Refuse => OffScale::Refuse,
                OffScaleFlag::Keep => OffScale::Keep,
            },
            epsilon: self.epsilon,
            resamples: self.resamples,
            seed: self.seed,
            out: self.out,
            config: self.config,
        }
    }
}

kinds! {
    enum AgreeLine {
        Disagreements { count: usize, path: PathBuf } => {
            en: "The largest disagreements ({count}), with both sides' reasons: {path}",
            zh: "分歧最大的 {count} 处及双方的理由：{path}",
        }
        Saved { path: PathBuf } => {
            en: "All figures, and any ratings that were left out, are in {path}",
            zh: "已保存全部数字和每一条未采用的评分：{path}",
        }
    }
}
