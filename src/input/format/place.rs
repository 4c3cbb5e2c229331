//! Where in a file something stands.

use std::fmt;
use std::sync::Arc;

use crate::domain::notice::{Wording, Words, kinds};

kinds! {
    /// Lines and rows are counted from 1.
    pub enum Place {
        Line { line: usize } => {
            en: "line {line}",
            zh: "第 {line} 行",
        }
        /// An entry of a JSON list, and the line on which it begins.
        ListEntry { number: usize, line: usize } => {
            en: "row {number} (line {line})",
            zh: "第 {number} 条记录（第 {line} 行）",
        }
        Row { row: usize } => {
            en: "row {row}",
            zh: "第 {row} 行",
        }
        WorksheetRow { worksheet: WorksheetName, row: usize } => {
            en: "sheet {worksheet}, row {row}",
            zh: "工作表 {worksheet} 第 {row} 行",
        }
        Worksheet { worksheet: WorksheetName } => {
            en: "sheet {worksheet}",
            zh: "工作表 {worksheet}",
        }
    }
}

kinds! {
    /// A place that a message names by itself, outside the context of its file or its row.
    pub enum NamedPlace {
        InFile { file: String, place: Place } => {
            en: "{file}: {place}",
            zh: "{file}：{place}",
        }
        Column { column: String } => {
            en: "`{column}`",
            zh: "`{column}` 列",
        }
    }
}

/// All rows of a worksheet share its name, so that a place costs no allocation.
#[derive(Debug, Clone)]
pub struct WorksheetName(Arc<str>);

impl WorksheetName {
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Words for WorksheetName {
    fn write(&self, _: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Place {
    pub fn without_worksheet(&self) -> Self {
        match self {
            Self::WorksheetRow { row, .. } => Self::Row { row: *row },
            other => other.clone(),
        }
    }

    pub fn in_file(&self, file: &str) -> NamedPlace {
        NamedPlace::InFile { file: file.to_owned(), place: self.clone() }
    }
}
