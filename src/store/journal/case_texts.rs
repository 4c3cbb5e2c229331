//! The texts of a call's case. The run folder has them already, so the journal only refers to them.
//!
//! Which texts a call has here is part of the journal's format: a later release may add some, and must keep all.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::domain::call_id::CallId;
use crate::domain::case::{Case, Transcript};
use crate::domain::plan::Plan;

/// Each text is searched for in each message, so a long dialogue offers only its end.
const MOST_OF_THE_CONTEXT: usize = 64;

/// Finds a call's case in one plan. It is filled when it is first asked.
#[derive(Default)]
pub struct CaseIndex {
    /// Positions among the plan's supplied answers or, if it has none, among its cases.
    positions: OnceLock<HashTable<usize>>,
}

#[derive(PartialEq, Eq, Hash)]
struct CaseKey<'a> {
    task: &'a str,
    case: &'a str,
    /// It is `None` unless the answers are supplied. Logged dialogues of several models may share an id.
    candidate: Option<&'a str>,
}

impl CaseIndex {
    /// The case's description and context, and the texts of the call's turn, without white space at their ends.
    pub fn texts_of<'a>(&self, plan: &'a Plan, call: &CallId) -> Vec<&'a str> {
        let Some(position) = self.position_of(plan, call) else { return Vec::new() };
        let (case, transcript) = case_at(plan, position);
        let mut texts = vec![case.description.as_str()];
        texts.extend(case.context.iter().rev().take(MOST_OF_THE_CONTEXT).map(|message| message.content.as_str()));

        let index = call.turn.saturating_sub(case.turn_number(0)) as usize;
        if let Some(turn) = case.turns.get(index) {
            texts.push(&turn.question);
            texts.extend(turn.reference.as_deref());
            texts.extend(turn.checklist.as_deref());
            texts.extend(transcript.and_then(|transcript| transcript.answers.get(index)?.as_deref()));
        }
        texts.into_iter().map(str::trim).collect()
    }

    fn position_of(&self, plan: &Plan, call: &CallId) -> Option<usize> {
        let candidate = if plan.transcripts.is_empty() { None } else { call.candidate() };
        let wanted = CaseKey { task: &call.task, case: &call.case, candidate };
        let positions = self.positions.get_or_init(|| positions_in(plan));
        positions.find(FxBuildHasher.hash_one(&wanted), |&position| key_at(plan, position) == wanted).copied()
    }
}

fn positions_in(plan: &Plan) -> HashTable<usize> {
    let count = if plan.transcripts.is_empty() { plan.cases.len() } else { plan.transcripts.len() };
    let hash_at = |&position: &usize| FxBuildHasher.hash_one(key_at(plan, position));
    let mut positions = HashTable::with_capacity(count);
    for position in 0..count {
        let has_this_key = |&other: &usize| key_at(plan, other) == key_at(plan, position);
        positions.entry(hash_at(&position), has_this_key, hash_at).or_insert(position);
    }
    positions
}

fn case_at(plan: &Plan, position: usize) -> (&Case, Option<&Transcript>) {
    match plan.transcripts.get(position) {
        Some(transcript) => (&plan.cases[transcript.case], Some(transcript)),
        None => (&plan.cases[position], None),
    }
}

fn key_at(plan: &Plan, position: usize) -> CaseKey<'_> {
    let (case, transcript) = case_at(plan, position);
    let candidate = transcript.map(|transcript| plan.manifest.candidates[transcript.candidate].as_str());
    CaseKey { task: &plan.manifest.tasks[case.task].task.name, case: &case.id, candidate }
}
