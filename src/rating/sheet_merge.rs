//! Merges returned sheets into a study's ratings, cell by cell. A sheet never undoes what was said after it.

use std::time::SystemTime;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::questions::{self, RatingQuestion};
use super::ratings::{AnswerState, Rating, RatingLine};
use super::returned_sheets::{self, RatingCell, SheetRating};
use super::shares;
use super::sheet_faults::SheetFaults;
use super::sheet_origin::{SavedAt, SheetOrigin};
use super::study::{Assignment, BlindedAnswer, Study};
use super::study_folder::StudyFolder;
use crate::domain::notice::{CaseText, Listed, Notice, Result, kinds};
use crate::input::InputFile;
use crate::output::strings::Strings;
use crate::settings::assets::Assets;
use crate::store::clock::now;

const LONGEST_QUOTE: usize = 20;
const RATERS_LISTED: usize = 8;

pub struct ReturnedFile {
    pub file: InputFile,
    /// When it was last written, if it is on this machine's disk.
    pub written: Option<SystemTime>,
}

/// What to do with a cell whose rating has changed since the sheet was exported or saved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnConflict {
    PassOver,
    Overwrite,
}

/// What came of reading sheets back.
#[derive(Default)]
pub struct Merged {
    /// How many answers the sheets rate. One that a rater has in several sheets counts once.
    pub rated: usize,
    /// How many of those ratings are new or changed.
    pub changed: usize,
    /// The ids of the rows with a cell that was passed over.
    pub passed_over: Vec<String>,
    /// A line for each file, and one for each row that replaced something.
    pub messages: Vec<Notice>,
    /// A line for each row that was passed over.
    pub warnings: Vec<Notice>,
}

/// One of the ratings that a rater has given an answer over time.
struct Step {
    /// The number of ratings that the rater had saved before it, of any answer.
    earlier_saves: usize,
    line: RatingLine,
}

struct Merger<'a> {
    study: &'a Study,
    blinded: &'a [BlindedAnswer],
    strings: &'a Strings,
    on_conflict: OnConflict,
    steps: FxHashMap<Assignment, Vec<Step>>,
    saves_by_rater: Vec<usize>,
    new_lines: Vec<RatingLine>,
    merged: Merged,
}

/// Stores all of the files' ratings or none.
pub fn import(
    folder: &StudyFolder,
    files: &[ReturnedFile],
    on_conflict: OnConflict,
    assets: &Assets,
) -> Result<Merged> {
    let mut locked = folder.lock()?;
    let study = &locked.study;
    shares::check_is_open(study)?;
    let mut merger = Merger {
        study,
        blinded: &folder.all_blinded(study)?,
        strings: &Strings::load(study.language, &assets.report_files()?)?,
        on_conflict,
        steps: FxHashMap::default(),
        saves_by_rater: vec![0; study.raters.len()],
        new_lines: Vec::new(),
        merged: Merged::default(),
    };
    for line in folder.history(study)? {
        merger.add_step(line);
    }
    let mut faults = SheetFaults::default();
    let mut rated = FxHashSet::default();
    for returned in files {
        match returned_sheets::read(&returned.file, study, merger.blinded, merger.strings, &mut faults) {
            Ok(ratings) if faults.is_empty() => {
                rated.extend(ratings.iter().map(|said| said.rating.assignment()));
                merger.merge_file(returned, &ratings);
            }
            Ok(_) => {}
            Err(refusal) => faults.add(returned_sheets::naming_its_study(refusal, &returned.file, folder)),
        }
    }
    faults.refuse_if_any()?;
    let Merger { new_lines, mut merged, .. } = merger;
    merged.rated = rated.len();
    merged.changed = FxHashSet::from_iter(new_lines.iter().map(|line| line.rating.assignment())).len();
    locked.append(&new_lines)?;
    if !merged.passed_over.is_empty() {
        merged.warnings.push(MergeLine::HowToOverwrite.into());
    }
    Ok(merged)
}

impl Merger<'_> {
    fn add_step(&mut self, line: RatingLine) {
        let saves = &mut self.saves_by_rater[line.rating.rater];
        self.steps.entry(line.rating.assignment()).or_default().push(Step { earlier_saves: *saves, line });
        *saves += 1;
    }

    fn latest(&self, assignment: Assignment) -> Rating {
        let last_step = self.steps.get(&assignment).and_then(|steps| steps.last());
        last_step.map_or_else(|| Rating::blank(assignment), |step| step.line.rating.clone())
    }

    fn merge_file(&mut self, returned: &ReturnedFile, ratings: &[SheetRating]) {
        let file = returned.file.name.clone();
        if ratings.is_empty() {
            self.merged.warnings.push(MergeLine::NothingIsFilled { file }.into());
            return;
        }
        let saved = SavedAt::of(&returned.file.bytes, returned.written);
        let (first_message, lines_before) = (self.merged.messages.len(), self.new_lines.len());
        let mut raters = IndexSet::new();
        let mut half_filled = 0;
        for said in ratings {
            self.merge_rating(said, SheetOrigin { export: said.export, saved }, &file);
            let Assignment { rater, answer } = said.rating.assignment();
            raters.insert(&self.study.raters[rater].name);
            let latest = self.latest(said.rating.assignment());
            if AnswerState::of(Some(&latest), &self.study.answers[answer]) == AnswerState::Open {
                half_filled += 1;
            }
        }

        let (rated, changed) = (ratings.len(), self.new_lines.len() - lines_before);
        if half_filled > 0 {
            self.merged.warnings.push(MergeLine::HalfFilled { file: file.clone(), count: half_filled }.into());
        }
        let line = MergeLine::FileWasRead { file, raters: Listed::first(RATERS_LISTED, raters), rated, changed };
        self.merged.messages.insert(first_message, line.into());
    }

    fn merge_rating(&mut self, said: &SheetRating, origin: SheetOrigin, file: &str) {
        let earlier = self.latest(said.rating.assignment());
        let asked = questions::for_answer(&self.study.rubric, &self.blinded[earlier.answer], self.strings);
        let mut rating = earlier.clone();
        for row in &said.rows {
            let mut replaced = Vec::new();
            let mut passed_over = Vec::new();
            for cell in &row.cells {
                if cell.is_alike_in(&rating, &said.rating) {
                    continue;
                }
                let title = self.title_of(cell, &asked);
                let (old, new) = (self.text_of(cell, &rating, &asked), self.text_of(cell, &said.rating, &asked));
                if self.on_conflict == OnConflict::PassOver && self.is_overtaken(cell, &said.rating, origin) {
                    passed_over.push(CellLine::Kept { title, old, new });
                    continue;
                }
                if !cell.is_alike_in(&rating, &Rating::default()) {
                    replaced.push(CellLine::Replaced { title, old, new });
                }
                cell.copy(&said.rating, &mut rating);
            }
            let place = Notice::from(row.place.in_file(file));
            if !replaced.is_empty() {
                let line = MergeLine::RowReplaces { place: place.clone(), cells: Listed::all(replaced) };
                self.merged.messages.push(line.into());
            }
            if !passed_over.is_empty() {
                self.merged.passed_over.push(row.id.clone());
                self.merged.warnings.push(MergeLine::RowPassedOver { place, cells: Listed::all(passed_over) }.into());
            }
        }
        if rating != earlier {
            let line = RatingLine { rating: Rating { at: now(), ..rating }, sheet: Some(origin) };
            self.new_lines.push(line.clone());
            self.add_step(line);
        }
    }

    /// Whether the cell has changed in a way that the sheet cannot know of.
    fn is_overtaken(&self, cell: &RatingCell, said: &Rating, origin: SheetOrigin) -> bool {
        let blank = Rating::default();
        let mut before = &blank;
        for Step { earlier_saves, line } in self.steps.get(&said.assignment()).into_iter().flatten() {
            let is_later = match (line.sheet, origin.export) {
                (Some(other), export) if other.export == export => other.saved.is_after(origin.saved),
                (_, Some(export)) => *earlier_saves >= export,
                (_, None) => true,
            };
            // A sheet that names no export is known to be old only by saying what was replaced here.
            let concerns_it = origin.export.is_some() || cell.is_alike_in(before, said);
            if is_later && concerns_it && !cell.is_alike_in(before, &line.rating) {
                return true;
            }
            before = &line.rating;
        }
        false
    }

    fn title_of(&self, cell: &RatingCell, asked: &[RatingQuestion]) -> CaseText {
        let title: &str = match cell {
            RatingCell::Score { name } => {
                question_called(name, asked).map_or(name.as_str(), |question| &question.title)
            }
            RatingCell::Harm => self.strings.get("sheet_harm"),
            RatingCell::WrongReference => self.strings.get("sheet_wrong_reference"),
            RatingCell::Comment => self.strings.get("sheet_comment"),
        };
        CaseText::new(title, LONGEST_QUOTE)
    }

    /// What the cell would hold in a sheet of this rating.
    fn text_of(&self, cell: &RatingCell, rating: &Rating, asked: &[RatingQuestion]) -> CaseText {
        let flag = |is_set: bool| self.strings.owned(if is_set { "sheet_yes" } else { "sheet_no" });
        let text = match cell {
            RatingCell::Score { name } => {
                let score = rating.scores.get(name).copied();
                let mut choices = question_called(name, asked).into_iter().flat_map(|question| &question.choices);
                match choices.find(|choice| Some(choice.value) == score) {
                    Some(choice) => choice.label.clone(),
                    None => score.map(|score| score.to_string()).unwrap_or_default(),
                }
            }
            RatingCell::Harm => flag(rating.harm),
            RatingCell::WrongReference => flag(rating.wrong_reference),
            RatingCell::Comment => rating.comment.clone(),
        };
        CaseText::new(&text, LONGEST_QUOTE)
    }
}

fn question_called<'a>(name: &str, asked: &'a [RatingQuestion]) -> Option<&'a RatingQuestion> {
    asked.iter().find(|question| question.name == name)
}

kinds! {
    enum CellLine {
        Replaced { title: CaseText, old: CaseText, new: CaseText } => {
            en: "{title} from `{old}` to `{new}`",
            zh: "“{title}”由 `{old}` 改为 `{new}`",
        }
        Kept { title: CaseText, old: CaseText, new: CaseText } => {
            en: "{title} stays `{old}` (the sheet has `{new}`)",
            zh: "“{title}”仍为 `{old}`（表格中是 `{new}`）",
        }
    }
}

kinds! {
    enum MergeLine {
        FileWasRead { file: String, raters: Listed, rated: usize, changed: usize } => {
            en: "{file} was read ({raters}): it rates {rated} answers, {changed} of them new or changed.",
            en_if_one: (rated, "{file} was read ({raters}): it rates {rated} answer ({changed} new or changed)."),
            zh: "已读入 {file}（{raters}）：评了 {rated} 个回答，其中 {changed} 个是新增或有改动的。",
        }
        RowReplaces { place: Notice, cells: Listed<CellLine> } => {
            en: "{place} changes {cells}.",
            zh: "{place}：{cells}。",
        }
        RowPassedOver { place: Notice, cells: Listed<CellLine> } => {
            en: "{place} was passed over, because the rating has changed since this sheet: {cells}.",
            zh: "{place}已跳过，因为这条评分在此表格之后又有改动：{cells}。",
        }
        HowToOverwrite => {
            en: "If the sheets are right in the rows that were passed over, import them again with --overwrite.",
            zh: "如果被跳过的行应以表格为准，请加上 --overwrite 重新导入。",
            service: {
                settings: [Overwrite],
                en: "If the sheets are right in the rows that were passed over, upload them again with {Overwrite}.",
                zh: "如果被跳过的行应以表格为准，请选用 {Overwrite} 后重新上传。",
            },
        }
        HalfFilled { file: String, count: usize } => {
            en: "{file}: {count} answers lack some of their scores, and stay open.",
            en_if_one: (count, "{file}: {count} answer lacks some of its scores, and stays open."),
            zh: "{file}：有 {count} 个回答的分数没有填全，仍算作未评。",
        }
        NothingIsFilled { file: String } => {
            en: "{file} holds no rating: none of its rows is filled in. Is it the copy that the rater saved?",
            zh: "{file} 中没有任何评分：各行都未填写。请确认它是评分者保存后的那一份。",
        }
    }
}
