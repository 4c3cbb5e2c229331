//! Consultations: what a case keeps from the doctor, and how a run plays and judges it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::case::{Case, ConsultationCase, RecordedFinding};
use super::manifest::{Consulting, Judging};
use super::notice::Language;
use super::rubric::{Rubric, RubricKind};
use crate::stats::Scale;
use crate::text::characters::is_han;
use crate::text::diagnosis_names::DiagnosisNames;

pub const DIAGNOSIS_ACCURACY: &str = "diagnosis_accuracy";
/// The dimensions of the check of the patient, in their order.
const PATIENT_CHECKS: [&str; 2] = ["stays_in_role", "keeps_to_record"];
pub const DEFAULT_MAX_TURNS: u32 = 15;
/// No more orders than this are carried out in one turn, so that a doctor cannot list every test there is.
pub const MOST_ORDERS_IN_A_TURN: usize = 10;

/// A part that a model plays opposite the doctor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Simulator {
    Patient,
    /// It picks the recorded findings that an order asks for.
    Examiner,
}

impl Consulting {
    /// Whether the run's rubric is held against the whole transcript.
    pub fn grades_the_transcript(&self) -> bool {
        self.diagnosis.is_some()
    }

    /// Whether each rubric gives the scores that the code reads from it. A user's own file need not.
    pub fn has_its_rubrics(&self) -> bool {
        let checked =
            self.patient_check.rubric.dimensions.iter().map(|dimension| (&*dimension.name, dimension.scale()));
        self.diagnosis.as_ref().is_none_or(|diagnosis| diagnosis.rubric.is_of_the_diagnosis())
            && self.history.rubric.kind == RubricKind::KeyPoints
            && checked.eq(PATIENT_CHECKS.map(|name| (name, Scale::SHARE)))
    }

    /// The wording of the whole case and of its own judgings. This form is part of the protocol's hash.
    pub fn judged_by(&self) -> Value {
        let wording = |judging: &Judging| json!([judging.rubric.substance(), judging.prompt, judging.split_prompt]);
        json!([self.whole_case_prompt, self.judgings().map(wording).collect::<Vec<_>>()])
    }

    /// The ways of judging that a run of consultations has beside its own.
    pub fn judgings(&self) -> impl Iterator<Item = &Judging> {
        self.diagnosis.iter().chain([&self.history, &self.patient_check])
    }
}

impl Rubric {
    /// Whether its one question is if the diagnosis is right.
    pub fn is_of_the_diagnosis(&self) -> bool {
        let [only] = &self.dimensions[..] else { return false };
        self.kind == RubricKind::Dimensions && only.name == DIAGNOSIS_ACCURACY && only.scale() == Scale::SHARE
    }
}

/// A consultation's case, by the names that its parts have there.
#[derive(Debug, Clone, Copy)]
pub struct PatientRecord<'a> {
    pub complaint: &'a str,
    pub history: &'a str,
    pub findings: &'a [RecordedFinding],
    pub diagnosis: &'a str,
    pub other_names: &'a [String],
    pub facts: &'a [String],
}

impl<'a> PatientRecord<'a> {
    /// `None` unless the case is a consultation's.
    pub fn of(case: &'a Case) -> Option<Self> {
        let ConsultationCase { findings, other_names, facts } = case.consultation.as_deref()?;
        let diagnosis = case.turns.first()?.reference.as_deref()?;
        Some(Self { complaint: case.question(), history: &case.description, findings, diagnosis, other_names, facts })
    }

    pub fn language(self) -> Language {
        language_of_a_complaint(self.complaint)
    }

    pub fn diagnosis_names(self) -> DiagnosisNames {
        DiagnosisNames::new(self.diagnosis, self.other_names)
    }

    /// The findings that would tell the doctor the diagnosis.
    pub fn findings_that_name_the_diagnosis(self) -> Vec<&'a RecordedFinding> {
        let names = self.diagnosis_names();
        self.findings.iter().filter(|finding| names.are_in(&finding.name) || names.are_in(&finding.text)).collect()
    }

    /// All that a consultation could bring out. This text is part of cache keys.
    pub fn in_full(self) -> String {
        let (complaint, history) = match self.language() {
            Language::Chinese => ("主诉", "病史"),
            Language::English => ("Complaint", "History"),
        };
        let mut parts = vec![self.labelled(complaint, self.complaint), self.labelled(history, self.history)];
        parts.extend(self.findings.iter().map(|finding| self.labelled(&finding.name, &finding.text)));
        parts.join("\n\n")
    }

    /// A name and its text, with the colon of the record's language.
    pub fn labelled(self, name: &str, text: &str) -> String {
        match self.language() {
            Language::Chinese => format!("{name}：{text}"),
            Language::English => format!("{name}: {text}"),
        }
    }
}

impl Case {
    /// Whoever checks a consultation needs its whole record, and not only what the patient knows.
    pub fn description_for_people(&self) -> Cow<'_, str> {
        PatientRecord::of(self).map_or(Cow::from(&self.description), |record| record.in_full().into())
    }
}

/// A consultation is held in the language that the patient opens it in.
pub fn language_of_a_complaint(complaint: &str) -> Language {
    if complaint.chars().any(is_han) { Language::Chinese } else { Language::English }
}
