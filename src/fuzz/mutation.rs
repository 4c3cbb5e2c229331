//! Small edits to a sample, of the kinds that break parsers.

use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::{Index, select};

/// These lists are separated by `|`.
const SYNTAX: &str = "\"|'|,|;|\t|\n|\r|\n\n| |{|}|[|]|(|)|<|>|:|=|\\|/|*|#|-|.|```|\\ud800|\\u0000|\0|null|NaN|[]|{}";
const NUMBERS_AT_THE_EDGES: &str = "0|1|-1|1e999|255|4294967295|18446744073709551615|99999999999999999999";
/// Most of these change their length with their case or their form.
const CHARACTERS: &str = "A|Z|İ|ß|ﬁ|㎡|é|e\u{301}|\u{feff}|\u{a0}|\u{3000}|\u{1f}|👩‍🔬|５|Ｂ";
const MARKS_AND_WORDS_OF_REPLIES: &str = "：|，|；|。|“|”|（|｛|分|不|答案|</think>";

#[derive(Debug, Clone)]
pub struct Edit {
    place: Index,
    change: Change,
}

#[derive(Debug, Clone)]
enum Change {
    Insert(&'static str),
    Replace(&'static str),
    Overwrite(Vec<u8>),
    Delete { length: usize },
    Repeat { length: usize, times: usize },
    Copy { from: Index, length: usize },
    CutShort,
}

fn token() -> impl Strategy<Value = &'static str> {
    let lists = [SYNTAX, NUMBERS_AT_THE_EDGES, CHARACTERS, MARKS_AND_WORDS_OF_REPLIES];
    let tokens: Vec<&str> = lists.into_iter().flat_map(|list| list.split('|')).chain(["|"]).collect();
    select(tokens)
}

pub fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let change = prop_oneof![
        6 => token().prop_map(Change::Insert),
        4 => token().prop_map(Change::Replace),
        2 => vec(any::<u8>(), 1..3).prop_map(Change::Overwrite),
        3 => (1..12_usize).prop_map(|length| Change::Delete { length }),
        1 => (1..12_usize, 1..300_usize).prop_map(|(length, times)| Change::Repeat { length, times }),
        3 => (any::<Index>(), 1..40_usize).prop_map(|(from, length)| Change::Copy { from, length }),
        1 => Just(Change::CutShort),
    ];
    let edit = (any::<Index>(), change).prop_map(|(place, change)| Edit { place, change });
    vec(edit, 1..5)
}

pub fn mutated(original: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for Edit { place, change } in edits {
        let (removed_length, inserted) = match change {
            Change::Insert(token) => (0, token.as_bytes().to_vec()),
            Change::Replace(token) => (1, token.as_bytes().to_vec()),
            Change::Overwrite(new_bytes) => (new_bytes.len(), new_bytes.clone()),
            Change::Delete { length } => (*length, Vec::new()),
            Change::Repeat { length, times } => (0, bytes[span(&bytes, place, *length)].repeat(*times)),
            Change::Copy { from, length } => (0, bytes[span(&bytes, from, *length)].to_vec()),
            Change::CutShort => (bytes.len(), Vec::new()),
        };
        bytes.splice(span(&bytes, place, removed_length), inserted);
    }
    bytes
}

/// Text is edited between characters, since most broken UTF-8 would get no further than the decoder.
fn span(bytes: &[u8], place: &Index, length: usize) -> Range<usize> {
    let text = str::from_utf8(bytes);
    let boundary = |offset: usize| match text {
        Ok(text) => text.ceil_char_boundary(offset),
        Err(_) => offset.min(bytes.len()),
    };
    let start = boundary(place.index(bytes.len() + 1));
    start..boundary(start + length)
}

/// Gives mostly one of `samples` with a few edits, and now and then any text at all.
pub fn text_like(samples: &'static [&'static str]) -> impl Strategy<Value = String> {
    let edited_sample = (select(samples), edits())
        .prop_map(|(sample, edits)| String::from_utf8_lossy(&mutated(sample.as_bytes(), &edits)).into_owned());
    let any_text = vec(any::<char>(), 0..60).prop_map(String::from_iter);
    prop_oneof![9 => edited_sample, 1 => any_text]
}
