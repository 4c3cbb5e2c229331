//! What stands in the fields of a rater's form, and how the changes made in two tabs come together.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::questions::RatingQuestion;
use super::ratings::Rating;

pub const COMMENT: &str = "comment";
const HARM: &str = "harm";
const WRONG_REFERENCE: &str = "wrong_reference";
const SCORE_PREFIX: &str = "score:";
/// A browser sends this for a box that is ticked.
const TICKED: &str = "on";

/// The text of each field that is not blank, by the field's name. A typed score is kept as it was typed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Entries(BTreeMap<String, String>);

pub fn score_field(question: &str) -> String {
    format!("{SCORE_PREFIX}{question}")
}

impl Entries {
    pub fn of(rating: &Rating) -> Self {
        let mut entries = Self::default();
        for (question, score) in &rating.scores {
            entries.set(&score_field(question), &score.to_string());
        }
        for (flag, is_set) in [(HARM, rating.harm), (WRONG_REFERENCE, rating.wrong_reference)] {
            if is_set {
                entries.set(flag, TICKED);
            }
        }
        entries.set(COMMENT, &rating.comment);
        entries
    }

    pub fn from_form(fields: &IndexMap<String, String>, asked: &[RatingQuestion]) -> Self {
        let mut entries = Self::default();
        for question in asked {
            let field = score_field(&question.name);
            let Some(text) = fields.get(&field) else { continue };
            if question.typed_scale().is_some() {
                entries.set(&field, text);
            } else if let Some(choice) = question.read(text) {
                entries.set(&field, &choice.to_string());
            }
        }
        for flag in [HARM, WRONG_REFERENCE] {
            if fields.contains_key(flag) {
                entries.set(flag, TICKED);
            }
        }
        if let Some(comment) = fields.get(COMMENT) {
            entries.set(COMMENT, &comment.replace("\r\n", "\n"));
        }
        entries
    }

    pub fn text(&self, field: &str) -> &str {
        self.0.get(field).map_or("", String::as_str)
    }

    pub fn set(&mut self, field: &str, text: &str) {
        if text.is_empty() {
            self.0.remove(field);
        } else {
            self.0.insert(field.to_owned(), text.to_owned());
        }
    }

    /// There is none if the field is blank, or holds what the question does not allow.
    pub fn score(&self, question: &RatingQuestion) -> Option<f64> {
        // A Chinese input method writes a full stop for the decimal point.
        question.read(&self.text(&score_field(&question.name)).replace('。', "."))
    }

    /// The rating with these flags and this comment in place of its own.
    pub fn as_remarks_on(&self, rating: &Rating) -> Rating {
        Rating {
            harm: self.0.contains_key(HARM),
            wrong_reference: self.0.contains_key(WRONG_REFERENCE),
            comment: self.text(COMMENT).trim().to_owned(),
            ..rating.clone()
        }
    }

    /// Takes over only what differs between `before` and `after`, so that a stale page undoes nothing.
    pub fn with_changes(&self, before: &Self, after: &Self) -> Self {
        let mut merged = self.clone();
        let fields: BTreeSet<&String> = before.0.keys().chain(after.0.keys()).collect();
        for field in fields {
            let old = before.text(field);
            let new = after.text(field);
            if old == new {
                continue;
            }
            if field == COMMENT {
                merged.set(field, &merged_comment(self.text(field), old, new));
            } else {
                merged.set(field, new);
            }
        }
        merged
    }
}

/// One page changed `old` into `new`. If another has changed it into `current`, the words of both are kept.
fn merged_comment(current: &str, old: &str, new: &str) -> String {
    if current == old || new.contains(current) {
        new.to_owned()
    } else if current.contains(new) {
        current.to_owned()
    } else if !old.is_empty() && current.contains(old) {
        current.replacen(old, new, 1)
    } else {
        format!("{current}\n{new}")
    }
}
