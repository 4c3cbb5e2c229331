//! The report's words, in English and Chinese.

use anyhow::{Context, Result};
use indexmap::IndexMap;

use crate::case::Case;
use crate::manifest::LEXICAL;
use crate::names::is_han;
use crate::rubric::Dimension;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

impl Language {
    /// The language that most of the first cases are written in.
    pub fn of<'a>(cases: impl Iterator<Item = &'a Case>) -> Self {
        let is_chinese = |case: &Case| case.turns.iter().any(|turn| turn.question.chars().any(is_han));
        let lead: i32 = cases.take(100).map(|case| if is_chinese(case) { 1 } else { -1 }).sum();
        if lead > 0 { Self::Chinese } else { Self::English }
    }
}

pub struct Strings {
    pub language: Language,
    texts: IndexMap<String, String>,
}

impl Strings {
    pub fn load(language: Language, files: &IndexMap<String, String>) -> Result<Self> {
        let name = match language {
            Language::English => "strings/en.toml",
            Language::Chinese => "strings/zh.toml",
        };
        let text = files.get(name).with_context(|| format!("reports/{name} is missing"))?;
        Ok(Self { language, texts: toml::from_str(text).with_context(|| format!("reports/{name}"))? })
    }

    pub fn all(&self) -> &IndexMap<String, String> {
        &self.texts
    }

    /// The key itself stands in for a text that a user's own strings file lacks.
    pub fn get<'a>(&'a self, key: &'a str) -> &'a str {
        self.texts.get(key).map_or(key, String::as_str)
    }

    pub fn dimension(&self, dimension: &Dimension) -> String {
        match dimension.zh.as_ref().filter(|_| self.language == Language::Chinese) {
            Some(zh) => zh.name.clone(),
            None => {
                let mut letters = dimension.name.chars();
                letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
            }
        }
    }

    pub fn judge<'a>(&'a self, name: &'a str) -> &'a str {
        if name == LEXICAL { self.get("lexical_judge") } else { name }
    }
}
