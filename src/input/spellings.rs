//! Notices one name typed in two ways, which would count as two raters or two models.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::domain::notice::{Result, ensure};
use crate::text::excerpt::excerpt;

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

    /// The name with its accents composed. Other punctuation counts, since `glm-4` and `glm-4+` can be two models.
    pub fn checked(&mut self, name: &str) -> Result<&str> {
        if name == self.latest {
            return Ok(&self.latest);
        }
        let name: String = name.nfc().collect();
        let folded = name.trim_end_matches(['.', '。']).nfkc().flat_map(char::to_lowercase);
        let first = self.first.entry(folded.filter(|c| !c.is_whitespace()).collect()).or_insert_with(|| name.clone());
        ensure!(
            *first == name,
            "the {} `{}` is spelt `{}` in an earlier row; use one spelling, or names that differ more",
            self.kind,
            excerpt(&name, 40),
            excerpt(first, 40)
        );
        self.latest = name;
        Ok(&self.latest)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_that_look_the_same_are_one_and_names_that_nearly_do_are_refused() {
        let mut models = super::Spellings::of("model");
        for (typed, name) in [("Zoë", "Zoë"), ("glm-4", "glm-4"), ("Zoe\u{308}", "Zoë"), ("glm-4+", "glm-4+")] {
            assert_eq!(models.checked(typed).unwrap(), name);
        }
        assert!(models.checked("GLM-4.").is_err());
    }
}
