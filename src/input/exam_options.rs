//! The options of an exam's question: in a column each, or in one cell as an object, a list or plain text.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::format::column::Column;
use super::format::field::Field;
use super::format::row::Row;
use crate::domain::key::{Letters, Options};
use crate::domain::notice::{CaseText, Context, Result, kinds};
use crate::text::characters::half_width;

pub const OPTIONS: Column = Column(&["option", "options", "choices", "选项"]);
pub const LETTERS: RangeInclusive<char> = 'A'..='Z';

/// The letters, in loose form, that can name a column or a member of an object.
pub const NAMING_LETTERS: RangeInclusive<char> = 'a'..='j';
const WORDS_FOR_OPTION: [&str; 7] = ["option_", "option", "选项", "choice_", "opt_", "opt", "op"];
const MARKS_AFTER_A_LETTER: &str = ".、:)";
const SEMICOLONS: [char; 2] = ['；', ';'];
const LONGEST_QUOTE: usize = 20;

pub fn of_row(row: &Row) -> Result<Options> {
    if row.fields.iter().any(|field| field.is_mapped() && letter_named_by(&field.key).is_some()) {
        return from_columns(row);
    }
    let Some(field) = row.field(&OPTIONS)? else { return from_columns(row) };
    if let Some(members) = field.members() {
        return from_members(&members);
    }
    if field.raw().trim_start().starts_with('[')
        && let Ok(Some(Value::Array(entries))) = field.json()
    {
        return Ok(from_list(&entries));
    }
    match field.text()? {
        Some(text) => from_text(&text).context(ExamOptionRefusal::NoLetters),
        None => Ok(Options::default()),
    }
}

fn from_columns(row: &Row) -> Result<Options> {
    let mut entries = Vec::new();
    let mut mapped = Letters::default();
    for field in &row.fields {
        if let Some(letter) = letter_named_by(&field.key).filter(|&letter| !mapped.contains(letter)) {
            if field.is_mapped() {
                mapped = mapped.with(letter);
            }
            entries.push((letter, field.text()?.unwrap_or_default()));
        }
    }
    entries.sort_by_key(|&(letter, _)| letter);
    Ok(entries.iter().map(|(letter, text)| (*letter, text.as_ref())).collect())
}

fn from_members(members: &[Field]) -> Result<Options> {
    let mut options = Options::with_capacity(members.iter().map(|member| member.raw().len()).sum());
    for member in members {
        let letter = letter_named_by(&member.key)
            .with_context(|| ExamOptionRefusal::NotALetter { name: CaseText::new(&member.name, LONGEST_QUOTE) })?;
        options.push(letter, &member.text()?.unwrap_or_default());
    }
    if options.iter().is_sorted_by_key(|(letter, _)| letter) {
        return Ok(options);
    }
    // Files may list the options in any order.
    let mut entries: Vec<(char, &str)> = options.iter().collect();
    entries.sort_by_key(|&(letter, _)| letter);
    Ok(entries.into_iter().collect())
}

fn from_list(entries: &[Value]) -> Options {
    let mut options = Options::default();
    for (letter, entry) in LETTERS.zip(entries) {
        let text = match entry.get("value").or(entry.get("text")).unwrap_or(entry) {
            Value::Null => continue,
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        options.push(letter, after_marked_letter(&text, letter).unwrap_or(&text));
    }
    options
}

/// Where an option's letter and its text begin in a cell.
struct OptionStart {
    letter_offset: usize,
    text_offset: usize,
}

/// Reads options that have a line each or, failing that, stand in a row on one line.
fn from_text(cell: &str) -> Option<Options> {
    let starts = option_starts(cell);
    if starts.first()?.letter_offset != 0 {
        return None;
    }
    let ends = starts.iter().skip(1).map(|next| next.letter_offset).chain([cell.len()]);
    let texts = starts.iter().zip(ends).map(|(start, end)| &cell[start.text_offset..end]);
    Some(LETTERS.zip(texts.map(|text| text.trim_end().trim_end_matches(SEMICOLONS))).collect())
}

fn option_starts(cell: &str) -> Vec<OptionStart> {
    let is_one_line = !cell.contains('\n');
    let separates_options = |character: char| {
        if is_one_line { character.is_whitespace() || SEMICOLONS.contains(&character) } else { character == '\n' }
    };
    let mut starts: Vec<OptionStart> = Vec::new();
    let mut letters = LETTERS.peekable();
    for (offset, _) in cell.char_indices() {
        if offset > 0 && !cell[..offset].ends_with(separates_options) {
            continue;
        }
        let Some(&letter) = letters.peek() else { break };
        let is_inside_a_label = starts.last().is_some_and(|last| offset < last.text_offset);
        if !is_inside_a_label && let Some(text) = after_marked_or_spaced_letter(&cell[offset..], letter) {
            starts.push(OptionStart { letter_offset: offset, text_offset: cell.len() - text.len() });
            letters.next();
        }
    }
    starts
}

/// The letter in a name such as `a`, `opa`, `option_a` or `a选项`.
pub fn letter_named_by(key: &str) -> Option<char> {
    let after_a_word = WORDS_FOR_OPTION.iter().find_map(|word| key.strip_prefix(word));
    let without_word = after_a_word.or_else(|| key.strip_suffix("option").or(key.strip_suffix("选项")));
    let letter: char = without_word.unwrap_or(key).parse().ok()?;
    if NAMING_LETTERS.contains(&letter) { Some(letter.to_ascii_uppercase()) } else { None }
}

fn after_letter(text: &str, letter: char) -> Option<&str> {
    text.trim_start_matches(['(', '（', ' ']).strip_prefix(|first| half_width(first) == letter)
}

fn is_a_mark(character: char) -> bool {
    MARKS_AFTER_A_LETTER.contains(half_width(character))
}

/// What follows `A.`, `A、` or `(A)`.
fn after_marked_letter(text: &str, letter: char) -> Option<&str> {
    after_letter(text, letter)?.strip_prefix(is_a_mark)
}

/// What follows any of those, `A `, or an `A` that ends the text.
fn after_marked_or_spaced_letter(text: &str, letter: char) -> Option<&str> {
    let rest = after_letter(text, letter)?;
    if rest.is_empty() {
        return Some(rest);
    }
    rest.strip_prefix(|next: char| is_a_mark(next) || next.is_whitespace())
}

kinds! {
    enum ExamOptionRefusal {
        NotALetter { name: CaseText } => {
            en: "the option `{name}` must be named by a letter",
            zh: "选项 `{name}` 必须用字母命名",
        }
        NoLetters => {
            en: "the options must each start with their letter, as in `A. …`, from A on",
            zh: "每个选项都必须以字母开头，如 `A. …`，并从 A 起依次排列",
        }
    }
}
