//! The stretches of an answer or of a case's text that the explorer marks.

use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::analysis::score::Item;
use crate::grading::answer::Instance;
use crate::grading::judge::Evidence;

/// Its ends are in UTF-16 units, as a script counts.
pub struct Highlight {
    start: usize,
    end: usize,
    class: &'static str,
}

/// A list takes less room in the page than an object.
impl Serialize for Highlight {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.start, self.end, self.class).serialize(serializer)
    }
}

impl Highlight {
    pub fn of_bytes(text: &str, bytes: &Range<usize>, class: &'static str) -> Self {
        let units_before = |offset: usize| text.get(..offset).map_or(0, utf16_length);
        Self { start: units_before(bytes.start), end: units_before(bytes.end), class }
    }
}

fn utf16_length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Marks the judges' quotations in the item's answer.
pub fn of_quotations(item: &Item) -> Vec<Highlight> {
    let answer = item.answer.unwrap_or_default();
    let mut highlights = Vec::new();
    for check in item.verdicts.iter().flatten().flat_map(|verdict| &verdict.checks) {
        if check.evidence.passage.is_none() {
            highlights.extend(of_evidence(&check.evidence, answer, check.finding.as_str()));
        }
    }
    for harm in item.harms() {
        highlights.extend(of_evidence(&harm.evidence, answer, "harmful"));
    }
    highlights
}

/// Marks the judges' quotations in the item's passage of this number, which counts from 1.
pub fn in_a_passage(item: &Item, number: usize) -> Vec<Highlight> {
    let passage = &item.retrieved()[number - 1];
    let checks = item.given_verdicts().flat_map(|verdict| &verdict.checks);
    let quoting_it = checks.filter(|check| check.evidence.passage == Some(number));
    quoting_it.filter_map(|check| of_evidence(&check.evidence, passage, check.finding.as_str())).collect()
}

fn of_evidence(evidence: &Evidence, answer: &str, class: &'static str) -> Option<Highlight> {
    Some(Highlight::of_bytes(answer, evidence.place.as_ref()?, class))
}

/// Marks an instance at its offsets, or else where each of its parts is first written.
pub fn of_instance(instance: &Instance, text: &str, class: &'static str) -> Vec<Highlight> {
    if let Some((first, last)) = instance.span {
        let units_before = |characters: usize| text.chars().take(characters).map(char::len_utf16).sum();
        return vec![Highlight { start: units_before(first), end: units_before(last.saturating_add(1)), class }];
    }
    let mut highlights = Vec::new();
    for part in &instance.parts {
        if let Some(offset) = text.find(part.as_str()) {
            let start = utf16_length(&text[..offset]);
            highlights.push(Highlight { start, end: start + utf16_length(part), class });
        }
    }
    highlights
}
