//! Masks what groups cases. A tag keeps one placeholder in the whole run, so that results by it stay apart.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::domain::case::Case;
use crate::text::identifiers::{Masker, Passage, Search, replaced};

pub struct LabelMasker<'a> {
    masker: &'a mut Masker,
    /// By column and value. It is `None` for a value that stays.
    masked: FxHashMap<String, FxHashMap<String, Option<String>>>,
}

impl<'a> LabelMasker<'a> {
    pub fn new(masker: &'a mut Masker) -> Self {
        Self { masker, masked: FxHashMap::default() }
    }

    pub fn mask_case(&mut self, case: &mut Case) {
        let criteria = case.turns.iter_mut().flat_map(|turn| turn.criteria.iter_mut().chain(&mut turn.key_points));
        for tag in criteria.flat_map(|criterion| &mut criterion.tags).chain(&mut case.example_tags) {
            self.mask("", tag);
        }
        // Cases share these maps, so one is copied only if it changes.
        if let Some(tags) = &mut case.tags
            && tags.iter().any(|(column, value)| self.changed(column, value).is_some())
        {
            for (column, value) in Arc::make_mut(tags) {
                self.mask(column, value);
            }
        }
    }

    pub fn mask(&mut self, column: &str, value: &mut String) {
        if let Some(masked) = self.changed(column, value) {
            *value = masked;
        }
    }

    pub fn changed(&mut self, column: &str, value: &str) -> Option<String> {
        if let Some(known) = self.masked.get(column).and_then(|values| values.get(value)) {
            return known.clone();
        }
        // The column's name is the cue that a bare name or number lacks.
        let cue = format!("{column}:");
        let mut found = self.masker.find(&[Passage::new(&cue), Passage::new(value)], Search::Everything);
        found.retain(|replacement| replacement.passage == 1);
        let masked = if found.is_empty() { None } else { Some(replaced(value, &found)) };
        self.masked.entry(column.to_owned()).or_default().insert(value.to_owned(), masked.clone());
        masked
    }
}
