//! Gathers the scores of a text that is neither JSON nor `Name: 4` lines, as users' own prompts and fixed-format
//! judges give them.

use super::dimension_names::DimensionNames;
use super::one_score::{PlacedScore, StatedScore};
use super::unnamed::UnnamedScores;
use super::{in_prose, in_tags};
use crate::text::characters::half_width;

#[derive(Default)]
pub struct OtherScores {
    /// These are in the seal or the tag of a rubric's only dimension, so they cannot be a number of the case.
    pub sealed: Vec<StatedScore>,
    /// These are in the order of the text.
    pub stated: Vec<StatedScore>,
    /// Whether the text has no words but those of its scores.
    pub is_nothing_but_scores: bool,
}

pub fn read(names: &DimensionNames, text: &str) -> OtherScores {
    let text = &narrowed(text);
    let mut sealed = Vec::new();
    let mut stated = in_prose::read(names, text);
    match only_dimension(names) {
        Some(unnamed) => {
            sealed.extend(in_tags::read(names, text));
            sealed.extend(unnamed.sealed(text));
            stated.extend(unnamed.in_prose(text));
        }
        None => stated.extend(in_tags::read(names, text)),
    }
    // A seal in a sentence such as "Rating: [[4]]" is found twice.
    sealed.sort_by_key(|score| score.place.start);
    stated.retain(|score| !overlaps_any(score, &sealed));
    stated.sort_by_key(|score| score.place.start);
    stated.dedup_by(|later, earlier| later.stated == earlier.stated && later.place.start < earlier.place.end);

    let is_nothing_but_scores = has_no_other_words(text, sealed.iter().chain(&stated));
    let without_places = |scores: Vec<PlacedScore>| scores.into_iter().map(|score| score.stated).collect();
    OtherScores { sealed: without_places(sealed), stated: without_places(stated), is_nothing_but_scores }
}

/// Every number that the text writes as a score, where a rubric has one dimension that it could be taken for.
pub fn mentioned(names: &DimensionNames, text: &str) -> Vec<StatedScore> {
    only_dimension(names).map(|unnamed| unnamed.mentioned(&narrowed(text))).unwrap_or_default()
}

fn only_dimension(names: &DimensionNames) -> Option<UnnamedScores<'_>> {
    let [dimension] = &names.dimensions[..] else { return None };
    Some(UnnamedScores { position: 0, dimension })
}

/// A Markdown quotation is by its own account someone else's words, and is left out.
pub fn narrowed(text: &str) -> String {
    let mut narrow = String::with_capacity(text.len());
    for line in text.lines().filter(|line| !line.trim_start().starts_with('>')) {
        narrow.extend(line.chars().map(half_width));
        narrow.push('\n');
    }
    narrow
}

/// `others` must be in the order of the text.
fn overlaps_any(score: &PlacedScore, others: &[PlacedScore]) -> bool {
    let before_its_end = others.partition_point(|other| other.place.start < score.place.end);
    others[..before_its_end].last().is_some_and(|other| other.place.end > score.place.start)
}

fn has_no_other_words<'a>(text: &str, scores: impl Iterator<Item = &'a PlacedScore>) -> bool {
    let mut places: Vec<_> = scores.map(|score| score.place.clone()).collect();
    places.sort_by_key(|place| place.start);
    let mut position = 0;
    for place in places {
        if position < place.start && text[position..place.start].contains(char::is_alphabetic) {
            return false;
        }
        position = position.max(place.end);
    }
    !text[position..].contains(char::is_alphabetic)
}
