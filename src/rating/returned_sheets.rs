//! A study's sheets as raters return them: sorted, partly filled, or saved in another form.

use std::fmt;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::questions::{self, RatingQuestion};
use super::ratings::{LONGEST_COMMENT, Rating};
use super::study::{Assignment, BlindedAnswer, Study};
use crate::domain::notice::{CaseText, Context, Result, Wording, Words, bail, ensure, kinds};
use crate::input::{Column, InputFile, Place, Row};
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

/// An answer whose cells are all blank is left out.
pub fn read(file: &InputFile, study: &Study, blinded: &[BlindedAnswer], strings: &Strings) -> Result<Vec<SheetRating>> {
    ensure!(!file.bytes.is_empty(), SheetRefusal::SheetIsEmpty { file: file.name.clone() });
    let assignments = assignments_by_row_id(study);
    let mut found: IndexMap<Assignment, SheetRating> = IndexMap::new();
    let mut seen_rows = FxHashSet::default();
    file.for_each_row(&[&ID, &FINDING, &HARM, &WRONG_REFERENCE, &COMMENT], |row| {
        let id = row.required(&ID)?.to_lowercase();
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
        let mut cells = said.read_scores(row, &asked)?;
        cells.extend(said.read_remarks(row)?);
        if !cells.is_empty() {
            said.rows.push(SheetRow { id: id.clone(), place: row.place.clone(), cells });
        }
        Ok(())
    })?;
    Ok(found.into_values().filter(|said| !said.rows.is_empty()).collect())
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
    fn read_scores(&mut self, row: &Row, asked: &[RatingQuestion]) -> Result<Vec<RatingCell>> {
        let mut cells = Vec::new();
        for question in asked {
            let Some(text) = score_cell(row, question)? else { continue };
            let score = question.read(&text).with_context(|| SheetRefusal::ScoreNotAllowed {
                question: CaseText::new(&question.title, LONGEST_QUOTED_CELL),
                cell: excerpt(&text, LONGEST_QUOTED_CELL),
                allowed: question.allowed(),
            })?;
            self.rating.scores.insert(question.name.clone(), score);
            cells.push(RatingCell::Score { name: question.name.clone() });
        }
        Ok(cells)
    }

    /// An answer can have several rows, whose flags and comments add up.
    fn read_remarks(&mut self, row: &Row) -> Result<Vec<RatingCell>> {
        let mut cells = Vec::new();
        let Rating { harm, wrong_reference, .. } = &mut self.rating;
        for (column, flag, cell) in
            [(&HARM, harm, RatingCell::Harm), (&WRONG_REFERENCE, wrong_reference, RatingCell::WrongReference)]
        {
            let written = flag_cell(row, column)?;
            *flag |= written == FlagCell::Yes;
            if written != FlagCell::Blank {
                cells.push(cell);
            }
        }
        if let Some(comment) = row.text(&COMMENT)? {
            self.rating.comment = format!("{}\n{comment}", self.rating.comment).trim().to_owned();
            cells.push(RatingCell::Comment);
        }
        ensure!(!self.rating.has_too_long_a_comment(), SheetRefusal::CommentTooLong { longest: LONGEST_COMMENT });
        Ok(cells)
    }
}

fn score_cell(row: &Row, question: &RatingQuestion) -> Result<Option<String>> {
    let field = if question.dimension.is_some() {
        let by_title_or_name = row.named(&loose(&question.title)).or_else(|| row.named(&loose(&question.name)));
        by_title_or_name.ok_or_else(|| row.lacks_named(&question.title))?
    } else {
        row.field(&FINDING)?.ok_or_else(|| row.lacks(&FINDING))?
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

kinds! {
    enum SheetRefusal {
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
