//! The ratings of studies as a table with a row for each score, which is exported and read back in any run.

use std::str::FromStr;

use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::drawn_answers::{DrawOrigin, DrawnAnswer, GivenRating};
use super::ratings::GivenScore;
use super::returned_sheets::{COMMENT, FlagCell, HARM, WRONG_REFERENCE, flag_cell};
use super::study::Selection;
use crate::analysis::agreement::AnswerKey;
use crate::domain::notice::{CaseText, Common, Context, Result, ensure, kinds};
use crate::input::ratings::ANSWER_HASH;
use crate::input::{Column, InputFile, Row};
use crate::output::export::{self, ExportedTable};
use crate::text::compact_json;

/// The version of the table, which each row carries.
const FORMAT: u64 = 1;
const LONGEST_QUOTED_CELL: usize = 20;

const CASE: Column = Column(&["case"]);
const TURN: Column = Column(&["turn"]);
const MODEL: Column = Column(&["model"]);
const REPEAT: Column = Column(&["repeat"]);
const RATER: Column = Column(&["rater"]);
const POINT: Column = Column(&["point"]);
const DIMENSION: Column = Column(&["dimension"]);
const SCORE: Column = Column(&["score"]);
const FINDING: Column = Column(&["finding"]);
const RATED_AT: Column = Column(&["rated_at"]);
const RUN: Column = Column(&["run"]);
const STUDY: Column = Column(&["study"]);
const DRAW: Column = Column(&["draw"]);
const SELECTION: Column = Column(&["selection"]);
const POOL: Column = Column(&["pool"]);
const RUBRIC_HASH: Column = Column(&["rubric_hash"]);
const VERSION: Column = Column(&["format"]);

const COLUMNS: [&Column; 21] = [
    &CASE,
    &TURN,
    &MODEL,
    &REPEAT,
    &RATER,
    &POINT,
    &DIMENSION,
    &SCORE,
    &FINDING,
    &HARM,
    &WRONG_REFERENCE,
    &COMMENT,
    &RATED_AT,
    &RUN,
    &STUDY,
    &DRAW,
    &SELECTION,
    &POOL,
    &ANSWER_HASH,
    &RUBRIC_HASH,
    &VERSION,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RatingsFormat {
    Csv,
    Xlsx,
    JsonLines,
}

impl RatingsFormat {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "xlsx" => Some(Self::Xlsx),
            "jsonl" => Some(Self::JsonLines),
            _ => None,
        }
    }

    pub fn bytes_of(self, table: ExportedTable) -> Result<Vec<u8>> {
        match self {
            Self::Csv => export::csv(&table),
            Self::Xlsx => export::xlsx(&[table]),
            Self::JsonLines => {
                let mut lines = Vec::new();
                for row in table.rows {
                    let fields: Map<String, Value> = table.columns.iter().cloned().zip(row).collect();
                    compact_json::append_line(&mut lines, &fields);
                }
                Ok(lines)
            }
        }
    }
}

/// An answer that was skipped has a row only if something was said of it.
pub fn table(drawn: &[DrawnAnswer]) -> ExportedTable {
    let mut rows = Vec::new();
    for answer in drawn {
        for rating in &answer.ratings {
            rows.extend(rating.scores.iter().map(|score| row(answer, rating, Some(score))));
            if rating.scores.is_empty() && rating.has_a_remark() {
                rows.push(row(answer, rating, None));
            }
        }
    }
    ExportedTable { name: "ratings", columns: COLUMNS.map(|column| column.name().to_owned()).into(), rows }
}

/// Takes out the comments and the raters' names, for sharing outside the hospital.
pub fn make_shareable(drawn: &mut [DrawnAnswer]) {
    let mut names = IndexSet::new();
    for rating in drawn.iter_mut().flat_map(|answer| &mut answer.ratings) {
        let (position, _) = names.insert_full(rating.rater.clone());
        rating.rater = format!("rater {}", position + 1);
        rating.comment.clear();
    }
}

/// The cells are in the order of `COLUMNS`.
fn row(answer: &DrawnAnswer, rating: &GivenRating, given: Option<&GivenScore>) -> Vec<Value> {
    let rated_at = i64::try_from(rating.at).ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
    vec![
        json!(answer.key.case),
        json!(answer.key.turn),
        json!(answer.key.model),
        json!(answer.key.repeat),
        json!(rating.rater),
        json!(given.map(|given| given.point).filter(|&point| point > 0)),
        json!(given.map(|given| &given.dimension)),
        json!(given.map(|given| given.score)),
        json!(given.and_then(|given| given.finding)),
        json!(rating.harm),
        json!(rating.wrong_reference),
        json!(rating.comment),
        json!(rated_at.map(|time| time.to_string())),
        json!(answer.origin.run),
        json!(answer.origin.study),
        json!(answer.origin.draw),
        json!(answer.selection),
        json!(answer.pool),
        json!(answer.hash),
        json!(answer.rubric_hash),
        json!(FORMAT),
    ]
}

/// Returns `None` for a file that is no such table, whatever else may be wrong with it.
pub fn read(file: &InputFile) -> Result<Option<Vec<DrawnAnswer>>> {
    let mut is_ours = false;
    let mut answers = IndexMap::new();
    // Only the columns that no other sheet of our workbooks has are looked for in the header.
    let outcome = file.for_each_row(&[&ANSWER_HASH, &RUBRIC_HASH, &SELECTION, &POOL], |row| {
        if !row.has(&ANSWER_HASH) {
            return Err(row.lacks(&ANSWER_HASH));
        }
        is_ours = true;
        let answer = answer_in(row)?;
        let identity = (answer.origin.clone(), answer.hash.clone(), answer.key.clone());
        add_rating_in(row, answers.entry(identity).or_insert(answer))
    });
    if !is_ours {
        return Ok(None);
    }
    outcome?;
    Ok(Some(answers.into_values().collect()))
}

fn answer_in(row: &Row) -> Result<DrawnAnswer> {
    let format: u64 = number_in(row, &VERSION)?;
    ensure!(format <= FORMAT, Common::NewerFormat { format });
    let selection = serde_json::from_value(json!(row.required(&SELECTION)?)).ok();
    Ok(DrawnAnswer {
        origin: DrawOrigin {
            run: row.required(&RUN)?.into_owned(),
            run_title: row.required(&RUN)?.into_owned(),
            study: number_in(row, &STUDY)?,
            draw: number_in(row, &DRAW)?,
        },
        selection: require::<Selection>(selection, row, &SELECTION)?,
        pool: number_in(row, &POOL)?,
        key: AnswerKey {
            case: row.required_id(&CASE)?.into_owned(),
            turn: row.ordinal(&TURN)?,
            model: row.text(&MODEL)?.map(String::from),
            repeat: number_in(row, &REPEAT)?,
            point: 0,
        },
        hash: row.text(&ANSWER_HASH)?.map(String::from),
        rubric_hash: row.required(&RUBRIC_HASH)?.into_owned(),
        ratings: Vec::new(),
    })
}

fn add_rating_in(row: &Row, answer: &mut DrawnAnswer) -> Result<()> {
    let rater = unguarded(&row.required(&RATER)?);
    let time = row.text(&RATED_AT)?.and_then(|text| text.parse::<Timestamp>().ok());
    let at = require(time.and_then(|time| u64::try_from(time.as_second()).ok()), row, &RATED_AT)?;
    // Two exports that were joined may hold a rating and its later form.
    let known = answer.ratings.iter().position(|rating| rating.rater == rater && rating.at == at);
    let position = known.unwrap_or(answer.ratings.len());
    if known.is_none() {
        let comment = unguarded(&row.text(&COMMENT)?.unwrap_or_default());
        answer.ratings.push(GivenRating {
            rater,
            at,
            scores: Vec::new(),
            harm: false,
            wrong_reference: false,
            comment,
        });
    }
    let rating = &mut answer.ratings[position];
    rating.harm |= flag_cell(row, &HARM)? == FlagCell::Yes;
    rating.wrong_reference |= flag_cell(row, &WRONG_REFERENCE)? == FlagCell::Yes;
    if row.text(&SCORE)?.is_some() || row.text(&DIMENSION)?.is_some() {
        let score: f64 = number_in(row, &SCORE)?;
        rating.scores.push(GivenScore {
            point: row.ordinal(&POINT)?.unwrap_or_default(),
            dimension: row.required(&DIMENSION)?.into_owned(),
            score: require(score.is_finite().then_some(score), row, &SCORE)?,
            finding: None,
        });
    }
    Ok(())
}

fn number_in<T: FromStr>(row: &Row, column: &Column) -> Result<T> {
    require(row.required_id(column)?.parse().ok(), row, column)
}

/// `value` is what could be made of the cell.
fn require<T>(value: Option<T>, row: &Row, column: &Column) -> Result<T> {
    let cell = row.required(column)?;
    value.with_context(|| RatingsTableRefusal::CellWasChanged {
        column: column.name(),
        cell: CaseText::new(&cell, LONGEST_QUOTED_CELL),
    })
}

/// Our CSV files put an apostrophe before text that looks like a formula.
fn unguarded(text: &str) -> String {
    text.strip_prefix('\'').unwrap_or(text).to_owned()
}

kinds! {
    enum RatingsTableRefusal {
        CellWasChanged { column: &'static str, cell: CaseText } => {
            en: "`{column}` is `{cell}`, which no export holds; correct it, or export the ratings again",
            zh: "`{column}` 是 `{cell}`，导出的文件中不会有这样的值；请改正，或重新导出评分",
        }
    }
}
