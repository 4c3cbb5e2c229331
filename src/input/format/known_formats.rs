//! The files that other tools write, as `known_formats.toml` describes them.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use super::field::Field;
use super::source_path::locate;

static FORMATS: LazyLock<Vec<KnownFormat>> = LazyLock::new(|| {
    let file: FormatFile = toml::from_str(include_str!("known_formats.toml")).expect("the bundled formats are valid");
    file.format
});

/// What a file is read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FormatFamily {
    Answers,
    Dialogues,
    Exam,
    Ratings,
}

/// The habits of the program that wrote a ratings file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RatingDialect {
    #[default]
    Plain,
    /// A row is an annotation, with its task's fields beside its results.
    Annotations,
    /// A row is a response, and the columns are numbered questions.
    Survey,
    /// A row is an item of one of our runs.
    Items,
}

#[derive(Deserialize)]
struct FormatFile {
    format: Vec<KnownFormat>,
}

/// The head of `known_formats.toml` explains each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFormat {
    pub name: String,
    read_as: FormatFamily,
    has: Vec<String>,
    #[serde(default)]
    lacks: Vec<String>,
    #[serde(default)]
    pub columns: IndexMap<String, Vec<String>>,
    #[serde(default)]
    pub optional_columns: IndexMap<String, Vec<String>>,
    pub second_answer: Option<String>,
    #[serde(default)]
    pub ratings: RatingDialect,
    #[serde(default)]
    pub bookkeeping: Vec<String>,
}

impl KnownFormat {
    pub fn called(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }

    pub fn of_first_row(fields: &[Field], family: FormatFamily) -> Option<&'static Self> {
        let is_there = |path: &String| locate(fields, path).is_some();
        let mut formats = FORMATS.iter().filter(|format| format.read_as == family);
        formats.find(|format| format.has.iter().all(is_there) && !format.lacks.iter().any(is_there))
    }
}
