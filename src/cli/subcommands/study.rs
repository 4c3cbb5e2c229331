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
use crate::rating::outcome::Outcome;
use crate::rating::planning::{Effort, StudyPlan};
use crate::rating::ratings_table::{self, RatingsFormat};
use crate::rating::sheet_merge::{self, OnConflict, ReturnedFile};
use crate::rating::study::{Design, Selection, Study};
use crate::rating::study_folder::StudyFolder;
use crate::rating::supply::Source;
use crate::rating::top_up::{self, TopUp};
use crate::rating::top_up_plan::{self, Planned, PlannedAddition};
use crate::rating::{drawn_answers, linked_runs, shares};
use crate::settings::assets::Assets;
use crate::settings::blind_names;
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

/// What is printed of a study above the result of a command. Its JSON is the same for all.
#[derive(Clone, Copy)]
enum Shown<'a> {
    Everything,
    /// The raters' progress, without their links.
    Progress,
    /// The progress and the links of these raters.
    LinksOf(&'a [String]),
    Nothing,
}

impl StudyCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let config = Config::load(self.config.as_deref())?;
        let assets = Assets::new(Some(config.folder()));
        match self.action {
            StudyAction::Plan { run, raters, minutes, reading_speed } => {
                plan(&run, &Effort { raters, minutes, reading_speed }, console)?;
            }
            StudyAction::New { run, raters, select, size, overlap, seed, lang, blind_names: typed } => {
                let design = Design {
                    raters,
                    selection: select.into(),
                    size,
                    overlap,
                    seed,
                    language: lang.map(Language::from),
                    configured_names: config.blind_names,
                    blind_names: blind_names::as_meant(&typed)?,
                };
                let folder = RunFolder::new(run);
                let drawn = organise::draw(&folder, &read_run(&folder, console)?.score(), &design)?;
                let mut warnings = drawn.warnings;
                warnings.extend(warning_of_an_earlier_study(&folder, design.selection));
                let study = StudyFolder::create(&folder, &drawn.study, &drawn.blinded)?;
                let outcome = Outcome { messages: vec![StudyLine::Created.into()], warnings };
                show(&study, outcome, Shown::Everything, console)?;
            }
            StudyAction::Add(flags) => add(flags, config.blind_names, console)?,
            StudyAction::Show(which) => {
                let study = find(&which, console)?;
                let warnings = organise::cautions(&study.study()?);
                show(&study, Outcome { messages: Vec::new(), warnings }, Shown::Everything, console)?;
            }
            StudyAction::Export { which, out } => {
                let study = find(&which, console)?;
                let workbooks = export(&study, &out, &assets)?;
                show(&study, Outcome::saying(StudyLine::Exported { workbooks, folder: out }), Shown::Nothing, console)?;
            }
            StudyAction::Import { which, files, overwrite } => {
                let on_conflict = if overwrite { OnConflict::Overwrite } else { OnConflict::PassOver };
                import(&find(&which, console)?, &files, on_conflict, &assets, console)?;
            }
            StudyAction::Ratings { run, out } => write_ratings(run, out, console)?,
            StudyAction::Reissue(WhichRater { which, rater }) => {
                let (study, rater) = find_rater(&which, &rater, console)?;
                let name = study.study()?.raters[rater].name.clone();
                tell(&study, shares::reissue(&study, rater)?, Shown::LinksOf(&[name]), console)?;
            }
            StudyAction::Revoke(WhichRater { which, rater }) => {
                let (study, rater) = find_rater(&which, &rater, console)?;
                tell(&study, shares::revoke(&study, rater)?, Shown::Nothing, console)?;
            }
            StudyAction::HandOn { which, from, raters } => {
                let (study, from) = find_rater(&which, &from, console)?;
                tell(&study, shares::hand_on(&study, from, &raters)?, Shown::LinksOf(&raters), console)?;
            }
            StudyAction::Archive(which) => {
                let study = find(&which, console)?;
                tell(&study, shares::archive(&study)?, Shown::Nothing, console)?;
            }
            StudyAction::Restore(which) => {
                let study = find(&which, console)?;
                tell(&study, shares::restore(&study)?, Shown::Nothing, console)?;
            }
        }
        Ok(Exit::Done)
    }
}

/// A study that selects its answers in another way has another purpose, and is no reason to warn.
fn warning_of_an_earlier_study(run: &RunFolder, selection: Selection) -> Option<Notice> {
    let is_open_and_alike = |study: Study| !study.is_archived && study.selection() == selection;
    let earlier = StudyFolder::all(run).into_iter().rfind(|folder| folder.study().is_ok_and(is_open_and_alike))?;
    let number = earlier.number;
    let which = format!("{} --study {number}", linked_runs::as_typed(run));
    Some(match selection {
        Selection::Random => StudyLine::EarlierStudy { number, which }.into(),
        _ => StudyLine::EarlierReview { number, which }.into(),
    })
}

/// A run without a study of its own has those that it was added to.
fn find(which: &WhichStudy, console: Console) -> Result<StudyFolder> {
    let run = RunFolder::new(&which.run);
    let own_studies = StudyFolder::all(&run);
    let has_its_own = !own_studies.is_empty();
    let studies = if has_its_own { own_studies } else { linked_runs::studies_for(&run) };
    let found = studies.into_iter().rfind(|study| which.study.is_none_or(|number| number == study.number));
    let study = found.with_context(|| StudyCommandRefusal::NoSuchStudy { run: which.run.clone() })?;
    if !has_its_own {
        console.note(&StudyLine::KeptElsewhere { number: study.number, run: linked_runs::as_typed(&study.run) });
    }
    Ok(study)
}

/// The study, and the rater's position in it.
fn find_rater(which: &WhichStudy, name: &str, console: Console) -> Result<(StudyFolder, usize)> {
    let study = find(which, console)?;
    let rater = shares::rater_called(&study.study()?, name)?;
    Ok((study, rater))
}

fn read_run(folder: &RunFolder, console: Console) -> Result<StoredRun> {
    let stored = folder.read()?;
    console.warn_of_all(&stored.damage);
    Ok(stored)
}

fn plan(run: &Path, effort: &Effort, console: Console) -> Result<()> {
    let folder = RunFolder::new(run);
    let source = Source { stored: read_run(&folder, console)?, folder };
    let Planned { plan, addition, warnings } = top_up_plan::plan(source, effort)?;
    if console.wants_json() {
        console.show_json(&PlanDocument { plan: &plan, warnings: &warnings });
    }
    for line in plan.lines() {
        console.show_beside_json(&line);
    }
    let run = shell::quoted(&run.display().to_string()).to_string();
    let (size, percent) = (plan.size, 100.0 * plan.overlap);
    console.show_beside_json(&match addition {
        None => StudyLine::HowToDraw { run, size, percent },
        Some(PlannedAddition { study, is_of_another_run }) => {
            let source = if is_of_another_run { format!(" --run {run}") } else { String::new() };
            let which = format!("{} --study {}{source}", linked_runs::as_typed(&study.run), study.number);
            StudyLine::HowToAdd { which, size, percent }
        }
    });
    console.warn_of_all(&warnings);
    Ok(())
}

fn add(flags: AddFlags, configured_names: Vec<String>, console: Console) -> Result<()> {
    let AddFlags { which, source, size, models, raters, overlap, blind_names: typed } = flags;
    let study = find(&which, console)?;
    let source = source.map(|path| Source::read(RunFolder::new(path))).transpose()?;
    let top_up = TopUp { raters, models, size, overlap, configured_names, blind_names: blind_names::as_meant(&typed)? };
    show(&study, top_up::add(&study, source, &top_up)?, Shown::Everything, console)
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
    show(study, Outcome { messages, warnings: merged.warnings }, Shown::Progress, console)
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

fn tell(study: &StudyFolder, message: Notice, shown: Shown, console: Console) -> Result<()> {
    show(study, Outcome::saying(message), shown, console)
}

/// Shows the study's progress, and then what was done to it.
fn show(study: &StudyFolder, mut outcome: Outcome, shown: Shown, console: Console) -> Result<()> {
    let progress = organise::progress(study)?;
    outcome.warnings.extend(study.warning_of(&progress.damaged_lines));
    if console.wants_json() {
        let Outcome { messages, warnings } = &outcome;
        console.show_json(&StudyDocument { progress: &progress, messages, warnings });
    } else {
        show_study(progress, shown, console);
    }
    for message in &outcome.messages {
        console.note(message);
    }
    console.warn_of_all(&outcome.warnings);
    Ok(())
}

fn show_study(progress: StudyProgress, shown: Shown, console: Console) {
    match shown {
        Shown::Everything => {
            show_title(&progress, console);
            masked_names::show(&progress.masked, progress.answers, console);
        }
        Shown::Progress | Shown::LinksOf(_) => show_title(&progress, console),
        Shown::Nothing => return,
    }
    let mut columns = vec![("rater", "评分者"), ("rated", "已评"), ("skipped", "已跳过"), ("link", "专属链接")];
    if matches!(shown, Shown::Progress) {
        columns.pop();
    }
    let mut raters = progress.raters;
    if let Shown::LinksOf(names) = shown {
        raters.retain(|rater| names.iter().any(|name| name.trim() == rater.name));
    }
    let rows = raters.into_iter().map(|rater| {
        let link = rater.link.unwrap_or_else(|| console.choose("revoked", "已撤销"));
        let cells = [rater.name, format!("{}/{}", rater.rated, rater.total), rater.skipped.to_string(), link];
        cells[..columns.len()].to_vec()
    });
    console.show_table(console.headings(&columns), rows);
    if let Some(review) = progress.review.filter(|review| review.rated() > 0) {
        for line in report::review_in_words(&review, &bundled_strings(console)) {
            console.show(&line);
        }
    }
}

fn show_title(progress: &StudyProgress, console: Console) {
    let (number, answers) = (progress.number, progress.answers);
    console.show(&if progress.archived {
        StudyLine::ArchivedTitle { number, answers }
    } else {
        StudyLine::Title { number, answers }
    });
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
            en_if_one: (answers, "Study {number}, of {answers} answer"),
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
        HowToAdd { which: String, size: usize, percent: f64 } => {
            en: "To add it: clinjudge study add {which} --size {size} --overlap {percent:.0}%",
            zh: "按此方案追加：clinjudge study add {which} --size {size} --overlap {percent:.0}%",
        }
        KeptElsewhere { number: u32, run: String } => {
            en: "This run was added to study {number} of {run}.",
            zh: "此评测已追加到 {run} 的评分任务 {number} 中。",
        }
        RatingsWritten { answers: usize, path: PathBuf } => {
            en: "Wrote the ratings of {answers} answers to {path}. `clinjudge agree --human` reads it in any run.",
            en_if_one: (answers, "Wrote the ratings of {answers} answer to {path}. `clinjudge agree --human` reads it \
                 in any run."),
            zh: "已将 {answers} 个回答的评分写入 {path}。在任何评测中都可用 `clinjudge agree --human` 读入。",
        }
        EarlierStudy { number: u32, which: String } => {
            en: "this run already has study {number}, whose links still work; this is a further one, with links of \
                 its own. `clinjudge study show {which}` shows the earlier links, and `clinjudge study add {which}` \
                 adds answers or raters to that study",
            zh: "此评测已有评分任务 {number}，它的链接仍然有效；刚才新建的是另一个任务，链接也不同。\
                 `clinjudge study show {which}` 可查看原有的链接，`clinjudge study add {which}` 可向原任务追加回答或评分者",
        }
        EarlierReview { number: u32, which: String } => {
            en: "this run already has study {number}, whose links still work; this is a further one, with links of \
                 its own. `clinjudge study show {which}` shows the earlier links",
            zh: "此评测已有评分任务 {number}，它的链接仍然有效；刚才新建的是另一个任务，链接也不同。\
                 `clinjudge study show {which}` 可查看原有的链接",
        }
        Created => {
            en: "The links work under `clinjudge serve`; `study export` writes workbooks.",
            zh: "运行 `clinjudge serve` 后即可打开这些链接；`study export` 可导出表格。",
        }
        Exported { workbooks: usize, folder: PathBuf } => {
            en: "Wrote {workbooks} workbooks to {folder}.",
            en_if_one: (workbooks, "Wrote {workbooks} workbook to {folder}."),
            zh: "已将 {workbooks} 份表格写入 {folder}。",
        }
        ReviewImported { answers: usize, changed: usize } => {
            en: "Read {answers} rated answers, {changed} of them new or changed. The run's report now has them.",
            en_if_one: (answers, "Read {answers} rated answer ({changed} new or changed). The report now has it."),
            zh: "已读入 {answers} 个已评的回答，其中 {changed} 个是新增或有改动的。评测报告已随之更新。",
        }
        Imported { answers: usize, changed: usize } => {
            en: "Read {answers} rated answers, {changed} of them new or changed. `clinjudge agree --run` uses them.",
            en_if_one: (answers, "Read {answers} rated answer ({changed} new or changed). `clinjudge agree --run` \
                 uses it."),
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
