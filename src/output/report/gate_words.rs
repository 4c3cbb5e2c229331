//! Words for what the gates ask and find, with the user's names for models and evaluations.

use super::answer_cells::unit_of;
use super::figures::{self, FigureUnit};
use super::phrases::counted;
use crate::analysis::compare::{Entrant, Pair};
use crate::analysis::conclusions::Review;
use crate::analysis::gate::{GateTest, TestGroup, TestName};
use crate::analysis::score::Measure;
use crate::domain::notice::Setting;
use crate::output::strings::Strings;
use crate::text::names::loose;

/// A figure that would round to its bound is given to this many parts of 1.
const FINE_STEPS: f64 = 10_000.0;

#[derive(Clone, Copy)]
pub struct GateWords<'a> {
    pub review: &'a Review<'a>,
    pub strings: &'a Strings,
}

/// A floor or a ceiling, with one model's figure.
pub struct BoundInWords {
    pub requirement: String,
    pub figure: String,
    /// A gate can also fail on a figure that meets it, as under a judge whose scores hardly vary.
    pub is_missed: bool,
}

impl<'a> GateWords<'a> {
    /// A test of a whole run has none.
    pub fn entrant_of(self, test: &GateTest) -> Option<&'a Entrant<'a>> {
        let TestGroup::Model { task, label } = &test.group else { return None };
        self.review.gating.entrant(task, label)
    }

    pub fn model(self, entrant: &Entrant) -> String {
        match self.review.presentation.model_names.get(&entrant.result.model) {
            None => entrant.label.clone(),
            Some(name) if entrant.label == entrant.result.model && !self.is_shared(name) => name.clone(),
            Some(name) if entrant.label == entrant.result.model => counted(name, &entrant.label, self.strings),
            Some(name) => counted(name, entrant.run.name, self.strings),
        }
    }

    /// Checkpoints can be given one name, to put them on one line of a trend.
    fn is_shared(self, name: &str) -> bool {
        self.review.presentation.model_names.values().filter(|other| *other == name).count() > 1
    }

    pub fn model_on_its_task(self, entrant: &Entrant) -> String {
        let task = self.review.name_of_evaluation(entrant);
        self.strings.fill("gate_model_on_task", &[("model", &self.model(entrant)), ("task", &task)])
    }

    /// Returns `None` for a test of another kind.
    pub fn bound(self, test: &GateTest) -> Option<BoundInWords> {
        let TestName::Bound { flag, metric, bound } = &test.name else { return None };
        let (is_a_floor, bound) = (*flag == Setting::FailUnder, *bound);
        let own = self.entrant_of(test);
        // A model that lacks the metric has no word for it.
        let mut entrants = own.into_iter().chain(&self.review.gating.entrants);
        let (entrant, metric) = entrants.find_map(|entrant| Some((entrant, spelling_in(entrant, metric)?)))?;
        let unit = unit_in(entrant, metric);
        let key = if is_a_floor { "must_pass_at_least" } else { "must_pass_at_most" };
        let requirement =
            self.strings.fill(key, &[("metric", &self.metric(entrant, metric)), ("bound", &unit.tick(bound))]);

        let value = own.and_then(|own| own.result.metrics.get(metric)?.estimate.value);
        let is_missed = value.is_some_and(|value| if is_a_floor { value < bound } else { value > bound });
        let mut figure = unit.value(value);
        if let Some(value) = value
            && is_missed
            && figure == unit.value(Some(bound))
        {
            figure = unit.tick((value * FINE_STEPS).round() / FINE_STEPS);
        }
        Some(BoundInWords { requirement, figure, is_missed })
    }

    /// The pair must be one of the gating's drops.
    pub fn drop_since_the_baseline(self, pair: &Pair) -> Option<String> {
        let entrant = self.review.gating.entrant(&pair.task, &pair.a)?;
        let baseline = self.review.gating.entrant(&pair.task, &pair.b)?;
        let unit = unit_in(entrant, &pair.metric);
        let key = if unit == FigureUnit::Percent { "trend_in_percentage_points" } else { "trend_in_points" };
        let gap = self.strings.fill(key, &[("value", &unit.without_symbol(-pair.lead()?))]);
        Some(self.strings.fill(
            "gate_drop",
            &[
                ("subject", &self.model_on_its_task(entrant)),
                ("metric", &self.metric(entrant, &pair.metric)),
                ("gap", &gap),
                ("baseline", &self.model(baseline)),
                ("p", &figures::p_value(pair.p_adjusted)),
            ],
        ))
    }

    fn metric(self, entrant: &Entrant, name: &str) -> String {
        self.strings.metric(name, entrant.run.plan.manifest.judging.as_ref().map(|judging| &judging.rubric))
    }
}

fn spelling_in<'a>(entrant: &Entrant<'a>, metric: &str) -> Option<&'a str> {
    entrant.result.metrics.keys().map(String::as_str).find(|name| loose(name) == loose(metric))
}

/// The metrics that are no measure of items, such as an added rate of harm, are all shares.
fn unit_in(entrant: &Entrant, metric: &str) -> FigureUnit {
    let measures = Measure::all_of(&entrant.run.plan.manifest, entrant.task());
    measures.iter().find(|measure| measure.name == metric).map_or(FigureUnit::Percent, unit_of)
}
