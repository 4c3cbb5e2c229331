//! The commands under `study`, and their flags.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::cli::flags::language::LanguageFlag;
use crate::cli::flags::selection::SelectionFlag;
use crate::cli::flags::values::{any_count, share};
use crate::rating::planning::USUAL_READING_SPEED;

#[derive(Subcommand)]
pub enum StudyAction {
    /// Work out how many answers the raters have time for, and whether that can give a verdict
    Plan {
        #[arg(value_name = "DIR")]
        run: PathBuf,
        /// How many people will rate
        #[arg(long, value_name = "N")]
        raters: usize,
        /// How long each of them can spend
        #[arg(long, value_name = "M", value_parser = any_count)]
        minutes: u32,
        /// Chinese characters a minute; a word of another language counts as 1.5
        #[arg(long, value_name = "N", default_value_t = USUAL_READING_SPEED, value_parser = any_count)]
        reading_speed: u32,
    },
    /// Draw a sample, with every model's answers to the same questions
    New {
        #[arg(value_name = "DIR")]
        run: PathBuf,
        /// Repeat for several
        #[arg(long = "rater", value_name = "NAME", required = true)]
        raters: Vec<String>,
        /// With flagged or lowest, those answers are mixed with a random sample and reviewed for harm
        #[arg(long, value_name = "WHICH", default_value = "random")]
        select: SelectionFlag,
        /// How many answers in all
        #[arg(long, value_name = "N", default_value_t = 100)]
        size: usize,
        /// The share of them that every rater gets
        #[arg(long, value_name = "SHARE", default_value = "30%", value_parser = share)]
        overlap: f64,
        /// Seeds the sample and the raters' orders
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// The raters' language [default: that of the cases]
        #[arg(long)]
        lang: Option<LanguageFlag>,
        /// Hide this name from the raters too; repeat for several
        #[arg(long = "blind-name", value_name = "NAME")]
        blind_names: Vec<String>,
    },
    /// Add a new model, more answers or another rater; nothing is drawn twice
    Add(AddFlags),
    /// Show each rater's progress and link
    Show(WhichStudy),
    /// Write a blind workbook for each rater
    Export {
        #[command(flatten)]
        which: WhichStudy,
        /// The folder for them
        #[arg(long, value_name = "DIR", default_value = "sheets")]
        out: PathBuf,
    },
    /// Read filled workbooks back
    Import {
        #[command(flatten)]
        which: WhichStudy,
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// Take a sheet's cells even where the rating has changed since
        #[arg(long)]
        overwrite: bool,
    },
    /// Write the ratings of all the run's studies to a file, which `agree --human` reads in any run
    Ratings {
        #[arg(value_name = "DIR")]
        run: PathBuf,
        /// A .csv, .xlsx or .jsonl file
        #[arg(long, value_name = "FILE", default_value = "ratings.csv")]
        out: PathBuf,
    },
    /// Give a rater a new link, and end the old one
    Reissue(WhichRater),
    /// End a rater's link; their ratings still count
    Revoke(WhichRater),
    /// Give what a rater has not rated to others, and end that rater's link
    HandOn {
        #[command(flatten)]
        which: WhichStudy,
        /// The rater who stops
        #[arg(long, value_name = "NAME")]
        from: String,
        /// Who takes over, in the study or not; repeat for several
        #[arg(long = "rater", alias = "to", value_name = "NAME", required = true)]
        raters: Vec<String>,
    },
    /// Close a study's links; its ratings still count
    Archive(WhichStudy),
    /// Open an archived study again
    Restore(WhichStudy),
}

#[derive(Args)]
pub struct WhichStudy {
    #[arg(value_name = "DIR")]
    pub run: PathBuf,
    /// The study's number [default: the latest]
    #[arg(long, value_name = "N", value_parser = any_count)]
    pub study: Option<u32>,
}

#[derive(Args)]
pub struct WhichRater {
    #[command(flatten)]
    pub which: WhichStudy,
    /// The rater's name
    #[arg(long, value_name = "NAME")]
    pub rater: String,
}

#[derive(Args)]
pub struct AddFlags {
    #[command(flatten)]
    pub which: WhichStudy,
    /// Draw from this run, in which the study's ratings then count too [default: all the study's runs]
    #[arg(long = "run", value_name = "DIR")]
    pub source: Option<PathBuf>,
    /// How many answers to add [default: enough to bring every model level]
    #[arg(long, value_name = "N")]
    pub size: Option<usize>,
    /// Draw only this model's answers; repeat for several
    #[arg(long = "model", value_name = "NAME")]
    pub models: Vec<String>,
    /// Who gets the new answers; a new name joins the study; repeat for several [default: all with a link]
    #[arg(long = "rater", value_name = "NAME")]
    pub raters: Vec<String>,
    /// The share of the new answers that each of them gets
    #[arg(long, value_name = "SHARE", default_value = "30%", value_parser = share)]
    pub overlap: f64,
    /// Hide this name from the raters too, in old and new answers; repeat for several
    #[arg(long = "blind-name", value_name = "NAME")]
    pub blind_names: Vec<String>,
}
