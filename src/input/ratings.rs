//! Ratings by humans or judges: long, with `dimension` and `score`, or wide, with a column per dimension.

use indexmap::IndexMap;
use serde_json::Value;

use super::columns::{MODEL, TURN};
use super::format::column::Column;
use super::format::field::Field;
use super::format::file::InputFile;
use super::format::row::Row;
use super::spellings::{NameBearer, Spellings};
use crate::analysis::agreement::{AnswerKey, AnswerText, Ratings};
use crate::domain::notice::{CaseText, Result, bail, kinds};
use crate::text::characters::half_width;

const CASE: Column = Column(&["case", "case_id", "病例", "病例编号", "病例号", "病例id", "id", "item", "编号", "题号"]);
const RATER: Column = Column(&[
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
]);
const REPEAT: Column = Column(&["repeat"]);
const POINT: Column = Column(&["point"]);
const DIMENSION: Column = Column(&["dimension", "criterion", "维度", "评分维度", "指标"]);
const SCORE: Column = Column(&["score", "rating", "分数", "得分", "评分", "分值"]);
const SCORES: Column = Column(&["scores"]);
const ANSWER: Column = Column(&["answer", "model_answer", "回答", "模型回答"]);
const REFERENCE: Column = Column(&["reference", "参考答案"]);
/// Columns that are known to hold no scores.
const OTHER: Column = Column(&[
    "comment",
    "comments",
    "note",
    "notes",
    "reason",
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
    "task",
    "status",
    "protocol",
    "error",
    "judges",
    "cut_off",
    "备注",
    "评语",
    "理由",
    "问题",
    "序号",
    "日期",
    "时间",
]);
const KNOWN: [&Column; 12] =
    [&POINT, &CASE, &RATER, &MODEL, &TURN, &REPEAT, &DIMENSION, &SCORE, &SCORES, &ANSWER, &REFERENCE, &OTHER];

const NOT_RATED: [&str; 12] = ["na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "—", "/", "无", "未评"];
const LARGEST_SCORE: f64 = 1e6;
/// A number outweighs this many cells of other text when it is decided whether a column holds scores.
const WEIGHT_OF_A_NUMBER: i64 = 2;
const LONGEST_QUOTE: usize = 30;

/// A row's cell for one dimension.
struct ScoreCell {
    dimension: String,
    text: Option<String>,
}

enum CellMeaning {
    Score(f64),
    NotRated,
    OtherText,
}

/// Adds a file's ratings. Without a `rater` column they are one rater's, named after the file. `is_dimension` picks
/// out columns that must hold scores; any other column counts if more than a third of its filled cells are numbers.
pub fn read(file: &InputFile, ratings: &mut Ratings, is_dimension: &dyn Fn(&str) -> bool) -> Result<()> {
    let mut score_columns = Vec::new();
    for (name, lead) in lead_of_numbers(file)? {
        if lead > 0 || is_dimension(&name) {
            score_columns.push(name);
        } else {
            ratings.unused_columns.push(name);
        }
    }

    let mut raters = Spellings::of(NameBearer::Rater);
    let mut models = Spellings::of(NameBearer::Model);
    file.for_each_row(&KNOWN, |row| {
        let cells = score_cells(row, &score_columns)?;
        let rater = if row.has(&RATER) { row.required_id(&RATER)? } else { file.stem().into() };
        let rater = raters.checked(&rater)?;
        let answer = ratings.answer(answer_key(row, &mut models)?, answer_text(row)?);
        ratings.rows.push(row.place.in_file(&file.name));
        for ScoreCell { dimension, text } in cells {
            let Some(text) = text else {
                ratings.blank_cells += 1;
                continue;
            };
            match meaning_of(&text) {
                CellMeaning::Score(score) => ratings.add(answer, rater, &dimension, score),
                CellMeaning::NotRated => ratings.blank_cells += 1,
                CellMeaning::OtherText => {
                    bail!(RatingFileRefusal::NotAScore { dimension, text: CaseText::new(&text, LONGEST_QUOTE) })
                }
            }
        }
        Ok(())
    })
}

/// Says for each unknown column of the wide rows by how much its numbers outweigh its other text.
fn lead_of_numbers(file: &InputFile) -> Result<IndexMap<String, i64>> {
    let mut leads: IndexMap<String, i64> = IndexMap::new();
    file.for_each_row(&KNOWN, |row| {
        if row.has(&DIMENSION) {
            return Ok(());
        }
        for field in &row.fields {
            if KNOWN.iter().any(|column| column.goes_by(&field.key)) {
                continue;
            }
            let lead = lead_of_cell(field);
            if let Some(sum) = leads.get_mut(field.column_name()) {
                *sum += lead;
            } else {
                leads.insert(field.column_name().to_owned(), lead);
            }
        }
        Ok(())
    })?;
    Ok(leads)
}

fn lead_of_cell(field: &Field) -> i64 {
    let meaning = match field.text() {
        Ok(Some(text)) => meaning_of(&text),
        Ok(None) => CellMeaning::NotRated,
        Err(_) => CellMeaning::OtherText,
    };
    match meaning {
        CellMeaning::Score(_) => WEIGHT_OF_A_NUMBER,
        CellMeaning::NotRated => 0,
        CellMeaning::OtherText => -1,
    }
}

fn answer_key(row: &Row, models: &mut Spellings) -> Result<AnswerKey> {
    let repeat = row.id(&REPEAT)?;
    let case = row.required_id(&CASE)?.into_owned();
    let turn = row.ordinal(&TURN)?;
    let model = match row.text(&MODEL)? {
        Some(model) => Some(models.checked(&model)?.to_owned()),
        None => None,
    };
    let point = row.ordinal(&POINT)?.unwrap_or(0);
    let Ok(repeat) = repeat.map_or(Ok(0), |repeat| repeat.parse()) else {
        bail!(RatingFileRefusal::RepeatNotANumber);
    };
    Ok(AnswerKey { case, turn, model, repeat, point })
}

fn answer_text(row: &Row) -> Result<Option<AnswerText>> {
    let reference = row.text(&REFERENCE)?.map(String::from);
    Ok(row.text(&ANSWER)?.map(|answer| AnswerText { answer: answer.into_owned(), reference }))
}

fn score_cells(row: &Row, score_columns: &[String]) -> Result<Vec<ScoreCell>> {
    if row.has(&DIMENSION) {
        if !row.has(&SCORE) {
            return Err(row.lacks(&SCORE));
        }
        let dimension = row.required(&DIMENSION)?.into_owned();
        return Ok(vec![ScoreCell { dimension, text: row.text(&SCORE)?.map(String::from) }]);
    }
    let mut cells = Vec::new();
    for field in &row.fields {
        if score_columns.iter().any(|name| name == field.column_name()) {
            cells.push(ScoreCell { dimension: field.column_name().to_owned(), text: field.text()?.map(String::from) });
        }
    }
    if let Some(Value::Object(scores)) = row.json(&SCORES)? {
        for (dimension, score) in scores {
            let text = match score {
                Value::String(text) => text,
                other => other.to_string(),
            };
            cells.push(ScoreCell { dimension, text: Some(text) });
        }
    }
    if cells.is_empty() && row.has(&SCORE) {
        cells.push(ScoreCell { dimension: SCORE.name().to_owned(), text: row.text(&SCORE)?.map(String::from) });
    }
    Ok(cells)
}

fn meaning_of(text: &str) -> CellMeaning {
    let number = match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Some(number),
        _ if NOT_RATED.contains(&text.to_lowercase().as_str()) => return CellMeaning::NotRated,
        _ => typed_number(text),
    };
    match number {
        Some(score) if score.abs() <= LARGEST_SCORE => CellMeaning::Score(score),
        _ => CellMeaning::OtherText,
    }
}

/// Reads a number as people type it, such as `４,5` or `'4分`.
fn typed_number(text: &str) -> Option<f64> {
    let plain_character = |character| match half_width(character) {
        // No scale reaches the thousands, so a comma is a decimal one.
        ',' | '。' => '.',
        '−' => '-',
        other => other,
    };
    let plain: String = text.chars().map(plain_character).collect();
    plain.trim_start_matches('\'').trim_end_matches('分').trim().parse().ok()
}

kinds! {
    enum RatingFileRefusal {
        NotAScore { dimension: String, text: CaseText } => {
            en: "{dimension} is `{text}`; write a number, or leave it blank",
            zh: "{dimension} 的值是 `{text}`；请填写数字，或留空",
        }
        RepeatNotANumber => {
            en: "`repeat` must be a whole number, counted from 0",
            zh: "`repeat` 必须是从 0 开始的整数",
        }
    }
}
