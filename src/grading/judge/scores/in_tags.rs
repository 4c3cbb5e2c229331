//! Reads scores that are written as XML: `<fluency>4</fluency>`, or a `<score>` inside an element for the dimension.

use std::sync::LazyLock;

use regex::Regex;

use super::dimension_names::{DimensionNames, SCORE_WORDS};
use super::in_json::{NAME_KEYS, TOP_KEYS, WRAPPER_KEYS};
use super::one_score::{PlacedScore, StatedScore, pattern, whole_score};
use crate::text::names::loose;

/// Deeper elements are no verdict, and an HTML tag that never closes cannot pile up.
const DEEPEST: usize = 16;

/// With the wrappers of JSON, these can stand around a score without saying what it is for.
const ROOT_NAMES: [&str; 6] = ["response", "answer", "judgment", "judgement", "review", "grade"];

static TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(&[r"<(?<closes>/)?(?<name>[\p{L}_][\p{L}_ -]*?)(?<attributes> [\p{L}_]+=[^<>]*)?/?>"]));

static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(&[r#"(?<name>[\p{L}_]+)=["'](?<value>[^"']*)["']"#]));

struct Element {
    name: String,
    tag_start: usize,
    content_start: usize,
    /// The dimension that its name, an attribute or a child such as `<name>` gives it.
    dimension: Option<usize>,
}

struct TagReader<'a> {
    names: &'a DimensionNames,
    text: &'a str,
    open: Vec<Element>,
    scores: Vec<PlacedScore>,
    speaks_of_another_scale: bool,
}

/// `text` must be in half-width form.
pub fn read(names: &DimensionNames, text: &str) -> Vec<PlacedScore> {
    let mut reader = TagReader { names, text, open: Vec::new(), scores: Vec::new(), speaks_of_another_scale: false };
    for tag in TAG.captures_iter(text) {
        let whole = tag.get_match();
        let name = loose(&tag["name"]).into_owned();
        if tag.name("closes").is_some() {
            reader.close(&name, whole.start(), whole.end());
        } else if reader.open.len() < DEEPEST {
            let dimension = if is_a_score_word(&name) { None } else { names.position_of(&name) };
            reader.open.push(Element { name, tag_start: whole.start(), content_start: whole.end(), dimension });
            for attribute in ATTRIBUTE.captures_iter(tag.name("attributes").map_or("", |found| found.as_str())) {
                reader.take_field(&loose(&attribute["name"]), &attribute["value"], whole.start(), whole.end());
            }
            if whole.as_str().ends_with("/>") || whole.as_str() == "<br>" {
                reader.open.pop();
            }
        }
    }
    if reader.speaks_of_another_scale { Vec::new() } else { reader.scores }
}

impl TagReader<'_> {
    fn close(&mut self, name: &str, content_end: usize, tag_end: usize) {
        let Some(position) = self.open.iter().rposition(|element| element.name == name) else { return };
        self.open.truncate(position + 1);
        let Element { tag_start, content_start, dimension, .. } = self.open[position];
        let content = &self.text[content_start..content_end];
        let is_a_leaf = !content.contains('<');
        if is_a_leaf && dimension.is_some() {
            self.take_score(content, tag_start, tag_end);
        }
        self.open.pop();
        if is_a_leaf && dimension.is_none() {
            self.take_field(name, content, tag_start, tag_end);
        }
    }

    /// Takes an attribute or a child of the innermost open element.
    fn take_field(&mut self, name: &str, value: &str, start: usize, end: usize) {
        if is_a_score_word(name) {
            self.take_score(value, start, end);
        } else if NAME_KEYS.contains(&name)
            && let Some(element) = self.open.last_mut()
        {
            element.dimension = self.names.position_of(value.trim());
        } else if TOP_KEYS.contains(&name)
            && let Some(dimension) = self.current_dimension()
        {
            self.speaks_of_another_scale |= value.trim().parse() != Ok(self.names.dimensions[dimension].max);
        }
    }

    fn take_score(&mut self, value: &str, start: usize, end: usize) {
        if let Some(dimension) = self.current_dimension()
            && let Some(score) = whole_score(value, &self.names.dimensions[dimension])
        {
            self.scores.push(PlacedScore { stated: StatedScore { dimension, score }, place: start..end });
        }
    }

    /// Any other element, such as `<reason>` or `<weights>`, holds numbers that are not the verdict.
    fn current_dimension(&self) -> Option<usize> {
        let mut dimension = if self.names.dimensions.len() == 1 { Some(0) } else { None };
        for element in &self.open {
            let name = element.name.as_str();
            if element.dimension.is_some() {
                dimension = element.dimension;
            } else if !WRAPPER_KEYS.contains(&name) && !ROOT_NAMES.contains(&name) {
                return None;
            }
        }
        dimension
    }
}

fn is_a_score_word(name: &str) -> bool {
    SCORE_WORDS.contains(&name)
}
