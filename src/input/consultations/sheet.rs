//! A row that has a case's parts in columns, or its whole record in one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::findings::{self, FindingsReader, pattern};
use super::parts::{Doubt, Parts, text_of};
use super::placeholders::is_a_placeholder;
use super::{misplaced, published, written_record};
use crate::domain::notice::Result;
use crate::input::cases::TITLE;
use crate::input::format::column::Column;
use crate::input::format::field::Field;
use crate::input::format::row::Row;

pub const COMPLAINT: Column = Column(&["complaint", "chief_complaint", "presenting_complaint", "opening", "主诉"]);
pub const HISTORY: Column = Column(&["history", "hpi", "history_of_present_illness", "patient", "病史", "现病史"]);
pub const FINDINGS: Column = Column(&["findings", "results", "检查结果", "检查", "检查所见"]);
pub const EXAMINATION: Column =
    Column(&["examination", "exam", "physical_examination", "physical_exam", "体格检查", "查体"]);
pub const TESTS: Column = Column(&["tests", "test_results", "investigations", "labs", "辅助检查"]);
pub const DIAGNOSIS: Column = Column(&[
    "diagnosis",
    "final_diagnosis",
    "correct_diagnosis",
    "最终诊断",
    "出院诊断",
    "诊断",
    "主要诊断",
    "正确诊断",
    "参考诊断",
    "初步诊断",
]);
pub const OTHER_NAMES: Column = Column(&["other_names", "synonyms", "诊断别名", "别名"]);
pub const FACTS: Column = Column(&["facts", "病史要点"]);
/// An export says here what a doctor should look at.
pub const TO_CHECK: Column = Column(&["to_check", "待核对"]);
pub const RECORD: Column = Column(&["record", "description", "原始病历", "病历", "病例资料", "病例描述"]);
/// A patient knows these too.
const ABOUT_THE_PATIENT: Column =
    Column(&["age", "sex", "gender", "occupation", "medications", "allergies", "年龄", "性别", "职业"]);

/// A longer answer to a question about the diagnosis is a discussion.
const LONGEST_BARE_DIAGNOSIS: usize = 40;

static STATED_DIAGNOSIS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s*(?:[（(]\s*1\s*[)）])?\s*(?:最可能的|初步)?诊断为?[:：][ \t]*(?<diagnosis>[^\n。]{1,80})(?:[\n。]|$)")
});
static ASKS_FOR_THE_DIAGNOSIS: LazyLock<Regex> = LazyLock::new(|| pattern("诊断是什么|可下哪些诊断|给出.*诊断"));
static SUBJECT_OF_A_TITLE: LazyLock<Regex> = LazyLock::new(|| pattern("案例分析-(?<subject>.+?)(?:的诊疗|一例)?$"));

pub fn parts_of(row: &Row) -> Result<Parts> {
    let text = |column| -> Result<String> { Ok(row.text(column)?.unwrap_or_default().into_owned()) };
    // It is read only so that no warning calls it unused.
    text(&TO_CHECK)?;
    let mut parts = Parts {
        title: text(&TITLE)?,
        complaint: text(&COMPLAINT)?,
        diagnosis: text(&DIAGNOSIS)?,
        other_names: entries_of(row, &OTHER_NAMES, &['\n', ';', '；', '、'])?,
        facts: entries_of(row, &FACTS, &['\n'])?,
        ..Parts::default()
    };
    for field in &row.fields {
        // A mapped column is in the row a second time, under its own name.
        let mut mapped = row.fields.iter().take_while(|other| other.is_mapped());
        let is_mapped_elsewhere = mapped.any(|other| other.name == field.name);
        if field.is_mapped() || !is_mapped_elsewhere {
            add_column(field, &mut parts)?;
        }
    }

    let has_its_parts = row.text(&HISTORY).map_or(true, |history| history.is_some());
    match row.text(&RECORD)? {
        Some(record) if !has_its_parts => add_a_written_record(&record, row, &mut parts)?,
        _ if !row.has(&RECORD) => check_the_columns(row, &parts)?,
        _ => {}
    }
    misplaced::sort_out(&mut parts);
    row.text(&TO_CHECK)?;
    Ok(parts)
}

/// A blank cell costs one case. A column that is not there at all is most likely called something else.
fn check_the_columns(row: &Row, parts: &Parts) -> Result<()> {
    let needed = [(&COMPLAINT, &parts.complaint), (&HISTORY, &parts.history), (&DIAGNOSIS, &parts.diagnosis)];
    match needed.into_iter().find(|(column, text)| text.is_empty() && !row.has(column)) {
        Some((column, _)) => Err(row.lacks(column)),
        None => Ok(()),
    }
}

fn add_column(field: &Field, parts: &mut Parts) -> Result<()> {
    let key = &*field.key;
    let name = field.name.trim();
    if HISTORY.goes_by(key) {
        let text = text_of(&value_of(field)?);
        if !is_a_placeholder(&text) {
            parts.add_history(&text);
        }
    } else if ABOUT_THE_PATIENT.goes_by(key) || written_record::is_a_heading_of_the_history(key) {
        let text = text_of(&value_of(field)?);
        if !is_a_placeholder(&text) {
            parts.add_history(&format!("{name}: {text}"));
        }
    } else if FINDINGS.goes_by(key) || TESTS.goes_by(key) {
        add_findings(name, &value_of(field)?, FindingsReader::of_tests(name), parts);
    } else if EXAMINATION.goes_by(key) || findings::names_a_result(name) {
        add_findings(name, &value_of(field)?, FindingsReader::of_an_examination(name), parts);
    }
    Ok(())
}

fn value_of(field: &Field) -> Result<Value> {
    if field.structure().is_some() {
        return Ok(field.json()?.unwrap_or_default());
    }
    Ok(field.text()?.map_or(Value::Null, Value::from))
}

fn add_findings(name: &str, cell: &Value, mut reader: FindingsReader, parts: &mut Parts) {
    match cell {
        Value::String(text) => add_lines(text, &mut reader, parts),
        Value::Array(entries) => {
            for entry in entries {
                match (entry["name"].as_str(), entry.get("text").or(entry.get("result"))) {
                    (Some(name), Some(text)) => parts.add_finding(name.trim(), &text_of(text)),
                    _ => add_lines(&text_of(entry), &mut reader, parts),
                }
            }
        }
        other => published::add_findings(name, other, parts),
    }
}

/// Where a cell begins with a name in brackets, as an exported one does, a finding begins only with such a name or with
/// that of a test. An indented line always goes on with the finding above it.
fn add_lines(text: &str, reader: &mut FindingsReader, parts: &mut Parts) {
    let mut name_above = None;
    for (position, written) in text.lines().filter(|line| !line.trim().is_empty()).enumerate() {
        let line = written.trim();
        let is_indented = written.starts_with(char::is_whitespace);
        match (findings::bracketed_name_in(line), name_above) {
            (_, Some(name)) if is_indented => parts.add_finding(name, line),
            (Some(named), _) if position == 0 || name_above.is_some() => {
                name_above = Some(named.name);
                parts.add_finding(named.name, named.text);
            }
            (None, Some(name)) => match findings::label_in(line) {
                Some(labelled) if findings::names_a_result(labelled.name) => {
                    name_above = Some(labelled.name);
                    parts.add_finding(labelled.name, labelled.text);
                }
                Some(labelled) if !findings::is_a_part_of_a_result(labelled.name) => {
                    parts.doubt(Doubt::LineJoinedToAFinding);
                    parts.add_finding(name, line);
                }
                _ => parts.add_finding(name, line),
            },
            _ => reader.read_line(line, parts),
        }
    }
}

fn entries_of(row: &Row, column: &Column, separators: &[char]) -> Result<Vec<String>> {
    let Some(field) = row.field(column)? else { return Ok(Vec::new()) };
    let mut entries: Vec<String> = match value_of(field)? {
        Value::Array(entries) => entries.iter().map(text_of).collect(),
        other => text_of(&other).split(separators).map(|entry| entry.trim().to_owned()).collect(),
    };
    entries.retain(|entry| !entry.is_empty());
    Ok(entries)
}

/// CMB-Clin states the diagnosis in a reference answer, in the record, or only in the title.
fn add_a_written_record(record: &str, row: &Row, parts: &mut Parts) -> Result<()> {
    if parts.diagnosis.is_empty()
        && let Some(pairs) = row.named("qa_pairs")
    {
        let pairs = pairs.json()?.unwrap_or_default();
        parts.diagnosis = pairs.as_array().into_iter().flatten().find_map(diagnosis_in).unwrap_or_default().to_owned();
    }
    written_record::split(record, parts);

    let Some(found) = SUBJECT_OF_A_TITLE.captures(&parts.title) else { return Ok(()) };
    let subject = found["subject"].trim().to_owned();
    parts.is_published = true;
    if parts.diagnosis.is_empty() {
        parts.diagnosis = subject;
        parts.doubts.push(Doubt::DiagnosisFromTheTitle);
    } else if parts.diagnosis != subject && !parts.other_names.contains(&subject) {
        parts.other_names.push(subject);
    }
    Ok(())
}

fn diagnosis_in(pair: &Value) -> Option<&str> {
    let answer = pair["answer"].as_str().or(pair["solution"].as_str())?.trim();
    if let Some(stated) = STATED_DIAGNOSIS.captures(answer) {
        return Some(stated.name("diagnosis")?.as_str().trim()).filter(|diagnosis| !diagnosis.is_empty());
    }
    let is_asked_for = ASKS_FOR_THE_DIAGNOSIS.is_match(pair["question"].as_str()?);
    let is_bare = answer.chars().count() <= LONGEST_BARE_DIAGNOSIS;
    if is_asked_for && is_bare { Some(answer.trim_end_matches('。')) } else { None }
}
