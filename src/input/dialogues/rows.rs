//! Gathers the conversations of a file, whether a row holds a whole one, a question with its history, or one message.

use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::Value;
use thin_vec::ThinVec;

use super::marked_text;
use super::messages::{self, CONTENT, MessageRefusal, ROLE};
use super::passages::LoggedPassages;
use crate::domain::case::SliceValues;
use crate::domain::chat::{Message, Role};
use crate::domain::criteria::Criterion;
use crate::domain::notice::{Context, Listed, Refusal, Result, ensure, kinds};
use crate::input::cases::{DESCRIPTION, TITLE};
use crate::input::column_hints::{self, NameHint};
use crate::input::columns::{ANSWER, ID, MODEL};
use crate::input::criteria;
use crate::input::format::column::Column;
use crate::input::format::column_choice::{ColumnChoice, ColumnRole};
use crate::input::format::field::Field;
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::FormatFamily;
use crate::input::format::place::Place;
use crate::input::format::row::Row;
use crate::input::format::schema::RowSchema;
use crate::input::format::source_path;
use crate::input::must_pass::{self, MUST_PASS};
use crate::input::retrieved::{PASSAGES, PassageReader, is_a_column_of_passages};
use crate::input::row_ids::RowIds;
use crate::input::slices::SliceReader;

const MESSAGES: Column =
    Column(&["messages", "conversation", "conversations", "dialogue", "对话", "消息", "prompt", "dialog"]);
pub const REFERENCE: Column = Column(&[
    "reference",
    "solution",
    "参考答案",
    "标准答案",
    "ground_truth",
    "reference_answer",
    "gold_answer",
    "expected_answer",
    "expected_output",
    "参考回答",
]);
const QUESTION: Column = Column(&["question", "instruction", "query", "问题", "提问", "问", "ask"]);
/// In Alpaca's rows this completes the instruction. Elsewhere it is the question.
const INPUT: Column = Column(&["input"]);
const HISTORY: Column = Column(&["history", "历史"]);
const SYSTEM: Column = Column(&["system", "system_prompt"]);

pub struct LoggedRow {
    pub id: String,
    pub model: Option<String>,
    pub messages: Vec<Message>,
    pub passages: LoggedPassages,
    pub reference: Option<String>,
    pub criteria: ThinVec<Criterion>,
    pub example_tags: ThinVec<String>,
    pub slice_values: SliceValues,
    pub is_must_pass: bool,
    pub place: Place,
}

/// A column beside the messages that could hold an answer to the last question.
#[derive(Clone)]
pub struct AnswerColumn {
    pub name: String,
    /// Its position among the usual names of an answer, if it has one of them.
    pub rank: Option<usize>,
    pub is_chosen: bool,
    /// Its name says nothing, so it is never graded unless it is chosen.
    pub is_unnamed: bool,
    /// Its text by the position of the conversation. The list can end early, and copies of a column share it.
    cells: Rc<Vec<Option<String>>>,
}

impl AnswerColumn {
    fn set(&mut self, position: usize, text: Option<String>) {
        let cells = Rc::make_mut(&mut self.cells);
        cells.resize(position, None);
        cells.push(text);
    }

    pub fn text_at(&self, position: usize) -> Option<&str> {
        self.cells.get(position)?.as_deref()
    }
}

#[derive(Default)]
pub struct LoggedRows {
    pub rows: Vec<LoggedRow>,
    pub answer_columns: IndexMap<String, AnswerColumn>,
    /// The refusal for a file of bare questions, should it turn out to have no answers.
    pub lacks_answers: Option<Refusal>,
    pub passage_reader: PassageReader,
}

pub fn read(file: &InputFile, slices: &mut SliceReader) -> Result<LoggedRows> {
    let schema = RowSchema {
        known: &[&ID, &MESSAGES, &MODEL, &REFERENCE, &QUESTION, &INPUT, &ANSWER, &ROLE, &CONTENT],
        optional: &[
            &HISTORY,
            &SYSTEM,
            &DESCRIPTION,
            &criteria::CRITERIA,
            &criteria::EXAMPLE_TAGS,
            &PASSAGES,
            &MUST_PASS,
        ],
        formats: Some(FormatFamily::Dialogues),
        ..RowSchema::default()
    };
    let mut reader = RowReader {
        file,
        slices,
        ids: RowIds::default(),
        by_id: IndexMap::new(),
        nested_answers: Vec::new(),
        logged: LoggedRows::default(),
    };
    file.for_each_row_of(&schema, |row| reader.add_row(row))?;
    Ok(reader.logged)
}

struct RowReader<'a> {
    file: &'a InputFile,
    slices: &'a mut SliceReader,
    ids: RowIds,
    /// Where a row is one message, this has the position of each conversation by its id and its model.
    by_id: IndexMap<(String, Option<String>), usize>,
    /// The columns inside nested ones, each named by its path and without cells.
    nested_answers: Vec<AnswerColumn>,
    logged: LoggedRows,
}

impl RowReader<'_> {
    fn add_row(&mut self, row: &Row) -> Result<()> {
        let id = self.ids.next(row)?;
        let model = row.text(&MODEL)?.map(String::from);
        let names_a_question = row.mapped(&QUESTION).next().is_some();
        let names_speakers = row.mapped(&ROLE).next().is_some();
        let pairs = parallel_pairs(row)?;
        let has_pairs = pairs.is_some();
        let mut passages = LoggedPassages::default();
        let passage_reader = &mut self.logged.passage_reader;
        let add_passages =
            |entry: &Value, so_far: &[Message]| passages.add(so_far, passage_reader.of_message(entry, &row.place));
        let list = if names_a_question || names_speakers { pairs } else { listed_messages(row, add_passages)? };
        let messages = match list {
            Some(messages) => messages,
            None if row.has(&ROLE) && row.has(&CONTENT) && !names_a_question => {
                let Some(messages) = parallel_lists(row)? else { return self.add_one_message(row, id, model) };
                messages
            }
            None => {
                let messages = question_with_history(row)?;
                if self.logged.rows.is_empty() {
                    let refusal = row.lacks_named("answer").context(row.place.clone());
                    self.logged.lacks_answers = Some(refusal.context(self.file.as_context()));
                }
                messages
            }
        };
        if !has_pairs {
            self.note_answer_columns(row)?;
        }
        passages.of_the_row = self.logged.passage_reader.of_row(row)?;
        self.logged.rows.push(LoggedRow { passages, ..logged_row(self.file, row, id, model, messages, self.slices)? });
        Ok(())
    }

    fn add_one_message(&mut self, row: &Row, id: String, model: Option<String>) -> Result<()> {
        if !row.has(&ID) {
            return Err(row.lacks(&ID));
        }
        let next = self.logged.rows.len();
        let position = *self.by_id.entry((id.clone(), model.clone())).or_insert(next);
        if position == next {
            self.logged.rows.push(logged_row(self.file, row, id, model, Vec::new(), self.slices)?);
        }
        let conversation = &mut self.logged.rows[position];
        if let Some(reference) = row.text(&REFERENCE)? {
            conversation.reference = Some(reference.into_owned());
        }
        conversation.is_must_pass |= must_pass::of_row(self.file, row);
        let content = row.text(&CONTENT)?.unwrap_or_default();
        messages::add_spoken(&mut conversation.messages, &row.required(&ROLE)?, &content)?;
        conversation.passages.add(&conversation.messages, self.logged.passage_reader.of_row(row)?.all());
        Ok(())
    }

    fn note_answer_columns(&mut self, row: &Row) -> Result<()> {
        let position = self.logged.rows.len();
        for field in &row.fields {
            let rank = ANSWER.names().iter().position(|name| *name == field.key);
            let is_chosen = rank.is_some() && field.is_mapped();
            // Other names are weighed in the first row only, which keeps a wide file cheap.
            let hint = if position == 0 && !is_read(field) { Some(column_hints::of(&field.name)) } else { None };
            let is_unnamed = rank.is_none() && hint == Some(NameHint::Nothing);
            let may_hold_answers =
                rank.is_some() || is_unnamed || matches!(hint, Some(NameHint::Model | NameHint::Prediction));
            let new_column = |name, rank| AnswerColumn { name, rank, is_chosen, is_unnamed, cells: Rc::default() };
            if field.is_nested() && !is_chosen {
                if position == 0 && may_hold_answers {
                    let paths = source_path::paths_into(field).into_iter();
                    let to_texts = paths.filter(|path| column_hints::leads_to_a_text(path));
                    self.nested_answers.extend(to_texts.map(|path| new_column(path, None)));
                }
                continue;
            }
            let columns = &mut self.logged.answer_columns;
            if !columns.contains_key(&*field.name) {
                if field.is_absent || !may_hold_answers {
                    continue;
                }
                columns.insert(field.name.to_string(), new_column(field.name.to_string(), rank));
            }
            let text = if rank.is_some() { field.text()? } else { field.glance() };
            if let Some(column) = columns.get_mut(&*field.name) {
                column.set(position, text.map(String::from));
            }
        }
        for nested in &self.nested_answers {
            let column = self.logged.answer_columns.entry(nested.name.clone()).or_insert_with(|| nested.clone());
            column.set(position, source_path::glance_at(&row.fields, &nested.name));
        }
        Ok(())
    }
}

/// Whether a field is a part of the conversation, or of what it is held against.
fn is_read(field: &Field) -> bool {
    let of_the_conversation = [&ID, &MODEL, &MESSAGES, &QUESTION, &INPUT, &HISTORY, &SYSTEM, &DESCRIPTION, &TITLE];
    let of_its_standard = [&REFERENCE, &criteria::CRITERIA, &criteria::EXAMPLE_TAGS, &MUST_PASS];
    field.is_mapped()
        || is_a_column_of_passages(&field.key)
        || of_the_conversation.iter().chain(&of_its_standard).any(|column| column.goes_by(&field.key))
}

fn logged_row(
    file: &InputFile,
    row: &Row,
    id: String,
    model: Option<String>,
    messages: Vec<Message>,
    slices: &mut SliceReader,
) -> Result<LoggedRow> {
    Ok(LoggedRow {
        id,
        model,
        messages,
        passages: LoggedPassages::default(),
        reference: row.text(&REFERENCE)?.map(String::from),
        criteria: criteria::of_row(row)?,
        example_tags: criteria::example_tags(row)?,
        slice_values: slices.of_row(row)?.pop().flatten(),
        is_must_pass: must_pass::of_row(file, row),
        place: row.place.clone(),
    })
}

/// Gives `None` for a row that has no whole conversation.
fn listed_messages(row: &Row, after_each: impl FnMut(&Value, &[Message])) -> Result<Option<Vec<Message>>> {
    let Some(field) = row.field(&MESSAGES)? else { return Ok(None) };
    if !field.is_nested()
        && let Some(text) = field.glance()
        && !looks_like_a_list(&text)
    {
        if field.key == "prompt" {
            return Ok(None);
        }
        if let Some(messages) = marked_text::transcript(&field.text()?.unwrap_or_default()) {
            return Ok(Some(messages));
        }
    }
    let list = row.required_json(&MESSAGES)?;
    let messages = messages::read_each(list.as_array().context(DialogueRowRefusal::MessagesNotAList)?, after_each);
    messages.map(Some).map_err(|cause| with_advice_on_members(cause, row, field))
}

fn with_advice_on_members(cause: Refusal, row: &Row, list: &Field) -> Refusal {
    if !matches!(cause.find(), Some(MessageRefusal::NoRole | MessageRefusal::ContentNotText)) {
        return cause;
    }
    let source = format!("{}.*.NAME", list.name);
    let flag = |name: &str| ColumnChoice::new(row.role.unwrap_or(ColumnRole::Data), name, &source);
    Refusal::new(DialogueRowRefusal::OtherMembers {
        cause,
        present: row.listed_sources(),
        as_messages: Listed::all([flag("role"), flag("content")]),
        as_pairs: Listed::all([flag("question"), flag("answer")]),
    })
}

/// Reads the questions from one list and their answers from another, if the user has named two such lists.
fn parallel_pairs(row: &Row) -> Result<Option<Vec<Message>>> {
    let list_of = |column: &Column| row.mapped(column).find(|field| field.is_nested());
    let (Some(questions), Some(answers)) = (list_of(&QUESTION), list_of(&ANSWER)) else { return Ok(None) };
    let (Some(Value::Array(questions)), Some(Value::Array(answers))) = (questions.json()?, answers.json()?) else {
        return Ok(None);
    };
    ensure!(questions.len() == answers.len(), DialogueRowRefusal::UnevenPairs);
    let pair = |(question, answer)| serde_json::json!({"question": question, "answer": answer});
    let pairs: Vec<Value> = questions.iter().zip(&answers).map(pair).collect();
    messages::read(&pairs).map(Some)
}

/// A prompt can begin with a bracket too, as `[INST]` does.
fn looks_like_a_list(text: &str) -> bool {
    text.strip_prefix('[').is_some_and(|inside| inside.trim_start().starts_with(['{', '[', ']', '"']))
}

/// Reads the speakers from one list and their words from another. It gives `None` if the speaker is no list.
fn parallel_lists(row: &Row) -> Result<Option<Vec<Message>>> {
    if !row.field(&ROLE)?.is_some_and(Field::is_nested) {
        return Ok(None);
    }
    let (Value::Array(roles), Value::Array(contents)) = (row.required_json(&ROLE)?, row.required_json(&CONTENT)?)
    else {
        return Err(Refusal::new(DialogueRowRefusal::UnevenLists));
    };
    ensure!(roles.len() == contents.len(), DialogueRowRefusal::UnevenLists);
    let entry = |(role, content)| serde_json::json!({"role": role, "content": content});
    let entries: Vec<Value> = roles.iter().zip(&contents).map(entry).collect();
    messages::read(&entries).map(Some)
}

fn question_with_history(row: &Row) -> Result<Vec<Message>> {
    let mut conversation = Vec::new();
    if let Some(system) = row.text(&SYSTEM)? {
        messages::add(&mut conversation, Role::System, &system);
    }
    if let Some(history) = row.json(&HISTORY)? {
        let entries = history.as_array().context(DialogueRowRefusal::HistoryNotAList)?;
        for message in messages::read(entries).context(DialogueRowRefusal::InTheHistory)? {
            messages::add(&mut conversation, message.role, &message.content);
        }
    }
    let question = match row.named("prompt") {
        Some(prompt) if !row.has(&QUESTION) => prompt.text()?,
        _ => row.text(&QUESTION)?,
    };
    let parts: Vec<_> = [row.text(&DESCRIPTION)?, question, row.text(&INPUT)?].into_iter().flatten().collect();
    if parts.is_empty() {
        let has_a_question = row.has(&QUESTION) || row.has(&INPUT);
        return Err(if has_a_question { row.lacks(&QUESTION) } else { lacks_a_conversation(row) });
    }
    for message in marked_text::prompt(&parts.join("\n")) {
        messages::add(&mut conversation, message.role, &message.content);
    }
    Ok(conversation)
}

fn lacks_a_conversation(row: &Row) -> Refusal {
    row.lacks(&MESSAGES).context(DialogueRowRefusal::NoConversation)
}

kinds! {
    enum DialogueRowRefusal {
        NoConversation => {
            en: "a dialogue needs `messages`, a `question` with its `answer`, or a `role` with its `content`",
            zh: "对话需要 `messages`，或 `question` 及其 `answer`，或 `role` 及其 `content`",
        }
        MessagesNotAList => {
            en: "`messages` must be a list of {{\"role\", \"content\"}} objects",
            zh: "`messages` 必须是由 {{\"role\", \"content\"}} 对象组成的列表",
        }
        UnevenLists => {
            en: "`role` and `content` must be lists of one length, or both be text",
            zh: "`role` 和 `content` 必须是长度相同的列表，或者都是文本",
        }
        UnevenPairs => {
            en: "`question` and `answer` must be lists of one length, or both be text",
            zh: "`question` 和 `answer` 必须是长度相同的列表，或者都是文本",
        }
        OtherMembers {
            cause: Refusal,
            present: Listed,
            as_messages: Listed<ColumnChoice>,
            as_pairs: Listed<ColumnChoice>,
        } => {
            en: "{cause} (the row has {present}). If each entry is a message, name its members with {as_messages}; if \
                 it is a question and its answer, with {as_pairs}",
            zh: "{cause}（该行现有：{present}）。如果每一项是一条消息，请用 {as_messages} 指明其字段；如果是一问一答，请用 {as_pairs}",
        }
        HistoryNotAList => {
            en: "`history` must be a list of [question, answer] pairs or of messages",
            zh: "`history` 必须是由 [问题, 回答] 或消息组成的列表",
        }
        InTheHistory => {
            en: "`history`",
            zh: "`history`",
        }
    }
}
