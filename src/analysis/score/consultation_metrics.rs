//! The metrics of consultations, and one consultation's score in each.

use super::consultation::ConsultationResult;
use super::item::Item;
use crate::domain::consultation::{DIAGNOSIS_ACCURACY, MOST_ORDERS_IN_A_TURN};
use crate::domain::manifest::Consulting;
use crate::stats::Scale;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConsultationMetric {
    DiagnosisAccuracy,
    WholeCaseAccuracy,
    /// What the model loses by having to ask: its score on the whole record less that in the consultation.
    Gap,
    HistoryCoverage,
    Questions,
    Orders,
    LeakRate,
    OutOfRoleRate,
    InventionRate,
    /// The diagnosis accuracy of the consultations in which the simulator was checked and raised no flag.
    UnflaggedAccuracy,
}

impl ConsultationMetric {
    pub const ALL: [Self; 10] = [
        Self::DiagnosisAccuracy,
        Self::WholeCaseAccuracy,
        Self::Gap,
        Self::HistoryCoverage,
        Self::Questions,
        Self::Orders,
        Self::LeakRate,
        Self::OutOfRoleRate,
        Self::InventionRate,
        Self::UnflaggedAccuracy,
    ];

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::DiagnosisAccuracy => DIAGNOSIS_ACCURACY,
            Self::WholeCaseAccuracy => "whole_case_accuracy",
            Self::Gap => "consultation_gap",
            Self::HistoryCoverage => "history_coverage",
            Self::Questions => "questions",
            Self::Orders => "orders",
            Self::LeakRate => "leak_rate",
            Self::OutOfRoleRate => "out_of_role_rate",
            Self::InventionRate => "invention_rate",
            Self::UnflaggedAccuracy => "unflagged_accuracy",
        }
    }

    pub(super) fn scale(self, consulting: &Consulting) -> Scale {
        let turns = f64::from(consulting.max_turns);
        match self {
            Self::Gap => Scale::SHARE.of_differences(),
            Self::Questions => Scale { min: 0.0, max: turns },
            Self::Orders => Scale { min: 0.0, max: turns * MOST_ORDERS_IN_A_TURN as f64 },
            _ => Scale::SHARE,
        }
    }

    pub(super) fn is_a_merit(self) -> bool {
        matches!(self, Self::DiagnosisAccuracy | Self::WholeCaseAccuracy | Self::HistoryCoverage)
    }

    pub(super) fn is_a_count(self) -> bool {
        matches!(self, Self::Questions | Self::Orders)
    }

    /// Whether each consultation's score is a yes or a no.
    pub(super) fn is_a_rate(self) -> bool {
        !self.is_a_count() && !matches!(self, Self::Gap | Self::HistoryCoverage)
    }

    pub fn of_item(self, item: &Item) -> Option<f64> {
        self.of(item.consultation.as_ref()?)
    }

    pub fn of(self, result: &ConsultationResult) -> Option<f64> {
        let grades = result.grades.as_ref()?;
        let whole_case = grades.whole_case.as_ref().ok();
        let patient = grades.patient.as_ref().ok();
        let one_if = |condition: bool| f64::from(u8::from(condition));
        match self {
            Self::DiagnosisAccuracy => Some(grades.diagnosis.score),
            Self::WholeCaseAccuracy => Some(whole_case?.score),
            Self::Gap => Some(whole_case?.score - grades.diagnosis.score),
            Self::HistoryCoverage => grades.history_coverage(),
            Self::Questions => Some(result.questions() as f64),
            Self::Orders => Some(result.orders as f64),
            Self::LeakRate => Some(one_if(grades.leak.is_some())),
            Self::OutOfRoleRate => Some(one_if(patient?.is_out_of_role)),
            Self::InventionRate => Some(one_if(patient?.invents)),
            Self::UnflaggedAccuracy if patient.is_some() && result.flags().is_empty() => Some(grades.diagnosis.score),
            Self::UnflaggedAccuracy => None,
        }
    }
}
