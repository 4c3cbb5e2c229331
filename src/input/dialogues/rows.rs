//! Gathers the conversations of a file, whether a row holds a whole one, a question with its history, or one message.

use indexmap::IndexMap;
use serde_json::Value;
use thin_vec::ThinVec;

use super::marked_text;
use super::messages::{self, CONTENT, ROLE};
use crate::domain::case::SliceValues;
use crate::domain::chat::{Message, Role};
use crate::domain::criteria::Criterion;
use crate::domain::notice::{Context, Refusal, Result, ensure, kinds};
use crate::input::cases::DESCRIPTION;
use crate::input::column_hints::{self, NameHint};
use crate::input::columns::{ANSWER, ID, MODEL};
use crate::input::criteria;
use crate::input::format::column::Column;
use crate::input::format::field::Field;
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::FormatFamily;
use crate::input::format::place::Place;
use crate::input::format::row::Row;
use crate::input::format::schema::RowSchema;
use crate::input::format::source_path;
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
    pub reference: Option<String>,
    pub criteria: ThinVec<Criterion>,
    pub example_tags: ThinVec<String>,
    pub slice_values: SliceValues,
    pub place: Place,
}

/// A column beside the messages that could hold an answer to the last question.
pub struct AnswerColumn {
    pub name: String,
    /// Its position among the usual names of an answer, if it has one of them.
    pub rank: Option<usize>,
    pub is_chosen: bool,
    /// Its text by the position of the conversation. The list can end early.
    cells: Vec<Option<String>>,
}

impl AnswerColumn {
    fn set(&mut self, position: usize, text: Option<String>) {
        self.cells.resize(position, None);
        self.cells.push(text);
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
}

pub fn read(file: &InputFile, slices: &mut SliceReader) -> Result<LoggedRows> {
    let schema = RowSchema {
        known: &[&ID, &MESSAGES, &MODEL, &REFERENCE, &QUESTION, &INPUT, &ANSWER, &ROLE, &CONTENT],
        optional: &[&HISTORY, &SYSTEM, &DESCRIPTION, &criteria::CRITERIA, &criteria::EXAMPLE_TAGS],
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
    /// The paths to the texts inside those columns of answers that are nested.
    nested_answers: Vec<String>,
    logged: LoggedRows,
}

impl RowReader<'_> {
    fn add_row(&mut self, row: &Row) -> Result<()> {
        let id = self.ids.next(row)?;
        let model = row.text(&MODEL)?.map(String::from);
        let names_a_question = row.mapped(&QUESTION).next().is_some();
        let names_speakers = row.mapped(&ROLE).next().is_some();
        let list = if names_a_question || names_speakers { None } else { listed_messages(row)? };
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
        self.note_answer_columns(row)?;
        self.logged.rows.push(logged_row(row, id, model, messages, self.slices)?);
        Ok(())
    }

    fn add_one_message(&mut self, row: &Row, id: String, model: Option<String>) -> Result<()> {
        if !row.has(&ID) {
            return Err(row.lacks(&ID));
        }
        let next = self.logged.rows.len();
        let position = *self.by_id.entry((id.clone(), model.clone())).or_insert(next);
        if position == next {
            self.logged.rows.push(logged_row(row, id, model, Vec::new(), self.slices)?);
        }
        let conversation = &mut self.logged.rows[position];
        if let Some(reference) = row.text(&REFERENCE)? {
            conversation.reference = Some(reference.into_owned());
        }
        let content = row.text(&CONTENT)?.unwrap_or_default();
        messages::add_spoken(&mut conversation.messages, &row.required(&ROLE)?, &content)
    }

    fn note_answer_columns(&mut self, row: &Row) -> Result<()> {
        let position = self.logged.rows.len();
        for field in &row.fields {
            let rank = ANSWER.names().iter().position(|name| *name == field.key);
            let is_chosen = rank.is_some() && field.is_mapped();
            let is_hinted = || {
                let is_known = MODEL.goes_by(&field.key) || field.is_mapped();
                !is_known && matches!(column_hints::of(&field.name), NameHint::Model | NameHint::Prediction)
            };
            if field.is_nested() && !is_chosen {
                if position == 0 && (rank.is_some() || is_hinted()) {
                    let paths = source_path::paths_into(field).into_iter();
                    self.nested_answers.extend(paths.filter(|path| column_hints::leads_to_a_text(path)));
                }
                continue;
            }
            let columns = &mut self.logged.answer_columns;
            // Names are weighed in the first row only, which keeps a wide file cheap.
            if !columns.contains_key(&*field.name) {
                if field.is_absent || !(rank.is_some() || (position == 0 && is_hinted())) {
                    continue;
                }
                let name = field.name.to_string();
                columns.insert(name.clone(), AnswerColumn { name, rank, is_chosen, cells: Vec::new() });
            }
            let text = if rank.is_some() { field.text()? } else { field.glance() };
            if let Some(column) = columns.get_mut(&*field.name) {
                column.set(position, text.map(String::from));
            }
        }
        for path in &self.nested_answers {
            let unranked = || AnswerColumn { name: path.clone(), rank: None, is_chosen: false, cells: Vec::new() };
            let column = self.logged.answer_columns.entry(path.clone()).or_insert_with(unranked);
            column.set(position, source_path::glance_at(&row.fields, path));
        }
        Ok(())
    }
}

fn logged_row(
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
        reference: row.text(&REFERENCE)?.map(String::from),
        criteria: criteria::of_row(row)?,
        example_tags: criteria::example_tags(row)?,
        slice_values: slices.of_row(row)?.pop().flatten(),
        place: row.place.clone(),
    })
}

/// Gives `None` for a row that has no whole conversation.
fn listed_messages(row: &Row) -> Result<Option<Vec<Message>>> {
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
    messages::read(list.as_array().context(DialogueRowRefusal::MessagesNotAList)?).map(Some)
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
