//! Clinical cases: CMB-Clin's nested shape, or a table with one row per turn.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::columns::{ID, TURN};
use super::criteria;
use super::format::column::Column;
use super::format::field::FieldRefusal;
use super::format::file::InputFile;
use super::format::place::Place;
use super::format::plain_text::plain_line_ends;
use super::format::row::Row;
use super::format::schema::RowSchema;
use super::must_pass::{self, MUST_PASS};
use super::row_ids::RowIds;
use super::slices::SliceReader;
use crate::domain::case::{Case, Turn};
use crate::domain::notice::{Context, Refusal, Result, bail, ensure, kinds};
use crate::text::names::loose;

pub const TITLE: Column = Column(&["title", "标题"]);
pub const DESCRIPTION: Column = Column(&[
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
pub const QUESTION: Column = Column(&["question", "问题", "提问"]);
/// Beside any other of these, `answer` may be a model's.
const REFERENCE: Column = Column(&[
    "reference",
    "solution",
    "ground_truth",
    "reference_answer",
    "gold_answer",
    "expected_answer",
    "expected_output",
    "参考回答",
    "参考答案",
    "标准答案",
    "answer",
    "答案",
]);

/// Every call repeats the turns before it, so the journal grows with the square of this.
pub const MOST_TURNS: usize = 500;

struct PlacedCase {
    case: Case,
    first_place: Place,
}

pub fn read(file: &InputFile, slices: &mut SliceReader) -> Result<Vec<Case>> {
    let mut cases: IndexMap<String, PlacedCase> = IndexMap::new();
    let mut ids = RowIds::default();
    let schema = RowSchema {
        known: &[&ID, &DESCRIPTION, &PAIRS, &QUESTION, &REFERENCE, &TURN, &TITLE],
        optional: &[&criteria::CRITERIA, &criteria::EXAMPLE_TAGS, &MUST_PASS],
        ..RowSchema::default()
    };
    file.for_each_row_of(&schema, |row| {
        let id = ids.next(row)?;
        let description = row.text(&DESCRIPTION)?.unwrap_or_default();
        let mut is_must_pass = must_pass::of_row(file, row);
        let (turns, slice_values) = if is_nested(row) {
            let pairs = pairs_of(row)?;
            is_must_pass |= must_pass::of_nested_turns(file, row, &pairs);
            (nested_turns(row, &pairs)?, slices.of_nested_turns(row, &pairs)?)
        } else {
            (vec![flat_turn(row)?], slices.of_row(row)?)
        };
        let earlier_turns = cases.get(&id).map_or(0, |earlier| earlier.case.turns.len());
        if let Some(turn) = row.ordinal(&TURN)?
            && !is_nested(row)
        {
            let expected = earlier_turns + 1;
            ensure!(turn as usize == expected || row.has(&ID), CaseFileRefusal::TurnsWithoutIds { turn });
            ensure!(turn as usize == expected, CaseFileRefusal::TurnOutOfOrder { id, expected, turn });
        }
        ensure!(earlier_turns + turns.len() <= MOST_TURNS, CaseFileRefusal::TooManyTurns { id, most: MOST_TURNS });
        if let Some(earlier) = cases.get_mut(&id) {
            earlier.case.slice_values.extend(slice_values);
            earlier.case.is_must_pass |= is_must_pass;
            return continue_case(earlier, row, &description, turns);
        }
        let case = Case { slice_values, is_must_pass, ..new_case(row, id.clone(), description.into_owned(), turns)? };
        cases.insert(id, PlacedCase { case, first_place: row.place.clone() });
        Ok(())
    })?;
    let mut cases: Vec<Case> = cases.into_values().map(|placed| placed.case).collect();
    slices.carry_over_to_later_turns(&mut cases);
    Ok(cases)
}

/// A nested row holds a whole case, and a flat row holds one turn.
fn is_nested(row: &Row) -> bool {
    row.has(&PAIRS)
}

fn new_case(row: &Row, id: String, description: String, turns: Vec<Turn>) -> Result<Case> {
    if is_nested(row) && !row.has(&DESCRIPTION) {
        bail!(CaseFileRefusal::NoDescription { cause: row.lacks(&DESCRIPTION) });
    }
    let title = row.text(&TITLE)?.unwrap_or_default().into_owned();
    Ok(Case { id, title, description, turns, example_tags: criteria::example_tags(row)?, ..Case::default() })
}

fn continue_case(earlier: &mut PlacedCase, row: &Row, description: &str, turns: Vec<Turn>) -> Result<()> {
    let PlacedCase { case, first_place } = earlier;
    ensure!(!is_nested(row), CaseFileRefusal::IdTwice { id: case.id.clone(), first: first_place.clone() });
    ensure!(
        description.is_empty() || description == case.description,
        CaseFileRefusal::IdWithAnotherDescription { id: case.id.clone(), first: first_place.clone() }
    );
    let is_repeated = !row.has(&TURN) && case.turns.contains(&turns[0]);
    ensure!(!is_repeated, CaseFileRefusal::QuestionTwice { id: case.id.clone() });
    case.turns.extend(turns);
    Ok(())
}

fn flat_turn(row: &Row) -> Result<Turn> {
    ensure!(row.named("messages").is_none(), CaseFileRefusal::IsADialogue);
    let question = row.text(&QUESTION)?.ok_or_else(|| row.lacks(&QUESTION).context(CaseFileRefusal::NoQuestions))?;
    let criteria = criteria::of_row(row)?;
    let reference = row.text(&REFERENCE)?.map(String::from);
    Ok(Turn { criteria, ..Turn::new(question.into_owned(), reference) })
}

fn pairs_of(row: &Row) -> Result<Vec<Value>> {
    match row.json(&PAIRS)? {
        Some(Value::Object(lists)) if !lists.is_empty() && lists.values().all(Value::is_array) => transposed(&lists),
        Some(Value::Array(pairs)) if !pairs.is_empty() => Ok(pairs),
        _ => bail!(CaseFileRefusal::PairsNotAList),
    }
}

fn nested_turns(row: &Row, pairs: &[Value]) -> Result<Vec<Turn>> {
    let mut turns = Vec::with_capacity(pairs.len());
    for (pair, number) in pairs.iter().zip(1..) {
        turns.push(turn_of_pair(pair).context(CaseFileRefusal::InPair { number })?);
    }
    let criteria_of_the_case = criteria::of_row(row)?;
    for turn in &mut turns {
        turn.criteria.extend(criteria_of_the_case.iter().cloned());
    }
    Ok(turns)
}

/// Hugging Face stores a list of objects as an object of lists.
fn transposed(lists: &Map<String, Value>) -> Result<Vec<Value>> {
    let mut lengths = lists.values().filter_map(Value::as_array).map(Vec::len);
    let length = lengths.next().unwrap_or_default();
    ensure!(length > 0 && lengths.all(|other| other == length), CaseFileRefusal::UnevenLists);
    let object_at = |index: usize| lists.iter().map(|(name, list)| (name.clone(), list[index].clone())).collect();
    Ok((0..length).map(object_at).collect())
}

fn turn_of_pair(pair: &Value) -> Result<Turn> {
    let question = text_member(pair, &QUESTION)?.context(CaseFileRefusal::PairWithoutQuestion)?;
    let criteria = criteria::of_object(pair)?;
    Ok(Turn { criteria, ..Turn::new(question, text_member(pair, &REFERENCE)?) })
}

/// Reads a text field of a nested object, by the rules that hold for a row's cells.
fn text_member(object: &Value, column: &Column) -> Result<Option<String>> {
    let Some(members) = object.as_object() else { return Ok(None) };
    for &name in column.names() {
        let Some((_, value)) = members.iter().find(|(key, _)| loose(key) == name) else { continue };
        match value {
            Value::Null => {}
            Value::String(text) if text.trim().is_empty() => {}
            Value::String(text) => return Ok(Some(plain_line_ends(text.trim()).into_owned())),
            Value::Bool(_) | Value::Number(_) => return Ok(Some(value.to_string())),
            Value::Array(_) | Value::Object(_) => bail!(FieldRefusal::NotText { name: name.to_owned() }),
        }
    }
    Ok(None)
}

kinds! {
    enum CaseFileRefusal {
        TurnOutOfOrder { id: String, expected: usize, turn: u32 } => {
            en: "case {id} needs turn {expected} here, not {turn}; sort its rows",
            zh: "病例 {id} 在这里应是第 {expected} 轮，而不是第 {turn} 轮；请按轮次排序",
        }
        TurnsWithoutIds { turn: u32 } => {
            en: "it is turn {turn}, but no `id` column says of which case; add one, or name the column that tells the \
                 cases apart with --column data.id=COLUMN",
            zh: "这是第 {turn} 轮，但没有 `id` 列说明它属于哪个病例；请添加该列，或用 --column data.id=列名 指明区分病例的那一列",
        }
        TooManyTurns { id: String, most: usize } => {
            en: "case {id} has more than {most} turns; split it",
            zh: "病例 {id} 超过了 {most} 轮；请拆分",
        }
        NoDescription { cause: Refusal } => {
            en: "{cause} (write \"description\": \"\" for a case that has none)",
            zh: "{cause}（没有描述的病例请写 \"description\": \"\"）",
        }
        IdTwice { id: String, first: Place } => {
            en: "the id {id} is already used at {first}; give each case its own",
            zh: "编号 {id} 已用于{first}；请给每个病例不同的编号",
        }
        IdWithAnotherDescription { id: String, first: Place } => {
            en: "the id {id} is already used at {first}, with another description; give each case its own id, or \
                 leave a later turn's description blank",
            zh: "编号 {id} 已用于{first}，且描述不同；请给每个病例不同的编号，或把后续轮次的描述留空",
        }
        QuestionTwice { id: String } => {
            en: "case {id} has this question twice; remove one, or add a `turn` column",
            zh: "病例 {id} 的这个问题出现了两次；请删除一个，或添加 `turn` 列",
        }
        IsADialogue => {
            en: "it has `messages`, as a logged conversation does; use the task `dialogue`",
            zh: "它含有 `messages`，像是对话记录；请使用任务 `dialogue`",
        }
        NoQuestions => {
            en: "a case needs `QA_pairs`, or a `question` in each row",
            zh: "病例需要 `QA_pairs`，或每行一个 `question`",
        }
        PairsNotAList => {
            en: "`QA_pairs` must be a list of one or more {{\"question\", \"answer\"}} objects",
            zh: "`QA_pairs` 必须是列表，且至少含有一个 {{\"question\", \"answer\"}} 对象",
        }
        UnevenLists => {
            en: "the lists in `QA_pairs` differ in length, or are empty",
            zh: "`QA_pairs` 中的各列表长度不同，或者为空",
        }
        InPair { number: usize } => {
            en: "entry {number} of `QA_pairs`",
            zh: "`QA_pairs` 的第 {number} 项",
        }
        PairWithoutQuestion => {
            en: "it has no `question`; add one",
            zh: "它没有 `question`；请添加",
        }
    }
}
