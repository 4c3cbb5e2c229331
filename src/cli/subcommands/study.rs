//! `study`: rating studies without the server's pages.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::language::LanguageFlag;
use crate::cli::flags::values::{any_count, share};
use crate::cli::tables::masked_names;
use crate::domain::notice::{Common, Context, Language, Result, ensure, kinds};
use crate::input::InputFile;
use crate::rating::organise;
use crate::rating::study::Design;
use crate::rating::study_folder::StudyFolder;
use crate::settings::assets::Assets;
use crate::settings::config::Config;
use crate::store::files::{Survives, replace_file};
use crate::store::folder::RunFolder;
use crate::text::file_name::safe_for_a_file;

const EXAMPLES: &str = "Example:
  clinjudge study new runs/june --rater 王医生 --rater 李医生 --size 120
  clinjudge study export runs/june --out sheets
  clinjudge study import runs/june sheets/*.xlsx
  clinjudge agree --run runs/june";

/// Have doctors rate a blind sample of a run's answers, by link or in workbooks
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct StudyCommand {
    #[command(subcommand)]
    action: StudyAction,
    /// Your own words are looked for in reports/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
enum StudyAction {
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
        #[arg(long, value_name = "SHARE", default_value = "30%", value_parser = share)]
        overlap: f64,
        /// Seeds the sample and the raters' orders
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// The raters' language [default: that of the cases]
        #[arg(long)]
        lang: Option<LanguageFlag>,
    },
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
    },
}

#[derive(Args)]
struct WhichStudy {
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// The study's number [default: the latest]
    #[arg(long, value_name = "N", value_parser = any_count)]
    study: Option<u32>,
}

impl WhichStudy {
    fn folder(&self) -> Result<StudyFolder> {
        let studies = StudyFolder::all(&RunFolder::new(&self.run));
        let found = studies.into_iter().rfind(|study| self.study.is_none_or(|number| number == study.number));
        found.with_context(|| StudyCommandRefusal::NoSuchStudy { run: self.run.clone() })
    }
}

impl StudyCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let config = Config::load(self.config.as_deref())?;
        let assets = Assets::new(Some(config.folder()));
        match self.action {
            StudyAction::New { run, raters, size, overlap, seed, lang } => {
                let design = Design {
                    raters,
                    size,
                    overlap,
                    seed,
                    language: lang.map(Language::from),
                    blind_names: config.blind_names,
                };
                let folder = RunFolder::new(run);
                let stored = folder.read()?;
                console.warn_of_all(&stored.damage);
                let study = organise::create(&folder, &stored, &design)?;
                show_progress(&study, console)?;
                console.note(&StudyLine::Created);
            }
            StudyAction::Show(which) => show_progress(&which.folder()?, console)?,
            StudyAction::Export { which, out } => {
                let study = which.folder()?;
                let workbooks = export(&study, &out, &assets)?;
                show_progress(&study, console)?;
                console.note(&StudyLine::Exported { workbooks, folder: out });
            }
            StudyAction::Import { which, files } => {
                let files = files.iter().map(|path| InputFile::open(path)).collect::<Result<Vec<_>>>()?;
                let study = which.folder()?;
                let import = organise::import_sheets(&study, &files, &assets)?;
                show_progress(&study, console)?;
                console.note(&StudyLine::Imported { answers: import.rated, changed: import.changed });
            }
        }
        Ok(Exit::Done)
    }
}

fn show_progress(study: &StudyFolder, console: Console) -> Result<()> {
    let progress = organise::progress(study)?;
    if let Some(warning) = study.warning_of(&progress.damaged_lines) {
        console.warn(&warning);
    }
    if console.wants_json() {
        console.show_json(&progress);
        return Ok(());
    }
    console.show(&StudyLine::Title { number: progress.number, answers: progress.answers });
    masked_names::show(&progress.masked, progress.answers, console);
    let headings =
        console.headings(&[("rater", "评分者"), ("rated", "已评"), ("skipped", "已跳过"), ("link", "专属链接")]);
    let rows = progress.raters.into_iter().map(|rater| {
        vec![
            rater.name,
            format!("{}/{}", rater.rated, rater.total),
            rater.skipped.to_string(),
            rater.link.unwrap_or_else(|| console.choose("revoked", "已撤销")),
        ]
    });
    console.show_table(headings, rows);
    Ok(())
}

/// Writes a workbook for each rater whose link is not revoked, and returns how many. If one exists, none is written.
fn export(study: &StudyFolder, out: &Path, assets: &Assets) -> Result<usize> {
    let mut workbooks = Vec::new();
    for (position, rater) in organise::progress(study)?.raters.iter().enumerate() {
        if rater.link.is_some() {
            let path = out.join(format!("{}-{}.xlsx", rater.number, safe_for_a_file(&rater.name)));
            ensure!(!path.exists(), StudyCommandRefusal::WorkbookExists { path });
            workbooks.push((position, path));
        }
    }
    fs::create_dir_all(out).with_context(|| Common::CannotWriteInFolder { folder: out.to_owned() })?;
    for (position, path) in &workbooks {
        let bytes = organise::workbook(study, *position, assets)?.unwrap_or_default();
        replace_file(path, Survives::ACrash, |file| file.write_all(&bytes))?;
    }
    Ok(workbooks.len())
}

kinds! {
    enum StudyLine {
        Title { number: u32, answers: usize } => {
            en: "Study {number}, of {answers} answers",
            zh: "评分任务 {number}，共 {answers} 个回答",
        }
        Created => {
            en: "The links work under `clinjudge serve`; `study export` writes workbooks.",
            zh: "运行 `clinjudge serve` 后即可打开这些链接；`study export` 可导出表格。",
        }
        Exported { workbooks: usize, folder: PathBuf } => {
            en: "Wrote {workbooks} workbooks to {folder}.",
            zh: "已将 {workbooks} 份表格写入 {folder}。",
        }
        Imported { answers: usize, changed: usize } => {
            en: "Read {answers} rated answers, {changed} of them new or changed. `clinjudge agree --run` uses them.",
            zh: "已读入 {answers} 个已评的回答，其中 {changed} 个是新增或有改动的。\
                 `clinjudge agree --run` 会使用这些评分。",
        }
    }
}

kinds! {
    enum StudyCommandRefusal {
        NoSuchStudy { run: PathBuf } => {
            en: "{run} has no such study; `clinjudge study new` makes one",
            zh: "{run} 中没有这个评分任务；可用 `clinjudge study new` 新建",
        }
        WorkbookExists { path: PathBuf } => {
            en: "{path} exists already, and may be filled in; name another --out",
            zh: "{path} 已存在，可能已经填写过；请用 --out 另选一个文件夹",
        }
    }
}
