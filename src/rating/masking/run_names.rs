//! The names that one run's models go by.

use indexmap::IndexSet;

use super::mask::{self, Mask};
use crate::analysis::score::Scored;

/// A longer name of a model, in bytes, is not looked for.
const LONGEST_NAME: usize = 100;
/// A shorter name, in characters, is too likely to mean something else.
const SHORTEST_DISTINCTIVE_NAME: usize = 3;
/// A name of letters and digits up to this length may be a gene's or a vitamin's, as HER2 and B12 are.
const LONGEST_SYMBOL: usize = 4;
/// Teams call their models by these words, and answers say them of other things.
const ROLE_NAMES: &str = "base baseline new old small medium large local test control current alpha beta gamma delta \
    model doctor assistant human reference before after 对照组 实验组 新模型 旧模型";

/// `blind_names` are the config's and the organiser's, which are hidden wherever they stand.
pub fn mask_for(run: &Scored, blind_names: &[String]) -> Mask {
    let mut everywhere: Vec<&str> = blind_names.iter().map(String::as_str).collect();
    let mut with_other_meanings = Vec::new();
    for candidate in &run.plan.manifest.candidates {
        for name in names_of(candidate, run) {
            if is_ordinary(name) || is_used_by_others(name, candidate, run) {
                with_other_meanings.push(name);
            } else {
                everywhere.push(name);
            }
        }
    }
    Mask::new(&everywhere, &with_other_meanings)
}

/// A candidate's name in the config, at its provider and in its replies, each also without an owner before a slash.
fn names_of<'a>(candidate: &'a str, run: &'a Scored) -> IndexSet<&'a str> {
    let upstream = run.plan.manifest.models.get(candidate).map(|model| &*model.sampling.model);
    let records = run.records.all().iter().filter(|record| record.call.callee() == candidate);
    let served = records.filter_map(|record| record.reply()?.served_by.as_deref());

    let mut names = IndexSet::new();
    for name in [candidate].into_iter().chain(upstream).chain(served) {
        names.insert(name);
        names.insert(name.rsplit('/').next().unwrap_or(name));
    }
    names.retain(|name| name.chars().count() > 1 && name.len() <= LONGEST_NAME);
    names
}

/// Hiding such a name everywhere would spoil answers, as with `360` mg or `beta` blockers.
fn is_ordinary(name: &str) -> bool {
    let is_a_symbol = name.len() <= LONGEST_SYMBOL && name.contains(|character: char| character.is_ascii_digit());
    name.chars().count() < SHORTEST_DISTINCTIVE_NAME
        || !name.contains(char::is_alphabetic)
        || is_a_symbol
        || ROLE_NAMES.split(' ').any(|role| role.eq_ignore_ascii_case(name))
        || mask::has_other_meanings(name)
}

/// Whether it is a plain word that the cases or the other models use too.
fn is_used_by_others(name: &str, candidate: &str, run: &Scored) -> bool {
    if !name.chars().all(char::is_alphabetic) {
        return false;
    }
    let answers = run.items.iter().filter(|item| item.job.model != candidate).filter_map(|item| item.answer);
    let turns = || run.plan.cases.iter().flat_map(|case| &case.turns);
    let references = turns().filter_map(|turn| turn.reference.as_deref());
    let questions = turns().map(|turn| &*turn.question);
    let descriptions = run.plan.cases.iter().map(|case| &*case.description);
    mask::is_a_word_in_any(name, answers.chain(references).chain(questions).chain(descriptions))
}
