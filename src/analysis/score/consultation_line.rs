//! What a consultation adds to its line of `items.jsonl`.

use serde::Serialize;

use super::consultation::{ConsultationResult, JudgedDiagnosis};
use crate::domain::notice::Notice;
use crate::grading::consultation::{Ending, Transcript};
use crate::grading::judge::Check;

#[derive(Serialize)]
pub struct ConsultationFields<'a> {
    transcript: &'a Transcript,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended_by: Option<Ending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnosis: Option<DiagnosisFields<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    whole_case: Option<DiagnosisFields<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    facts: &'a [Check],
    flags: Vec<&'static str>,
    /// The words that named the diagnosis before the doctor did.
    #[serde(skip_serializing_if = "Option::is_none")]
    leak: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patient_check: Option<&'a str>,
    /// Why some of its metrics are missing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<&'a Notice>,
}

#[derive(Serialize)]
struct DiagnosisFields<'a> {
    stated: &'a str,
    /// Each judge's.
    reasons: Vec<&'a str>,
}

impl<'a> ConsultationFields<'a> {
    pub fn of(result: &'a ConsultationResult) -> Self {
        let grades = result.grades.as_ref();
        let leak = grades.and_then(|grades| grades.leak.as_ref());
        Self {
            transcript: &result.transcript,
            ended_by: grades.map(|grades| grades.ending),
            diagnosis: grades.map(|grades| DiagnosisFields::of(&grades.diagnosis)),
            whole_case: grades.and_then(|grades| grades.whole_case.as_ref().ok()).map(DiagnosisFields::of),
            facts: result.facts(),
            flags: result.flags().into_iter().map(|flag| flag.as_str()).collect(),
            leak: leak.map(|leak| &result.transcript.lines[leak.line].text[leak.bytes.clone()]),
            patient_check: grades.and_then(|grades| grades.patient.as_ref().ok()?.reason.as_deref()),
            errors: result.failures().into_iter().map(|failure| &failure.message).collect(),
        }
    }
}

impl<'a> DiagnosisFields<'a> {
    fn of(diagnosis: &'a JudgedDiagnosis) -> Self {
        let reasons = diagnosis.verdicts.iter().filter_map(|verdict| verdict.reason.as_deref()).collect();
        Self { stated: &diagnosis.stated, reasons }
    }
}
