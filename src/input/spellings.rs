//! Notices one name typed in two ways, which would count as two raters or two models.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::names::excerpt;

pub struct Spellings {
    kind: &'static str,
    /// The first spelling of each folded name.
    first: FxHashMap<String, String>,
    latest: String,
}

impl Spellings {
    pub fn of(kind: &'static str) -> Self {
        Self { kind, first: FxHashMap::default(), latest: String::new() }
    }

    /// Other punctuation counts, since `glm-4` and `glm-4+` can be two models.
    pub fn check(&mut self, name: &str) -> Result<()> {
        if name == self.latest {
            return Ok(());
        }
        name.clone_into(&mut self.latest);
        let folded = name.trim_end_matches(['.', '。']).nfkc().flat_map(char::to_lowercase);
        let first = self.first.entry(folded.filter(|c| !c.is_whitespace()).collect()).or_insert_with(|| name.into());
        ensure!(
            first == name,
            "the {} `{}` is spelt `{}` in an earlier row; use one spelling, or names that differ more",
            self.kind,
            excerpt(name, 40),
            excerpt(first, 40)
        );
        Ok(())
    }
}
