//! Logged conversations, cut into their context and the turns that are graded.

mod answer_source;
mod marked_text;
mod messages;
mod passages;
mod rows;
mod unnamed_columns;
mod whole;

use answer_source::{AnswerSource, ReferenceSource};
use indexmap::IndexMap;
pub(super) use messages::CONTENT;
use passages::LoggedPassages;
use rows::{LoggedRow, REFERENCE};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use thin_vec::ThinVec;

use super::cases::MOST_TURNS;
use super::format::field::text_as_a_cell;
use super::format::file::InputFile;
use super::format::place::Place;
use super::retrieved::{PASSAGES, PassageReader};
use super::slices::SliceReader;
use super::{criteria, likeness};
use crate::domain::case::{Case, Turn};
use crate::domain::chat::{Message, Role};
use crate::domain::notice::{Context, Refusal, Result, Setting, ensure, kinds};
use crate::text::thinking::{as_first_released, without_thinking};

/// Which assistant messages of a logged conversation are graded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turns {
    #[default]
    Last,
    All,
    /// All of them are graded together, as one item.
    Whole,
}

/// What becomes of the messages after the last answer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenQuestion {
    IsATurn,
    IsLeftAside,
}

pub struct Dialogue {
    pub case: Case,
    pub model: Option<String>,
    /// The logged answer to each turn.
    pub answers: Vec<Option<String>>,
    /// What was retrieved for each of those answers, or no entry at all.
    pub passages: ThinVec<Vec<String>>,
    /// Whether the answer comes from a column beside the messages, and not from the log itself.
    pub is_answered_in_a_column: bool,
    pub place: Place,
}

/// Reads conversations whose own answers are to be graded. A last question that has no answer is left aside.
pub fn read_answered(file: &InputFile, turns: Turns, slices: &mut SliceReader) -> Result<Vec<Dialogue>> {
    let mut logged = rows::read(file, slices)?;
    let source = answer_source::for_grading(file, &logged)?;
    let mut dialogues = cut_all(file, logged.rows, &source, turns, OpenQuestion::IsLeftAside)?;
    if file.disowns(&PASSAGES) {
        dialogues.iter_mut().for_each(|dialogue| dialogue.passages.clear());
    } else {
        if source.columns.len() > 1 && dialogues.iter().any(|dialogue| !dialogue.passages.is_empty()) {
            logged.passage_reader.note_sharing();
        }
        logged.passage_reader.warn(file);
    }
    let mut with_references = dialogues.iter().filter_map(|dialogue| {
        Some((dialogue.answers.last()?.as_deref(), dialogue.case.turns.last()?.reference.as_deref()?))
    });
    if with_references.clone().next().is_some()
        && with_references.all(|(answer, reference)| answer.is_some_and(|text| likeness::are_alike(text, reference)))
    {
        file.warn(DialogueWarning::AnswersAreTheReferences { file: file.name.clone() });
    }
    Ok(dialogues)
}

/// Reads conversations as cases for other models to answer. A last question that has no answer is a turn.
pub fn read_questions(file: &InputFile, turns: Turns, slices: &mut SliceReader) -> Result<Vec<Case>> {
    let mut cases: IndexMap<String, Case> = IndexMap::new();
    let logged = rows::read(file, slices)?;
    let source = answer_source::for_questions(file, &logged);
    for Dialogue { mut case, place, .. } in cut_all(file, logged.rows, &source, turns, OpenQuestion::IsATurn)? {
        // The rows of several models on one conversation are one case, in the slices of the first.
        if let Some(earlier) = cases.get_mut(&case.id) {
            case.slice_values = earlier.slice_values.clone();
            case.is_must_pass |= earlier.is_must_pass;
            earlier.is_must_pass = case.is_must_pass;
        }
        if cases.get(&case.id).is_some_and(|earlier| *earlier != case) {
            let refusal = Refusal::new(DialogueRefusal::IdOfAnotherConversation { id: case.id });
            return Err(refusal.context(place.in_file(&file.name)));
        }
        cases.insert(case.id.clone(), case);
    }
    Ok(cases.into_values().collect())
}

/// Reads one conversation whose last answer is to be graded. It gets the id and the place of a file's only line, so
/// that it is the same case either way. A refusal blames `Setting::Messages` or `Setting::Criteria`.
pub fn from_messages(messages: &[Value], reference: Option<&str>, criteria: Option<&[Value]>) -> Result<Dialogue> {
    let blame_messages = |refusal: Refusal| refusal.blaming(Setting::Messages);
    let blame_criteria = |refusal: Refusal| refusal.blaming(Setting::Criteria);
    let criteria = criteria::from_list(criteria.unwrap_or_default()).map_err(blame_criteria)?;
    let place = Place::Line { line: 1 };
    let mut logged = LoggedPassages::default();
    let mut passage_reader = PassageReader::default();
    let add_passages = |entry: &Value, so_far: &[Message]| logged.add(so_far, passage_reader.of_message(entry, &place));
    let messages = messages::read_each(messages, add_passages).map_err(blame_messages)?;
    let passages = logged.of_last_answers(&messages, 1);
    let (mut case, answers) = cut(messages, Turns::Last, OpenQuestion::IsLeftAside).map_err(blame_messages)?;
    let reference = text_as_a_cell(REFERENCE.name(), reference.unwrap_or_default()).map_err(blame_messages)?;
    case.id = "0".to_owned();
    if let Some(last) = case.turns.last_mut() {
        last.reference = reference.map(String::from);
        last.criteria = criteria;
    }
    Ok(Dialogue { case, model: None, answers, passages, is_answered_in_a_column: false, place })
}

fn cut_all(
    file: &InputFile,
    rows: Vec<LoggedRow>,
    source: &AnswerSource,
    turns: Turns,
    open_question: OpenQuestion,
) -> Result<Vec<Dialogue>> {
    let mut dialogues = Vec::with_capacity(rows.len());
    // Each row is dropped once it is cut, so that a large log is not held twice.
    for (position, row) in rows.into_iter().enumerate() {
        let row = &row;
        let in_its_place = |refusal: Refusal| refusal.context(row.place.clone()).context(file.as_context());
        let implied_reference = match &source.reference {
            ReferenceSource::Nowhere => None,
            ReferenceSource::LastMessage => answer_source::last_answer(row).map(without_thinking),
            ReferenceSource::Column(column) => column.text_at(position),
        };
        let reference = row.reference.as_deref().or(implied_reference);
        if turns == Turns::Whole {
            dialogues.extend(as_wholes(row, position, source, reference).map_err(in_its_place)?);
            continue;
        }
        if source.columns.is_empty() {
            let cut_up = cut(row.messages.clone(), turns, open_question).map_err(in_its_place)?;
            let mut dialogue = dialogue_of(row, cut_up, reference);
            dialogue.passages = row.passages.of_last_answers(&row.messages, dialogue.answers.len());
            dialogues.push(dialogue);
        }
        for column in &source.columns {
            // The earlier answers are not this column's, so they are never graded with it.
            let (case, _) = cut(row.messages.clone(), Turns::Last, OpenQuestion::IsATurn).map_err(in_its_place)?;
            let answer = column.text_at(position).unwrap_or_default().to_owned();
            let mut dialogue = dialogue_of(row, (case, vec![Some(answer)]), reference);
            if !row.passages.of_the_row.is_empty() {
                dialogue.passages.push(row.passages.of_the_row.all());
            }
            dialogue.is_answered_in_a_column = true;
            if source.columns.len() > 1 {
                dialogue.model = Some(column.name.clone());
            }
            dialogues.push(dialogue);
        }
    }
    Ok(dialogues)
}

/// An answer in a column of its own ends the conversation, and each such column makes one.
fn as_wholes(
    row: &LoggedRow,
    position: usize,
    source: &AnswerSource,
    reference: Option<&str>,
) -> Result<Vec<Dialogue>> {
    let as_a_whole = |messages: Vec<Message>| -> Result<Dialogue> {
        let cut_up = whole::case_and_answer(messages).context(DialogueRefusal::NoQuestion)?;
        Ok(Dialogue { passages: whole::passages(row), ..dialogue_of(row, cut_up, reference) })
    };
    if source.columns.is_empty() {
        return Ok(vec![as_a_whole(row.messages.clone())?]);
    }
    let last_question = row.messages.iter().rposition(|message| message.role == Role::User);
    let asked = &row.messages[..=last_question.context(DialogueRefusal::NoQuestion)?];
    let mut dialogues = Vec::new();
    for column in &source.columns {
        let answer = Message::new(Role::Assistant, column.text_at(position).unwrap_or_default());
        let mut dialogue = as_a_whole([asked, &[answer]].concat())?;
        if source.columns.len() > 1 {
            dialogue.model = Some(column.name.clone());
        }
        dialogues.push(dialogue);
    }
    Ok(dialogues)
}

fn dialogue_of(row: &LoggedRow, (mut case, answers): (Case, Vec<Option<String>>), reference: Option<&str>) -> Dialogue {
    case.id = row.id.clone();
    case.example_tags = row.example_tags.clone();
    case.is_must_pass = row.is_must_pass;
    if row.slice_values.is_some() {
        case.slice_values = std::iter::repeat_n(row.slice_values.clone(), case.turns.len()).collect();
    }
    if let Some(last) = case.turns.last_mut() {
        last.reference = reference.map(str::to_owned);
        last.criteria = row.criteria.clone();
    }
    Dialogue {
        case,
        model: row.model.clone(),
        answers,
        passages: ThinVec::new(),
        is_answered_in_a_column: false,
        place: row.place.clone(),
    }
}

/// Cuts a conversation into a case and the logged answer to each of its turns.
fn cut(mut messages: Vec<Message>, turns: Turns, open_question: OpenQuestion) -> Result<(Case, Vec<Option<String>>)> {
    if open_question == OpenQuestion::IsLeftAside
        && let Some(last_answer) = messages.iter().rposition(|message| message.role == Role::Assistant)
    {
        messages.truncate(last_answer + 1);
    }
    let is_a_question = |message: &Message| message.role == Role::User;
    let first_graded = match turns {
        Turns::Last => messages.iter().rposition(is_a_question),
        Turns::All | Turns::Whole => messages.iter().position(is_a_question),
    };
    let graded = messages.split_off(first_graded.context(DialogueRefusal::NoQuestion)?);
    for earlier in &mut messages {
        if earlier.role == Role::Assistant {
            // The context is hashed with the cases, so other thinking is taken out where it is shown.
            earlier.content = as_first_released(&earlier.content).to_owned();
        }
    }
    // A large log has many of these lists, so they get no room to spare.
    let most_turns = graded.iter().filter(|message| is_a_question(message)).count();
    let mut case = Case { context: messages.into(), turns: Vec::with_capacity(most_turns), ..Case::default() };
    let mut answers = Vec::with_capacity(most_turns);
    for message in graded {
        add_message(message, &mut case.turns, &mut answers);
    }
    ensure!(case.turns.iter().all(|turn| !turn.question.is_empty()), DialogueRefusal::EmptyQuestion);
    ensure!(case.turns.len() <= MOST_TURNS, DialogueRefusal::TooManyTurns { most: MOST_TURNS });
    Ok((case, answers))
}

/// Adds a message to the last turn, or opens a turn with it. `answers` has an entry for each turn.
fn add_message(Message { role, content }: Message, turns: &mut Vec<Turn>, answers: &mut Vec<Option<String>>) {
    if let Some(turn) = turns.last_mut()
        && let Some(answer) = answers.last_mut()
    {
        if role == Role::Assistant {
            *answer = Some(match answer {
                Some(beginning) => format!("{beginning}\n\n{content}"),
                None => content,
            });
            return;
        }
        let is_a_new_question = role == Role::User && answer.is_some();
        if !is_a_new_question {
            // What the model was given on the way to its answer belongs with the question.
            turn.question = format!("{}\n\n{}: {content}", turn.question, role.in_a_prompt());
            return;
        }
    }
    turns.push(Turn::new(content, None));
    answers.push(None);
}

kinds! {
    enum DialogueRefusal {
        NoQuestion => {
            en: "`messages` has no user message to answer; add the question",
            zh: "`messages` 中没有需要回答的用户消息；请添加问题",
        }
        EmptyQuestion => {
            en: "a user message that is to be answered is empty; fill it in or remove the row",
            zh: "有一条需要回答的用户消息是空的；请填写，或删除该行",
            service: {
                en: "a user message that is to be answered is empty; fill it in",
                zh: "有一条需要回答的用户消息是空的；请填写",
            },
        }
        TooManyTurns { most: usize } => {
            en: "it has more than {most} turns; split it",
            zh: "它超过了 {most} 轮；请拆分",
        }
        IdOfAnotherConversation { id: String } => {
            en: "the id {id} is already used for another conversation; give each its own",
            zh: "编号 {id} 已用于另一段对话；请给每段对话不同的编号",
        }
    }
}

kinds! {
    enum DialogueWarning {
        AnswersAreTheReferences { file: String } => {
            en: "{file}: every answer equals its reference, so the file may be the gold itself, and its scores then \
                 say nothing about a model",
            zh: "{file}：每个回答都与其参考答案相同，这份文件可能就是标准答案；若是如此，其分数不能说明任何模型的水平",
        }
    }
}
