//! Reads the passages of a file's rows and messages, and says which could not be read.

use serde_json::Value;

use super::places::{self, CONTAINERS, PASSAGES, is_a_column_of_passages};
use super::shapes::{texts_in, value_of_a_cell};
use crate::domain::notice::{Listed, Result, ensure, kinds};
use crate::input::format::column_choice::ColumnChoice;
use crate::input::format::field::{Field, FieldOrigin};
use crate::input::format::file::InputFile;
use crate::input::format::place::Place;
use crate::input::format::row::Row;
use crate::text::names::loose;

const MOST_PLACES_LISTED: usize = 3;

/// A column that only has the name of passages is no reason to refuse a file, so its faults become a warning.
#[derive(Default)]
pub struct PassageReader {
    unreadable_rows: Vec<Place>,
    first_unreadable_column: Option<String>,
    are_shared_by_models: bool,
}

/// The passages of one row. A list of lists keeps its groups, since each may be one turn's.
#[derive(Default)]
pub struct RowPassages {
    groups: Vec<Vec<String>>,
}

impl RowPassages {
    pub fn is_empty(&self) -> bool {
        self.groups.iter().all(Vec::is_empty)
    }

    pub fn all(&self) -> Vec<String> {
        self.groups.concat()
    }

    /// The passages of the turn at `index`. Unless there is a group for each of the `turns`, all are the last one's.
    pub fn of_turn(&self, index: usize, turns: usize) -> Vec<String> {
        if self.groups.len() == turns {
            self.groups[index].clone()
        } else if index + 1 == turns {
            self.all()
        } else {
            Vec::new()
        }
    }
}

impl PassageReader {
    pub fn of_row(&mut self, row: &Row) -> Result<RowPassages> {
        let mut fields: Vec<&Field> = row.mapped(&PASSAGES).collect();
        if fields.is_empty() {
            fields.extend(row.fields.iter().filter(|field| is_a_column_of_passages(&field.key)));
        }
        if fields.is_empty() {
            return Ok(self.inside_other_columns(row));
        }
        let mut groups = Vec::new();
        for field in &fields {
            let Some(own) = value_of(field).as_ref().and_then(groups_in) else {
                let column = field.name.to_string();
                ensure!(field.origin != FieldOrigin::Chosen, PassageNotice::NotPassages { column });
                self.note_unreadable(&column, &row.place);
                return Ok(RowPassages::default());
            };
            groups.extend(own);
        }
        if fields.len() > 1 {
            groups = vec![groups.concat()];
        }
        Ok(RowPassages { groups })
    }

    fn inside_other_columns(&mut self, row: &Row) -> RowPassages {
        for field in &row.fields {
            // In CMB-Clin's shape, each turn is an object with its answer.
            if field.key == "qa_pairs"
                && let Some(Value::Array(pairs)) = field.structure()
            {
                return RowPassages { groups: pairs.iter().map(|pair| self.of_message(pair, &row.place)).collect() };
            }
            if CONTAINERS.goes_by(&field.key)
                && let Some(structure) = field.structure()
                && let Some(passages) = places::inside(&field.key, &structure)
            {
                field.count_as_read();
                return RowPassages { groups: vec![self.texts_or_none(passages, &field.name, &row.place)] };
            }
        }
        RowPassages::default()
    }

    /// The passages among the members of a message, or of a question with its answer.
    pub fn of_message(&mut self, message: &Value, place: &Place) -> Vec<String> {
        let mut passages = Vec::new();
        for (name, member) in message.as_object().into_iter().flatten() {
            let key = loose(name);
            let found = if is_a_column_of_passages(&key) { Some(member) } else { places::inside(&key, member) };
            if let Some(found) = found {
                passages.extend(self.texts_or_none(found, name, place));
            }
        }
        passages
    }

    fn texts_or_none(&mut self, value: &Value, column: &str, place: &Place) -> Vec<String> {
        let texts = texts_in(value);
        if texts.is_none() {
            self.note_unreadable(column, place);
        }
        texts.unwrap_or_default()
    }

    fn note_unreadable(&mut self, column: &str, place: &Place) {
        self.first_unreadable_column.get_or_insert_with(|| column.to_owned());
        self.unreadable_rows.push(place.clone());
    }

    /// Notes that one row's passages were given to the answers of several models.
    pub fn note_sharing(&mut self) {
        self.are_shared_by_models = true;
    }

    pub fn warn(&self, file: &InputFile) {
        if let Some(column) = self.first_unreadable_column.clone() {
            file.warn(PassageNotice::SomeUnreadable {
                file: file.name.clone(),
                count: self.unreadable_rows.len(),
                rows: Listed::first(MOST_PLACES_LISTED, self.unreadable_rows.iter().cloned()),
                as_texts: file.flag(PASSAGES.name(), &format!("{column}.*.NAME")),
                as_none: file.flag(PASSAGES.name(), ""),
                column,
            });
        }
        if self.are_shared_by_models {
            file.warn(PassageNotice::SharedByModels { file: file.name.clone() });
        }
    }
}

/// Gives `None` for a cell that cannot be read at all.
fn value_of(field: &Field) -> Option<Value> {
    if field.is_nested() {
        return field.json().ok()?;
    }
    Some(field.text().ok()?.map_or(Value::Null, |text| value_of_a_cell(&text)))
}

fn groups_in(value: &Value) -> Option<Vec<Vec<String>>> {
    match value {
        Value::Array(entries) if entries.iter().any(Value::is_array) => entries.iter().map(texts_in).collect(),
        _ => Some(vec![texts_in(value)?]),
    }
}

kinds! {
    enum PassageNotice {
        NotPassages { column: String } => {
            en: "`{column}` must be a text, a list of texts, or a list of objects with a `content` or a `text`; name \
                 any other member by a path such as `{column}.*.NAME`",
            zh: "`{column}` 必须是文本、文本列表，或由带有 `content` 或 `text` 的对象组成的列表；\
                 其他字段请用 `{column}.*.NAME` 这样的路径指明",
        }
        SomeUnreadable {
            file: String,
            column: String,
            count: usize,
            rows: Listed<Place>,
            as_texts: ColumnChoice,
            as_none: ColumnChoice,
        } => {
            en: "{file}: no passages could be read from `{column}` in {count} places ({rows}), and those answers have \
                 none. Name their text as in {as_texts}; if the column holds no passages, add {as_none}",
            en_if_one: (
                count,
                "{file}: no passages could be read from `{column}` in {count} place ({rows}), and that answer has \
                 none. Name their text as in {as_texts}; if the column holds no passages, add {as_none}"
            ),
            zh: "{file}：有 {count} 处无法从 `{column}` 读出检索片段（{rows}），这些回答没有检索片段。\
                 请参照 {as_texts} 指明片段的文本；如果该列不是检索片段，请加上 {as_none}",
        }
        SharedByModels { file: String } => {
            en: "{file}: a row has several models' answers, and its passages are taken for those of each",
            zh: "{file}：同一行有多个模型的回答，该行的检索片段被视为每个回答的检索片段",
        }
    }
}
