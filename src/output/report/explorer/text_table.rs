//! The explorer's texts, each stored once. Requests repeat the rubric, the case and every earlier answer.

use std::cmp::Reverse;
use std::ops::Range;

use indexmap::IndexSet;
use memchr::memmem;
use rustc_hash::FxBuildHasher;

/// A reference to a shorter text would take more room than the text.
const SHORTEST_SHARED: usize = 24;
const MOST_PLACES_TRIED: usize = 16;
/// A fence's closing tag ends within this many bytes of the text that it closes.
const LONGEST_FENCE: usize = 40;

/// A position in the table.
pub type TextId = usize;

#[derive(Default)]
pub struct TextTable {
    texts: IndexSet<String, FxBuildHasher>,
    bytes: usize,
}

impl TextTable {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn into_texts(self) -> Vec<String> {
        self.texts.into_iter().collect()
    }

    pub fn add(&mut self, text: &str) -> TextId {
        if let Some(id) = self.texts.get_index_of(text) {
            return id;
        }
        self.bytes += text.len();
        let (id, _) = self.texts.insert_full(text.to_owned());
        id
    }

    /// Adds pieces that give the text back when joined, using the `known` texts wherever they stand in it.
    pub fn add_in_pieces(&mut self, text: &str, known: &[&str]) -> Vec<TextId> {
        let mut places: Vec<Range<usize>> = known.iter().filter_map(|part| find(text, part)).collect();
        places.sort_unstable_by_key(|place| (place.start, Reverse(place.end)));

        let mut pieces = Vec::new();
        let mut covered = 0;
        for place in places {
            if place.start >= covered {
                self.add_between_known(&text[covered..place.start], &mut pieces);
                covered = place.end;
                pieces.push(self.add(&text[place]));
            }
        }
        self.add_between_known(&text[covered..], &mut pieces);
        pieces
    }

    /// A fence's hash differs from call to call, and must not keep the paragraphs around it from being shared.
    fn add_between_known(&mut self, text: &str, pieces: &mut Vec<TextId>) {
        let (before_opening_fence, opening_fence) = text.split_at(text.rfind("\n<").unwrap_or(0));
        let end_of_closing_fence = match before_opening_fence.find(">\n") {
            Some(offset) if offset < LONGEST_FENCE => offset,
            _ => 0,
        };
        let (closing_fence, paragraphs) = before_opening_fence.split_at(end_of_closing_fence);
        for piece in [closing_fence, paragraphs, opening_fence] {
            if !piece.is_empty() {
                pieces.push(self.add(piece));
            }
        }
    }
}

/// Searches for the start only: preparing a search for a long text takes longer than the search. A text that is
/// missed is merely stored twice.
fn find(text: &str, part: &str) -> Option<Range<usize>> {
    let text = text.as_bytes();
    let part = part.as_bytes();
    let beginning = part.get(..SHORTEST_SHARED)?;
    let mut starts = memmem::find_iter(text, beginning).take(MOST_PLACES_TRIED);
    let start = starts.find(|&start| text[start..].starts_with(part))?;
    Some(start..start + part.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(200))]
        #[test]
        fn the_pieces_give_the_text_back(parts in prop::collection::vec("[a肺<>\n]{0,30}", 0..6), cut in 0..40usize) {
            let text = parts.concat();
            let mut known: Vec<&str> = parts.iter().map(String::as_str).collect();
            known.push(&text[text.floor_char_boundary(cut)..]);

            let mut table = TextTable::default();
            let pieces = table.add_in_pieces(&text, &known);
            let joined: String = pieces.iter().map(|&id| table.texts[id].as_str()).collect();
            prop_assert_eq!(joined, text);
        }
    }
}
