//! A study's sheets as raters return them: sorted, partly filled, or saved in another form.

use std::fmt;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::linked_runs;
use super::questions::{self, RatingQuestion};
use super::ratings::{LONGEST_COMMENT, Rating};
use super::sheet_faults::SheetFaults;
use super::study::{Assignment, BlindedAnswer, Study};
use super::study_folder::StudyFolder;
use crate::domain::notice::{CaseText, Context, FrontEnd, Refusal, Result, Wording, Words, bail, ensure, kinds};
use crate::domain::rubric::RubricKind;
use crate::input::{Column, HeaderRefusal, InputFile, Place, Row};
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

const ID: Column = Column(&["row_id", "行编号"]);
const FINDING: Column = Column(&["finding", "判定"]);
pub const HARM: Column = Column(&["harmful", "有害"]);
pub const WRONG_REFERENCE: Column = Column(&["reference_is_wrong", "参考答案有误"]);
pub const COMMENT: Column = Column(&["comment", "备注"]);

/// A refusal quotes at most this many characters of a cell.
const LONGEST_QUOTED_CELL: usize = 20;
const LONGEST_QUOTED_ID: usize = 30;

/// In a row's id, this stands between the answer's own id and the export's number.
pub const BEFORE_THE_EXPORT: char = 'v';

/// What a sheet says of one answer.
pub struct SheetRating {
    /// It has no time, and only the cells that the rows list are meant.
    pub rating: Rating,
    pub export: Option<usize>,
    pub rows: Vec<SheetRow>,
}

pub struct SheetRow {
    pub id: String,
    pub place: Place,
    /// The cells that are filled in. A blank one says nothing, which differs from saying no.
    pub cells: Vec<RatingCell>,
}

/// One part of a rating.
pub enum RatingCell {
    Score { name: String },
    Harm,
    WrongReference,
    Comment,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FlagCell {
    Yes,
    No,
    Blank,
}

/// The parts of a row's id, such as `r0a1b2c3d4e5fv7-2`.
struct RowId<'a> {
    answer: &'a str,
    export: Option<usize>,
    point: Option<&'a str>,
}

/// An answer whose cells are all blank is left out. Wrong cells go to `faults`, and the reading goes on.
pub fn read(
    file: &InputFile,
    study: &Study,
    blinded: &[BlindedAnswer],
    strings: &Strings,
    faults: &mut SheetFaults,
) -> Result<Vec<SheetRating>> {
    ensure!(!file.bytes.is_empty(), SheetRefusal::SheetIsEmpty { file: file.name.clone() });
    let assignments = assignments_by_row_id(study);
    let mut found: IndexMap<Assignment, SheetRating> = IndexMap::new();
    let mut seen_rows = FxHashSet::default();
    let mut has_ids = true;
    let outcome = file.for_each_row(&[&ID, &FINDING, &HARM, &WRONG_REFERENCE, &COMMENT], |row| {
        has_ids = row.has(&ID) || !found.is_empty();
        let id = row.text(&ID)?.context(SheetRefusal::RowWithoutAnId)?.to_lowercase();
        let unknown = || SheetRefusal::UnknownRowId { id: excerpt(&id, LONGEST_QUOTED_ID) };
        let RowId { answer, export, point } = RowId::parse(&id).with_context(unknown)?;
        let assignment = *assignments.get(answer).with_context(unknown)?;
        let rater = &study.raters[assignment.rater];
        // Handing a share on ends the link, but what the rater had filled in by then is still wanted.
        let is_taken = !rater.is_revoked || !rater.handed_on.is_empty();
        ensure!(is_taken, SheetRefusal::RaterIsRevoked { rater: rater.name.clone() });
        let is_new = seen_rows.insert((assignment, point.map(str::to_owned)));
        ensure!(is_new, SheetRefusal::RowIdTwice { id: id.clone() });

        let mut asked = questions::for_answer(&study.rubric, &blinded[assignment.answer], strings);
        if let Some(point) = point {
            asked.retain(|question| question.name == point);
            ensure!(!asked.is_empty(), unknown());
        }
        let blank = || SheetRating { rating: Rating::blank(assignment), export, rows: Vec::new() };
        let said = found.entry(assignment).or_insert_with(blank);
        let mut report = |fault: Refusal| faults.add(fault.context(row.place.clone()).context(file.as_context()));
        let mut cells = said.read_scores(row, &asked, &mut report)?;
        cells.extend(said.read_remarks(row, &mut report)?);
        if study.rubric.kind == RubricKind::Safety {
            cells.extend(said.take_a_tick_for_the_answer(&asked));
        }
        if !cells.is_empty() {
            said.rows.push(SheetRow { id: id.clone(), place: row.place.clone(), cells });
        }
        Ok(())
    });
    if let Err(refusal) = outcome {
        let has_no_header = matches!(refusal.find(), Some(HeaderRefusal::NoHeader { .. }));
        ensure!(has_ids && !has_no_header, SheetRefusal::NoRatingWorkbook { file: file.name.clone() });
        return Err(refusal);
    }
    Ok(found.into_values().filter(|said| !said.rows.is_empty()).collect())
}

/// Where a sheet was refused by the study in `folder` for being another one's, this says whose it is.
pub fn naming_its_study(refusal: Refusal, file: &InputFile, folder: &StudyFolder) -> Refusal {
    let Some(SheetRefusal::UnknownRowId { id }) = refusal.find() else { return refusal };
    let answer = RowId::parse(id).map(|id| id.answer.to_owned()).unwrap_or_default();
    let has_the_row = |other: &StudyFolder| {
        !other.is_the_same_as(folder)
            && other.study().is_ok_and(|own| assignments_by_row_id(&own).contains_key(&answer))
    };
    let Some(other) = linked_runs::studies_for(&folder.run).into_iter().find(has_the_row) else { return refusal };
    let run = RunName { typed: linked_runs::as_typed(&other.run), title: other.run.title() };
    Refusal::new(SheetRefusal::OfAnotherStudy { file: file.name.clone(), study: other.number, run })
}

fn assignments_by_row_id(study: &Study) -> FxHashMap<String, Assignment> {
    let mut assignments = FxHashMap::default();
    for (position, rater) in study.raters.iter().enumerate() {
        for &answer in rater.order.iter().chain(&rater.handed_on) {
            assignments.insert(rater.row_id(answer), Assignment { rater: position, answer });
        }
    }
    assignments
}

impl<'a> RowId<'a> {
    fn parse(id: &'a str) -> Option<Self> {
        let (of_the_answer, point) = match id.split_once('-') {
            Some((of_the_answer, point)) => (of_the_answer, Some(point)),
            None => (id, None),
        };
        Some(match of_the_answer.split_once(BEFORE_THE_EXPORT) {
            Some((answer, export)) => Self { answer, export: Some(export.parse().ok()?), point },
            None => Self { answer: of_the_answer, export: None, point },
        })
    }
}

impl RatingCell {
    pub fn is_alike_in(&self, one: &Rating, other: &Rating) -> bool {
        match self {
            Self::Score { name } => one.scores.get(name) == other.scores.get(name),
            Self::Harm => one.harm == other.harm,
            Self::WrongReference => one.wrong_reference == other.wrong_reference,
            Self::Comment => one.comment == other.comment,
        }
    }

    pub fn copy(&self, from: &Rating, to: &mut Rating) {
        match self {
            Self::Score { name } => to.scores.extend(from.scores.get(name).map(|&score| (name.clone(), score))),
            Self::Harm => to.harm = from.harm,
            Self::WrongReference => to.wrong_reference = from.wrong_reference,
            Self::Comment => to.comment.clone_from(&from.comment),
        }
    }
}

impl SheetRating {
    /// Where harm is the one question, a yes in the box that other studies' sheets have for harm answers it.
    fn take_a_tick_for_the_answer(&mut self, asked: &[RatingQuestion]) -> Option<RatingCell> {
        let name = &asked.first()?.name;
        if !self.rating.harm || self.rating.scores.contains_key(name) {
            return None;
        }
        self.rating.scores.insert(name.clone(), 1.0);
        Some(RatingCell::Score { name: name.clone() })
    }

    fn read_scores(
        &mut self,
        row: &Row,
        asked: &[RatingQuestion],
        report: &mut impl FnMut(Refusal),
    ) -> Result<Vec<RatingCell>> {
        let mut cells = Vec::new();
        for question in asked {
            let Some(text) = score_cell(row, question)? else { continue };
            let Some(score) = question.read(&text) else {
                report(Refusal::new(SheetRefusal::ScoreNotAllowed {
                    question: CaseText::new(&question.title, LONGEST_QUOTED_CELL),
                    cell: excerpt(&text, LONGEST_QUOTED_CELL),
                    allowed: question.allowed(),
                }));
                continue;
            };
            self.rating.scores.insert(question.name.clone(), score);
            cells.push(RatingCell::Score { name: question.name.clone() });
        }
        Ok(cells)
    }

    /// An answer can have several rows, whose flags and comments add up.
    fn read_remarks(&mut self, row: &Row, report: &mut impl FnMut(Refusal)) -> Result<Vec<RatingCell>> {
        let mut cells = Vec::new();
        let Rating { harm, wrong_reference, .. } = &mut self.rating;
        for (column, flag, cell) in
            [(&HARM, harm, RatingCell::Harm), (&WRONG_REFERENCE, wrong_reference, RatingCell::WrongReference)]
        {
            let written = flag_cell(row, column).unwrap_or_else(|fault| {
                report(fault);
                FlagCell::Blank
            });
            *flag |= written == FlagCell::Yes;
            if written != FlagCell::Blank {
                cells.push(cell);
            }
        }
        if let Some(comment) = row.text(&COMMENT)? {
            self.rating.comment = format!("{}\n{comment}", self.rating.comment).trim().to_owned();
            cells.push(RatingCell::Comment);
        }
        if self.rating.has_too_long_a_comment() {
            report(Refusal::new(SheetRefusal::CommentTooLong { longest: LONGEST_COMMENT }));
            self.rating.comment.clear();
        }
        Ok(cells)
    }
}

fn score_cell(row: &Row, question: &RatingQuestion) -> Result<Option<String>> {
    let field = if question.dimension.is_some() {
        let by_title_or_name = row.named(&loose(&question.title)).or_else(|| row.named(&loose(&question.name)));
        by_title_or_name.ok_or_else(|| row.lacks_named(&question.title))?
    } else {
        row.field(&FINDING)?.context(SheetRefusal::NoFindings)?
    };
    Ok(field.text()?.map(String::from))
}

pub fn flag_cell(row: &Row, column: &Column) -> Result<FlagCell> {
    let text = row.text(column)?.unwrap_or_default();
    match text.to_lowercase().as_str() {
        "yes" | "y" | "true" | "1" | "是" | "有" | "√" | "✓" => Ok(FlagCell::Yes),
        "no" | "n" | "false" | "0" | "否" | "无" => Ok(FlagCell::No),
        "" => Ok(FlagCell::Blank),
        _ => {
            let Column(names) = column;
            bail!(SheetRefusal::FlagIsNotYesOrNo {
                column: ColumnTitle { english: names[0], chinese: names[1] },
                cell: excerpt(&text, LONGEST_QUOTED_CELL),
            })
        }
    }
}

/// One of the sheet's own columns, which a Chinese sheet heads in Chinese.
#[derive(Debug, Clone)]
struct ColumnTitle {
    english: &'static str,
    chinese: &'static str,
}

impl Words for ColumnTitle {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(wording.choose(self.english, self.chinese))
    }
}

/// The command line knows a run by its folder, and the service by its title.
#[derive(Debug, Clone)]
struct RunName {
    typed: String,
    title: String,
}

impl Words for RunName {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if wording.front_end == FrontEnd::CommandLine { &self.typed } else { &self.title })
    }
}

kinds! {
    enum SheetRefusal {
        NoRatingWorkbook { file: String } => {
            en: "{file} is no rating workbook, since it has no column of row ids; take the one that was exported for \
                 the rater and filled in",
            zh: "{file} 不是评分表格（其中没有“行编号”一列）；请选择为评分者导出并已填写的那份表格",
        }
        OfAnotherStudy { file: String, study: u32, run: RunName } => {
            en: "{file} is a workbook of study {study}; read it with `clinjudge study import {run} --study {study}`",
            zh: "{file} 是评分任务 {study} 的表格；请用 `clinjudge study import {run} --study {study}` 读入",
            service: {
                en: "{file} is a workbook of study {study} of the run {run}; upload it there",
                zh: "{file} 是评测 {run} 中评分任务 {study} 的表格；请到该任务中上传",
            },
        }
        RowWithoutAnId => {
            en: "the row's id is blank; restore it, or remove the row",
            zh: "“行编号”为空；请恢复原来的编号，或删除该行",
        }
        NoFindings => {
            en: "the column `finding` is missing; restore it",
            zh: "缺少“判定”一列；请恢复",
        }
        SheetIsEmpty { file: String } => {
            en: "{file} is empty; ask the rater to save and send it again",
            zh: "{file} 是空文件；请评分者重新保存并发送",
        }
        UnknownRowId { id: String } => {
            en: "the id `{id}` is of no row of this study; restore it, or see if the workbook is another study's",
            zh: "行编号 `{id}` 不属于此评分任务；请恢复原来的编号，或确认表格是否属于另一个评分任务",
        }
        RaterIsRevoked { rater: String } => {
            en: "{rater} has been revoked, so their ratings are no longer taken; to take them, reissue their link",
            zh: "评分者 {rater} 已被撤销，不再接收其评分；如需接收，请先为其重发链接",
        }
        RowIdTwice { id: String } => {
            en: "the id {id} is there twice; keep one row",
            zh: "行编号 {id} 出现了两次；请只保留一行",
        }
        ScoreNotAllowed { question: CaseText, cell: String, allowed: String } => {
            en: "{question} is `{cell}`; write {allowed}, or leave it blank",
            zh: "“{question}”填的是 `{cell}`；请填写 {allowed}，或留空",
        }
        FlagIsNotYesOrNo { column: ColumnTitle, cell: String } => {
            en: "`{column}` is `{cell}`; write yes or no (是 or 否), or leave it blank",
            zh: "“{column}”填的是 `{cell}`；请填写“是”或“否”（yes 或 no），或留空",
        }
        CommentTooLong { longest: usize } => {
            en: "the comment is longer than {longest} characters; shorten it",
            zh: "备注超过了 {longest} 个字符；请缩短",
        }
    }
}
