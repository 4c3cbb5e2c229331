//! Finds the bold words of a line. Two asterisks are also a power, a mark of significance and a masked name.

use super::node::Node;

const MARK: &str = "**";
/// These can stand inside a number, a range or a formula.
const SIGNS: &str = ".．,:/^~～-–−+±×*%<>=";
/// A digit is looked for this far from a mark, which bounds the work on a line of nothing but signs.
const MOST_SIGNS: usize = 16;
/// No phrase starts with one of these.
const PHRASE_ENDS: &str = "，。；：、！？）,;:!?)";

/// A pair of asterisks, with the line's text on each side of it.
struct Mark<'a> {
    before: &'a str,
    after: &'a str,
}

/// One doubtful mark leaves all marks of the line as text, since the others could be paired wrongly.
pub(super) fn parse(line: &str) -> Vec<Node<'_>> {
    let marks = marks_in(line);
    let (pairs, unpaired) = marks.as_chunks::<2>();
    if !unpaired.is_empty() || !pairs.iter().all(|[opening, closing]| opening.can_open() && closing.can_close()) {
        return vec![Node::Text(line)];
    }
    let mut nodes = Vec::new();
    let mut done = 0;
    for [opening, closing] in pairs {
        nodes.push(Node::Text(&opening.before[done..]));
        let words = &closing.before[opening.before.len() + MARK.len()..];
        nodes.push(Node::element("b", vec![Node::Text(words)]));
        done = closing.before.len() + MARK.len();
    }
    nodes.push(Node::Text(&line[done..]));
    nodes
}

fn marks_in(line: &str) -> Vec<Mark<'_>> {
    let mut marks = Vec::new();
    for (offset, _) in line.match_indices(MARK) {
        let mark = Mark { before: &line[..offset], after: &line[offset + MARK.len()..] };
        if !mark.before.ends_with('*') && !mark.after.starts_with('*') {
            marks.push(mark);
        }
    }
    marks
}

impl Mark<'_> {
    fn can_open(&self) -> bool {
        let starts_a_phrase = self.after.starts_with(|next: char| !next.is_whitespace() && !PHRASE_ENDS.contains(next));
        let follows_a_figure = self.before.ends_with(|last: char| last.is_numeric() || last == '%');
        starts_a_phrase && !follows_a_figure && !self.may_be_a_power() && self.can_be_taken_away()
    }

    fn can_close(&self) -> bool {
        let ends_a_phrase = self.before.ends_with(|last: char| !last.is_whitespace());
        let follows_punctuation =
            self.before.ends_with(|last| last != ')' && last != '）' && PHRASE_ENDS.contains(last));
        let has_an_exponent = self.after.starts_with(char::is_numeric) && !follows_punctuation;
        ends_a_phrase && !has_an_exponent && !self.may_mark_significance() && self.can_be_taken_away()
    }

    /// Such are `m**2`, `e**-kt`, `(a+b)**2` and `10 **9`.
    fn may_be_a_power(&self) -> bool {
        if self.before.ends_with(|last: char| last.is_ascii_alphabetic()) {
            return self.after.starts_with(|next: char| next.is_ascii());
        }
        let follows_a_base = self.before.ends_with([')', '）']) || self.before.trim_end().ends_with(char::is_numeric);
        follows_a_base && reaches_a_digit(self.after.chars())
    }

    /// Such is `2.3±0.4**`.
    fn may_mark_significance(&self) -> bool {
        self.before.trim_end_matches(|last: char| last.is_numeric() || last == '.').ends_with('±')
    }

    /// Without the mark in `1.**2` two numbers would be one.
    fn can_be_taken_away(&self) -> bool {
        let parts_numbers = reaches_a_digit(self.before.chars().rev()) && reaches_a_digit(self.after.chars());
        !parts_numbers && !self.before.ends_with('\\')
    }
}

fn reaches_a_digit(characters: impl Iterator<Item = char>) -> bool {
    characters.take(MOST_SIGNS).find(|&character| !SIGNS.contains(character)).is_some_and(char::is_numeric)
}
