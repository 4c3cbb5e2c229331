//! The explorer's texts, each stored once. Requests repeat the rubric, the case and every earlier answer.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A reference to a shorter text would take more room than the text.
const SHORTEST_SHARED: usize = 24;

#[derive(Default)]
pub struct Pool {
    pub texts: IndexSet<String, FxBuildHasher>,
    pub bytes: usize,
}

impl Pool {
    pub fn add(&mut self, text: &str) -> usize {
        self.texts.get_index_of(text).unwrap_or_else(|| {
            self.bytes += text.len();
            self.texts.insert_full(text.to_owned()).0
        })
    }

    /// The text as pieces that give it back when joined, using the `known` texts wherever they stand in it.
    pub fn splice(&mut self, text: &str, known: &[&str]) -> Vec<usize> {
        let mut found: Vec<(usize, usize)> = (known.iter().filter(|it| it.len() >= SHORTEST_SHARED))
            .filter_map(|it| find(text.as_bytes(), it.as_bytes()).map(|start| (start, start + it.len())))
            .collect();
        found.sort_unstable_by_key(|&(start, end)| (start, std::cmp::Reverse(end)));
        let (mut pieces, mut from) = (Vec::new(), 0);
        for (start, end) in found.into_iter().chain([(text.len(), text.len())]) {
            if start >= from {
                // A fence's hash differs from call to call, and must not keep the paragraphs around it from being shared.
                let between = &text[from..start];
                let cut = between.rfind("\n<").unwrap_or(0);
                let (head, rest) =
                    between[..cut].split_at(between[..cut].find(">\n").filter(|&at| at < 40).unwrap_or(0));
                pieces.extend(
                    [head, rest, &between[cut..], &text[start..end]]
                        .iter()
                        .filter(|it| !it.is_empty())
                        .map(|it| self.add(it)),
                );
                from = end;
            }
        }
        pieces
    }
}

/// Searches for the start only: preparing a search for a long text takes longer than the search. A text that is
/// missed is merely stored twice.
fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    let starts = memchr::memmem::find_iter(text, &part[..SHORTEST_SHARED]);
    starts.take(16).find(|&start| text[start..].starts_with(part))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(200))]
        #[test]
        fn the_pieces_give_the_text_back(parts in prop::collection::vec("[a肺<>\n]{0,30}", 0..6), cut in 0..40usize) {
            let (text, mut pool) = (parts.concat(), Pool::default());
            let known: Vec<&str> = parts.iter().map(String::as_str).chain([&text[text.floor_char_boundary(cut)..]]).collect();
            let pieces = pool.splice(&text, &known);
            prop_assert_eq!(pieces.iter().map(|&at| &*pool.texts[at]).collect::<String>(), text);
        }
    }
}
