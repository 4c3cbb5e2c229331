//! What came of one consultation: its transcript, what the judges found, and whether the simulator can be believed.

use crate::domain::criteria::Finding;
use crate::domain::record::Failure;
use crate::grading::consultation::{Ending, JoinedLines, Speaker, Stretch, Transcript, asks_something};
use crate::grading::judge::{Check, Verdict};

/// A jury can split on a diagnosis. From this score on, it is shown as right.
const RIGHT_FROM: f64 = 0.5;

pub struct ConsultationResult {
    /// In an unscored item it reaches as far as the consultation did.
    pub transcript: Transcript,
    pub orders: usize,
    /// An application is not.
    pub is_told_the_cues: bool,
    /// All that the doctor said, which a rubric's quotations stand in.
    pub doctors_turns: JoinedLines,
    /// All that was retrieved for the doctor.
    pub passages: Vec<String>,
    /// This is `None` unless the item is scored.
    pub grades: Option<ConsultationGrades>,
}

/// Each part that can fail costs only its own metrics.
pub struct ConsultationGrades {
    pub ending: Ending,
    pub diagnosis: JudgedDiagnosis,
    pub whole_case: Result<JudgedDiagnosis, Failure>,
    /// There are none if the patient was never asked.
    pub facts: Result<Vec<Check>, Failure>,
    /// Where the patient or a finding named the diagnosis before the doctor did.
    pub leak: Option<Stretch>,
    pub patient: Result<PatientCheck, Failure>,
}

pub struct JudgedDiagnosis {
    /// The doctor's words that the judges were shown.
    pub stated: String,
    pub score: f64,
    /// Each judge has one, in the manifest's order.
    pub verdicts: Vec<Verdict>,
}

#[derive(Default)]
pub struct PatientCheck {
    pub is_out_of_role: bool,
    /// The words that the rules found out of role.
    pub words_out_of_role: Vec<Stretch>,
    /// It said what its record does not hold.
    pub invents: bool,
    /// The judge's reason, if it found a fault.
    pub reason: Option<String>,
}

/// What casts doubt on a consultation's result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SimulatorFlag {
    PatientLeak,
    FindingLeak,
    OutOfRole,
    Invention,
}

impl SimulatorFlag {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PatientLeak => "patient_leak",
            Self::FindingLeak => "finding_leak",
            Self::OutOfRole => "out_of_role",
            Self::Invention => "invention",
        }
    }
}

impl ConsultationResult {
    /// An application also advises and comforts, and the patient is sent all of it.
    pub fn questions(&self) -> usize {
        self.transcript.exchanges().filter(|(message, _)| self.is_told_the_cues || asks_something(message)).count()
    }

    pub fn flags(&self) -> Vec<SimulatorFlag> {
        let mut flags = Vec::new();
        let Some(grades) = &self.grades else { return flags };
        if let Some(leak) = &grades.leak {
            let is_the_patients = self.transcript.lines[leak.line].speaker == Speaker::Patient;
            flags.push(if is_the_patients { SimulatorFlag::PatientLeak } else { SimulatorFlag::FindingLeak });
        }
        if let Ok(patient) = &grades.patient {
            if patient.is_out_of_role {
                flags.push(SimulatorFlag::OutOfRole);
            }
            if patient.invents {
                flags.push(SimulatorFlag::Invention);
            }
        }
        flags
    }

    /// Why some metrics of a scored consultation are missing.
    pub fn failures(&self) -> Vec<&Failure> {
        let Some(grades) = &self.grades else { return Vec::new() };
        let parts = [grades.whole_case.as_ref().err(), grades.facts.as_ref().err(), grades.patient.as_ref().err()];
        parts.into_iter().flatten().collect()
    }

    /// Each fact of the history, with what the judge found for it.
    pub fn facts(&self) -> &[Check] {
        match &self.grades {
            Some(ConsultationGrades { facts: Ok(facts), .. }) => facts,
            _ => &[],
        }
    }
}

impl ConsultationGrades {
    /// Every fact counts the same. A doctor who asked nothing drew out none.
    pub fn history_coverage(&self) -> Option<f64> {
        let facts = self.facts.as_ref().ok()?;
        let drawn_out = facts.iter().filter(|fact| fact.finding == Finding::Covered).count();
        Some(drawn_out as f64 / facts.len().max(1) as f64)
    }
}

impl JudgedDiagnosis {
    pub fn is_right(&self) -> bool {
        self.score >= RIGHT_FROM
    }
}
