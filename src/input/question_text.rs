//! The question that a model is shown for a row of a keyed task.

use serde_json::Value;

use super::columns::INPUT;
use super::format::field::Field;
use super::format::row::Row;
use crate::domain::notice::{Context, Result, kinds};
use crate::domain::task::{Layout, Task};
use crate::text::names::loose;

pub fn of_row(row: &Row, task: &Task) -> Result<String> {
    match task.layout {
        Layout::Wsc => marked_sentence(&row.to_json()?),
        Layout::Promptcblue => Ok(row.required(&INPUT)?.into_owned()),
        _ => shown_fields(row, task),
    }
}

fn shown_fields(row: &Row, task: &Task) -> Result<String> {
    let mut lines = Vec::with_capacity(task.fields.len());
    for (name, title) in &task.fields {
        let field = row.named(&loose(name)).ok_or_else(|| row.lacks_named(name))?;
        let text = shown_text(field)?;
        lines.push(if title.is_empty() { text } else { format!("{title}：{text}") });
    }
    Ok(lines.join("\n"))
}

fn shown_text(field: &Field) -> Result<String> {
    let is_a_list_of_texts = field.raw().starts_with("[\"") || field.raw().starts_with("[\n");
    if !is_a_list_of_texts {
        return Ok(field.text_or_json()?.unwrap_or_default().into_owned());
    }
    let list = field.json()?.unwrap_or_default();
    let texts: Vec<&str> = list.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    Ok(texts.join("、"))
}

/// A word of a Winograd sentence.
struct TargetWord<'a> {
    /// The position of its first character in the sentence.
    start: usize,
    text: &'a str,
}

impl<'a> TargetWord<'a> {
    fn read(target: &'a Value, name: &str) -> Option<Self> {
        let start = target[format!("{name}_index")].as_u64()? as usize;
        let text = target[format!("{name}_text")].as_str()?;
        Some(Self { start, text })
    }

    fn starts_at(&self, position: usize, from_there: &str) -> bool {
        self.start == position && from_there.starts_with(self.text)
    }

    fn ends_at(&self, position: usize, up_to_there: &str) -> bool {
        let end = self.start.saturating_add(self.text.chars().count());
        end == position + 1 && up_to_there.ends_with(self.text)
    }
}

/// The same pronoun often stands twice in a sentence, so the two words are marked where they stand.
fn marked_sentence(row: &Value) -> Result<String> {
    let sentence = row["text"].as_str().context(WinogradRefusal::NoText)?;
    let noun = TargetWord::read(&row["target"], "span1").context(WinogradRefusal::IncompleteTarget)?;
    let pronoun = TargetWord::read(&row["target"], "span2").context(WinogradRefusal::IncompleteTarget)?;
    let mut marked = String::new();
    for (position, (offset, character)) in sentence.char_indices().enumerate() {
        let from_here = &sentence[offset..];
        if noun.starts_at(position, from_here) {
            marked.push('【');
        }
        if pronoun.starts_at(position, from_here) {
            marked.push('〖');
        }
        marked.push(character);
        let up_to_here = &sentence[..offset + character.len_utf8()];
        if pronoun.ends_at(position, up_to_here) {
            marked.push('〗');
        }
        if noun.ends_at(position, up_to_here) {
            marked.push('】');
        }
    }
    Ok(format!("句子：{marked}\n名词：{}\n代词：{}", noun.text, pronoun.text))
}

kinds! {
    enum WinogradRefusal {
        NoText => {
            en: "there is no `text`; add it",
            zh: "没有 `text`；请添加",
        }
        IncompleteTarget => {
            en: "`target` needs span1_index, span1_text, span2_index and span2_text",
            zh: "`target` 需要 span1_index、span1_text、span2_index 和 span2_text",
        }
    }
}
