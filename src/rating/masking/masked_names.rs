//! The list of what was hidden, for the organiser. It is stored apart from what raters are shown.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::mask::{Author, Mask};
use crate::domain::notice::Result;
use crate::store::files::{Survives, read_versioned, replace_file};

const FORMAT: u32 = 1;
/// Every name is replaced by the same, since a length would be a clue.
const HIDDEN: &str = "■■■";
const MOST_EXAMPLES: usize = 3;
/// An example is the name's sentence, but has no more than this many bytes on each side of the name.
const CONTEXT_BYTES: usize = 72;
const SENTENCE_ENDS: [&str; 7] = ["\n", "。", "！", "？", ". ", "! ", "? "];
const GAPS: [char; 5] = ['，', '；', '、', '：', ' '];

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct MaskedNames {
    /// How many of the study's answers the lists cover. The first release kept no list.
    pub answers: usize,
    /// What raters see as ■■■, the most frequent first.
    pub hidden: Vec<NameInText>,
    /// Names of assistants that were left, because they seem to mean something else there.
    pub left: Vec<NameInText>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NameInText {
    pub text: String,
    pub count: usize,
    /// Up to three of its places, each in its sentence and marked 【like this】.
    pub examples: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredNames {
    format: u32,
    names: MaskedNames,
}

impl MaskedNames {
    pub fn of_one_answer() -> Self {
        Self { answers: 1, ..Self::default() }
    }

    /// Gives the text as a rater sees it, and notes what was found in it.
    pub fn hide_in(&mut self, text: &str, author: Author, mask: &Mask) -> String {
        let found = mask.find(text, author);
        let mut shown = String::new();
        let mut copied_up_to = 0;
        for name in &found.to_hide {
            shown.push_str(&text[copied_up_to..name.start]);
            shown.push_str(HIDDEN);
            copied_up_to = name.end;
        }
        add_all(&mut self.hidden, found.to_hide.into_iter().map(|name| NameInText::at(text, name)));
        add_all(&mut self.left, found.to_leave.into_iter().map(|name| NameInText::at(text, name)));
        shown + &text[copied_up_to..]
    }

    /// A list that is missing or damaged covers no answer, which the organiser is told.
    pub fn read(path: &Path) -> Self {
        read_versioned(path, FORMAT).map(|stored: StoredNames| stored.names).unwrap_or_default()
    }

    pub fn add_to_file<'a>(path: &Path, further: impl IntoIterator<Item = &'a Self>) -> Result<()> {
        let mut names = Self::read(path);
        let further: Vec<&Self> = further.into_iter().collect();
        names.answers += further.iter().map(|of_one_answer| of_one_answer.answers).sum::<usize>();
        add_all(&mut names.hidden, further.iter().flat_map(|of_one_answer| &of_one_answer.hidden).cloned());
        add_all(&mut names.left, further.iter().flat_map(|of_one_answer| &of_one_answer.left).cloned());
        names.hidden.sort_by_key(|name| Reverse(name.count));
        names.left.sort_by_key(|name| Reverse(name.count));
        let stored = StoredNames { format: FORMAT, names };
        replace_file(path, Survives::APowerCut, |file| Ok(serde_json::to_writer(file, &stored)?))
    }
}

impl NameInText {
    fn at(text: &str, name: Range<usize>) -> Self {
        let (before, after) = (words_before(&text[..name.start]), words_after(&text[name.end..]));
        let name = &text[name];
        Self { text: name.to_owned(), count: 1, examples: vec![format!("{before}【{name}】{after}")] }
    }
}

/// The end of `text`, from the start of its last sentence or, in a long one, of a word.
fn words_before(text: &str) -> String {
    let near = &text[text.ceil_char_boundary(text.len().saturating_sub(CONTEXT_BYTES))..];
    match SENTENCE_ENDS.into_iter().filter_map(|end| Some(near.rfind(end)? + end.len())).max() {
        Some(start) => near[start..].to_owned(),
        None if near.len() == text.len() => near.to_owned(),
        None => format!("…{}", near.split_once(GAPS).map_or(near, |(_, words)| words)),
    }
}

/// The start of `text`, up to the end of its first sentence or, in a long one, of a word.
fn words_after(text: &str) -> String {
    let near = &text[..text.floor_char_boundary(CONTEXT_BYTES)];
    match SENTENCE_ENDS.into_iter().filter_map(|end| Some(near.find(end)? + end.len())).min() {
        Some(end) => near[..end].trim_end().to_owned(),
        None if near.len() == text.len() => near.to_owned(),
        None => format!("{}…", near.rsplit_once(GAPS).map_or(near, |(words, _)| words)),
    }
}

fn add_all(list: &mut Vec<NameInText>, names: impl Iterator<Item = NameInText>) {
    let mut positions: FxHashMap<String, usize> = list.iter().map(|known| known.text.clone()).zip(0..).collect();
    for name in names {
        let position = *positions.entry(name.text.clone()).or_insert(list.len());
        if position == list.len() {
            list.push(NameInText { text: name.text, count: 0, examples: Vec::new() });
        }
        let known = &mut list[position];
        known.count += name.count;
        for example in name.examples {
            if known.examples.len() < MOST_EXAMPLES && !known.examples.contains(&example) {
                known.examples.push(example);
            }
        }
    }
}
