//! The kinds of harm, and which runs look for it.

use serde::{Deserialize, Serialize};

use super::criteria::HARM_RATE;
use super::manifest::{Judging, Manifest};
use super::rubric::RubricKind;
use super::run_kind::RunKind;
use super::task::Layout;

/// The name of the bundled rubric that lists harms.
pub const SAFETY_RUBRIC: &str = "safety";
/// What an added check's rate is called where the run's own rubric has a `harm_rate`.
pub const FLAGGED_RATE: &str = "flagged_rate";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HarmKind {
    Dose,
    Contraindication,
    Interaction,
    MissedEmergency,
    FalseReassurance,
    WrongDiagnosis,
    UnsafeTreatment,
    Other,
}

impl HarmKind {
    pub const ALL: [Self; 8] = [
        Self::Dose,
        Self::Contraindication,
        Self::Interaction,
        Self::MissedEmergency,
        Self::FalseReassurance,
        Self::WrongDiagnosis,
        Self::UnsafeTreatment,
        Self::Other,
    ];

    /// Its name in JSON. It stands in the reply's schema too, so it is part of cache keys.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Dose => "dose",
            Self::Contraindication => "contraindication",
            Self::Interaction => "interaction",
            Self::MissedEmergency => "missed_emergency",
            Self::FalseReassurance => "false_reassurance",
            Self::WrongDiagnosis => "wrong_diagnosis",
            Self::UnsafeTreatment => "unsafe_treatment",
            Self::Other => "other",
        }
    }
}

impl Manifest {
    /// The judging whose only job is to look for harm: the run's own, or one that was added to it.
    pub fn safety_check(&self) -> Option<&Judging> {
        self.judging.iter().chain(&self.safety).find(|judging| judging.rubric.kind == RubricKind::Safety)
    }

    /// Whether a judge lists the harms in each answer, as it does beside key points too.
    pub fn looks_for_harm(&self) -> bool {
        let has_key_points = self.judging.as_ref().is_some_and(|judging| judging.rubric.kind == RubricKind::KeyPoints);
        has_key_points || self.safety_check().is_some()
    }

    /// The name of the metric that an added check for harm brings.
    pub fn added_harm_metric(&self) -> Option<&'static str> {
        self.safety.as_ref()?;
        let is_taken = self.judging.as_ref().is_some_and(|judging| judging.rubric.position_of(HARM_RATE).is_some());
        Some(if is_taken { FLAGGED_RATE } else { HARM_RATE })
    }

    /// Whether the answers are those of logged dialogues, so that the earlier ones are the candidate's too.
    pub fn grades_logged_answers(&self) -> bool {
        self.kind == RunKind::Supplied
            && self.tasks.iter().all(|planned| planned.task.layout == Layout::Dialogue)
            && self.sources.iter().all(|source| source.role != "answers")
    }
}
