//! `agree`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};

use super::{Exit, agreement_tables, console, progress};
use crate::analysis::agreement::OffScale;
use crate::commands::agree::{self, Request};
use crate::commands::reporting;
use crate::domain::notice::Result;
use crate::input::Origin;
use crate::settings::assets::Assets;
use crate::settings::config::Config;
use crate::stats::Scale;
use crate::store::folder;

/// Measure a judge against human raters
#[derive(Args)]
#[command(
    group(ArgGroup::new("judges").args(["run", "judged"]).required(true).multiple(true)),
    after_help = "Examples:\n  clinjudge agree --human 王医生.xlsx --human 李医生.xlsx --run runs/june\n  \
                  clinjudge agree --human human.csv --judged judge.csv --scale 1-3 --scale accuracy=1-5"
)]
pub struct Agree {
    /// Ratings with case, rater, optionally turn and model, and the scores; repeat for several. A run's own rating
    /// studies are always read
    #[arg(long, value_name = "FILE", required_unless_present = "run", num_args = 1..)]
    human: Vec<PathBuf>,
    /// The run whose verdicts are checked
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
    /// Judges' scores, in the same form as the ratings; repeat for several
    #[arg(long, value_name = "FILE", num_args = 1..)]
    judged: Vec<PathBuf>,
    /// The scale of every dimension (1-5) or of one (accuracy=1-3) [default: the rubric's]
    #[arg(long, value_name = "[NAME=]MIN-MAX", value_parser = scale, value_delimiter = ',', allow_hyphen_values = true)]
    scale: Vec<(Option<String>, Scale)>,
    /// Gives scales, weights and other names for the dimensions [default: the run's]
    #[arg(long, value_name = "NAME|FILE")]
    rubric: Option<String>,
    /// What to do with scores that are off the scale
    #[arg(long, default_value = "drop")]
    off_scale: OffScaleFlag,
    /// The judge's head start in the alternative annotator test: 0.2 against experts, 0.1 against a crowd
    #[arg(long, default_value_t = agree::EPSILON, value_parser = super::run::share)]
    epsilon: f64,
    /// Bootstrap resamples
    #[arg(long, value_name = "N", default_value_t = agree::RESAMPLES, value_parser = clap::value_parser!(u32).range(100..=100_000))]
    resamples: u32,
    /// Seeds the intervals
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where agreement.json is saved [default: the run's folder, or runs/agreement]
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

fn scale(text: &str) -> Result<(Option<String>, Scale), &'static str> {
    let (name, range) =
        text.rsplit_once('=').map_or((None, text), |(name, range)| (Some(name.trim().to_owned()), range));
    let ends = range.match_indices(['-', '–', '~']).find_map(|(at, dash)| {
        Some(Scale { min: range[..at].trim().parse().ok()?, max: range[at + dash.len()..].trim().parse().ok()? })
    });
    let scale = ends.filter(|scale| scale.min < scale.max && scale.min >= -1e6 && scale.max <= 1e6);
    Ok((name, scale.ok_or("write the lowest and the highest score, such as 1-5 or accuracy=1-3")?))
}

impl Agree {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let request = Request {
            judged: self.judged.into_iter().map(Origin::Path).collect(),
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
            ..Request::new(self.human.into_iter().map(Origin::Path).collect(), self.run)
        };
        let (agreement, folder) = agree::agree(&request, &progress::listener())?;
        reporting::refresh(&folder, &Assets::new(Some(Config::load(request.config.as_deref())?.folder())))?;
        let saved = folder.file(folder::AGREEMENT);
        if json {
            console::show_json(&agreement)
        } else {
            agreement_tables::show(&agreement)
        }
        agreement.warnings.iter().for_each(|warning| console::warn(warning));
        console::note(&format!("Saved, with every figure and every rating left out: {}", saved.display()));
        Ok(Exit::Done)
    }
}
