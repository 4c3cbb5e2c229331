//! Gives rows the ids of their cases, where a prompt, a position or a prefixed id says which those are.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{AnswerEntry, AnswerFile};
use super::locating;
use super::prompt_index::{Prompt, PromptIndex, TurnAt};
use super::refusals::AnswerFileRefusal;
use super::warnings::AnswerFileWarning;
use crate::domain::case::Case;
use crate::domain::notice::{Context, Notice, Result, bail};
use crate::domain::task::Task;

/// `read_as` is the position of `task` among the tasks that the file was read for, and `cases` are that task's.
pub fn identify(file: &mut AnswerFile, read_as: usize, task: &Task, cases: &[Case]) -> Result<()> {
    let mut index = locating::locate(file, read_as, task, cases)?;
    let AnswerFile { name, entries, warnings, .. } = file;
    if let Some(prefix) = drop_prefix_of_ids(entries, read_as, cases) {
        warnings.push(AnswerFileWarning::PrefixOfIds { file: name.clone(), prefix }.into());
    }
    let mut by_model: IndexMap<usize, Vec<&mut AnswerEntry>> = IndexMap::new();
    for entry in entries.iter_mut().filter(|entry| entry.task == Some(read_as) && entry.id.is_none()) {
        by_model.entry(entry.model).or_default().push(entry);
    }
    by_model.retain(|_, rows| !repeat_the_questions(rows, cases));
    let has_questions = cases.iter().any(|case| !case.question().is_empty());
    let has_prompts = by_model.values().flatten().any(|entry| entry.prompt().is_some());
    if !has_questions || !has_prompts {
        index = None;
    } else if index.is_none() {
        index = Some(PromptIndex::new(task, cases)?);
    }
    let joiner = RowJoiner { file: name, cases, index: index.as_ref() };
    for rows in by_model.values_mut() {
        joiner.join(rows, warnings)?;
    }
    Ok(())
}

/// A row for each case, with its question word for word, is joined by `matching`.
fn repeat_the_questions(rows: &[&mut AnswerEntry], cases: &[Case]) -> bool {
    let mut repeated = rows.iter().filter_map(|row| row.question.as_deref()).peekable();
    if rows.len() != cases.len() || repeated.peek().is_none() {
        return false;
    }
    let questions: FxHashSet<&str> = cases.iter().map(Case::question).collect();
    repeated.any(|question| questions.contains(question))
}

/// A batch's `custom_id` is often like `task-7`. The prefix goes only if exactly the data's ids are left.
fn drop_prefix_of_ids(entries: &mut [AnswerEntry], read_as: usize, cases: &[Case]) -> Option<String> {
    let mut ids = entries.iter().filter(|entry| entry.task == Some(read_as)).map(|entry| entry.id.as_deref());
    let first = ids.clone().next()??;
    let prefix = first.trim_end_matches(|last: char| last.is_ascii_digit()).to_owned();
    if prefix.is_empty() || cases.iter().any(|case| case.id == first) {
        return None;
    }
    let bare: FxHashSet<&str> = ids.by_ref().map(|id| id?.strip_prefix(&prefix)).collect::<Option<_>>()?;
    if bare.len() != cases.len() || !cases.iter().all(|case| bare.contains(case.id.as_str())) {
        return None;
    }
    for id in entries.iter_mut().filter(|entry| entry.task == Some(read_as)).filter_map(|entry| entry.id.as_mut()) {
        id.drain(..prefix.len());
    }
    Some(prefix)
}

struct RowJoiner<'a> {
    file: &'a str,
    cases: &'a [Case],
    /// It is `None` where there are no prompts, or no questions to look for in them.
    index: Option<&'a PromptIndex>,
}

/// What a row's prompt says of the turn that the row's place in the file gives it.
#[derive(PartialEq, Eq)]
enum PromptSays {
    ThatTurn,
    /// Other turns are worded alike, so only the order chooses among them.
    ThatTurnOrAnother,
    AnotherTurn,
    Nothing,
}

impl RowJoiner<'_> {
    /// Leaves the rows as they are where it has nothing to go by.
    fn join(&self, rows: &mut [&mut AnswerEntry], warnings: &mut Vec<Notice>) -> Result<()> {
        let has_positions = rows.iter().all(|row| row.position().is_some());
        if self.index.is_none() && !has_positions {
            return Ok(());
        }
        let mut fits = Vec::with_capacity(rows.len());
        let mut verdicts = Vec::with_capacity(rows.len());
        let by_order = self.turns_by_order(rows);
        for (number, row) in rows.iter().enumerate() {
            let (best, verdict) = self.look_up(row, by_order.as_ref().map(|turns| turns[number]));
            fits.push(best);
            verdicts.push(verdict);
        }
        let file = self.file.to_owned();
        if let Some(turns) = by_order
            && !verdicts.contains(&PromptSays::AnotherTurn)
        {
            let mut unconfirmed = rows.iter().zip(&verdicts).filter(|(_, verdict)| **verdict == PromptSays::Nothing);
            if self.index.is_some()
                && let Some((first, _)) = unconfirmed.next()
            {
                let (count, first) = (1 + unconfirmed.count(), first.place.clone());
                warnings.push(AnswerFileWarning::OtherQuestions { file, count, first }.into());
            }
            for ((row, at), verdict) in rows.iter_mut().zip(turns).zip(verdicts) {
                let evidence = row.evidence.get_or_insert_default();
                evidence.is_joined_by_order = verdict == PromptSays::Nothing;
                evidence.fits_other_cases = verdict == PromptSays::ThatTurnOrAnother;
                self.assign(row, at);
            }
            return Ok(());
        }
        if fits.iter().all(Vec::is_empty) {
            let cases = self.cases.len();
            let refusal = AnswerFileRefusal::RowCountDiffers { file, rows: rows.len(), cases };
            bail!(refusal);
        }
        self.join_by_prompts(rows, &fits)?;
        warnings.push(AnswerFileWarning::JoinedByText { file }.into());
        Ok(())
    }

    /// The turn of each row if the file is in the data's order. That needs positions, or a row for each case or turn.
    fn turns_by_order(&self, rows: &[&mut AnswerEntry]) -> Option<Vec<TurnAt>> {
        let at_case = |row: &AnswerEntry, case: usize| {
            let turns = self.cases.get(case)?.turns.len();
            let is_the_turn = |&turn: &usize| match row.turn {
                Some(number) => self.cases[case].turn_number(turn) == number,
                None => turns == 1,
            };
            Some(TurnAt { case, turn: (0..turns).find(is_the_turn)? })
        };
        if rows.iter().all(|row| row.position().is_some()) {
            return rows.iter().map(|row| at_case(row, row.position()?)).collect();
        }
        if rows.len() == self.cases.len() {
            return rows.iter().enumerate().map(|(case, row)| at_case(row, case)).collect();
        }
        let turns_of = |(case, of): (usize, &Case)| (0..of.turns.len()).map(move |turn| TurnAt { case, turn });
        let every_turn: Vec<TurnAt> = self.cases.iter().enumerate().flat_map(turns_of).collect();
        let has_no_numbers = rows.iter().all(|row| row.turn.is_none());
        if every_turn.len() == rows.len() && has_no_numbers { Some(every_turn) } else { None }
    }

    fn look_up(&self, row: &AnswerEntry, by_order: Option<TurnAt>) -> (Vec<TurnAt>, PromptSays) {
        let (Some(index), Some(prompt)) = (self.index, row.prompt()) else { return (Vec::new(), PromptSays::Nothing) };
        let prompt = Prompt::new(prompt);
        let best = index.best_fits(&prompt);
        let Some(own) = by_order.map(|at| index.text(at)) else { return (best, PromptSays::AnotherTurn) };
        let verdict = match best.first() {
            None => PromptSays::Nothing,
            Some(&other) => {
                let fits_as_well = own.details_in(&prompt) >= index.text(other).details_in(&prompt);
                if !own.is_asked_in(&prompt) || !fits_as_well {
                    PromptSays::AnotherTurn
                } else if best.len() > 1 {
                    PromptSays::ThatTurnOrAnother
                } else {
                    PromptSays::ThatTurn
                }
            }
        };
        (best, verdict)
    }

    fn join_by_prompts(&self, rows: &mut [&mut AnswerEntry], fits: &[Vec<TurnAt>]) -> Result<()> {
        // A harness can log one position several times, so a turn is held by a position where there is one.
        let mut holders: FxHashMap<TurnAt, Option<usize>> = FxHashMap::default();
        for (row, fits) in rows.iter_mut().zip(fits) {
            let is_free = |at: &&TurnAt| holders.get(*at).is_none_or(|held| held.is_some() && *held == row.position());
            let are_alike =
                self.index.is_some_and(|index| fits.iter().all(|&at| index.text(at) == index.text(fits[0])));
            let free = if are_alike { fits.iter().find(is_free) } else { None };
            let at =
                *free.context(AnswerFileRefusal::PromptOfNoSingleCase).with_context(|| row.place.in_file(self.file))?;
            holders.insert(at, row.position());
            self.assign(row, at);
        }
        Ok(())
    }

    fn assign(&self, row: &mut AnswerEntry, at: TurnAt) {
        let case = &self.cases[at.case];
        row.id = Some(case.id.clone());
        row.turn = Some(case.turn_number(at.turn));
        if let Some(evidence) = &mut row.evidence {
            evidence.was_given_its_id = true;
        }
    }
}
