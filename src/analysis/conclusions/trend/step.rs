//! Whether a later run is better or worse than an earlier one, by the rule that decides a lead.

use serde::Serialize;

use crate::analysis::compare::{self, ChangedSettings, Entrant, Pair};
use crate::analysis::conclusions::contest::{BestAnswer, Contest};
use crate::analysis::score::{Bounds, Measure};
use crate::stats::Estimate;
use crate::stats::significance::{holm, is_beyond_chance};

/// The later entrant's position in a step's contest.
const LATER: usize = 0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepAnswer {
    Better,
    Worse,
    /// The difference may be chance.
    Unclear,
    /// Unscored items could decide it.
    Undecided,
}

#[derive(Debug, Serialize)]
pub struct Step {
    /// The run of the earlier point.
    pub from: String,
    pub answer: StepAnswer,
    /// The later figure minus the earlier, on the items scored for both. It is empty if those are fewer than half.
    pub difference: Estimate,
    /// How many items are scored for both.
    pub items: usize,
    /// Whether either run lacks some scores.
    #[serde(skip)]
    pub has_gaps: bool,
    /// With `better` or `worse`, the p-value after Holm's correction for all the steps of the series.
    pub p_adjusted: Option<f64>,
    pub changed_settings: ChangedSettings,
    /// The earlier point's position in its series.
    #[serde(skip)]
    pub earlier_point: usize,
}

impl Step {
    /// The two must have one protocol and the same cases. The p-value is not yet corrected.
    pub(super) fn between(earlier_point: usize, earlier: &Entrant, later: &Entrant) -> Self {
        let pair = compare::in_the_main_metric(&[later.clone(), earlier.clone()]).pop();
        let compared = |one: usize, _other: usize| {
            pair.as_ref().map(|pair| if one == LATER { pair.clone() } else { pair.reversed() })
        };
        let measures = Measure::all_of(&later.run.plan.manifest, later.task());
        let main = measures.into_iter().find(|measure| measure.is_main);
        let main = main.expect("a task without a main measure has no results");
        let bounds = Bounds::new(&[later.items.as_slice(), earlier.items.as_slice()], main);
        let outcome = Contest { models: 2, tasks: vec![bounds], compared: &compared }.outcome();
        Self {
            from: earlier.run.name.to_owned(),
            answer: match outcome.answer {
                BestAnswer::Lead if outcome.contenders == [LATER] => StepAnswer::Better,
                BestAnswer::Lead => StepAnswer::Worse,
                BestAnswer::Tie | BestAnswer::Single => StepAnswer::Unclear,
                BestAnswer::Undecided => StepAnswer::Undecided,
            },
            has_gaps: [earlier, later].iter().any(|entrant| entrant.result.main().at_lowest.is_some()),
            items: pair.as_ref().map_or(0, |pair| pair.n),
            difference: pair.filter(Pair::has_most_items).map(|pair| pair.difference).unwrap_or_default(),
            p_adjusted: outcome.p_value,
            changed_settings: ChangedSettings::between(earlier, later),
            earlier_point,
        }
    }
}

/// Without a correction, a year of weekly runs of one model would show two or three rises and falls.
pub fn allow_for_their_number(steps: &mut [Step]) {
    let p_values: Vec<Option<f64>> = steps.iter().map(|step| Some(step.p_adjusted.unwrap_or(1.0))).collect();
    for (step, adjusted) in steps.iter_mut().zip(holm(&p_values)) {
        if is_beyond_chance(adjusted) {
            step.p_adjusted = adjusted;
        } else if step.p_adjusted.is_some() {
            step.answer = StepAnswer::Unclear;
            step.p_adjusted = None;
        }
    }
}
