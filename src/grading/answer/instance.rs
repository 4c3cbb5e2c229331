//! One thing that an extraction task finds in a text.

use serde::Serialize;

use super::texts::narrow;

/// The kind of a standard term.
pub const TERM: &str = "normalization";
/// The kind of a clinical event.
pub const EVENT: &str = "event";

/// The kinds of CMedCausal's relations.
pub const CAUSE: &str = "因果关系";
pub const CONDITION: &str = "条件关系";
pub const HYPERNYM: &str = "上下位关系";

/// An event's parts are its subject, its state, its descriptions and its places in the body.
pub const EVENT_FIELDS: [&str; 4] = ["主体词", "发生状态", "描述词", "解剖部位"];
/// The fields from this one on can have several values.
pub const FIRST_LIST_FIELD: usize = 2;
/// This joins the values of a field that has several.
pub const LIST_JOINER: &str = "，";

/// An entity, a relation, an event or a term. Two are the same only if all of it is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Instance {
    #[serde(rename = "type")]
    pub kind: String,
    pub parts: Vec<String>,
    /// The first and last character, counted from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<(usize, usize)>,
}

impl Instance {
    pub(super) fn new<const N: usize>(kind: &str, parts: [&str; N]) -> Self {
        Self { kind: kind.to_owned(), parts: parts.map(str::to_owned).to_vec(), span: None }
    }

    pub(super) fn term(term: &str) -> Self {
        Self::new(TERM, [term])
    }

    /// Takes a value for each of [`EVENT_FIELDS`].
    pub(super) fn event(values: [String; 4]) -> Self {
        Self { kind: EVENT.to_owned(), parts: values.into(), span: None }
    }

    /// Makes the width of punctuation, and the order of an event's values, no part of the instance.
    pub(super) fn normalised(mut self) -> Self {
        let is_event = self.kind == EVENT;
        for (position, part) in self.parts.iter_mut().enumerate() {
            // The publisher's parser leaves the start of the inner triple on a condition.
            *part = narrow(part.trim().trim_end_matches("；尾三元组："));
            if is_event && position >= FIRST_LIST_FIELD {
                *part = sorted_list(part);
            }
        }
        self.kind = narrow(&self.kind);
        self
    }
}

fn sorted_list(list: &str) -> String {
    let mut values: Vec<&str> = list.split([',', '、']).map(str::trim).filter(|value| !value.is_empty()).collect();
    values.sort_unstable();
    values.join(LIST_JOINER)
}
