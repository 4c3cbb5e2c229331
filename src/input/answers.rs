//! Answers that exist already, joined to their cases by id and turn.

use anyhow::{Result, anyhow, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::cases::{ID, Ids, MODEL, TURN};
use super::{Column, InputFile};
use crate::case::{Case, Transcript};
use crate::names::first_few;

/// `answer` comes last: beside any of the others it is the reference.
const ANSWER: Column =
    Column(&["model_answer", "模型回答", "prediction", "response", "output", "回答", "回复", "answer", "答案"]);

#[derive(Default)]
pub struct Answers {
    pub candidates: IndexSet<String>,
    /// By case and candidate.
    given: IndexMap<(usize, usize), Vec<Option<String>>>,
    pub warnings: Vec<String>,
}

impl Answers {
    /// Adds one file. Rows that name no model are `default_model`'s.
    pub fn read(&mut self, file: &InputFile, cases: &[Case], default_model: &str) -> Result<()> {
        let positions: FxHashMap<&str, usize> = cases.iter().zip(0..).map(|(case, at)| (&*case.id, at)).collect();
        let mut ids = Ids::default();
        let mut unknown = Vec::new();
        let mut column: Option<String> = None;
        let (mut rows, mut has_ids) = (0, true);
        file.for_each_row(&[&ID, &ANSWER, &TURN, &MODEL], |row| {
            rows += 1;
            has_ids = row.has(&ID);
            let id = ids.of(row)?;
            ensure!(row.has(&ANSWER), row.lacks(&Column(&["answer"])));
            let found = row.field(&ANSWER)?.map(|field| &*field.key).unwrap_or_default();
            let first = column.get_or_insert_with(|| found.to_owned());
            ensure!(first == found, "earlier rows have their answers in `{first}`, this one in `{found}`; use one name, with null for no answer");
            if rows == 1 && row.fields.iter().filter(|field| ANSWER.goes_by(&field.key)).count() > 1 {
                self.warnings.push(format!("{}: several columns could hold the answers; `{found}` is the one graded", file.name));
            }
            let position =
                if has_ids { positions.get(&*id).copied() } else { Some(rows - 1).filter(|&at| at < cases.len()) };
            let Some(position) = position else {
                unknown.push(format!("{id} ({})", row.place));
                return Ok(());
            };
            let model = match row.has(&MODEL) {
                true => row.required(&MODEL)?,
                false => default_model.into(),
            };
            let (candidate, _) = self.candidates.insert_full(model.to_string());
            let case = &cases[position];
            let turns = case.turns.len();
            let index = match row.ordinal(&TURN)? {
                Some(turn) => (0..turns).find(|&index| case.turn_number(index) == turn).ok_or_else(|| {
                    anyhow!("case {id} has no turn {turn}; its last is {}", case.turn_number(turns - 1))
                })?,
                None if turns == 1 => 0,
                None => bail!("case {id} has {turns} turns; add a `turn` column, counted from 1"),
            };
            let answer = row.text(&ANSWER)?.unwrap_or_default();
            let place = &mut self.given.entry((position, candidate)).or_insert_with(|| vec![None; turns])[index];
            if place.as_ref().is_some_and(|earlier| *earlier != answer) {
                bail!(
                    "{model} already has a different answer to case {id}, turn {}; keep one",
                    case.turn_number(index)
                );
            }
            *place = Some(answer.into());
            Ok(())
        })?;
        let name = &file.name;
        ensure!(
            has_ids || rows == cases.len(),
            "{name} has no `id` column, so its rows are taken in order, but it has {rows} for {} cases; add ids",
            cases.len()
        );
        ensure!(
            unknown.len() < rows,
            "{name}: none of its ids is in the data: {}; the data's first id is {}",
            first_few(&unknown, 3),
            cases[0].id
        );
        if !unknown.is_empty() {
            let count = unknown.len();
            self.warnings
                .push(format!("{name}: {count} rows have ids that are not in the data: {}", first_few(&unknown, 5)));
        }
        Ok(())
    }

    /// A transcript for every case and candidate, so that an answer left out counts as missing.
    pub fn transcripts(&mut self, cases: &[Case]) -> Vec<Transcript> {
        let pairs =
            (0..cases.len()).flat_map(|case| (0..self.candidates.len()).map(move |candidate| (case, candidate)));
        let pairs: Vec<(usize, usize)> = pairs.collect();
        let transcript = |(case, candidate)| {
            let answers = self.given.swap_remove(&(case, candidate));
            Transcript { case, candidate, answers: answers.unwrap_or_else(|| vec![None; cases[case].turns.len()]) }
        };
        pairs.into_iter().map(transcript).collect()
    }
}
