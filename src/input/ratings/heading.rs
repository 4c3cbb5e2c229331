//! What the name of a column or of a sheet says about its scores: their dimension, rater, model, case or turn.

use regex::Regex;

use super::name_patterns::{CASE, FILLER, RATER, SENTENCE, SUMMARY, TURN};
use crate::analysis::agreement::{StatedScale, Vocabulary};
use crate::input::column_hints::{self, NameHint};
use crate::input::format::form_header::{BETWEEN_STOREYS, numbered_question};
use crate::text::characters::half_width;
use crate::text::excerpt::excerpt;

const LONGEST_LABEL: usize = 200;

/// What all the scores of a column have in common. The row says the rest.
#[derive(Debug, Clone, Default)]
pub struct Heading {
    pub dimension: Option<String>,
    pub rater: Option<String>,
    pub model: Option<String>,
    pub case: Option<String>,
    pub turn: Option<u32>,
    pub stated_scale: Option<StatedScale>,
}

/// A heading, and the words in it that were not understood.
#[derive(Debug, Clone, Default)]
pub struct ReadHeading {
    pub heading: Heading,
    /// A storey that is none of the above, from the top.
    pub other_storeys: Vec<String>,
    /// What stands beside a dimension, as `alice` does in `alice_fluency`.
    pub other_words: Option<String>,
    /// A name that sounds like a model's, but that no judged answer has.
    pub unknown_model: Option<String>,
    pub is_summary: bool,
    /// The dimension is only mentioned in a question, which may ask for a comment.
    pub is_a_sentence: bool,
}

/// A heading does not say what a column of the table says.
pub struct HeadingReader<'a> {
    pub vocabulary: &'a Vocabulary,
    pub seeks_case: bool,
    pub seeks_rater: bool,
    pub seeks_model: bool,
}

impl HeadingReader<'_> {
    pub fn read(&self, name: &str) -> ReadHeading {
        let mut read = ReadHeading::default();
        if self.vocabulary.is_a_dimension(name) {
            read.heading.dimension = Some(name.to_owned());
        } else if let Some(heading) = exported_heading(name) {
            read.heading = heading;
        } else {
            for storey in name.split(BETWEEN_STOREYS) {
                self.read_storey(storey, &mut read);
            }
        }
        read
    }

    fn read_storey(&self, storey: &str, read: &mut ReadHeading) {
        let storey = numbered_question(storey).map_or(storey, |(_, question)| question).trim();
        let mut rest: String = excerpt(storey, LONGEST_LABEL).chars().map(half_width).collect();
        if self.seeks_case && self.vocabulary.judged.has_case(&rest) {
            read.heading.case = Some(rest);
            return;
        }
        if self.seeks_model && self.vocabulary.judged.has_model(storey) {
            read.heading.model = Some(storey.to_owned());
            return;
        }
        let dimension = self.take_dimension(&mut rest);
        let has_the_dimension = dimension.is_some();
        if has_the_dimension {
            read.heading.dimension = dimension;
        }
        let is_a_rater = self.seeks_rater && RATER.is_match(trimmed(&rest));
        let names_an_answer = !is_a_rater && self.take_answer(&mut rest, &mut read.heading);

        let words = trimmed(&rest);
        let is_a_remark = has_the_dimension && rest.trim_start().starts_with('(');
        if FILLER.is_match(&rest) {
            return;
        }
        if self.seeks_rater && RATER.is_match(words) {
            read.heading.rater = Some(words.to_owned());
        } else if SUMMARY.is_match(words) {
            read.is_summary = true;
        } else if SENTENCE.is_match(&rest) && (has_the_dimension || names_an_answer) {
            read.is_a_sentence = true;
        } else if column_hints::of(words) == NameHint::Model {
            read.unknown_model = Some(words.to_owned());
        } else if has_the_dimension {
            read.other_words = if is_a_remark { None } else { Some(words.to_owned()) };
        } else {
            read.other_storeys.push(if names_an_answer { words } else { storey }.to_owned());
        }
    }

    /// A text that names two dimensions names none.
    fn take_dimension(&self, text: &mut String) -> Option<String> {
        let mut rest = text.clone();
        let dimension = take_name(&mut rest, self.vocabulary.dimensions_to_search())?;
        // A remark in brackets may mention another.
        let mut before_the_remark = rest.split('(').next().unwrap_or_default().to_owned();
        if take_name(&mut before_the_remark, self.vocabulary.dimensions_to_search())
            .is_some_and(|other| other != dimension)
        {
            return None;
        }
        *text = rest;
        Some(dimension.to_owned())
    }

    /// Takes out a case, a turn and a model, and says whether there was any.
    fn take_answer(&self, text: &mut String, heading: &mut Heading) -> bool {
        let before = text.clone();
        if self.seeks_case
            && let Some(case) = take_pattern(text, &CASE)
        {
            heading.case = Some(case);
        }
        if let Some(turn) = take_pattern(text, &TURN) {
            heading.turn = turn.parse().ok();
        }
        let mut without_the_model = text.clone();
        if self.seeks_model
            && let Some(model) = take_name(&mut without_the_model, self.vocabulary.judged.models_to_search())
            // `gpt-4` is not the model of a column for `gpt-4-turbo`, nor is `a` that of any English sentence.
            && !trimmed(&without_the_model).contains(|character: char| character.is_ascii_alphanumeric())
        {
            *text = without_the_model;
            heading.model = Some(model.to_owned());
        }
        *text != before
    }
}

/// Reads `scores.fluency` and `qwen.scores.fluency`, as our own tables have them.
pub fn exported_heading(name: &str) -> Option<Heading> {
    let (rater, dimension) = match name.strip_prefix("scores.") {
        Some(dimension) => (None, dimension),
        None => name.split_once(".scores.").map(|(judge, dimension)| (Some(judge.to_owned()), dimension))?,
    };
    Some(Heading { dimension: Some(dimension.to_owned()), rater, ..Heading::default() })
}

/// The text without the signs around it, and without a word for "score" at its end.
fn trimmed(text: &str) -> &str {
    let is_a_sign = |character: char| !character.is_alphanumeric();
    let mut text = text.trim_matches(is_a_sign);
    if let Some((before, remark)) = text.split_once('(')
        && FILLER.is_match(remark)
    {
        text = before.trim_matches(is_a_sign);
    }
    let endings = ["的评分", "得分", "评分", "打分", "分数", "的", "_score", " score", " Score", "_rating"];
    let without_ending = endings.into_iter().find_map(|ending| text.strip_suffix(ending));
    without_ending.unwrap_or(text).trim_matches(is_a_sign)
}

fn take_pattern(text: &mut String, pattern: &Regex) -> Option<String> {
    let parts = pattern.captures(text)?;
    let (range, value) = (parts.get(0)?.range(), parts.iter().skip(1).flatten().next()?.as_str().to_owned());
    text.replace_range(range, " ");
    Some(value)
}

/// Takes out the name that comes first, and the longest of those. An English name must stand as whole words.
fn take_name<'a>(text: &mut String, names: &'a [String]) -> Option<&'a str> {
    // Folding changes no character's length, so an offset in the folded text holds in the text.
    let folded = |text: &str| text.to_ascii_lowercase().replace(['_', '-'], " ");
    let searched = folded(text);
    let is_a_letter = |character: char| character.is_ascii_alphanumeric();
    let mut found = Vec::new();
    for name in names.iter().filter(|name| !name.is_empty()) {
        let stands_alone = |&start: &usize| {
            let joins_the_left = name.starts_with(is_a_letter) && searched[..start].ends_with(is_a_letter);
            let joins_the_right =
                name.ends_with(is_a_letter) && searched[start + name.len()..].starts_with(is_a_letter);
            !joins_the_left && !joins_the_right
        };
        let start = searched.match_indices(&folded(name)).map(|(start, _)| start).find(stands_alone);
        found.extend(start.map(|start| (start, name)));
    }
    let (start, name) = found.into_iter().min_by_key(|&(start, name)| (start, usize::MAX - name.len()))?;
    text.replace_range(start..start + name.len(), " ");
    Some(name)
}
