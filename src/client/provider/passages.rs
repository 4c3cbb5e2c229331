//! Finds the passages that an application has retrieved, in the shapes in which applications send them.

use indexmap::IndexSet;
use serde_json::Value;
use thin_vec::ThinVec;

use crate::input::retrieved::texts_in;

/// RAGFlow and FastGPT add their passages to a chat completion at these places.
const PLACES_IN_A_COMPLETION: [&str; 2] = ["/choices/0/message/reference", "/responseData/*/quoteList"];

#[derive(Default)]
pub struct Passages {
    /// A workflow can report one passage at several of its steps.
    texts: IndexSet<String>,
    /// Whether some entry is of a shape in which no text can be found.
    pub has_an_unreadable_entry: bool,
}

impl Passages {
    /// In `pointer`, a `*` stands for every entry of a list.
    pub fn at(reply: &Value, pointer: &str) -> Self {
        let mut passages = Self::default();
        passages.add_all_at(reply, pointer);
        passages
    }

    pub fn in_a_completion(completion: &Value) -> Self {
        let mut passages = Self::default();
        for pointer in PLACES_IN_A_COMPLETION {
            passages.add_all_at(completion, pointer);
        }
        passages
    }

    pub fn into_texts(self) -> ThinVec<String> {
        self.texts.into_iter().collect()
    }

    fn add_all_at(&mut self, value: &Value, pointer: &str) {
        let (before_the_star, after_the_star) = match pointer.split_once("/*") {
            Some((before, after)) => (before, Some(after)),
            None => (pointer, None),
        };
        let Some(found) = value.pointer(before_the_star) else { return };
        let Some(rest) = after_the_star else { return self.add(found) };
        for entry in found.as_array().into_iter().flatten() {
            self.add_all_at(entry, rest);
        }
    }

    fn add(&mut self, entry: &Value) {
        match (entry, texts_in(entry)) {
            (_, Some(texts)) => self.texts.extend(texts),
            // The entries that can be read are kept.
            (Value::Array(entries), None) => entries.iter().for_each(|entry| self.add(entry)),
            (_, None) => self.has_an_unreadable_entry = true,
        }
    }
}
