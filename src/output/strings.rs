//! The words of the report and the pages, in English and Chinese.

use std::fmt::Display;

use indexmap::IndexMap;

use crate::domain::manifest::LEXICAL;
use crate::domain::notice::{Context, Language, Result, Verbatim};
use crate::domain::rubric::{Dimension, OVERALL, Rubric, Translation};

/// `KEY_if_one_NAME` is the text KEY in the singular, for where its `{NAME}` is 1.
const SINGULAR: &str = "_if_one_";

/// `KEY_on_a_page` is the text KEY for a reader who has the service's pages, and no command line.
const ON_A_PAGE: &str = "_on_a_page";

pub struct Strings {
    pub language: Language,
    texts: IndexMap<String, String>,
}

impl Strings {
    /// Reads every file in the language's folder.
    pub fn load(language: Language, files: &IndexMap<String, String>) -> Result<Self> {
        let folder = format!("strings/{}/", language.code());
        let mut texts = IndexMap::new();
        for (name, content) in files {
            if name.starts_with(&folder) {
                let of_file: IndexMap<String, String> =
                    toml::from_str(content).with_context(|| Verbatim(format!("reports/{name}")))?;
                texts.extend(of_file);
            }
        }
        Ok(Self { language, texts })
    }

    pub fn speak_of_the_pages(&mut self) {
        let variant = |(key, text): (&String, &String)| Some((key.strip_suffix(ON_A_PAGE)?.to_owned(), text.clone()));
        let variants: Vec<(String, String)> = self.texts.iter().filter_map(variant).collect();
        self.texts.extend(variants);
    }

    pub fn set_title(&mut self, title: &str) {
        self.texts.insert("title".to_owned(), title.to_owned());
    }

    pub fn all(&self) -> &IndexMap<String, String> {
        &self.texts
    }

    /// The key itself stands in for a text that a user's own strings file lacks.
    pub fn get<'a>(&'a self, key: &'a str) -> &'a str {
        debug_assert!(self.texts.contains_key(key), "there is no text for {key}");
        self.texts.get(key).map_or(key, String::as_str)
    }

    pub fn owned(&self, key: &str) -> String {
        self.get(key).to_owned()
    }

    /// Gives our word for a name from the data, or the name itself if we have none.
    pub fn term(&self, kind: &str, name: &str) -> String {
        self.texts.get(&format!("{kind}_{name}")).map_or(name, String::as_str).to_owned()
    }

    /// Fills each `{name}` once, so that a value cannot pose as a placeholder.
    pub fn fill(&self, key: &str, values: &[(&str, &dyn Display)]) -> String {
        let mut parts = self.in_the_right_number(key, values).split('{');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            if let Some((placeholder, rest)) = part.split_once('}')
                && let Some((_, value)) = values.iter().find(|(name, _)| *name == placeholder)
            {
                text.push_str(&value.to_string());
                text.push_str(rest);
            } else {
                text.push('{');
                text.push_str(part);
            }
        }
        text
    }

    fn in_the_right_number<'a>(&'a self, key: &'a str, values: &[(&str, &dyn Display)]) -> &'a str {
        for (name, value) in values {
            if let Some(singular) = self.texts.get(&format!("{key}{SINGULAR}{name}"))
                && value.to_string() == "1"
            {
                return singular;
            }
        }
        self.get(key)
    }

    /// Lists at most `most` names, and counts the rest.
    pub fn list(&self, names: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
        let mut names = names.into_iter();
        let shown: Vec<String> = names.by_ref().take(most).map(|name| name.as_ref().to_owned()).collect();
        let shown = shown.join(self.get("list_joiner"));
        match names.count() {
            0 => shown,
            rest => self.fill("and_more", &[("names", &shown), ("count", &rest)]),
        }
    }

    pub fn sentences(&self, sentences: impl IntoIterator<Item = String>) -> String {
        let sentences: Vec<String> = sentences.into_iter().collect();
        sentences.join(self.get("sentence_joiner"))
    }

    pub fn dimension(&self, dimension: &Dimension) -> String {
        match self.translation(dimension) {
            Some(translation) => translation.name.clone(),
            None => self.rated(&dimension.name, None),
        }
    }

    /// Gives the dimension's description and levels, translated where the rubric has a translation.
    pub fn guidance<'a>(&self, dimension: &'a Dimension) -> (&'a str, Vec<(i32, &'a str)>) {
        let translation = self.translation(dimension);
        let description = match translation {
            Some(translation) if !translation.description.is_empty() => &translation.description,
            _ => &dimension.description,
        };
        let levels = match translation.and_then(|translation| translation.levels.as_ref()) {
            Some(levels) => levels.texts(dimension.min),
            None => dimension.level_texts(),
        };
        (description, levels)
    }

    fn translation<'a>(&self, dimension: &'a Dimension) -> Option<&'a Translation> {
        match self.language {
            Language::English => None,
            Language::Chinese => dimension.zh.as_ref(),
        }
    }

    pub fn metric(&self, name: &str, rubric: Option<&Rubric>) -> String {
        if name != OVERALL
            && let Some(rubric) = rubric
            && let Some(dimension) = rubric.dimensions.iter().find(|dimension| dimension.name == name)
        {
            return self.dimension(dimension);
        }
        as_a_title(&self.term("metric", name))
    }

    /// Words a name that people rated. As a dimension, `accuracy` is not the metric of that name.
    pub fn rated(&self, name: &str, rubric: Option<&Rubric>) -> String {
        let is_in_the_rubric = rubric.is_some_and(|rubric| rubric.position_of(name).is_some());
        match self.texts.get(&format!("dimension_{name}")) {
            Some(text) if !is_in_the_rubric => text.clone(),
            _ => self.metric(name, rubric),
        }
    }

    pub fn judge<'a>(&'a self, name: &'a str) -> &'a str {
        if name == LEXICAL { self.get("lexical_judge") } else { name }
    }
}

fn as_a_title(name: &str) -> String {
    let spaced = name.replace('_', " ");
    let mut letters = spaced.chars();
    match letters.next() {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::settings::assets::Assets;

    fn load(language: Language) -> Strings {
        Strings::load(language, &Assets::new(None).report_files().unwrap()).unwrap()
    }

    fn placeholders(text: &str) -> BTreeSet<&str> {
        text.split('{').skip(1).map(|part| part.split('}').next().unwrap()).collect()
    }

    #[test]
    fn both_languages_have_every_text_with_the_same_placeholders() {
        let english = load(Language::English).texts;
        let chinese = load(Language::Chinese).texts;
        assert!(english.contains_key("title"));
        for key in english.keys().chain(chinese.keys()) {
            let in_english = english.get(key).map(|text| placeholders(text));
            // Chinese has no singular.
            let in_chinese = chinese.get(key.split(SINGULAR).next().unwrap()).map(|text| placeholders(text));
            assert_eq!(in_english, in_chinese, "{key}");
        }
    }

    #[test]
    fn a_name_that_looks_like_a_placeholder_stays_as_it_is() {
        assert_eq!(load(Language::English).list(["{count}", "b", "c"], 2), "{count}, b and 1 more");
    }
}
