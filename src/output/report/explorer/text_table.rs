//! The explorer's texts, each stored once. Requests repeat the rubric, the case and every earlier answer.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::text::pieces;

/// A position in the table.
pub type TextId = usize;

#[derive(Default)]
pub struct TextTable {
    texts: IndexSet<String, FxBuildHasher>,
    bytes: usize,
}

impl TextTable {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn into_texts(self) -> Vec<String> {
        self.texts.into_iter().collect()
    }

    pub fn add(&mut self, text: &str) -> TextId {
        if let Some(id) = self.texts.get_index_of(text) {
            return id;
        }
        self.bytes += text.len();
        let (id, _) = self.texts.insert_full(text.to_owned());
        id
    }

    /// Adds pieces that give the text back when joined, using the `known` texts wherever they stand in it.
    pub fn add_in_pieces(&mut self, text: &str, known: &[&str]) -> Vec<TextId> {
        // Most messages of a long conversation are whole answers and questions.
        if let Some(id) = self.texts.get_index_of(text) {
            return vec![id];
        }
        pieces::cut(text, known).into_iter().map(|piece| self.add(piece.text)).collect()
    }
}
