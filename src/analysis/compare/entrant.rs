//! The models that are compared, and whether two of them can be.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::score::{Item, ModelResult, Scored};
use crate::domain::case::Case;
use crate::domain::protocol::ProtocolPart;
use crate::domain::task::Layout;

/// One model of one run on one task.
pub struct Entrant<'a> {
    pub label: String,
    pub run: &'a Scored<'a>,
    pub result: &'a ModelResult,
    pub items: Vec<&'a Item<'a>>,
}

/// An id that stands for one case with one entrant, and for another case with another.
pub struct DifferingCase<'a> {
    pub id: &'a str,
    pub one_label: &'a str,
    pub other_label: &'a str,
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

impl Entrant<'_> {
    /// Its task's position in its run.
    pub fn task(&self) -> usize {
        self.items[0].job.case.task
    }

    /// Whether the two may share a ranking: one task, one protocol, and cases in common that are the same for both.
    pub fn can_meet(&self, other: &Self) -> bool {
        if self.result.task != other.result.task || self.result.protocol != other.result.protocol {
            return false;
        }
        self.run.name == other.run.name || (self.shares_a_case_with(other) && differing_case(&[self, other]).is_none())
    }

    /// A plain name that is in several runs means the first of them.
    pub fn goes_by(&self, name: &str) -> bool {
        self.label == name || self.result.model == name
    }

    pub(super) fn protocol_differences(&self, other: &Self) -> Vec<ProtocolPart> {
        let own_values = self.run.plan.manifest.protocol_values(self.task());
        let other_values = other.run.plan.manifest.protocol_values(other.task());
        let differing = own_values.into_iter().zip(other_values).filter(|(own, other)| own != other);
        differing.map(|((part, _), _)| part).collect()
    }

    fn shares_a_case_with(&self, other: &Self) -> bool {
        let own_ids: FxHashSet<&str> = self.items.iter().map(|item| item.job.case.id.as_str()).collect();
        other.items.iter().any(|item| own_ids.contains(item.job.case.id.as_str()))
    }
}

/// Logged dialogues differ from model to model by nature; any other case must be the same under the same id.
pub fn differing_case<'a>(entrants: &[&'a Entrant]) -> Option<DifferingCase<'a>> {
    let mut first_seen: FxHashMap<&str, (&Case, &str)> = FxHashMap::default();
    for entrant in entrants {
        let tasks = &entrant.run.plan.manifest.tasks;
        for item in &entrant.items {
            let case = item.job.case;
            if tasks[case.task].task.layout == Layout::Dialogue {
                continue;
            }
            let (first_case, first_label) = *first_seen.entry(&case.id).or_insert((case, &entrant.label));
            if !first_case.asks_the_same_as(case) {
                return Some(DifferingCase { id: &case.id, one_label: first_label, other_label: &entrant.label });
            }
        }
    }
    None
}
