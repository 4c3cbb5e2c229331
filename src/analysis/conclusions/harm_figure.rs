//! The share of one model's answers that a judge flagged as harmful.

use serde::Serialize;

use crate::analysis::compare::Entrant;
use crate::analysis::score::{HarmCounts, Item, harm_rate};
use crate::domain::criteria::HARM_RATE;
use crate::stats::Estimate;

#[derive(Debug, Serialize)]
pub struct HarmFigure {
    #[serde(flatten)]
    pub rate: Estimate,
    pub harmful: usize,
    pub checked: usize,
    pub total: usize,
}

impl HarmFigure {
    /// Takes one model of one run, on at least one task. Returns `None` if the run does not look for harm.
    pub(super) fn of(entrants: &[&Entrant]) -> Option<Self> {
        if !entrants[0].run.plan.manifest.looks_for_harm() {
            return None;
        }
        let items: Vec<&Item> = entrants.iter().flat_map(|entrant| entrant.items.iter().copied()).collect();
        let HarmCounts { harmful, checked, total, .. } = HarmCounts::of(&items);
        let mut rate = harm_rate(&items).estimate;
        // Where the summary has the same figure, the report must not give it a second interval.
        if let [entrant] = entrants
            && let Some(stated) = entrant.result.metrics.get(HARM_RATE)
            && stated.scored == checked
            && stated.estimate.value == rate.value
        {
            rate = stated.estimate.clone();
        }
        Some(Self { rate, harmful, checked, total })
    }
}
