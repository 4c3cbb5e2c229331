//! Whether entrants were given the same cases. An id alone does not say so, since many files count from 0 or 1.

use rustc_hash::{FxHashMap, FxHashSet};

use super::case_part::CasePart;
use crate::analysis::score::{Item, Scored};
use crate::domain::case::Case;
use crate::domain::task::Layout;

/// The cases that one model of one run has on one task.
#[derive(Clone, Copy)]
pub struct GivenCases<'a> {
    pub run: &'a Scored<'a>,
    /// It must not be empty.
    pub items: &'a [&'a Item<'a>],
}

/// How the cases of two entrants stand to each other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CaseOverlap {
    /// Every id that both have stands for one case, and there is at least one.
    Same { shared: usize },
    /// They have no id in common, but come from one run or from the same files.
    NoneOfOneDataSet,
    /// They have no id in common, and come from different files.
    NoneOfDifferentData,
    /// This id stands for two cases. It is the first of `count` such, among the `shared` ids.
    Conflict { id: String, part: CasePart, count: usize, shared: usize },
    /// Most logged dialogues of one id begin alike, but these do not.
    SomeLogsDiffer { ids: Vec<String> },
}

impl<'a> GivenCases<'a> {
    pub fn overlap_with(self, other: Self) -> CaseOverlap {
        let other_cases: FxHashMap<&str, &Case> = other.cases().map(|case| (case.id.as_str(), case)).collect();
        let is_one_run = self.run.name == other.run.name;
        let mut shared = 0;
        let mut differing = Vec::new();
        for case in self.cases() {
            let Some(other_case) = other_cases.get(case.id.as_str()) else { continue };
            shared += 1;
            if !is_one_run && !self.are_one_case(other, case, other_case) {
                differing.push([case, *other_case]);
            }
        }

        if shared == 0 {
            let is_one_data_set = is_one_run || self.data_hashes() == other.data_hashes();
            return if is_one_data_set { CaseOverlap::NoneOfOneDataSet } else { CaseOverlap::NoneOfDifferentData };
        }
        let Some(&[first, its_namesake]) = differing.first() else { return CaseOverlap::Same { shared } };
        if (self.are_logs() || other.are_logs()) && 2 * differing.len() < shared {
            return CaseOverlap::SomeLogsDiffer { ids: differing.iter().map(|[case, _]| case.id.clone()).collect() };
        }
        let part = CasePart::differing(first, its_namesake);
        CaseOverlap::Conflict { id: first.id.clone(), part, count: differing.len(), shared }
    }

    /// A logged dialogue takes its own course with each model, so only its beginning can be the same.
    pub(super) fn are_one_case(self, other: Self, case: &Case, other_case: &Case) -> bool {
        if case.is_whole != other_case.is_whole {
            return false;
        }
        if self.are_logs() || other.are_logs() {
            return case.opening() == other_case.opening();
        }
        if self.are_dialogues() {
            // `--turns` decides where the context ends and the turns begin.
            return case.opening() == other_case.opening() && case.turns.last() == other_case.turns.last();
        }
        case.asks_the_same_as(other_case)
    }

    pub fn cases(self) -> impl Iterator<Item = &'a Case> {
        self.items.iter().filter(|item| item.index == 0 && item.job.repeat == 0).map(|item| item.job.case)
    }

    fn are_dialogues(self) -> bool {
        self.run.plan.manifest.tasks[self.items[0].job.case.task].task.layout == Layout::Dialogue
    }

    fn are_logs(self) -> bool {
        self.are_dialogues() && self.run.plan.manifest.kind.has_supplied_answers()
    }

    fn data_hashes(self) -> FxHashSet<&'a str> {
        let data = self.run.plan.manifest.sources.iter().filter(|source| source.role == "data");
        data.map(|source| source.blake3.as_str()).collect()
    }
}
