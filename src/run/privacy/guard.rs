//! What a run does about identifiers while it calls: in a masked run's replies, or in those that would go outside.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::client::call::Call;
use crate::domain::call_id::CallId;
use crate::domain::case::Case;
use crate::domain::notice::{Notice, kinds};
use crate::domain::plan::Plan;
use crate::domain::record::Outcome;
use crate::text::identifiers::{KnownIdentifiers, Masker, Passage, Search, SharedMasker};

pub enum Guard {
    Open,
    Masking {
        maskers: CaseMaskers,
        /// This knows the identifiers of all cases.
        notes: SharedMasker,
    },
    /// Nothing is masked, and a candidate may add identifiers from records of its own.
    Watching(Watch),
}

pub struct CaseMaskers {
    listed: Arc<KnownIdentifiers>,
    /// These wait here until the cases have their last ids.
    pub by_position: FxHashMap<usize, SharedMasker>,
    by_case: Mutex<FxHashMap<CaseKey, SharedMasker>>,
}

#[derive(PartialEq, Eq, Hash)]
struct CaseKey {
    task: String,
    id: String,
}

pub struct Watch {
    pub listed: Arc<KnownIdentifiers>,
    pub inside_candidates: Vec<String>,
    /// A model at an outside endpoint that is sent their answers.
    pub outside_model: String,
}

impl CaseMaskers {
    pub fn new(listed: Arc<KnownIdentifiers>) -> Self {
        Self { listed, by_position: FxHashMap::default(), by_case: Mutex::default() }
    }

    /// A masker has to know its case by the id in the data, even if it has met nothing yet.
    pub fn add_for_the_other_cases(&mut self, cases: &[Case]) {
        let mut seen = FxHashSet::default();
        for (position, case) in cases.iter().enumerate() {
            if seen.insert((case.task, &case.id)) {
                let fresh = || Arc::new(Mutex::new(Masker::of_case(self.listed.clone(), &case.id)));
                self.by_position.entry(position).or_insert_with(fresh);
            }
        }
    }

    pub fn file_under_the_ids_of(&mut self, plan: &Plan) {
        for (position, masker) in self.by_position.drain() {
            let case = &plan.cases[position];
            let key = CaseKey { task: plan.manifest.tasks[case.task].task.name.clone(), id: case.id.clone() };
            self.by_case.get_mut().insert(key, masker);
        }
    }

    fn of(&self, call: &CallId) -> SharedMasker {
        let key = CaseKey { task: call.task.as_str().to_owned(), id: call.case.clone() };
        let fresh = || Arc::new(Mutex::new(Masker::new(self.listed.clone())));
        let mut by_case = self.by_case.lock();
        // Only a candidate's reply can teach a masker anything that is worth keeping.
        if call.goes_to_a_candidate() {
            by_case.entry(key).or_insert_with(fresh).clone()
        } else {
            by_case.get(&key).cloned().unwrap_or_else(fresh)
        }
    }
}

impl Guard {
    pub fn mark(&self, call: Call) -> Call {
        match self.masker_of(&call.id) {
            Some(masker) => call.masked_by(masker),
            None => call,
        }
    }

    pub fn masker_of(&self, call: &CallId) -> Option<SharedMasker> {
        let Self::Masking { maskers, .. } = self else { return None };
        Some(maskers.of(call))
    }

    /// For a text that belongs to no one case, such as the command.
    pub fn masked(&self, text: &str) -> String {
        match self {
            Self::Masking { notes, .. } => notes.lock().mask(text, Search::Everything),
            Self::Open | Self::Watching(_) => text.to_owned(),
        }
    }

    /// Why the run must stop before it passes this reply on.
    pub fn objection_to(&self, call: &CallId, outcome: &Outcome) -> Option<Notice> {
        let (Self::Watching(watch), Outcome::Reply(reply)) = (self, outcome) else { return None };
        if !call.goes_to_a_candidate() || !watch.inside_candidates.iter().any(|name| name == call.callee()) {
            return None;
        }
        let passages: Vec<Passage> =
            reply.content.iter().chain(&reply.passages).map(|text| Passage::new(text)).collect();
        if Masker::of_case(watch.listed.clone(), &call.case).find(&passages, Search::Everything).is_empty() {
            return None;
        }
        let (model, id, judge) = (call.callee().to_owned(), call.case.clone(), watch.outside_model.clone());
        Some(GuardStop::IdentifiersInAReply { model, id, judge }.into())
    }
}

kinds! {
    enum GuardStop {
        IdentifiersInAReply { model: String, id: String, judge: String } => {
            settings: [MaskIdentifiers, SendIdentifiers],
            en: "the reply of {model} on case {id} seems to hold identifiers, and was not sent on to {judge}, which \
                 is outside; start a new run with {MaskIdentifiers}, or go on with {SendIdentifiers}",
            zh: "{model} 对病例 {id} 的回复似乎含有身份信息，因此没有发给院外的 {judge}；\
                 请使用 {MaskIdentifiers} 新建评测，或使用 {SendIdentifiers} 继续",
        }
    }
}
