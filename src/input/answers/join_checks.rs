//! Holds a join against what the rows repeat of their cases: their questions and their keys.

use rustc_hash::FxHashSet;

use super::evidence::StatedGold;
use super::file::{AnswerFile, JoinedEntry};
use super::matching::cases_of_task;
use super::option_order;
use super::prompt_index::{Prompt, PromptIndex, TurnText};
use super::refusals::AnswerFileRefusal;
use super::warnings::AnswerFileWarning;
use crate::domain::case::Case;
use crate::domain::notice::{Result, ensure};
use crate::domain::task::{Parser, Task};
use crate::grading::answer;
use crate::input::format::row::ANY_SOURCE;
use crate::input::likeness;

/// Fewer keys than this can all be the data's in a file that is in another order.
const FEWEST_KEYS_THAT_CONFIRM: usize = 10;
const FEWEST_KEYS_THAT_CONTRADICT: usize = 3;

/// Warns of rows that are taken in order where nothing in them confirms it.
pub fn check_order(file: &AnswerFile, joined: &[JoinedEntry], cases: &[Case]) -> Option<AnswerFileWarning> {
    let is_unconfirmed = |row: &&JoinedEntry| {
        let is_one_of_several = row.entry.evidence.as_ref().is_some_and(|evidence| evidence.fits_other_cases);
        (row.is_joined_by_order() || is_one_of_several) && row.entry.position().is_none()
    };
    let is_said =
        file.warnings.iter().any(|warning| matches!(warning.as_kind(), Some(AnswerFileWarning::OtherQuestions { .. })));
    let is_mostly_unconfirmed = 2 * joined.iter().filter(is_unconfirmed).count() > joined.len();
    if !is_mostly_unconfirmed || is_said || file.is_also_the_data || cases.len() == 1 || keys_confirm(joined) {
        return None;
    }
    let (by_id, by_prompt) = (file.flag("id", ANY_SOURCE), file.flag("prompt", ANY_SOURCE));
    Some(AnswerFileWarning::JoinedByOrder { file: file.name.clone(), by_id, by_prompt })
}

fn keys_confirm(joined: &[JoinedEntry]) -> bool {
    let mut keys = FxHashSet::default();
    for row in joined {
        let stated = row.entry.evidence.as_ref().and_then(|evidence| evidence.gold.as_ref());
        match stated.and_then(|gold| comparable(gold, row)) {
            Some((in_the_row, in_the_data)) if in_the_row == in_the_data => keys.insert(in_the_row),
            _ => return false,
        };
    }
    joined.len() >= FEWEST_KEYS_THAT_CONFIRM && keys.len() > 1
}

/// Refuses a file whose ids mostly lead to other questions than its rows ask, and warns if some do.
pub fn check_questions(file: &AnswerFile, joined: &[JoinedEntry], cases: &[Case]) -> Result<Option<AnswerFileWarning>> {
    let mut compared = 0;
    let mut strangers = Vec::new();
    for row in joined {
        let (Some(prompt), Some(turn)) = (row.entry.prompt(), row.turn()) else { continue };
        if row.entry.id.is_none() || row.entry.evidence.as_ref().is_some_and(|evidence| evidence.was_given_its_id) {
            continue;
        }
        compared += 1;
        let prompt = Prompt::new(prompt);
        if !TurnText::new(row.task, row.case, turn).is_asked_in(&prompt) {
            strangers.push((row, prompt));
        }
    }
    let Some((first, _)) = strangers.first() else { return Ok(None) };
    let task = first.case.task;
    let cases = &cases[cases_of_task(cases, task)];
    let index = PromptIndex::new(first.task, cases)?;
    // A question that is only worded differently is no sign of a wrong join.
    strangers.retain(|(row, prompt)| {
        let fits = index.best_fits(prompt);
        row.case.task == task && !fits.is_empty() && fits.iter().all(|at| cases[at.case].id != row.case.id)
    });
    let Some((first, _)) = strangers.first() else { return Ok(None) };
    let warning = AnswerFileWarning::IdsOfOtherQuestions {
        file: file.name.clone(),
        first: first.entry.place.clone(),
        by_text: file.flag("id", ""),
    };
    ensure!(2 * strangers.len() <= compared, warning);
    Ok(Some(warning))
}

/// Refuses rows that were taken in order if their own keys show another order, and warns of keys that differ.
pub fn check_golds(file: &AnswerFile, joined: &[JoinedEntry]) -> Result<Option<AnswerFileWarning>> {
    let mut stated = Vec::new();
    let mut own = Vec::new();
    let mut differing = Vec::new();
    let mut are_surely_keys = true;
    for row in joined {
        let Some(gold) = row.entry.evidence.as_ref().and_then(|evidence| evidence.gold.as_ref()) else { continue };
        let Some((in_the_row, in_the_data)) = comparable(gold, row) else { continue };
        if in_the_row != in_the_data {
            differing.push(row);
        }
        are_surely_keys &= gold.is_surely_gold && has_classes(row.task);
        stated.push(in_the_row);
        own.push(in_the_data);
    }
    let Some(first) = differing.first() else { return Ok(None) };
    stated.sort_unstable();
    own.sort_unstable();
    let is_a_reordering = stated == own;
    if !is_a_reordering && !are_surely_keys {
        return Ok(None);
    }
    let (name, count, place) = (file.name.clone(), differing.len(), first.entry.place.clone());
    let looks_misjoined = is_a_reordering || 2 * count > own.len();
    ensure!(
        !(looks_misjoined && differing.iter().any(|row| row.is_joined_by_order())),
        AnswerFileRefusal::KeysInAnotherOrder {
            file: name,
            count,
            first: place,
            by_prompt: file.flag("prompt", ANY_SOURCE),
            in_order: file.flag("reference", ""),
        }
    );
    if !are_surely_keys && has_classes(first.task) {
        return Ok(None);
    }
    let is_mostly_another_key = count >= FEWEST_KEYS_THAT_CONTRADICT && 2 * count > own.len();
    ensure!(
        !(is_mostly_another_key && differing.iter().any(|row| may_have_other_letters(row))),
        AnswerFileRefusal::MostlyOtherKeys {
            file: name,
            count,
            first: place,
            by_prompt: file.flag("prompt", ANY_SOURCE),
            as_it_is: file.flag("reference", ""),
        }
    );
    Ok(Some(AnswerFileWarning::OtherKeys { file: name, count, first: place }))
}

/// A row's `label` may also be the letter that was taken from its reply, and then says nothing of its options.
fn may_have_other_letters(row: &JoinedEntry) -> bool {
    let stated = row.entry.evidence.as_ref().and_then(|evidence| evidence.gold.as_ref());
    let (Some(reading), Some(stated)) = (row.reading(), stated) else { return false };
    let is_the_reply =
        answer::from_prediction(reading, &stated.text) == answer::from_prediction(reading, &row.entry.text);
    reading.parser == Parser::Choice && !is_the_reply && !option_order::shows_its_options(row)
}

fn has_classes(task: &Task) -> bool {
    matches!(task.parser(), Some(Parser::Choice | Parser::Label))
}

/// The row's gold and the data's, in a form in which equal ones are equal texts.
fn comparable(stated: &StatedGold, row: &JoinedEntry) -> Option<(String, String)> {
    let Some(reading) = row.reading().filter(|reading| has_classes(reading.task)) else {
        return Some((likeness::bare(&stated.text), likeness::bare(row.gold_text()?)));
    };
    // A harness may give an option's position, which could pass for an option's text.
    if !reading.key.options.is_empty() && stated.text.parse::<i64>().is_ok() {
        return None;
    }
    let in_the_row = answer::from_prediction(reading, &stated.text);
    Some((in_the_row.class()?.into_owned(), answer::gold(reading)?.class()?.into_owned()))
}
