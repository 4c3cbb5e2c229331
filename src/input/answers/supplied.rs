//! The answers of all files together, by candidate, case and turn.

use indexmap::IndexSet;

use super::file::{AnswerEntry, AnswerFile};
use super::refusals::AnswerFileRefusal;
use super::settling::{self, AnsweredCases, SettledAnswers};
use super::warnings::{AnswerFileWarning, IdAtPlace};
use crate::domain::case::{Case, Transcript};
use crate::domain::notice::{Context, Listed, Notice, Result, ensure};
use crate::domain::task::Task;
use crate::input::format::column_choice::{ColumnChoice, ColumnRole};
use crate::input::format::row::ANY_SOURCE;

const MOST_ROWS_IN_A_REFUSAL: usize = 3;
const MOST_ROWS_IN_A_WARNING: usize = 5;

#[derive(Default)]
pub struct SuppliedAnswers {
    pub candidates: IndexSet<String>,
    /// The transcripts so far, by candidate and then by case.
    given: Vec<Vec<Option<Transcript>>>,
    /// What was read from the files that hold the cases too.
    pub columns_used_in_the_data: Vec<String>,
    pub warnings: Vec<Notice>,
}

#[derive(PartialEq, Eq)]
enum Addition {
    New,
    /// The same answer was there already.
    Repeated,
}

impl SuppliedAnswers {
    /// `task_positions` says where each task that the file was read for stands among the run's `tasks`, if the data
    /// has it.
    pub fn join(
        &mut self,
        file: AnswerFile,
        tasks: &[Task],
        cases: &[Case],
        task_positions: &[Option<usize>],
    ) -> Result<()> {
        let data = AnsweredCases { tasks, cases, task_positions };
        let SettledAnswers { mut file, case_positions } = settling::settle(file, data)?;
        self.warnings.append(&mut file.warnings);
        if file.is_also_the_data {
            self.columns_used_in_the_data.append(&mut file.used_columns);
        }
        let candidates = self.add_candidates(file.models, cases.len());

        let total = file.entries.len();
        let mut unknown = Vec::new();
        let mut repeated = Vec::new();
        for (entry, position) in file.entries.into_iter().zip(case_positions) {
            let place = entry.place.clone();
            let Some(position) = position else {
                unknown.push(IdAtPlace::Row { id: entry.id.unwrap_or_default(), place });
                continue;
            };
            if entry.is_absent {
                continue;
            }
            let case = &cases[position];
            let candidate = candidates[entry.model];
            let addition = self.add(candidate, position, case, entry).with_context(|| place.in_file(&file.name))?;
            if addition == Addition::Repeated {
                repeated.push(IdAtPlace::Row { id: case.id.clone(), place });
            }
        }
        ensure!(
            unknown.len() < total,
            AnswerFileRefusal::NoIdInTheData {
                flag: ColumnChoice::new(ColumnRole::Answers, "id", ANY_SOURCE),
                file: file.name,
                ids: Listed::first(MOST_ROWS_IN_A_REFUSAL, unknown),
                first_id: cases[0].id.clone(),
            }
        );
        if !unknown.is_empty() {
            let count = unknown.len();
            let rows = Listed::first(MOST_ROWS_IN_A_WARNING, unknown);
            self.warnings.push(AnswerFileWarning::UnknownIds { file: file.name.clone(), count, rows }.into());
        }
        if !repeated.is_empty() {
            let count = repeated.len();
            let rows = Listed::first(MOST_ROWS_IN_A_WARNING, repeated);
            self.warnings.push(AnswerFileWarning::RepeatedRows { file: file.name, count, rows }.into());
        }
        Ok(())
    }

    /// Gives the position of each model among the candidates.
    fn add_candidates(&mut self, models: IndexSet<String>, case_count: usize) -> Vec<usize> {
        let mut positions = Vec::with_capacity(models.len());
        for model in models {
            let (position, _) = self.candidates.insert_full(model);
            positions.push(position);
        }
        self.given.resize_with(self.candidates.len(), || vec![None; case_count]);
        positions
    }

    fn add(&mut self, candidate: usize, position: usize, case: &Case, entry: AnswerEntry) -> Result<Addition> {
        let index = index_of_turn(case, entry.turn)?;
        let transcript = self.given[candidate][position]
            .get_or_insert_with(|| Transcript::unanswered(position, candidate, case.turns.len()));
        transcript.is_prediction = entry.is_prediction;
        let has_new_passages = add_passages(transcript, index, &entry.passages);
        let answer = &mut transcript.answers[index];
        let Some(earlier) = answer else {
            *answer = Some(entry.text);
            return Ok(Addition::New);
        };
        ensure!(
            *earlier == entry.text,
            AnswerFileRefusal::TwoAnswers {
                model: self.candidates[candidate].clone(),
                id: case.id.clone(),
                turn: case.turn_number(index),
            }
        );
        Ok(if has_new_passages { Addition::New } else { Addition::Repeated })
    }

    /// Takes out a transcript for every case and candidate, so that an answer left out counts as missing.
    pub fn transcripts(&mut self, cases: &[Case]) -> Vec<Transcript> {
        let mut transcripts = Vec::with_capacity(cases.len() * self.given.len());
        for (position, case) in cases.iter().enumerate() {
            for (candidate, by_case) in self.given.iter_mut().enumerate() {
                let unanswered = || Transcript::unanswered(position, candidate, case.turns.len());
                transcripts.push(by_case[position].take().unwrap_or_else(unanswered));
            }
        }
        transcripts
    }
}

/// A table can repeat an answer in a row for each of its passages. Returns whether any of these is new.
fn add_passages(transcript: &mut Transcript, index: usize, passages: &[String]) -> bool {
    if passages.is_empty() {
        return false;
    }
    transcript.passages.resize(transcript.answers.len(), Vec::new());
    let known = &mut transcript.passages[index];
    let new: Vec<String> = passages.iter().filter(|passage| !known.contains(passage)).cloned().collect();
    let has_new = !new.is_empty();
    known.extend(new);
    has_new
}

/// A row without a turn means the only one.
fn index_of_turn(case: &Case, turn: Option<u32>) -> Result<usize> {
    let turns = case.turns.len();
    let Some(turn) = turn else {
        ensure!(turns == 1, AnswerFileRefusal::TurnNeeded { id: case.id.clone(), turns });
        return Ok(0);
    };
    let index = (0..turns).find(|&index| case.turn_number(index) == turn);
    index.with_context(|| AnswerFileRefusal::NoSuchTurn {
        id: case.id.clone(),
        turn,
        last: case.turn_number(turns - 1),
    })
}
