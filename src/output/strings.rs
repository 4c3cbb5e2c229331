//! The words of the report and the pages, in English and Chinese.

use std::fmt::Display;

use indexmap::IndexMap;

use crate::domain::manifest::LEXICAL;
use crate::domain::notice::{Context, Language, Result};
use crate::domain::rubric::{Dimension, OVERALL, Rubric};

pub struct Strings {
    pub language: Language,
    texts: IndexMap<String, String>,
}

impl Strings {
    /// From every file in the language's folder.
    pub fn load(language: Language, files: &IndexMap<String, String>) -> Result<Self> {
        let (folder, mut texts) = (format!("strings/{}/", language.code()), IndexMap::new());
        for (name, text) in files.iter().filter(|(name, _)| name.starts_with(&folder)) {
            texts.extend(toml::from_str::<IndexMap<String, String>>(text).with_context(|| format!("reports/{name}"))?);
        }
        Ok(Self { language, texts })
    }

    pub fn all(&self) -> &IndexMap<String, String> {
        &self.texts
    }

    /// The key itself stands in for a text that a user's own strings file lacks.
    pub fn get<'a>(&'a self, key: &'a str) -> &'a str {
        debug_assert!(self.texts.contains_key(key), "there is no text for {key}");
        self.texts.get(key).map_or(key, String::as_str)
    }

    /// Our word for a name from the data, if we have one.
    pub fn term(&self, kind: &str, name: &str) -> String {
        self.texts.get(&format!("{kind}_{name}")).map_or(name, String::as_str).to_owned()
    }

    /// Fills each `{name}` once, so that a value cannot pose as a placeholder.
    pub fn fill(&self, key: &str, values: &[(&str, &dyn Display)]) -> String {
        let mut parts = self.get(key).split('{');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |text, part| {
            let known =
                part.split_once('}').and_then(|(name, rest)| Some((values.iter().find(|it| it.0 == name)?.1, rest)));
            known.map_or_else(|| format!("{text}{{{part}"), |(value, rest)| format!("{text}{value}{rest}"))
        })
    }

    /// At most `most` names, and the number of the rest.
    pub fn list(&self, names: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
        let names: Vec<String> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        let shown = names[..names.len().min(most)].join(self.get("list_joiner"));
        match names.len().saturating_sub(most) {
            0 => shown,
            count => self.fill("and_more", &[("names", &shown), ("count", &count)]),
        }
    }

    /// The texts of the keys whose condition holds.
    pub fn those<const N: usize>(&self, keys: [(&'static str, bool); N]) -> impl Iterator<Item = String> {
        keys.into_iter().filter(|(_, holds)| *holds).map(|(key, _)| self.get(key).to_owned())
    }

    pub fn sentences(&self, sentences: impl IntoIterator<Item = String>) -> String {
        sentences.into_iter().collect::<Vec<_>>().join(self.get("sentence_joiner"))
    }

    pub fn dimension(&self, dimension: &Dimension) -> String {
        match dimension.zh.as_ref().filter(|_| self.language == Language::Chinese) {
            Some(zh) => zh.name.clone(),
            None => self.rated(&dimension.name, None),
        }
    }

    /// The dimension's description and levels, translated where the rubric has a translation.
    pub fn guidance<'a>(&self, dimension: &'a Dimension) -> (&'a str, Vec<(i32, &'a str)>) {
        let zh = dimension.zh.as_ref().filter(|_| self.language == Language::Chinese);
        let description =
            zh.map(|zh| &zh.description).filter(|text| !text.is_empty()).unwrap_or(&dimension.description);
        let levels = zh.and_then(|zh| zh.levels.as_ref()).map(|levels| levels.texts(dimension.min));
        (description, levels.unwrap_or_else(|| dimension.level_texts()))
    }

    pub fn metric(&self, name: &str, rubric: Option<&Rubric>) -> String {
        let dimension =
            rubric.and_then(|rubric| rubric.dimensions.iter().find(|it| it.name == name && name != OVERALL));
        dimension.map_or_else(|| capitalised(&self.term("metric", name)), |dimension| self.dimension(dimension))
    }

    /// A name that people rated. As a dimension, `accuracy` is not the metric of that name.
    pub fn rated(&self, name: &str, rubric: Option<&Rubric>) -> String {
        match self.texts.get(&format!("dimension_{name}")) {
            Some(text) if rubric.is_none_or(|rubric| rubric.position_of(name).is_none()) => text.clone(),
            _ => self.metric(name, rubric),
        }
    }

    pub fn judge<'a>(&'a self, name: &'a str) -> &'a str {
        if name == LEXICAL { self.get("lexical_judge") } else { name }
    }
}

fn capitalised(name: &str) -> String {
    let mut letters = name.chars().map(|c| if c == '_' { ' ' } else { c });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::assets::Assets;

    fn load(language: Language) -> Strings {
        Strings::load(language, &Assets::new(None).report_files().unwrap()).unwrap()
    }

    #[test]
    fn both_languages_have_every_text_with_the_same_placeholders() {
        let outline = |language| {
            let names =
                |text: &str| text.split('{').skip(1).map(|it| it.split('}').next().unwrap().to_owned()).collect();
            let texts = load(language).texts.into_iter();
            texts
                .map(|(key, text)| (key, names(&text)))
                .collect::<IndexMap<String, std::collections::BTreeSet<String>>>()
        };
        let (english, chinese) = (outline(Language::English), outline(Language::Chinese));
        let unlike: Vec<_> =
            english.keys().chain(chinese.keys()).filter(|key| english.get(*key) != chinese.get(*key)).collect();
        assert!(unlike.is_empty(), "{unlike:?}");
    }

    #[test]
    fn a_name_that_looks_like_a_placeholder_stays_as_it_is() {
        assert_eq!(load(Language::English).list(["{count}", "b", "c"], 2), "{count}, b and 1 more");
    }
}
