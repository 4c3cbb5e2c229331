//! Reads a reply that ticks and crosses the options, as `A ❌ B ✅` does.

use super::mentions;
use super::stem::Stem;
use crate::domain::key::{Key, Letters};

const TICKS: [char; 5] = ['✅', '✔', '✓', '√', '☑'];
const CROSSES: [char; 5] = ['❌', '✗', '✘', '×', '✖'];

/// Marks are sought in this many bytes at the start.
const REACH: usize = 8000;

#[derive(Default)]
pub struct Ticks {
    ticked: Letters,
    crossed: Letters,
}

impl Ticks {
    /// This is `None` unless several options have a mark. `reply` must be in plain form.
    pub fn in_reply(reply: &str, key: &Key) -> Option<Self> {
        let mut ticks = Self::default();
        for line in reply[..reply.floor_char_boundary(REACH)].lines().filter(|line| line.contains(is_a_mark)) {
            ticks.add_line(line, key);
        }
        let marked = ticks.ticked.union(ticks.crossed);
        if marked.len() > 1 { Some(ticks) } else { None }
    }

    /// A line has its marks either all before their options or all after them.
    fn add_line(&mut self, line: &str, key: &Key) {
        let marks = line.chars().filter(|&character| is_a_mark(character));
        let marks_come_first = line.split(is_a_mark).next().is_some_and(|start| !start.contains(char::is_alphabetic));
        let parts = line.split(is_a_mark).skip(usize::from(marks_come_first));
        for (mark, part) in marks.zip(parts) {
            let mentions = mentions::all_in(part.trim(), key);
            // What comes after the first option is a remark on it, which may name others.
            let Some(first) = mentions.first() else { continue };
            if mentions[1..].iter().any(|other| other.is_by_letter) {
                continue;
            }
            if TICKS.contains(&mark) {
                self.ticked = self.ticked.union(first.letters);
            } else {
                self.crossed = self.crossed.union(first.letters);
            }
        }
    }

    pub fn chosen(&self, stem: &Stem, key: &Key) -> Option<Letters> {
        let Self { ticked, crossed } = *self;
        if ticked.iter().any(|letter| crossed.contains(letter)) {
            return None;
        }
        if !stem.asks_for_the_wrong_option() {
            let suits_the_question = ticked.len() == 1 || (ticked.len() > 1 && key.multiple != Some(false));
            return if suits_the_question { Some(ticked) } else { None };
        }
        // A tick may then mark a true statement or the answer, so only the odd one out is clear.
        match (ticked.len(), crossed.len()) {
            _ if key.multiple == Some(true) => None,
            (2.., 1) => Some(crossed),
            (1, 2..) => Some(ticked),
            _ => None,
        }
    }
}

fn is_a_mark(character: char) -> bool {
    TICKS.contains(&character) || CROSSES.contains(&character)
}
