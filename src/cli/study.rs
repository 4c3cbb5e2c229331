//! `study`: rating studies without the server's pages.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use super::Exit;
use super::console::{self, header};
use super::report::Lang;
use crate::domain::notice::{Context, Result, ensure};
use crate::input::InputFile;
use crate::rating::organise;
use crate::rating::study::Design;
use crate::rating::study_folder::StudyFolder;
use crate::settings::assets::Assets;
use crate::settings::config::Config;
use crate::store::folder::{self, RunFolder};
use crate::text::file_name::safe_for_a_file;

/// Have doctors rate a blind sample of a run's answers, by link or in workbooks
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge study new runs/june --rater 王医生 --rater 李医生 --size 120\n  \
    clinjudge study export runs/june --out sheets\n  clinjudge study import runs/june sheets/*.xlsx\n  clinjudge agree --run runs/june")]
pub struct Study {
    #[command(subcommand)]
    action: Action,
    /// Your own words are looked for in reports/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Action {
    /// Draw a sample, with equally many answers of each model
    New {
        #[arg(value_name = "DIR")]
        run: PathBuf,
        /// Repeat for several
        #[arg(long = "rater", value_name = "NAME", required = true)]
        raters: Vec<String>,
        /// How many answers in all
        #[arg(long, value_name = "N", default_value_t = 100)]
        size: usize,
        /// The share of them that every rater gets
        #[arg(long, value_name = "SHARE", default_value = "30%", value_parser = super::run::share)]
        overlap: f64,
        /// Seeds the sample and the raters' orders
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// The raters' language [default: that of the cases]
        #[arg(long)]
        lang: Option<Lang>,
    },
    /// Show each rater's progress and link
    Show(Which),
    /// Write a blind workbook for each rater
    Export {
        #[command(flatten)]
        which: Which,
        /// The folder for them
        #[arg(long, value_name = "DIR", default_value = "sheets")]
        out: PathBuf,
    },
    /// Read filled workbooks back
    Import {
        #[command(flatten)]
        which: Which,
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
    },
}

#[derive(Args)]
struct Which {
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// The study's number [default: the latest]
    #[arg(long, value_name = "N")]
    study: Option<u32>,
}

impl Which {
    fn folder(&self) -> Result<StudyFolder> {
        let found = StudyFolder::all(&RunFolder::new(&self.run))
            .into_iter()
            .rfind(|it| self.study.is_none_or(|number| number == it.number));
        found.with_context(|| format!("{} has no such study; `clinjudge study new` makes one", self.run.display()))
    }
}

impl Study {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let assets = Assets::new(Some(Config::load(self.config.as_deref())?.folder()));
        let (folder, done) = match self.action {
            Action::New { run, raters, size, overlap, seed, lang } => {
                let design = Design { raters, size, overlap, seed, language: lang.map(Lang::into) };
                (
                    organise::create(&RunFolder::new(run), &design)?,
                    "The links work under `clinjudge serve`; `study export` writes workbooks.".to_owned(),
                )
            }
            Action::Show(which) => (which.folder()?, String::new()),
            Action::Export { which, out } => (which.folder()?, export(&which.folder()?, &out, &assets)?),
            Action::Import { which, files } => {
                let files = files.iter().map(|path| InputFile::open(path)).collect::<Result<Vec<_>>>()?;
                let (count, news) = organise::take_back(&which.folder()?, &files, &assets)?;
                (
                    which.folder()?,
                    format!(
                        "Read {count} rated answers, {news} of them new or changed. `clinjudge agree --run` uses them."
                    ),
                )
            }
        };
        let progress = organise::progress(&folder)?;
        if json {
            console::show_json(&json!(progress));
        } else {
            console::show(&format!("Study {}, of {} answers", progress.number, progress.answers));
            let rows = progress.raters.into_iter().map(|it| {
                vec![
                    it.name,
                    format!("{}/{}", it.rated, it.total),
                    it.skipped.to_string(),
                    it.link.unwrap_or("revoked".to_owned()),
                ]
            });
            console::show_table(header(["rater", "rated", "skipped", "link"]), rows);
        }
        Some(done).filter(|done| !done.is_empty()).inspect(|done| console::note(done));
        Ok(Exit::Done)
    }
}

fn export(study: &StudyFolder, out: &Path, assets: &Assets) -> Result<String> {
    let raters = organise::progress(study)?.raters.into_iter().filter(|it| it.link.is_some());
    let files: Vec<_> = raters
        .map(|it| (it.number - 1, out.join(format!("{}-{}.xlsx", it.number, safe_for_a_file(&it.name)))))
        .collect();
    for (_, path) in &files {
        ensure!(!path.exists(), "{} exists already, and may be filled in; name another --out", path.display());
    }
    std::fs::create_dir_all(out).with_context(|| format!("cannot write to {}", out.display()))?;
    for (rater, path) in &files {
        let bytes = organise::workbook(study, *rater, assets)?.unwrap_or_default();
        folder::replace_file(path, false, |file| file.write_all(&bytes))?;
    }
    Ok(format!("Wrote {} workbooks to {}.", files.len(), out.display()))
}
