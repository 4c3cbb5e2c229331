//! `study`: rating studies without the server's pages.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::study_flags::{AddFlags, StudyAction, WhichRater, WhichStudy};
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::tables::conclusions::bundled_strings;
use crate::cli::tables::masked_names;
use crate::commands::reporting;
use crate::domain::notice::{Common, Context, Language, Notice, Result, ensure, kinds};
use crate::input::InputFile;
use crate::output::report;
use crate::rating::organise::{self, StudyProgress};
use crate::rating::planning::{self, Effort, StudyPlan};
use crate::rating::ratings_table::{self, RatingsFormat};
use crate::rating::sheet_merge::{self, OnConflict, ReturnedFile};
use crate::rating::study::Design;
use crate::rating::study_folder::StudyFolder;
use crate::rating::top_up::{self, Outcome, TopUp};
use crate::rating::{drawn_answers, linked_runs, sampling, shares};
use crate::settings::assets::Assets;
use crate::settings::config::Config;
use crate::store::files::{Survives, replace_file};
use crate::store::folder::{RunFolder, StoredRun};
use crate::text::shell;

const EXAMPLES: &str = "Example:
  clinjudge study plan runs/june --raters 2 --minutes 240
  clinjudge study new runs/june --rater 王医生 --rater 李医生 --size 120
  clinjudge study export runs/june --out sheets
  clinjudge study import runs/june sheets/*.xlsx
  clinjudge agree --run runs/june
  clinjudge study add runs/june --run runs/july
  clinjudge study new runs/june --rater 王医生 --select flagged";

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

/// What `--json` prints of a study.
#[derive(Serialize)]
struct StudyDocument<'a> {
    #[serde(flatten)]
    progress: &'a StudyProgress,
    messages: &'a [Notice],
    warnings: &'a [Notice],
}

#[derive(Serialize)]
struct PlanDocument<'a> {
    #[serde(flatten)]
    plan: &'a StudyPlan,
    warnings: &'a [Notice],
}

impl StudyCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let config = Config::load(self.config.as_deref())?;
        let assets = Assets::new(Some(config.folder()));
        match self.action {
            StudyAction::Plan { run, raters, minutes, reading_speed } => {
                plan(&run, &Effort { raters, minutes, reading_speed }, console)?;
            }
            StudyAction::New { run, raters, select, size, overlap, seed, lang } => {
                let (selection, language) = (select.into(), lang.map(Language::from));
                let design =
                    Design { raters, selection, size, overlap, seed, language, blind_names: config.blind_names };
                let folder = RunFolder::new(run);
                let drawn = organise::draw(&folder, &read_run(&folder, console)?.score(), &design)?;
                let study = StudyFolder::create(&folder, &drawn.study, &drawn.blinded)?;
                show(&study, Outcome { messages: vec![StudyLine::Created.into()], warnings: drawn.warnings }, console)?;
            }
            StudyAction::Add(flags) => add(flags, config.blind_names, console)?,
            StudyAction::Show(which) => {
                let study = find(&which)?;
                let warnings = organise::cautions(&study.study()?);
                show(&study, Outcome { messages: Vec::new(), warnings }, console)?;
            }
            StudyAction::Export { which, out } => {
                let study = find(&which)?;
                let workbooks = export(&study, &out, &assets)?;
                show(&study, Outcome::saying(StudyLine::Exported { workbooks, folder: out }), console)?;
            }
            StudyAction::Import { which, files, overwrite } => {
                let on_conflict = if overwrite { OnConflict::Overwrite } else { OnConflict::PassOver };
                import(&find(&which)?, &files, on_conflict, &assets, console)?;
            }
            StudyAction::Ratings { run, out } => write_ratings(run, out, console)?,
            StudyAction::Reissue(WhichRater { which, rater }) => {
                change_rater(&which, &rater, shares::reissue, console)?
            }
            StudyAction::Revoke(WhichRater { which, rater }) => change_rater(&which, &rater, shares::revoke, console)?,
            StudyAction::HandOn { which, from, raters } => {
                change_rater(&which, &from, |study, from| shares::hand_on(study, from, &raters), console)?;
            }
            StudyAction::Archive(which) => change(&find(&which)?, shares::archive, console)?,
            StudyAction::Restore(which) => change(&find(&which)?, shares::restore, console)?,
        }
        Ok(Exit::Done)
    }
}

fn find(which: &WhichStudy) -> Result<StudyFolder> {
    let studies = StudyFolder::all(&RunFolder::new(&which.run));
    let found = studies.into_iter().rfind(|study| which.study.is_none_or(|number| number == study.number));
    found.with_context(|| StudyCommandRefusal::NoSuchStudy { run: which.run.clone() })
}

fn read_run(folder: &RunFolder, console: Console) -> Result<StoredRun> {
    let stored = folder.read()?;
    console.warn_of_all(&stored.damage);
    Ok(stored)
}

fn plan(run: &Path, effort: &Effort, console: Console) -> Result<()> {
    let stored = read_run(&RunFolder::new(run), console)?;
    let scored = stored.score();
    let plan = planning::plan(&scored, effort)?;
    let warnings = Vec::from_iter(sampling::warning_if_unfinished(&scored));
    if console.wants_json() {
        console.show_json(&PlanDocument { plan: &plan, warnings: &warnings });
    }
    for line in plan.lines() {
        console.show_beside_json(&line);
    }
    let run = shell::quoted(&run.display().to_string()).to_string();
    console.show_beside_json(&StudyLine::HowToDraw { run, size: plan.size, percent: 100.0 * plan.overlap });
    console.warn_of_all(&warnings);
    Ok(())
}

fn add(flags: AddFlags, blind_names: Vec<String>, console: Console) -> Result<()> {
    let AddFlags { which, source, size, models, raters, overlap } = flags;
    let study = find(&which)?;
    let source = RunFolder::new(source.unwrap_or(which.run));
    let stored = read_run(&source, console)?;
    let top_up = TopUp { raters, models, size, overlap, blind_names };
    show(&study, top_up::add(&study, &source, &stored.score(), &top_up)?, console)
}

fn import(
    study: &StudyFolder,
    paths: &[PathBuf],
    on_conflict: OnConflict,
    assets: &Assets,
    console: Console,
) -> Result<()> {
    let mut files = Vec::new();
    for path in paths {
        let written = fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        files.push(ReturnedFile { file: InputFile::open(path)?, written });
    }
    let merged = sheet_merge::import(study, &files, on_conflict, assets)?;
    let mut messages = merged.messages;
    let (answers, changed) = (merged.rated, merged.changed);
    if study.study()?.is_a_review() {
        reporting::refresh(&study.run, assets)?;
        messages.push(StudyLine::ReviewImported { answers, changed }.into());
    } else {
        messages.push(StudyLine::Imported { answers, changed }.into());
    }
    show(study, Outcome { messages, warnings: merged.warnings }, console)
}

fn write_ratings(run: PathBuf, out: PathBuf, console: Console) -> Result<()> {
    let format = RatingsFormat::of_extension(&out.extension().unwrap_or_default().to_string_lossy());
    let format = format.with_context(|| StudyCommandRefusal::UnknownExtension { path: out.clone() })?;
    let folder = RunFolder::new(&run);
    let warnings = linked_runs::damage(&folder);
    console.warn_of_all(&warnings);
    let drawn = drawn_answers::for_run(&folder)?;
    let table = ratings_table::table(&drawn);
    ensure!(!drawn.is_empty(), StudyCommandRefusal::NoSuchStudy { run });
    ensure!(!table.rows.is_empty(), StudyCommandRefusal::NothingIsRated { run });
    let is_ours = || InputFile::open(&out).is_ok_and(|file| matches!(ratings_table::read(&file), Ok(Some(_))));
    ensure!(!out.exists() || is_ours(), StudyCommandRefusal::OtherFileExists { path: out.clone() });

    let (answers, rows) = (drawn.iter().filter(|answer| answer.is_rated()).count(), table.rows.len());
    let bytes = format.bytes_of(table)?;
    if let Some(parent) = out.parent() {
        fs::create_dir_all(parent).with_context(|| Common::CannotWrite { path: out.clone() })?;
    }
    replace_file(&out, Survives::ACrash, |file| file.write_all(&bytes))?;
    if console.wants_json() {
        let file = out.display().to_string();
        console.show_json(&json!({"file": file, "answers": answers, "rows": rows, "warnings": warnings}));
    }
    console.show_beside_json(&StudyLine::RatingsWritten { answers, path: out });
    Ok(())
}

fn change(study: &StudyFolder, action: impl FnOnce(&StudyFolder) -> Result<Notice>, console: Console) -> Result<()> {
    show(study, Outcome::saying(action(study)?), console)
}

fn change_rater(
    which: &WhichStudy,
    name: &str,
    action: impl FnOnce(&StudyFolder, usize) -> Result<Notice>,
    console: Console,
) -> Result<()> {
    let study = find(which)?;
    let rater = shares::rater_called(&study.study()?, name)?;
    change(&study, |study| action(study, rater), console)
}

/// Shows the study's progress, and then what was done to it.
fn show(study: &StudyFolder, mut outcome: Outcome, console: Console) -> Result<()> {
    let progress = organise::progress(study)?;
    outcome.warnings.extend(study.warning_of(&progress.damaged_lines));
    if console.wants_json() {
        let Outcome { messages, warnings } = &outcome;
        console.show_json(&StudyDocument { progress: &progress, messages, warnings });
    } else {
        show_table(progress, console);
    }
    for message in &outcome.messages {
        console.note(message);
    }
    console.warn_of_all(&outcome.warnings);
    Ok(())
}

fn show_table(progress: StudyProgress, console: Console) {
    let (number, answers) = (progress.number, progress.answers);
    console.show(&if progress.archived {
        StudyLine::ArchivedTitle { number, answers }
    } else {
        StudyLine::Title { number, answers }
    });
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
    if let Some(review) = progress.review.filter(|review| review.rated() > 0) {
        for line in report::review_in_words(&review, &bundled_strings(console)) {
            console.show(&line);
        }
    }
}

/// Writes a workbook for each rater whose link is not revoked, and returns how many. If one exists, none is written.
fn export(study: &StudyFolder, out: &Path, assets: &Assets) -> Result<usize> {
    let mut workbooks = Vec::new();
    for (position, rater) in organise::progress(study)?.raters.iter().enumerate() {
        if rater.link.is_some() {
            let path = out.join(rater.workbook_name());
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
        ArchivedTitle { number: u32, answers: usize } => {
            en: "Study {number}, of {answers} answers. It is archived, so its links do not open",
            zh: "评分任务 {number}，共 {answers} 个回答；已归档，链接不能打开",
        }
        HowToDraw { run: String, size: usize, percent: f64 } => {
            en: "To draw it, with a --rater for each: clinjudge study new {run} --size {size} --overlap {percent:.0}% \
                 --rater NAME",
            zh: "按此方案抽样（每位评分者各写一个 --rater）：clinjudge study new {run} --size {size} \
                 --overlap {percent:.0}% --rater 姓名",
        }
        RatingsWritten { answers: usize, path: PathBuf } => {
            en: "Wrote the ratings of {answers} answers to {path}. `clinjudge agree --human` reads it in any run.",
            en_if_one: (answers, "Wrote the ratings of {answers} answer to {path}. `clinjudge agree --human` reads it \
                 in any run."),
            zh: "已将 {answers} 个回答的评分写入 {path}。在任何评测中都可用 `clinjudge agree --human` 读入。",
        }
        Created => {
            en: "The links work under `clinjudge serve`; `study export` writes workbooks.",
            zh: "运行 `clinjudge serve` 后即可打开这些链接；`study export` 可导出表格。",
        }
        Exported { workbooks: usize, folder: PathBuf } => {
            en: "Wrote {workbooks} workbooks to {folder}.",
            zh: "已将 {workbooks} 份表格写入 {folder}。",
        }
        ReviewImported { answers: usize, changed: usize } => {
            en: "Read {answers} rated answers, {changed} of them new or changed. The run's report now has them.",
            en_if_one: (answers, "Read {answers} rated answer ({changed} new or changed). The report now has it."),
            zh: "已读入 {answers} 个已评的回答，其中 {changed} 个是新增或有改动的。评测报告已随之更新。",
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
            en: "{run} has no such study; `clinjudge study new` makes one, and `clinjudge study add OTHER --run {run}` \
                 continues that of the run OTHER",
            zh: "{run} 中没有这个评分任务；可用 `clinjudge study new` 新建，或用 \
                 `clinjudge study add 另一个评测 --run {run}` 沿用另一个评测的任务",
        }
        NothingIsRated { run: PathBuf } => {
            en: "nobody has rated anything in the studies of {run} yet",
            zh: "{run} 的评分任务中还没有人评分",
        }
        UnknownExtension { path: PathBuf } => {
            en: "--out is {path}; it must end in .csv, .xlsx or .jsonl",
            zh: "--out 是 {path}；文件名必须以 .csv、.xlsx 或 .jsonl 结尾",
        }
        OtherFileExists { path: PathBuf } => {
            en: "{path} exists, and is no earlier export of ratings; name another --out",
            zh: "{path} 已存在，而且不是先前导出的评分；请用 --out 另选一个文件",
        }
        WorkbookExists { path: PathBuf } => {
            en: "{path} exists already, and may be filled in; name another --out",
            zh: "{path} 已存在，可能已经填写过；请用 --out 另选一个文件夹",
        }
    }
}
