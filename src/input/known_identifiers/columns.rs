//! Tells which columns of a file hold identifiers, by their headings and their first cells.

use indexmap::IndexMap;

use crate::domain::notice::{Common, ensure};
use crate::input::cases::{DESCRIPTION, QUESTION};
use crate::input::columns::{ANSWER, ID};
use crate::input::format::column::Column;
use crate::input::format::file::InputFile;
use crate::input::{consultations, dialogues, exams};
use crate::text::identifiers::{are_names, kind_of_heading, may_head_people};
use crate::text::names::loose;

const ROWS_LOOKED_AT: usize = 200;

/// This finds the header of a table whose other columns only `--column` names.
const PATIENT: Column = Column(&["姓名", "患者姓名", "住院号", "门诊号", "病案号", "patient_name", "mrn"]);

/// The task is not known here, so a table's header is found by a main column of any kind of data.
const IN_A_HEADER: [&Column; 9] = [
    &ID,
    &DESCRIPTION,
    &QUESTION,
    &ANSWER,
    &exams::QUESTION,
    &dialogues::CONTENT,
    &consultations::COMPLAINT,
    &consultations::DIAGNOSIS,
    &PATIENT,
];

/// A column in `slices` counts if its cells are names, whatever it is called.
pub fn recognise_columns(file: &InputFile, slices: &[String]) -> Vec<String> {
    let is_in_doubt = |name: &str| may_head_people(name) || slices.iter().any(|slice| loose(slice) == loose(name));
    let mut cells_by_column: IndexMap<String, Vec<String>> = IndexMap::new();
    let mut rows = 0;
    // Only a refusal ends the reading early. A fault of the file is told when its cases are read.
    _ = file.for_each_row(&IN_A_HEADER, |row| {
        for field in &row.fields {
            if kind_of_heading(&field.name).is_some() || is_in_doubt(&field.name) {
                let cell = field.text().ok().flatten().map(String::from);
                cells_by_column.entry(field.name.to_string()).or_default().extend(cell);
            }
        }
        rows += 1;
        ensure!(rows < ROWS_LOOKED_AT, Common::Defect);
        Ok(())
    });
    cells_by_column.retain(|name, cells| {
        kind_of_heading(name).is_some() || are_names(&Vec::from_iter(cells.iter().map(String::as_str)))
    });
    cells_by_column.into_keys().collect()
}
