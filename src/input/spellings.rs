//! Notices one name typed in two ways, which would count as two raters or two models.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::domain::notice::{Result, ensure, kinds};
use crate::text::excerpt::excerpt;

const LONGEST_QUOTE: usize = 40;

pub struct Spellings {
    bearer: NameBearer,
    /// The first spelling of each folded name.
    first_spellings: FxHashMap<String, String>,
    /// Rows mostly repeat the name of the row before, which needs no second check.
    latest: String,
}

impl Spellings {
    pub fn of(bearer: NameBearer) -> Self {
        Self { bearer, first_spellings: FxHashMap::default(), latest: String::new() }
    }

    /// Gives the name with its accents composed.
    pub fn checked(&mut self, name: &str) -> Result<&str> {
        if name == self.latest {
            return Ok(&self.latest);
        }
        let name: String = name.nfc().collect();
        let first = self.first_spellings.entry(folded_name(&name)).or_insert_with(|| name.clone());
        ensure!(
            *first == name,
            SpellingRefusal::TwoSpellings {
                bearer: self.bearer.clone(),
                name: excerpt(&name, LONGEST_QUOTE),
                earlier: excerpt(first, LONGEST_QUOTE),
            }
        );
        self.latest = name;
        Ok(&self.latest)
    }
}

/// Drops case, width, spaces and a final full stop. Other punctuation counts: `glm-4` and `glm-4+` can be two models.
pub fn folded_name(name: &str) -> String {
    let lower_case = name.trim_end_matches(['.', '。']).nfkc().flat_map(char::to_lowercase);
    lower_case.filter(|character| !character.is_whitespace()).collect()
}

kinds! {
    pub enum NameBearer {
        Model => {
            en: "model",
            zh: "模型",
        }
        Rater => {
            en: "rater",
            zh: "评分者",
        }
    }
}

kinds! {
    enum SpellingRefusal {
        TwoSpellings { bearer: NameBearer, name: String, earlier: String } => {
            en: "the {bearer} `{name}` is spelt `{earlier}` in an earlier row; use one spelling, or names that differ \
                 more",
            zh: "{bearer} `{name}` 在前面的行中写作 `{earlier}`；请统一写法，或改用区别更明显的名称",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{NameBearer, Spellings};
    use crate::domain::notice::Words;

    #[test]
    fn names_that_look_the_same_are_one_and_names_that_nearly_do_are_refused() {
        let mut models = Spellings::of(NameBearer::Model);
        for (typed, name) in [("Zoë", "Zoë"), ("glm-4", "glm-4"), ("Zoe\u{308}", "Zoë"), ("glm-4+", "glm-4+")] {
            assert_eq!(models.checked(typed).unwrap(), name);
        }
        let refusal = models.checked("GLM-4.").unwrap_err().english();
        assert!(refusal.starts_with("the model `GLM-4.` is spelt `glm-4`"), "{refusal}");
    }
}
