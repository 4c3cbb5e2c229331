//! Clinical cases: CMB-Clin's nested shape, or a table with one row per turn.

use indexmap::IndexMap;
use serde_json::Value;

use super::format::decode::plain_line_ends;
use super::{Column, InputFile, Row, criteria};
use crate::domain::case::{Case, Turn};
use crate::domain::notice::{Context, Result, anyhow, bail, ensure};
use crate::text::names::loose;

pub const ID: Column = Column(&[
    "id",
    "case",
    "case_id",
    "idx",
    "sample_id",
    "prompt_id",
    "question_id",
    "index",
    "病例",
    "病例编号",
    "病例号",
    "病例id",
    "编号",
    "题号",
]);
pub const TURN: Column = Column(&["turn", "轮次", "轮", "回合"]);
pub const MODEL: Column = Column(&["model", "model_name", "candidate", "模型", "模型名称"]);
const TITLE: Column = Column(&["title", "标题"]);
const DESCRIPTION: Column = Column(&[
    "description",
    "case_description",
    "vignette",
    "病情",
    "病史",
    "病例描述",
    "病例资料",
    "病情描述",
    "描述",
    "病历",
]);
const PAIRS: Column = Column(&["qa_pairs", "qapairs", "turns"]);
const QUESTION: Column = Column(&["question", "问题", "提问"]);
const REFERENCE: Column = Column(&["reference", "solution", "answer", "参考答案", "标准答案", "答案"]);

/// Every call repeats the turns before it, so the journal grows with the square of this.
pub const MOST_TURNS: usize = 500;

/// Gives rows their ids: their own, or their number from 0 where the file has none.
#[derive(Default)]
pub struct Ids {
    rows: usize,
    are_given: Option<bool>,
}

impl Ids {
    pub fn of(&mut self, row: &Row) -> Result<String> {
        let given = row.id(&ID)?;
        let mixed = *self.are_given.get_or_insert(given.is_some()) != given.is_some();
        ensure!(!mixed, "some rows have an `id` and others do not; give every row one, also in merged cells");
        self.rows += 1;
        Ok(given.map_or_else(|| (self.rows - 1).to_string(), String::from))
    }
}

pub fn read(file: &InputFile) -> Result<Vec<Case>> {
    let mut cases: IndexMap<String, (Case, String)> = IndexMap::new();
    let mut ids = Ids::default();
    file.for_each_row(&[&ID, &DESCRIPTION, &PAIRS, &QUESTION, &REFERENCE, &TURN, &TITLE], |row| {
        let id = ids.of(row)?;
        let description = row.text(&DESCRIPTION)?.unwrap_or_default().into_owned();
        let is_nested = row.has(&PAIRS);
        let turns = if is_nested { nested_turns(row)? } else { vec![flat_turn(row)?] };
        let earlier = cases.get(&id).map_or(0, |(case, _)| case.turns.len());
        if let Some(turn) = row.ordinal(&TURN)?.filter(|_| !is_nested) {
            ensure!(
                turn as usize == earlier + 1,
                "case {id} needs turn {} here, not {turn}; sort its rows",
                earlier + 1
            );
        }
        ensure!(earlier + turns.len() <= MOST_TURNS, "case {id} has more than {MOST_TURNS} turns; split it");
        match cases.get_mut(&id) {
            None => {
                ensure!(
                    !is_nested || row.has(&DESCRIPTION),
                    "{:#} (write \"description\": \"\" for a case that has none)",
                    row.lacks(&DESCRIPTION)
                );
                let title = row.text(&TITLE)?.unwrap_or_default().into_owned();
                let case = Case {
                    id: id.clone(),
                    title,
                    description,
                    turns,
                    example_tags: criteria::example_tags(row)?,
                    ..Case::default()
                };
                cases.insert(id, (case, row.place.to_string()));
            }
            Some((case, first)) => {
                ensure!(!is_nested, "the id {id} is already used at {first}; give each case its own");
ensure!(description.is_empty() || description == case.description, "the id {id} is already used at {first}, with another description; give each case its own id, or leave a later turn's description blank");
                let is_repeated = !row.has(&TURN) && case.turns.contains(&turns[0]);
                ensure!(!is_repeated, "case {id} has this question twice; remove one, or add a `turn` column");
                case.turns.extend(turns);
            }
        }
        Ok(())
    })?;
    Ok(cases.into_values().map(|(case, _)| case).collect())
}

fn flat_turn(row: &Row) -> Result<Turn> {
    if row.fields.iter().any(|field| field.key == "messages") {
        bail!("it has `messages`, as a logged conversation does; use the task `dialogue`");
    }
    let question = row.required(&QUESTION).context("a case needs `QA_pairs`, or a `question` in each row")?;
    Ok(Turn { criteria: criteria::of_row(row)?, ..Turn::new(question.into(), row.text(&REFERENCE)?.map(String::from)) })
}

fn nested_turns(row: &Row) -> Result<Vec<Turn>> {
    let pairs = match row.json(&PAIRS)? {
        // Hugging Face stores a list of objects as an object of lists.
        Some(Value::Object(columns)) if columns.values().all(Value::is_array) && !columns.is_empty() => {
            let lengths: Vec<usize> = columns.values().filter_map(|it| Some(it.as_array()?.len())).collect();
            ensure!(
                lengths.iter().all(|&length| length == lengths[0] && length > 0),
                "the lists in `QA_pairs` differ in length, or are empty"
            );
            (0..lengths[0])
                .map(|at| columns.iter().map(|(name, list)| (name.clone(), list[at].clone())).collect())
                .collect()
        }
        Some(Value::Array(pairs)) if !pairs.is_empty() => pairs,
        _ => bail!("`QA_pairs` must be a list of one or more {{\"question\", \"answer\"}} objects"),
    };
    let turn = |pair: &Value| -> Result<Turn> {
        let question = member(pair, &QUESTION)?.ok_or_else(|| anyhow!("it has no `question`; add one"))?;
        Ok(Turn { criteria: criteria::of_object(pair)?, ..Turn::new(question, member(pair, &REFERENCE)?) })
    };
    let numbered = pairs.iter().zip(1..);
    let mut turns: Vec<Turn> = numbered
        .map(|(pair, number)| turn(pair).with_context(|| format!("entry {number} of `QA_pairs`")))
        .collect::<Result<_>>()?;
    let of_the_case = criteria::of_row(row)?;
    turns.iter_mut().for_each(|turn| turn.criteria.extend(of_the_case.clone()));
    Ok(turns)
}

/// A text field of a nested object, by the rules that hold for a row's cells.
fn member(object: &Value, column: &Column) -> Result<Option<String>> {
    for name in column.0 {
        let found = object.as_object().into_iter().flatten().find(|(key, _)| loose(key) == *name);
        match found.map(|(_, value)| value) {
            Some(Value::String(text)) if !text.trim().is_empty() => {
                return Ok(Some(plain_line_ends(text.trim()).into()));
            }
            Some(Value::Array(_) | Value::Object(_)) => bail!("`{name}` holds a list or an object; it must be text"),
            Some(Value::String(_) | Value::Null) | None => {}
            Some(other) => return Ok(Some(other.to_string())),
        }
    }
    Ok(None)
}
