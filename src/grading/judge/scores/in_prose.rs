//! Reads scores that follow a dimension's name without a colon, as in 流畅性得4分, or only after its reason.

use std::ops::Range;

use super::dimension_names::DimensionNames;
use super::one_score::{PlacedScore, StatedScore, fits_scale, leading_score};
use super::unnamed::{UnnamedScores, is_supposed};

/// A name is sought in this many characters at the start of a clause.
const LONGEST_NAME: usize = 40;

/// A score is read from this many bytes after its name.
const REACH: usize = 200;

/// These can stand between a name and its score, in this order.
const LINKS: [&str; 14] =
    ["方面", "维度", "得分", "评分", "scores", "score", "gets", "is", "评为", "得", "给", "打", "为", "是"];

/// A line that starts with one of these is about the whole answer, and ends the last dimension's paragraph.
const SUMMARY_WORDS: [&str; 9] = ["总", "综", "整体", "最终", "平均", "overall", "total", "final", "average"];

/// A dimension's name at the start of a text.
struct LeadingName {
    dimension: usize,
    /// Its bytes include the numbering before it.
    length: usize,
}

/// `text` must be in half-width form.
pub fn read(names: &DimensionNames, text: &str) -> Vec<PlacedScore> {
    let mut scores = Vec::new();
    for clause in pieces(text, &['\n', ',', ';', '。', '、']) {
        scores.extend(beside_a_name(names, text, clause));
    }
    // The text of a rubric with one dimension is all about that one.
    if names.dimensions.len() > 1 {
        scores.extend(in_paragraphs(names, text));
    }
    scores
}

/// The places of the text between the marks.
fn pieces(text: &str, marks: &[char]) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for (position, mark) in text.match_indices(marks) {
        pieces.push(start..position);
        start = position + mark.len();
    }
    pieces.push(start..text.len());
    pieces
}

fn beside_a_name(names: &DimensionNames, text: &str, clause: Range<usize>) -> Option<PlacedScore> {
    let name = leading_name(names, &text[clause.clone()])?;
    if is_supposed(text, clause.start) {
        return None;
    }
    let dimension = &names.dimensions[name.dimension];
    let line = &text[clause.start + name.length..];
    let line = line[..line.floor_char_boundary(REACH)].lines().next()?;

    let mut rest = line.trim_start_matches(['*', ']', '】', ' ']);
    if let Some((remark, after)) = rest.strip_prefix('(').and_then(|inside| inside.split_once(')')) {
        if !fits_scale(&format!("({remark})"), dimension) {
            return None;
        }
        rest = after.trim_start_matches(['*', ' ']);
    }
    for link in LINKS {
        rest = rest.strip_prefix(link).unwrap_or(rest).trim_start();
    }
    rest = rest.strip_prefix("- ").or(rest.strip_prefix(['–', '—', '→', ':'])).unwrap_or(rest);

    // What follows the next name is about that dimension.
    let to_the_next_name = |remark: &str| {
        let mut clauses = pieces(remark, &[',', ';', '。', '、']).into_iter().skip(1);
        let next = clauses.find(|clause| leading_name(names, &remark[clause.clone()]).is_some());
        next.map_or(remark.len(), |clause| clause.start)
    };
    let leading = leading_score(rest, dimension, to_the_next_name)?;
    let end = clause.start + name.length + line.len() - rest.len() + leading.length;
    Some(PlacedScore {
        stated: StatedScore { dimension: name.dimension, score: leading.score },
        place: clause.start..end,
    })
}

/// The longest name wins.
fn leading_name(names: &DimensionNames, text: &str) -> Option<LeadingName> {
    let is_numbering = |character: char| character.is_ascii_digit() || " #*-.、()[【".contains(character);
    let words = text.trim_start_matches(is_numbering);
    let mut found = None;
    for (start, character) in words.char_indices().take(LONGEST_NAME) {
        if !character.is_alphanumeric() && !" _-".contains(character) {
            break;
        }
        let end = start + character.len_utf8();
        let splits_a_word =
            character.is_ascii_alphabetic() && words[end..].starts_with(|next: char| next.is_ascii_alphabetic());
        if character.is_alphanumeric()
            && !splits_a_word
            && let Some(dimension) = names.position_of(&words[..end])
        {
            found = Some(LeadingName { dimension, length: text.len() - words.len() + end });
        }
    }
    found
}

/// The text about one dimension, after its name.
struct Paragraph {
    dimension: usize,
    body: Range<usize>,
}

fn in_paragraphs(names: &DimensionNames, text: &str) -> Vec<PlacedScore> {
    let mut scores = Vec::new();
    for Paragraph { dimension: position, body } in paragraphs(names, text) {
        let unnamed = UnnamedScores { position, dimension: &names.dimensions[position] };
        let own_text = &text[body.clone()];
        for PlacedScore { stated, place } in unnamed.sealed(own_text).into_iter().chain(unnamed.in_prose(own_text)) {
            scores.push(PlacedScore { stated, place: body.start + place.start..body.start + place.end });
        }
    }
    scores
}

fn paragraphs(names: &DimensionNames, text: &str) -> Vec<Paragraph> {
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let mut is_open = false;
    for place in pieces(text, &['\n']) {
        let line = &text[place.clone()];
        if let Some(paragraph) = paragraph_begun_by(names, line, place.clone()) {
            paragraphs.push(paragraph);
            is_open = true;
        } else if is_open && let Some(paragraph) = paragraphs.last_mut() {
            let has_words = || text[paragraph.body.clone()].contains(char::is_alphanumeric);
            is_open = if line.trim().is_empty() { !has_words() } else { !begins_something_else(line) };
            if is_open {
                paragraph.body.end = place.end;
            }
        }
    }
    paragraphs
}

/// The name must be a heading: a colon, a dash or the end of the line follows it.
fn paragraph_begun_by(names: &DimensionNames, line: &str, place: Range<usize>) -> Option<Paragraph> {
    let name = leading_name(names, line)?;
    let mut rest = line[name.length..].trim_start_matches(['*', ']', '】', ' ']);
    if let Some((remark, after)) = rest.strip_prefix('(').and_then(|inside| inside.split_once(')')) {
        if !fits_scale(&format!("({remark})"), &names.dimensions[name.dimension]) {
            return None;
        }
        rest = after.trim_start_matches(['*', ' ']);
    }
    let body = if rest.trim().is_empty() { "" } else { rest.strip_prefix([':', '-', '–', '—'])? };
    Some(Paragraph { dimension: name.dimension, body: place.end - body.len()..place.end })
}

/// This holds of a summary, and of a heading or a label that is neither a reason's nor a score's.
fn begins_something_else(line: &str) -> bool {
    const OWN_LABELS: [&str; 12] =
        ["score", "rating", "得分", "评分", "分数", "reason", "explanation", "理由", "原因", "分析", "评价", "说明"];
    let words = line.trim_start_matches(|character: char| !character.is_alphabetic()).to_lowercase();
    let is_labelled = line.starts_with('#') || words.chars().take(LONGEST_NAME / 2).any(|character| character == ':');
    let has_an_own_label = OWN_LABELS.iter().any(|label| words.starts_with(label));
    SUMMARY_WORDS.iter().any(|word| words.starts_with(word)) || (is_labelled && !has_an_own_label)
}
