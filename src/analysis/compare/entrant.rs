//! The models that are compared, and whether two of them can be.

use super::shared_cases::{CaseOverlap, GivenCases};
use crate::analysis::gate::TestGroup;
use crate::analysis::score::{Item, Measure, ModelResult, Scored};
use crate::domain::gates::Gates;
use crate::domain::protocol::ProtocolPart;
use crate::domain::record::Reason;

/// One model of one run on one task.
#[derive(Clone)]
pub struct Entrant<'a> {
    pub label: String,
    pub run: &'a Scored<'a>,
    pub result: &'a ModelResult,
    pub items: Vec<&'a Item<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub seconds: u64,
    millisecond: u32,
}

/// A model that is in several runs goes by `model@run`.
pub fn entrants<'a>(runs: &'a [Scored<'a>]) -> Vec<Entrant<'a>> {
    let mut entrants = Vec::new();
    for run in runs {
        for result in &run.summary.results {
            let ModelResult { task, model, .. } = result;
            let all_results = runs.iter().flat_map(|run| &run.summary.results);
            let namesakes = all_results.filter(|other| other.task == *task && other.model == *model).count();
            let label = if namesakes > 1 { format!("{model}@{}", run.name) } else { model.clone() };
            let items = run.items.iter().filter(|item| item.job.model == model && item.job.task == task).collect();
            entrants.push(Entrant { label, run, result, items });
        }
    }
    entrants
}

impl<'a> Entrant<'a> {
    /// Its model's position in its run.
    pub fn candidate(&self) -> usize {
        self.items[0].job.candidate
    }

    /// A model whose answers were supplied has none, even if a judge has its name.
    pub fn revision(&self) -> Option<&'a str> {
        let manifest = &self.run.plan.manifest;
        if manifest.kind.has_supplied_answers() {
            return None;
        }
        manifest.models.get(&self.result.model)?.sampling.revision.as_deref()
    }

    /// Its task's position in its run.
    pub fn task(&self) -> usize {
        self.items[0].job.case.task
    }

    /// The first start counts, so that resuming a run or scoring it again does not move it.
    pub fn began(&self) -> Moment {
        let first_start = self.run.plan.manifest.starts.first();
        first_start.map_or_else(Moment::default, |start| Moment { seconds: start.at, millisecond: start.millisecond })
    }

    pub fn gates(&self) -> &Gates {
        &self.run.plan.manifest.gates
    }

    pub fn test_group(&self) -> TestGroup {
        TestGroup::Model { task: self.result.task.clone(), label: self.label.clone() }
    }

    /// Whether the two may share a ranking: one task, one protocol, and cases in common that are the same for both.
    pub fn can_meet(&self, other: &Self) -> bool {
        if self.result.task != other.result.task || self.result.protocol != other.result.protocol {
            return false;
        }
        self.run.name == other.run.name
            || matches!(self.overlap_with(other), CaseOverlap::Same { .. } | CaseOverlap::SomeLogsDiffer { .. })
    }

    /// `model@run` always names it, also on a task where its label is the plain name.
    pub fn goes_by(&self, name: &str) -> bool {
        self.result.model == name || format!("{}@{}", self.result.model, self.run.name) == name
    }

    /// Whether both are one model of one run, on whatever task.
    pub fn is_the_same_model_as(&self, other: &Entrant) -> bool {
        self.run.name == other.run.name && self.result.model == other.result.model
    }

    /// Whether its run is the other's under another name: one folder that was given twice, or a copy of it.
    pub(super) fn is_of_a_copy_of(&self, other: &Entrant) -> bool {
        self.run.plan.manifest == other.run.plan.manifest && self.run.records.all() == other.run.records.all()
    }

    /// The names of the metrics that it is compared in.
    pub(super) fn merits(&self) -> impl Iterator<Item = &str> {
        let measures = Measure::all_of(&self.run.plan.manifest, self.task());
        measures.into_iter().filter(Measure::is_a_merit).map(|measure| measure.name)
    }

    /// How many of its items could have a score. Repeats count once, as they do in a pair.
    pub(super) fn scorable_items(&self) -> usize {
        let lacks_a_key = |item: &Item| matches!(item.unscored_because(), Some(Reason::BadItem | Reason::NoKey));
        self.items.iter().filter(|item| item.job.repeat == 0 && !lacks_a_key(item)).count()
    }

    pub(super) fn protocol_differences(&self, other: &Self) -> Vec<ProtocolPart> {
        let own_values = self.run.plan.manifest.protocol_values(self.task());
        let other_values = other.run.plan.manifest.protocol_values(other.task());
        let mut differing = Vec::new();
        for entry @ (part, _) in own_values.iter().chain(&other_values) {
            let is_shared = own_values.contains(entry) && other_values.contains(entry);
            if !is_shared && !differing.contains(part) {
                differing.push(*part);
            }
        }
        differing
    }

    pub(super) fn overlap_with(&self, other: &Self) -> CaseOverlap {
        self.given_cases().overlap_with(other.given_cases())
    }

    pub(super) fn case_count(&self) -> usize {
        self.given_cases().cases().count()
    }

    fn given_cases(&self) -> GivenCases<'_> {
        GivenCases { run: self.run, items: &self.items }
    }
}
