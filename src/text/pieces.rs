//! Cuts a prompt into pieces that other prompts are likely to have too, so that each can be stored once.

use std::cmp::Reverse;
use std::ops::Range;

/// A reference to a shorter text would save next to nothing. A fence's tag is shorter.
pub const SHORTEST_SHARED: usize = 32;
const MOST_PLACES_TRIED: usize = 16;
const LONGEST_FENCE: usize = 40;
/// A piece of this length ends at the next blank line, so that the histories of later turns begin with equal pieces.
const LONG_PIECE: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Piece<'a> {
    pub text: &'a str,
    /// Whether it is one of the known texts.
    pub is_known: bool,
}

/// The pieces give the text back when joined. Each of the `known` texts is a piece where it first stands in it,
/// if a line or a JSON string ends with it. A text that is missed is merely stored twice.
pub fn cut<'a>(text: &'a str, known: &[&str]) -> Vec<Piece<'a>> {
    let ends: Vec<usize> = memchr::memchr2_iter(b'\n', b'"', text.as_bytes()).chain([text.len()]).collect();
    let mut places: Vec<Range<usize>> = known.iter().filter_map(|part| find(text, &ends, part)).collect();
    places.sort_unstable_by_key(|place| (place.start, Reverse(place.end)));

    let mut pieces = Vec::new();
    let mut covered = 0;
    for place in places {
        if place.start >= covered {
            cut_the_unknown(&text[covered..place.start], &mut pieces);
            covered = place.end;
            pieces.push(Piece { text: &text[place], is_known: true });
        }
    }
    cut_the_unknown(&text[covered..], &mut pieces);
    pieces
}

/// A fence's hash differs from call to call, and must not keep the paragraphs around it from being shared.
fn cut_the_unknown<'a>(text: &'a str, pieces: &mut Vec<Piece<'a>>) {
    let mut start = 0;
    let mut cut_at = |end: usize, start: &mut usize| {
        if end > *start {
            pieces.push(Piece { text: &text[*start..end], is_known: false });
            *start = end;
        }
    };
    for line_end in memchr::memchr_iter(b'\n', text.as_bytes()) {
        let next_line = &text.as_bytes()[line_end + 1..];
        if let Some(length) = fence_at_the_start(next_line) {
            cut_at(line_end, &mut start);
            cut_at(line_end + 1 + length, &mut start);
        } else if next_line.starts_with(b"\n") && line_end >= start + LONG_PIECE {
            cut_at(line_end, &mut start);
        }
    }
    cut_at(text.len(), &mut start);
}

/// The length of a line such as `<answer-d3e213d074ec>`, with its line end.
fn fence_at_the_start(text: &[u8]) -> Option<usize> {
    if !text.starts_with(b"<") {
        return None;
    }
    let line_end = text.iter().take(LONGEST_FENCE).position(|&byte| byte == b'\n')?;
    let line = &text[..line_end];
    if line.ends_with(b">") && line.contains(&b'-') { Some(line_end + 1) } else { None }
}

/// Trying the few `ends` takes less time than preparing a search for the part would.
fn find(text: &str, ends: &[usize], part: &str) -> Option<Range<usize>> {
    let (text, part) = (text.as_bytes(), part.as_bytes());
    let beginning: &[u8; SHORTEST_SHARED] = part.first_chunk()?;
    let start = ends
        .iter()
        .filter_map(|end| end.checked_sub(part.len()))
        .filter(|&start| text[start..].first_chunk() == Some(beginning))
        .take(MOST_PLACES_TRIED)
        .find(|&start| text[start..].starts_with(part))?;
    Some(start..start + part.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_known_text_and_each_fence_stand_alone() {
        let question = "病人右下腹痛三小时，可能是什么病？";
        let prompt = format!("Mark it.\n<question>\n{question}\n</question>\n<answer-1f>\n疝\n</answer-1f>\n\nReply.");
        let texts: Vec<&str> = cut(&prompt, &[question]).iter().map(|piece| piece.text).collect();
        let expected = [
            "Mark it.\n<question>\n",
            question,
            "\n</question>",
            "\n<answer-1f>\n",
            "疝",
            "\n</answer-1f>\n",
            "\nReply.",
        ];
        assert_eq!(texts, expected);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(200))]
        #[test]
        fn the_pieces_give_the_text_back(parts in prop::collection::vec("[a肺<>\n-]{0,40}", 0..6), at in 0..40usize) {
            let text = parts.concat();
            let mut known: Vec<&str> = parts.iter().map(String::as_str).collect();
            known.push(&text[text.floor_char_boundary(at)..]);

            let pieces = cut(&text, &known);
            prop_assert!(pieces.iter().all(|piece| !piece.is_known || known.contains(&piece.text)));
            let joined: String = pieces.iter().map(|piece| piece.text).collect();
            prop_assert_eq!(joined, text);
        }
    }
}
