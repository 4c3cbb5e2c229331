//! The columns of a ratings file that are known by name, and the cells that may hold scores.

use std::borrow::Cow;

use serde_json::Value;

use crate::domain::notice::Result;
use crate::input::columns::{MODEL, TASK, TURN};
use crate::input::format::column::Column;
use crate::input::format::field::Field;
use crate::input::format::known_formats::FormatFamily;
use crate::input::format::place::Place;
use crate::input::format::row::Row;
use crate::input::format::schema::RowSchema;

/// These names come before `id` in Label Studio's exports, where that is a number of its own.
pub const OWN_CASE: Column = Column(&[
    "case",
    "case_id",
    "病例",
    "病例编号",
    "病例号",
    "病例id",
    "item",
    "编号",
    "题号",
    "question_id",
    "sample_id",
    "item_id",
    "qid",
    "案例编号",
    "问题编号",
    "样本编号",
]);
pub const CASE: Column = Column(&[
    "case",
    "case_id",
    "病例",
    "病例编号",
    "病例号",
    "病例id",
    "id",
    "item",
    "编号",
    "题号",
    "question_id",
    "sample_id",
    "item_id",
    "qid",
    "案例编号",
    "问题编号",
    "样本编号",
]);
pub const RATER: Column = Column(&[
    "rater",
    "rater_id",
    "annotator",
    "judge",
    "doctor",
    "reviewer",
    "评分者",
    "评分人",
    "评分员",
    "评分医生",
    "评审",
    "评委",
    "医生",
    "专家",
    "标注者",
    "rater_name",
    "annotator_id",
    "evaluator",
    "grader",
    "评分者姓名",
    "评分人姓名",
    "医生姓名",
    "专家姓名",
    "评审专家",
    "评价者",
    "评价人",
    "评估者",
    "评估人",
    "打分人",
    "标注人",
    "标注员",
]);
/// This may be the rater's name or the patient's, so the rows have to settle it.
pub const PERSON: Column =
    Column(&["姓名", "名字", "name", "user", "username", "email", "用户名", "工号", "填写人", "提交人", "医师"]);
pub const REPEAT: Column = Column(&["repeat", "重复", "重复序号", "重复编号", "遍次", "第几遍"]);
pub const POINT: Column = Column(&["point"]);
pub const CLAIM: Column = Column(&["claim", "陈述"]);
pub const DIMENSION: Column = Column(&["dimension", "criterion", "维度", "评分维度", "指标"]);
pub const SCORE: Column = Column(&["score", "rating", "分数", "得分", "评分", "分值"]);
const SCORES: Column = Column(&["scores"]);
const JUDGES: Column = Column(&["judges"]);
pub const ANSWER: Column = Column(&["answer", "model_answer", "回答", "模型回答"]);
pub const REFERENCE: Column = Column(&["reference", "参考答案"]);
/// Only a table of ratings that a study exported has this column.
pub const ANSWER_HASH: Column = Column(&["answer_hash"]);
/// Why the row's rater gave its scores.
pub const REASON: Column =
    Column(&["comment", "comments", "reason", "note", "notes", "理由", "评语", "备注", "评分理由"]);
/// Columns that are known to hold no scores.
const OTHER: Column = Column(&[
    "question",
    "description",
    "title",
    "date",
    "time",
    "timestamp",
    "row",
    "index",
    "no",
    "unnamed_0",
    "index_level_0",
    "status",
    "protocol",
    "error",
    "judges",
    "cut_off",
    "问题",
    "序号",
    "日期",
    "时间",
    "提交答卷时间",
]);

const KNOWN: [&Column; 16] = [
    &CASE, &RATER, &MODEL, &TURN, &DIMENSION, &SCORE, &POINT, &CLAIM, &REPEAT, &TASK, &PERSON, &SCORES, &ANSWER,
    &REFERENCE, &REASON, &OTHER,
];

pub fn schema() -> RowSchema<'static> {
    RowSchema { known: &KNOWN, formats: Some(FormatFamily::Ratings), ..RowSchema::default() }
}

/// The name of the row's sheet, which is empty outside a workbook.
pub fn sheet_of<'a>(row: &'a Row) -> &'a str {
    match &row.place {
        Place::WorksheetRow { worksheet, .. } => worksheet.as_str(),
        _ => "",
    }
}

/// Whether the row has the column, and not only a `--column` for it that fits another sheet.
pub fn has(row: &Row, column: &Column) -> bool {
    row.fields.iter().any(|field| !field.is_absent && column.goes_by(&field.key))
}

/// Tells apart the columns of a table, and two uses of one source.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ColumnName {
    pub source: String,
    /// The dimension, or `score`, that `--column` gives it.
    pub chosen_as: Option<String>,
}

pub struct CandidateCell<'a> {
    pub column: ColumnName,
    /// The column is called `score`, or the like.
    pub is_the_score: bool,
    /// The error counts only if the column turns out to hold scores.
    pub text: Result<Option<Cow<'a, str>>>,
}

/// The cells of the columns that are not known to hold something else. Nested scores are named as our tables name them.
pub fn candidate_cells<'a>(row: &Row<'a>, bookkeeping: &[String]) -> Result<Vec<CandidateCell<'a>>> {
    let mut cells = Vec::new();
    for field in row.fields.iter().filter(|field| !field.is_absent) {
        let is_the_score = SCORE.goes_by(&field.key);
        let is_known = KNOWN.iter().any(|column| column.goes_by(&field.key));
        let outermost = field.name.split_once('.').map_or(&*field.key, |(outermost, _)| outermost);
        let is_bookkeeping =
            !field.is_mapped() && bookkeeping.iter().any(|name| *name == field.key || name == outermost);
        if is_the_score || !(is_known || is_bookkeeping) {
            let chosen_as = if field.is_mapped() { Some(field.key.to_string()) } else { None };
            let column = ColumnName { source: field.name.to_string(), chosen_as };
            // A copy is read, since only the layout can say whether the column is used.
            let text = Field::with_key(field.name.clone(), field.key.clone(), field.cell).text_or_json();
            cells.push(CandidateCell { column, is_the_score, text });
        }
    }
    if let Some(scores) = row.json(&SCORES)? {
        add_nested("scores", &scores, &mut cells);
    }
    if let Some(Value::Object(verdicts)) = row.field(&JUDGES)?.and_then(Field::structure) {
        for (judge, verdict) in &verdicts {
            add_nested(&format!("{judge}.scores"), &verdict["scores"], &mut cells);
        }
    }
    Ok(cells)
}

fn add_nested(path: &str, scores: &Value, cells: &mut Vec<CandidateCell>) {
    for (dimension, score) in scores.as_object().into_iter().flatten() {
        let text = score.as_str().map_or_else(|| score.to_string(), str::to_owned);
        let column = ColumnName { source: format!("{path}.{dimension}"), chosen_as: None };
        cells.push(CandidateCell { column, is_the_score: false, text: Ok(Some(Cow::Owned(text))) });
    }
}
