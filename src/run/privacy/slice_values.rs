//! Replaces the slice values that hold an identifier, such as doctors' names, by names that a table leads back from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;

use super::labels::LabelMasker;
use crate::domain::case::Case;
use crate::domain::notice::{Listed, Notice, Result, kinds};
use crate::store::id_table::{self, Named};
use crate::text::identifiers::Masker;

/// The values to replace, and the columns that have them.
#[derive(Default)]
pub struct PrivateValues {
    columns: IndexSet<String>,
    values: IndexSet<String>,
}

impl PrivateValues {
    pub fn of(cases: &[Case], notes: &mut Masker) -> Self {
        let mut labels = LabelMasker::new(notes);
        let mut private = Self::default();
        for by_column in cases.iter().flat_map(|case| case.slice_values.iter().flatten()) {
            for (column, values) in by_column.iter() {
                for value in values.iter().filter(|value| labels.changed(column, value).is_some()) {
                    private.columns.insert(column.clone());
                    private.values.insert(value.clone());
                }
            }
        }
        private
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// A placeholder such as `[姓名1]` would stand for somebody else in each case's text, and in each run.
    pub fn replace(self, cases: &mut [Case], table: &Path) -> Result<Notice> {
        let new_names = id_table::new_names(table, Named::SliceValues, self.values.iter().map(String::as_str))?;
        for by_column in cases.iter_mut().flat_map(|case| case.slice_values.iter_mut().flatten()) {
            // Cases share these maps, so one is copied only if it changes.
            if !by_column.values().flatten().any(|value| self.values.contains(value)) {
                continue;
            }
            for value in Arc::make_mut(by_column).values_mut().flatten() {
                if let Some(new_name) = new_names.get(value.as_str()) {
                    value.clone_from(new_name);
                }
            }
        }
        Ok(SliceNotice::ValuesReplaced { columns: Listed::all(self.columns), table: table.to_owned() }.into())
    }
}

kinds! {
    enum SliceNotice {
        ValuesReplaced { columns: Listed, table: PathBuf } => {
            en: "values of {columns} are identifiers, so they go by names such as group-0001. {table} leads back to \
                 them: keep it, and do not pass it on",
            zh: "{columns} 的取值含有身份信息，已替换为 group-0001 这样的代号。{table} 是对照表：请妥善保管，不要外传",
        }
    }
}
