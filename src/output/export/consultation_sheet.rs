//! Consultation cases as a sheet, for a doctor to correct. `--data` reads it back as it stands.

use serde_json::{Value, json};

use super::tables::ExportedTable;
use crate::domain::case::Case;
use crate::domain::consultation::PatientRecord;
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

const PROSE_COLUMNS: [&str; 8] =
    ["history", "病史", "findings", "检查结果", "to_check", "待核对", "record", "原始病历"];

pub struct SheetRow<'a> {
    pub case: &'a Case,
    /// A case that could not be split has its history left blank, so that it stays out until a doctor fills it in.
    pub is_split: bool,
    pub remarks: String,
    pub written_record: &'a str,
}

pub fn consultation_sheet(rows: &[SheetRow], language: Language) -> ExportedTable {
    let name_of =
        |[english, chinese]: [&str; 2]| if language == Language::Chinese { chinese } else { english }.to_owned();
    ExportedTable { name: "cases", columns: COLUMNS.map(name_of).into(), rows: rows.iter().filter_map(cells).collect() }
}

pub(super) fn holds_prose(column: &str) -> bool {
    PROSE_COLUMNS.contains(&column)
}

fn cells(row: &SheetRow) -> Option<Vec<Value>> {
    let record = PatientRecord::of(row.case)?;
    let findings: Vec<String> =
        record.findings.iter().map(|finding| format!("【{}】{}", finding.name, finding.text)).collect();
    let criteria = &row.case.turns[0].criteria;
    let texts = [
        row.case.id.as_str(),
        &row.case.title,
        &row.remarks,
        record.complaint,
        if row.is_split || row.written_record.is_empty() { record.history } else { "" },
        &findings.join("\n"),
        record.diagnosis,
        &record.other_names.join("\n"),
        &record.facts.join("\n"),
        &if criteria.is_empty() { String::new() } else { json!(criteria).to_string() },
        row.written_record,
    ];
    Some(texts.map(|text: &str| if text.is_empty() { Value::Null } else { json!(text) }).into())
}
