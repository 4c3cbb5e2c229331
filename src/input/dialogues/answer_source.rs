//! Decides what is graded in a log: the last message, or a column beside it. The other may then be the reference.

use rustc_hash::FxHashSet;

use super::rows::{AnswerColumn, LoggedRow, LoggedRows};
use super::unnamed_columns::{self, Resemblance};
use crate::domain::chat::Role;
use crate::domain::notice::{Listed, Refusal, Result, kinds};
use crate::input::columns::ANSWER;
use crate::input::format::column_choice::ColumnChoice;
use crate::input::format::file::InputFile;
use crate::input::likeness;
use crate::text::names::loose;

/// A data set's own answers go by these names as often as a model's do.
const NAMES_OF_EITHER: [&str; 4] = ["output", "target", "answer", "答案"];

/// In bytes.
const LONGEST_LABEL: usize = 40;
/// Text that is this many times shorter than the logged answers is no other answer to their questions.
const SHORTEST_SHARE_OF_AN_ANSWER: usize = 10;

#[derive(Default)]
pub struct AnswerSource {
    /// Each holds one model's answers. Without any, the logged messages are graded.
    pub columns: Vec<AnswerColumn>,
    pub reference: ReferenceSource,
}

/// Where the reference of a row that states none comes from.
#[derive(Default)]
pub enum ReferenceSource {
    #[default]
    Nowhere,
    LastMessage,
    Column(AnswerColumn),
}

/// For conversations that other models are to answer, only a reference is looked for.
pub fn for_questions(file: &InputFile, logged: &LoggedRows) -> AnswerSource {
    let are_bare_questions = logged.lacks_answers.is_some();
    let mut columns = filled_columns(logged).into_iter();
    let reference = match columns.find(|column| column.is_chosen || has_a_name_of_either(column)) {
        Some(column) if are_bare_questions && !has_references(logged) => ReferenceSource::Column(column.clone()),
        _ => ReferenceSource::Nowhere,
    };
    noted(file, logged, AnswerSource { columns: Vec::new(), reference })
}

pub fn for_grading(file: &InputFile, logged: &LoggedRows) -> Result<AnswerSource> {
    let chosen: Vec<&AnswerColumn> = logged.answer_columns.values().filter(|column| column.is_chosen).collect();
    let mut others = filled_columns(logged);
    others.retain(|column| !column.is_chosen && !file.disowns(&ANSWER) && !repeats_the_last_messages(column, logged));
    let has_logged_answers = logged.rows.iter().any(|row| last_answer(row).is_some());
    if has_logged_answers || others.len() > 1 {
        others.retain(|column| !repeats_the_references(column, logged));
    }
    let columns = if !chosen.is_empty() {
        chosen
    } else if has_logged_answers {
        beside_logged_answers(file, logged, &others)?
    } else {
        after_open_questions(file, logged, &others)?
    };

    let is_graded = |column: &AnswerColumn| columns.iter().any(|graded| graded.name == column.name);
    let left_over = others.iter().find(|column| !is_graded(column) && has_a_name_of_either(column));
    let replaces_the_messages = columns.iter().any(|column| !repeats_the_last_messages(column, logged));
    let reference = match left_over {
        _ if columns.is_empty() || has_references(logged) => ReferenceSource::Nowhere,
        _ if has_logged_answers && replaces_the_messages => ReferenceSource::LastMessage,
        Some(&column) => ReferenceSource::Column(column.clone()),
        None => ReferenceSource::Nowhere,
    };
    let is_settled = file.disowns(&ANSWER) || columns.iter().any(|column| column.is_chosen);
    if !is_settled {
        let is_the_reference = |column: &AnswerColumn| match &reference {
            ReferenceSource::Column(taken) => taken.name == column.name,
            _ => false,
        };
        let mut passed_over = others.clone();
        passed_over.retain(|column| !is_graded(column) && !is_the_reference(column));
        passed_over.extend(unnamed_rivals(file, logged, columns.first().copied())?);
        if let Some(first) = passed_over.first() {
            let (columns, flag) = (names_of(&passed_over), file.flag("answer", &first.name));
            file.warn(AnswerSourceNotice::PassedOver { file: file.name.clone(), columns, flag });
        }
    }
    let names = names_of(&columns);
    if has_logged_answers && replaces_the_messages {
        file.warn(AnswerSourceNotice::ColumnForTheMessage { file: file.name.clone(), columns: names });
    } else if columns.iter().any(|column| !column.is_chosen && (column.rank.is_none() || others.len() > 1)) {
        file.warn(AnswerSourceNotice::AmongSeveral { file: file.name.clone(), columns: names });
    }
    Ok(noted(file, logged, AnswerSource { columns: columns.into_iter().cloned().collect(), reference }))
}

fn names_of(columns: &[&AnswerColumn]) -> Listed {
    Listed::all(columns.iter().map(|column| &column.name))
}

/// The columns of unknown names that may hold answers. It refuses if they plainly do and what is graded may be the
/// gold. Without a `graded` column the last messages are graded.
fn unnamed_rivals<'a>(
    file: &InputFile,
    logged: &'a LoggedRows,
    graded: Option<&AnswerColumn>,
) -> Result<Vec<&'a AnswerColumn>> {
    let graded_at = |position: usize| match graded {
        Some(column) => column.text_at(position),
        None => last_answer(&logged.rows[position]),
    };
    let mut rivals = Vec::new();
    let mut strong_rivals = Vec::new();
    for column in logged.answer_columns.values().filter(|column| column.is_unnamed) {
        match unnamed_columns::resemblance(column, logged, graded_at) {
            Resemblance::None => continue,
            Resemblance::Slight => {}
            Resemblance::Strong => strong_rivals.push(column),
        }
        rivals.push(column);
    }
    let Some(first) = strong_rivals.first() else { return Ok(rivals) };
    let differs_from_its_reference = |(position, row): &(usize, &LoggedRow)| {
        let pair = row.reference.as_deref().zip(graded_at(*position));
        pair.is_some_and(|(reference, answer)| !likeness::are_nearly_alike(reference, answer))
    };
    if 2 * logged.rows.iter().enumerate().filter(differs_from_its_reference).count() > logged.rows.len() {
        return Ok(rivals);
    }
    match graded {
        None => Err(message_or_column(file, first, &strong_rivals)),
        Some(column) if has_a_name_of_either(column) => {
            Err(several_columns(file, column, &[[column].as_slice(), &strong_rivals].concat()))
        }
        Some(_) => Ok(rivals),
    }
}

/// A prediction beside a logged answer is graded where the message is plainly the gold.
fn beside_logged_answers<'a>(
    file: &InputFile,
    logged: &LoggedRows,
    others: &[&'a AnswerColumn],
) -> Result<Vec<&'a AnswerColumn>> {
    let Some(&best) = others.first() else { return Ok(Vec::new()) };
    let answered = || logged.rows.iter().enumerate().filter_map(|(at, row)| Some((at, row, last_answer(row)?)));
    let messages_are_the_references = answered()
        .all(|(_, row, message)| row.reference.as_deref().is_some_and(|text| likeness::are_alike(text, message)));
    let differing = answered().filter(|&(at, _, message)| best.text_at(at).is_some_and(|text| !is_same(text, message)));
    let mostly_differs = 2 * differing.count() > answered().count();
    let is_called_a_reply = best.rank.is_some() && !has_a_name_of_either(best);
    if (messages_are_the_references && (is_called_a_reply || others.len() == 1))
        || (is_called_a_reply && mostly_differs && !has_references(logged))
    {
        return Ok(vec![best]);
    }
    Err(message_or_column(file, best, others))
}

fn message_or_column(file: &InputFile, best: &AnswerColumn, others: &[&AnswerColumn]) -> Refusal {
    Refusal::new(AnswerSourceNotice::MessageOrColumn {
        file: file.name.clone(),
        columns: names_of(others),
        as_columns: Listed::all(others.iter().map(|column| file.flag("answer", &column.name))),
        as_reference: file.flag("reference", &best.name),
        as_message: file.flag("answer", ""),
    })
}

fn after_open_questions<'a>(
    file: &InputFile,
    logged: &'a LoggedRows,
    others: &[&'a AnswerColumn],
) -> Result<Vec<&'a AnswerColumn>> {
    let Some(&best) = others.first() else {
        let Some(refusal) = &logged.lacks_answers else { return Ok(Vec::new()) };
        // A column that is blank throughout holds empty answers.
        let blank = logged.answer_columns.values().find(|column| column.rank.is_some());
        return blank.map(|column| vec![column]).ok_or_else(|| refusal.clone());
    };
    if best.rank.is_none() {
        return Ok(others.to_vec());
    }
    if others.len() == 1 || !has_a_name_of_either(best) {
        return Ok(vec![best]);
    }
    Err(several_columns(file, best, others))
}

fn several_columns(file: &InputFile, best: &AnswerColumn, others: &[&AnswerColumn]) -> Refusal {
    Refusal::new(AnswerSourceNotice::SeveralColumns {
        file: file.name.clone(),
        columns: names_of(others),
        flags: Listed::all(others.iter().map(|column| file.flag("answer", &column.name))),
        as_reference: file.flag("reference", &best.name),
    })
}

/// The columns that hold anything like answers, the likeliest first.
fn filled_columns(logged: &LoggedRows) -> Vec<&AnswerColumn> {
    let is_filled = |column: &&AnswerColumn| {
        let texts: Vec<&str> = (0..logged.rows.len()).filter_map(|at| column.text_at(at)).collect();
        if column.rank.is_some() {
            return !texts.is_empty();
        }
        // Such a name may as well head figures, or a few short labels.
        let has_words = |text: &&str| text.parse::<f64>().is_err() && text.parse::<bool>().is_err();
        let distinct: FxHashSet<&str> = texts.iter().copied().collect();
        let length: usize = texts.iter().map(|text| text.len()).sum();
        let logged_length: usize = logged.rows.iter().filter_map(last_answer).map(str::len).sum();
        let are_labels = 2 * distinct.len() <= texts.len() && length < texts.len() * LONGEST_LABEL;
        let are_long_enough = length * SHORTEST_SHARE_OF_AN_ANSWER >= logged_length;
        // Option letters repeat as labels do.
        let are_letters = texts.iter().all(|text| text.bytes().all(|byte| byte.is_ascii_uppercase()));
        texts.iter().any(has_words) && are_long_enough && (!are_labels || are_letters)
    };
    let mut columns: Vec<&AnswerColumn> =
        logged.answer_columns.values().filter(|column| !column.is_unnamed).filter(is_filled).collect();
    columns.sort_by_key(|column| column.rank.unwrap_or(usize::MAX));
    columns
}

fn has_a_name_of_either(column: &AnswerColumn) -> bool {
    NAMES_OF_EITHER.contains(&&*loose(&column.name))
}

fn has_references(logged: &LoggedRows) -> bool {
    logged.rows.iter().any(|row| row.reference.is_some())
}

/// The last message, if it is an answer.
pub fn last_answer(row: &LoggedRow) -> Option<&str> {
    row.messages.last().filter(|message| message.role == Role::Assistant).map(|message| message.content.as_str())
}

/// One of the two may still have its thinking in front, or other line ends.
fn is_same(one: &str, other: &str) -> bool {
    let ends_alike = one.chars().rev().filter(|&character| character != '\r');
    let other_end = other.chars().rev().filter(|&character| character != '\r');
    !one.is_empty() && !other.is_empty() && ends_alike.zip(other_end).all(|(own, theirs)| own == theirs)
}

fn repeats_the_last_messages(column: &AnswerColumn, logged: &LoggedRows) -> bool {
    let mut rows = logged.rows.iter().enumerate();
    rows.all(|(at, row)| column.text_at(at).is_none_or(|text| last_answer(row).is_some_and(|last| is_same(text, last))))
}

fn repeats_the_references(column: &AnswerColumn, logged: &LoggedRows) -> bool {
    let mut rows = logged.rows.iter().enumerate();
    rows.all(|(at, row)| column.text_at(at).map(likeness::bare) == row.reference.as_deref().map(likeness::bare))
}

/// Tells the log what became of each column, and warns of a reference that its name did not announce.
fn noted(file: &InputFile, logged: &LoggedRows, source: AnswerSource) -> AnswerSource {
    for AnswerColumn { name, .. } in logged.answer_columns.values().filter(|column| !column.is_unnamed) {
        let is_graded = source.columns.iter().any(|column| column.name == *name);
        file.log().note_use(name, is_graded.then_some("answer"));
    }
    match &source.reference {
        ReferenceSource::Nowhere => {}
        ReferenceSource::LastMessage => file.warn(AnswerSourceNotice::MessageAsReference { file: file.name.clone() }),
        ReferenceSource::Column(column) => {
            file.log().note_use(&column.name, Some("reference"));
            file.warn(AnswerSourceNotice::ColumnAsReference { file: file.name.clone(), column: column.name.clone() });
        }
    }
    source
}

kinds! {
    enum AnswerSourceNotice {
        MessageOrColumn {
            file: String,
            columns: Listed,
            as_columns: Listed<ColumnChoice>,
            as_reference: ColumnChoice,
            as_message: ColumnChoice,
        } => {
            en: "{file}: the conversations end in an answer, and other columns could hold the one to grade \
                 ({columns}). To grade a column, add {as_columns}; to grade the last message, add {as_message}, or \
                 {as_reference} if that column is the reference",
            zh: "{file}：对话以回答结尾，而其他列也可能是要评分的回答（{columns}）。要为某一列评分，请加上 {as_columns}；\
                 要为最后一条消息评分，请加上 {as_message}；如果那一列是参考答案，请加上 {as_reference}",
        }
        SeveralColumns { file: String, columns: Listed, flags: Listed<ColumnChoice>, as_reference: ColumnChoice } => {
            en: "{file}: several columns could hold the answers ({columns}); choose with {flags}, and name a \
                 reference as in {as_reference}",
            zh: "{file}：有多列都可能是回答（{columns}）；请用 {flags} 选择，并参照 {as_reference} 指明参考答案",
        }
        ColumnForTheMessage { file: String, columns: Listed } => {
            en: "{file}: the answers are read from the columns beside the messages ({columns}), so only the last turn \
                 is graded, and the logged answers are not",
            zh: "{file}：回答从消息旁边的列读取（{columns}），因此只为最后一轮评分，对话中记录的回答不参与评分",
        }
        AmongSeveral { file: String, columns: Listed } => {
            en: "{file}: of the columns that could hold the answers, these are graded: {columns}",
            zh: "{file}：在可能是回答的各列中，实际评分的是：{columns}",
        }
        PassedOver { file: String, columns: Listed, flag: ColumnChoice } => {
            en: "{file}: other columns may hold answers, and are not graded ({columns}); to grade one, name it as in \
                 {flag}",
            zh: "{file}：其他列也可能含有回答，但未评分（{columns}）；如需为其评分，请参照 {flag} 指明",
        }
        MessageAsReference { file: String } => {
            en: "{file}: each conversation's last message is taken as its reference",
            zh: "{file}：每段对话的最后一条消息被用作参考答案",
        }
        ColumnAsReference { file: String, column: String } => {
            en: "{file}: `{column}` is taken as the reference",
            zh: "{file}：`{column}` 被用作参考答案",
        }
    }
}
