//! Ratings by humans or judges: long, with `dimension` and `score`, or wide, with a column per dimension.

use indexmap::IndexMap;
use serde_json::Value;

use super::cases::{MODEL, TURN};
use super::spellings::Spellings;
use super::{Column, InputFile, Row};
use crate::analysis::agreement::{AnswerKey, AnswerText, Ratings};
use crate::domain::notice::{Refusal, Result, anyhow, ensure};
use crate::text::characters::half_width;
use crate::text::excerpt::excerpt;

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

/// Adds a file's ratings. Without a `rater` column they are one rater's, named after the file. `is_dimension` picks
/// out columns that must hold scores; any other column counts if most of its cells are numbers.
pub fn read(file: &InputFile, ratings: &mut Ratings, is_dimension: &dyn Fn(&str) -> bool) -> Result<()> {
    let is_free = |key: &str| !KNOWN.iter().any(|column| column.goes_by(key));
    let mut lead_of_numbers: IndexMap<String, i64> = IndexMap::new();
    file.for_each_row(&KNOWN, |row| {
        let is_wide = !row.has(&DIMENSION);
        for field in row.fields.iter().filter(|field| is_wide && is_free(&field.key)) {
            let lead = match field.text().map(|text| text.map(|text| score(&text))) {
                Ok(Some(Ok(Some(_)))) => 2,
                Ok(None | Some(Ok(None))) => 0,
                _ => -1,
            };
            match lead_of_numbers.get_mut(&*field.name) {
                Some(sum) => *sum += lead,
                None => _ = lead_of_numbers.insert(field.name.to_string(), lead),
            }
        }
        Ok(())
    })?;
    let (columns, unused): (Vec<_>, Vec<_>) =
        lead_of_numbers.into_iter().partition(|(name, lead)| *lead > 0 || is_dimension(name));
    ratings.unused_columns.extend(unused.into_iter().map(|(name, _)| name));

    let (mut raters, mut models) = (Spellings::of("rater"), Spellings::of("model"));
    file.for_each_row(&KNOWN, |row| {
        let cells = cells(row, |name| columns.iter().any(|(column, _)| column == name))?;
        let rater =
            if row.has(&RATER) { row.id(&RATER)?.ok_or_else(|| row.lacks(&RATER))? } else { file.stem().into() };
        let (rater, key) = (raters.checked(&rater)?, key(row, &mut models)?);
        let reference = row.text(&REFERENCE)?.map(String::from);
        let answer =
            ratings.answer(key, row.text(&ANSWER)?.map(|answer| AnswerText { answer: answer.into(), reference }));
        ratings.rows.push(format!("{}: {}", file.name, row.place));
        for (dimension, text) in cells {
            let not_a_number = |()| {
                anyhow!(
                    "{dimension} is `{}`; write a number, or leave it blank",
                    excerpt(text.as_deref().unwrap_or_default(), 30)
                )
            };
            match text.as_deref().map_or(Ok(None), score).map_err(not_a_number)? {
                Some(score) => ratings.add(answer, rater, &dimension, score),
                None => ratings.blank_cells += 1,
            }
        }
        Ok(())
    })
}

fn key(row: &Row, models: &mut Spellings) -> Result<AnswerKey> {
    let repeat = row.id(&REPEAT)?.map(|repeat| repeat.parse()).transpose();
    Ok(AnswerKey {
        case: row.id(&CASE)?.ok_or_else(|| row.lacks(&CASE))?.into(),
        turn: row.ordinal(&TURN)?,
        model: row.text(&MODEL)?.map(|model| models.checked(&model).map(String::from)).transpose()?,
        point: row.ordinal(&POINT)?.unwrap_or(0),
        repeat: repeat.map_err(|_| anyhow!("`repeat` must be a whole number, counted from 0"))?.unwrap_or(0),
    })
}

/// Each dimension of the row, with its cell's text.
fn cells(row: &Row, is_a_score_column: impl Fn(&str) -> bool) -> Result<Vec<(String, Option<String>)>> {
    let single = || Ok::<_, Refusal>(row.text(&SCORE)?.map(String::from));
    if row.has(&DIMENSION) {
        ensure!(row.has(&SCORE), row.lacks(&SCORE));
        return Ok(vec![(row.required(&DIMENSION)?.into(), single()?)]);
    }
    let mut cells = Vec::new();
    for field in row.fields.iter().filter(|field| is_a_score_column(&field.name)) {
        cells.push((field.name.to_string(), field.text()?.map(String::from)));
    }
    if let Some(Value::Object(scores)) = row.json(&SCORES)? {
        cells.extend(
            scores
                .into_iter()
                .map(|(name, score)| (name, Some(score.as_str().map_or_else(|| score.to_string(), str::to_owned)))),
        );
    }
    if cells.is_empty() && row.has(&SCORE) {
        cells.push((SCORE.name().to_owned(), single()?));
    }
    Ok(cells)
}

/// `None` for a cell that says that there is no rating.
fn score(text: &str) -> Result<Option<f64>, ()> {
    let parsed = text.parse::<f64>().ok().filter(|score| score.is_finite());
    let number = match parsed {
        Some(score) => score,
        None if NOT_RATED.contains(&text.to_lowercase().as_str()) => return Ok(None),
        // No scale reaches the thousands, so a comma is a decimal one.
        None => {
            let plain: String = text
                .chars()
                .map(half_width)
                .map(|c| match c {
                    ',' | '。' => '.',
                    '−' => '-',
                    c => c,
                })
                .collect();
            plain.trim_start_matches('\'').trim_end_matches('分').trim().parse().map_err(drop)?
        }
    };
    if number.abs() <= LARGEST_SCORE { Ok(Some(number)) } else { Err(()) }
}
