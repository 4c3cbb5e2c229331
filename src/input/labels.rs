//! Publishers' lists of labels, relation schemas and standard terms.

use indexmap::{IndexMap, IndexSet};

use super::format::workbook;
use super::{Column, InputFile};
use crate::domain::notice::{Context, Result, ensure};

const CODE: Column = Column(&["label", "label_name", "标签"]);
const NAME: Column = Column(&["label_desc", "label_des", "chinese_label_name", "name", "名称"]);
const SCHEMA: [&Column; 3] = [&Column(&["subject_type"]), &Column(&["predicate"]), &Column(&["object_type"])];

/// Each label's code and name. A schema is its own name: `subject type | predicate | object type`.
pub fn read(file: &InputFile) -> Result<IndexMap<String, String>> {
    let mut labels = IndexMap::new();
    file.for_each_row(&[&CODE, &NAME, SCHEMA[1]], |row| {
        let code = match row.has(SCHEMA[1]) {
            true => SCHEMA.iter().map(|column| row.required(column)).collect::<Result<Vec<_>>>()?.join(" | "),
            false => row.id(&CODE)?.ok_or_else(|| row.lacks(&CODE))?.into_owned(),
        };
        labels.insert(code.clone(), row.text(&NAME)?.map_or(code, String::from));
        Ok(())
    })?;
    Ok(labels)
}

/// A sheet or text file without a header: a term on each row, after its code if it has one.
pub fn read_terms(file: &InputFile) -> Result<IndexSet<String>> {
    let rows = match workbook::is_one(&file.bytes) {
        true => workbook::all_rows(&file.bytes).with_context(|| file.name.clone())?,
        false => file.text()?.lines().map(|line| line.split('\t').map(str::to_owned).collect()).collect(),
    };
    let terms: IndexSet<String> = rows
        .iter()
        .filter_map(|row| row.get(1).or(row.first()))
        .map(|it| it.trim().to_owned())
        .filter(|it| !it.is_empty())
        .collect();
    ensure!(!terms.is_empty(), "{} holds no terms", file.name);
    Ok(terms)
}
