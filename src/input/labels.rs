//! Publishers' lists of labels, relation schemas and standard terms.

use indexmap::{IndexMap, IndexSet};

use super::format::column::Column;
use super::format::file::InputFile;
use super::format::row::Row;
use super::format::workbook;
use crate::domain::notice::{Context, Result, ensure, kinds};

const CODE: Column = Column(&["label", "label_name", "标签"]);
const NAME: Column = Column(&["label_desc", "label_des", "chinese_label_name", "name", "名称"]);
const SUBJECT_TYPE: Column = Column(&["subject_type"]);
const PREDICATE: Column = Column(&["predicate"]);
const OBJECT_TYPE: Column = Column(&["object_type"]);

/// Reads each label's code and name. A label without a name goes by its code.
pub fn read(file: &InputFile) -> Result<IndexMap<String, String>> {
    let without_note = without_opening_note(file);
    let file = without_note.as_ref().unwrap_or(file);
    let mut labels = IndexMap::new();
    file.for_each_row(&[&CODE, &NAME, &PREDICATE], |row| {
        let code = if row.has(&PREDICATE) { schema(row)? } else { row.required_id(&CODE)?.into_owned() };
        let name = row.text(&NAME)?.map_or_else(|| code.clone(), String::from);
        labels.insert(code, name);
        Ok(())
    })?;
    Ok(labels)
}

/// CMeIE-V2's schemas are JSON under a line that starts with `#`. The line's end is kept, so that rows keep their
/// numbers.
fn without_opening_note(file: &InputFile) -> Option<InputFile> {
    let text = file.text().ok()?;
    let rest = &text[text.find('\n')?..];
    let is_json_under_a_note = text.starts_with('#') && rest.trim_start().starts_with(['[', '{']);
    if is_json_under_a_note { Some(InputFile::from_bytes(file.name.clone(), rest)) } else { None }
}

fn schema(row: &Row) -> Result<String> {
    let subject_type = row.required(&SUBJECT_TYPE)?;
    let predicate = row.required(&PREDICATE)?;
    let object_type = row.required(&OBJECT_TYPE)?;
    Ok(format!("{subject_type} | {predicate} | {object_type}"))
}

/// Reads a worksheet or a text file without a header: a term on each row, after its code if it has one.
pub fn read_terms(file: &InputFile) -> Result<IndexSet<String>> {
    let rows = if workbook::is_workbook(&file.bytes) {
        workbook::rows_without_header(&file.bytes).with_context(|| file.as_context())?
    } else {
        file.text()?.lines().map(|line| line.split('\t').map(str::to_owned).collect()).collect()
    };
    let mut terms = IndexSet::new();
    for cells in &rows {
        let term = match cells.as_slice() {
            [] => continue,
            [term] | [_, term, ..] => term.trim(),
        };
        if !term.is_empty() {
            terms.insert(term.to_owned());
        }
    }
    ensure!(!terms.is_empty(), LabelFileRefusal::NoTerms { file: file.name.clone() });
    Ok(terms)
}

kinds! {
    enum LabelFileRefusal {
        NoTerms { file: String } => {
            en: "{file} holds no terms",
            zh: "{file} 中没有术语",
        }
    }
}
