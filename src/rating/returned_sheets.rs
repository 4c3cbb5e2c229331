//! A study's sheets as raters return them: sorted, partly filled, or saved in another form.

use std::fmt;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::questions::{self, RatingQuestion};
use super::ratings::{LONGEST_COMMENT, Rating};
use super::study::{Assignment, BlindedAnswer, Study};
use crate::domain::notice::{CaseText, Context, Result, Wording, Words, bail, ensure, kinds};
use crate::input::{Column, InputFile, Row};
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

const ID: Column = Column(&["row_id", "行编号"]);
const FINDING: Column = Column(&["finding", "判定"]);
const HARM: Column = Column(&["harmful", "有害"]);
const WRONG_REFERENCE: Column = Column(&["reference_is_wrong", "参考答案有误"]);
const COMMENT: Column = Column(&["comment", "备注"]);

/// A refusal quotes at most this many characters of a cell.
const LONGEST_QUOTED_CELL: usize = 20;
const LONGEST_QUOTED_ID: usize = 30;

/// What a sheet says of one answer. A blank cell says nothing, which differs from saying no.
pub struct SheetRating {
    /// It has no time.
    pub rating: Rating,
    denies_harm: bool,
    denies_wrong_reference: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum FlagCell {
    Yes,
    No,
    Blank,
}

pub fn read(file: &InputFile, study: &Study, blinded: &[BlindedAnswer], strings: &Strings) -> Result<Vec<SheetRating>> {
    let assignments = assignments_by_row_id(study);
    let mut found: IndexMap<Assignment, SheetRating> = IndexMap::new();
    let mut seen_ids = FxHashSet::default();
    file.for_each_row(&[&ID, &FINDING, &HARM, &WRONG_REFERENCE, &COMMENT], |row| {
        let id = row.required(&ID)?.to_lowercase();
        let (answer_id, point) = match id.split_once('-') {
            Some((answer_id, point)) => (answer_id, Some(point)),
            None => (id.as_str(), None),
        };
        let unknown = || SheetRefusal::UnknownRowId { id: excerpt(&id, LONGEST_QUOTED_ID) };
        let assignment = *assignments.get(answer_id).with_context(unknown)?;
        let rater = &study.raters[assignment.rater];
        ensure!(!rater.is_revoked, SheetRefusal::RaterIsRevoked { rater: rater.name.clone() });
        let is_new = seen_ids.insert(id.clone());
        ensure!(is_new, SheetRefusal::RowIdTwice { id: id.clone() });

        let mut asked = questions::for_answer(&study.rubric, &blinded[assignment.answer], strings);
        if let Some(point) = point {
            asked.retain(|question| question.name == point);
        }
        let said = found.entry(assignment).or_insert_with(|| SheetRating::blank(assignment));
        said.read_scores(row, &asked)?;
        said.read_remarks(row)
    })?;
    Ok(found.into_values().filter(|said| !said.rating.is_skipped() || said.rating.has_a_remark()).collect())
}

fn assignments_by_row_id(study: &Study) -> FxHashMap<String, Assignment> {
    let mut assignments = FxHashMap::default();
    for (position, rater) in study.raters.iter().enumerate() {
        for &answer in &rater.order {
            assignments.insert(rater.row_id(answer), Assignment { rater: position, answer });
        }
    }
    assignments
}

impl SheetRating {
    fn blank(assignment: Assignment) -> Self {
        Self { rating: Rating::blank(assignment), denies_harm: false, denies_wrong_reference: false }
    }

    pub fn denies_a_flag(&self) -> bool {
        self.denies_harm || self.denies_wrong_reference
    }

    /// The earlier rating, with what the sheet says in place of what it said.
    pub fn laid_over(&self, earlier: &Rating) -> Rating {
        let said = &self.rating;
        let mut merged = earlier.clone();
        merged.scores.extend(said.scores.clone());
        merged.harm = said.harm || (earlier.harm && !self.denies_harm);
        merged.wrong_reference = said.wrong_reference || (earlier.wrong_reference && !self.denies_wrong_reference);
        if !said.comment.is_empty() {
            merged.comment.clone_from(&said.comment);
        }
        merged
    }

    fn read_scores(&mut self, row: &Row, asked: &[RatingQuestion]) -> Result<()> {
        for question in asked {
            let Some(text) = score_cell(row, question)? else { continue };
            let score = question.read(&text).with_context(|| SheetRefusal::ScoreNotAllowed {
                question: CaseText::new(&question.title, LONGEST_QUOTED_CELL),
                cell: excerpt(&text, LONGEST_QUOTED_CELL),
                allowed: question.allowed(),
            })?;
            self.rating.scores.insert(question.name.clone(), score);
        }
        Ok(())
    }

    /// An answer can have several rows, whose flags and comments add up.
    fn read_remarks(&mut self, row: &Row) -> Result<()> {
        match flag_cell(row, &HARM)? {
            FlagCell::Yes => self.rating.harm = true,
            FlagCell::No => self.denies_harm = true,
            FlagCell::Blank => {}
        }
        match flag_cell(row, &WRONG_REFERENCE)? {
            FlagCell::Yes => self.rating.wrong_reference = true,
            FlagCell::No => self.denies_wrong_reference = true,
            FlagCell::Blank => {}
        }
        let comment = row.text(&COMMENT)?.unwrap_or_default();
        self.rating.comment = format!("{}\n{comment}", self.rating.comment).trim().to_owned();
        ensure!(!self.rating.has_too_long_a_comment(), SheetRefusal::CommentTooLong { longest: LONGEST_COMMENT });
        Ok(())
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

fn flag_cell(row: &Row, column: &Column) -> Result<FlagCell> {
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
        UnknownRowId { id: String } => {
            en: "the id `{id}` is of no row of this study; restore it",
            zh: "行编号 `{id}` 不属于此评分任务；请恢复原来的编号",
        }
        RaterIsRevoked { rater: String } => {
            en: "{rater} has been revoked, so their ratings are no longer taken",
            zh: "评分者 {rater} 已被撤销，不再接收其评分",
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
