//! Consultation cases as a sheet, for a doctor to correct. `--data` reads it back as it stands.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::tables::ExportedTable;
use crate::domain::case::Case;
use crate::domain::consultation::PatientRecord;
use crate::domain::criteria::Criterion;
use crate::domain::notice::Language;

/// Each column's English and Chinese name.
const COLUMNS: [[&str; 2]; 11] = [
    ["id", "编号"],
    ["title", "标题"],
    ["to_check", "待核对"],
    ["complaint", "主诉"],
    ["history", "病史"],
    ["findings", "检查结果"],
    ["diagnosis", "诊断"],
    ["other_names", "诊断别名"],
    ["facts", "病史要点"],
    ["rubrics", "评分细则"],
    ["record", "原始病历"],
];

const MOST_OTHER_COLUMNS: usize = 100;

const PROSE_COLUMNS: [&str; 8] =
    ["history", "病史", "findings", "检查结果", "to_check", "待核对", "record", "原始病历"];

pub struct SheetRow<'a> {
    pub case: &'a Case,
    /// A case that could not be split has its history left blank, so that it stays out until a doctor fills it in.
    pub is_split: bool,
    pub remarks: String,
    pub written_record: &'a str,
    /// The diagnosis is hidden in it anew whenever the sheet is read.
    pub written_history: &'a str,
    pub other_cells: &'a IndexMap<String, String>,
}

pub fn consultation_sheet(rows: &[SheetRow], language: Language) -> ExportedTable {
    let name_of =
        |[english, chinese]: [&str; 2]| if language == Language::Chinese { chinese } else { english }.to_owned();
    let mut other_columns: IndexSet<&String> = rows.iter().flat_map(|row| row.other_cells.keys()).collect();
    other_columns.truncate(MOST_OTHER_COLUMNS);
    let mut columns = Vec::from(COLUMNS.map(name_of));
    columns.extend(other_columns.iter().map(|name| name.to_string()));
    let with_its_other_cells = |row: &SheetRow| {
        let mut cells = cells(row)?;
        cells.extend(other_columns.iter().map(|name| json!(row.other_cells.get(*name))));
        Some(cells)
    };
    ExportedTable { name: "cases", columns, rows: rows.iter().filter_map(with_its_other_cells).collect() }
}

/// Each has a line, unless one of them cannot be written so.
fn criteria_as_text(criteria: &[Criterion], language: Language) -> String {
    let fits_a_line = |own: &Criterion| {
        own.tags.is_empty() && !own.criterion.contains('\n') && !own.criterion.starts_with(['[', '{'])
    };
    if !criteria.iter().all(fits_a_line) {
        return json!(criteria).to_string();
    }
    let line = |Criterion { criterion, points, .. }: &Criterion| match language {
        Language::Chinese => format!("{criterion}（{points}分）"),
        Language::English => format!("{criterion} ({points} points)"),
    };
    criteria.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(super) fn holds_prose(column: &str) -> bool {
    PROSE_COLUMNS.contains(&column)
}

fn cells(row: &SheetRow) -> Option<Vec<Value>> {
    let record = PatientRecord::of(row.case)?;
    // An indented line goes on with the finding above it.
    let findings: Vec<String> = record
        .findings
        .iter()
        .map(|finding| format!("【{}】{}", finding.name, finding.text.replace('\n', "\n  ")))
        .collect();
    let criteria = &row.case.turns[0].criteria;
    let texts = [
        row.case.id.as_str(),
        &row.case.title,
        &row.remarks,
        record.complaint,
        if row.is_split || row.written_record.is_empty() { row.written_history } else { "" },
        &findings.join("\n"),
        record.diagnosis,
        &record.other_names.join("\n"),
        &record.facts.join("\n"),
        &criteria_as_text(criteria, record.language()),
        row.written_record,
    ];
    Some(texts.map(|text: &str| if text.is_empty() { Value::Null } else { json!(text) }).into())
}
