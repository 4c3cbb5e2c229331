//! LLMEval-Med's files: a list of questions under each category, where a group of rounds is one conversation.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use thin_vec::ThinVec;

use super::cases::MOST_TURNS;
use super::columns::ANSWER;
use super::format::column::Column;
use super::format::field::{ObjectFields, check_parsed_size};
use super::format::file::InputFile;
use super::format::place::Place;
use super::format::row::Row;
use super::format::schema::RowSchema;
use super::must_pass;
use super::slices::SliceReader;
use crate::domain::case::{Case, SliceValues, Turn};
use crate::domain::notice::{Context, Result, bail, ensure, kinds};

const CATEGORY: Column = Column(&["category1"]);
const GROUP: Column = Column(&["groupcode", "group_code"]);
const ROUND: Column = Column(&["round"]);
const PROBLEM: Column = Column(&["problem"]);
const REFERENCE: Column = Column(&["sanswer"]);
const CHECKLIST: Column = Column(&["checklist"]);

/// Where a row stands among the conversations.
pub struct RoundId {
    pub conversation: String,
    pub round: u32,
}

struct Round {
    turn: Turn,
    /// It has one entry, or none if no column is sliced by.
    slice_values: ThinVec<SliceValues>,
    is_must_pass: bool,
}

pub fn read(file: &InputFile, slices: &mut SliceReader) -> Result<Vec<Case>> {
    let mut conversations: IndexMap<String, BTreeMap<u32, Round>> = IndexMap::new();
    for_each_round(file, |RoundId { conversation: id, round }, row| {
        let question = row.required(&PROBLEM)?.into_owned();
        let reference = row.text(&REFERENCE)?.map(String::from);
        let turn = Turn { checklist: row.text(&CHECKLIST)?.map(Box::from), ..Turn::new(question, reference) };
        let read = Round { turn, slice_values: slices.of_row(row)?, is_must_pass: must_pass::of_row(file, row) };
        let earlier = conversations.entry(id.clone()).or_default().insert(round, read);
        ensure!(earlier.is_none(), ConversationRefusal::RoundTwice { id, round });
        Ok(())
    })?;
    conversations.into_iter().map(|(id, rounds)| case_of(id, rounds).with_context(|| file.as_context())).collect()
}

/// Whether a file of answers repeats the publisher's rows, rather than having ids of ours.
pub fn has_its_rows(file: &InputFile) -> bool {
    file.text().is_ok_and(|text| text.contains("groupCode"))
}

/// Visits every question's row, be the rows under their categories or in one list or table.
pub fn for_each_round(file: &InputFile, mut visit: impl FnMut(RoundId, &Row) -> Result<()>) -> Result<()> {
    let known = &[&PROBLEM, &GROUP, &ROUND, &CATEGORY, &REFERENCE, &CHECKLIST, &ANSWER];
    let schema = RowSchema { known, ..RowSchema::default() };
    let mut has_questions = false;
    let mut visit_question = |row: &Row| {
        has_questions = true;
        // Each category numbers its groups anew.
        let conversation = format!("{}-{}", row.required(&CATEGORY)?, row.required_id(&GROUP)?);
        visit(RoundId { conversation, round: row.ordinal(&ROUND)?.unwrap_or(1) }, row)?;
        file.note_row(row, &schema);
        Ok(())
    };
    file.log().format = Some("LLMEval-Med");
    file.for_each_row_of(&schema, |row| {
        if holds_categories(row) {
            row.fields.iter().for_each(|category| file.log().note_use(&category.name, Some("questions")));
        }
        for_each_question(row, &mut visit_question)
    })?;
    ensure!(has_questions, ConversationRefusal::NoQuestions { file: file.name.clone() });
    Ok(())
}

/// Visits the row itself or, if it is the object that holds a list for each category, the rows in those lists.
fn for_each_question(row: &Row, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    if !holds_categories(row) {
        return visit(row);
    }
    for category in &row.fields {
        let name = || category.name.to_string();
        check_parsed_size(&category.name, category.raw())?;
        let questions: Vec<ObjectFields> = serde_json::from_str(category.raw())
            .ok()
            .with_context(|| ConversationRefusal::NotAListOfQuestions { category: name() })?;
        for (ObjectFields(fields), number) in questions.into_iter().zip(1..) {
            let question = Row::new(Place::Row { row: number }, fields);
            visit(&question).with_context(|| ConversationRefusal::InCategory { category: name(), number })?;
        }
    }
    Ok(())
}

fn holds_categories(row: &Row) -> bool {
    !row.fields.is_empty() && row.fields.iter().all(|field| field.is_nested() && field.raw().starts_with('['))
}

fn case_of(id: String, rounds: BTreeMap<u32, Round>) -> Result<Case> {
    ensure!(rounds.len() <= MOST_TURNS, ConversationRefusal::TooManyRounds { id, most: MOST_TURNS });
    if let Some(round) = (1..).take(rounds.len()).find(|round| !rounds.contains_key(round)) {
        bail!(ConversationRefusal::RoundMissing { id, round });
    }
    let mut case = Case { id, ..Case::default() };
    for Round { turn, slice_values, is_must_pass } in rounds.into_values() {
        case.turns.push(turn);
        case.slice_values.extend(slice_values);
        case.is_must_pass |= is_must_pass;
    }
    Ok(case)
}

kinds! {
    enum ConversationRefusal {
        NoQuestions { file: String } => {
            en: "{file} has no questions",
            zh: "{file} 中没有问题",
        }
        NotAListOfQuestions { category: String } => {
            en: "`{category}` must be a list of objects, one for each question",
            zh: "`{category}` 必须是对象列表，每个问题一个对象",
        }
        InCategory { category: String, number: usize } => {
            en: "entry {number} of `{category}`",
            zh: "`{category}` 的第 {number} 项",
        }
        RoundTwice { id: String, round: u32 } => {
            en: "the conversation {id} has round {round} twice; give each conversation its own `groupCode`",
            zh: "对话 {id} 的第 {round} 轮出现了两次；请给每段对话各自的 `groupCode`",
        }
        RoundMissing { id: String, round: u32 } => {
            en: "the conversation {id} lacks round {round}, on which its later rounds build; add it, or number the \
                 rounds from 1",
            zh: "对话 {id} 缺少第 {round} 轮，而后面的轮次以它为基础；请补上，或把轮次从 1 开始连续编号",
        }
        TooManyRounds { id: String, most: usize } => {
            en: "the conversation {id} has more than {most} rounds; split it",
            zh: "对话 {id} 超过了 {most} 轮；请拆分",
        }
    }
}
