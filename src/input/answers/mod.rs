//! Answers and predictions that exist already, joined to their cases by task, id and turn.

mod cells;
mod places;
mod sanity_checks;
mod sheet;

use indexmap::IndexSet;
pub use sanity_checks::exclusive_gold;
pub use sheet::AnswerFile;
use sheet::Entry;

use crate::domain::case::{Case, Transcript};
use crate::domain::notice::{Context, Notice, Result, anyhow, bail, ensure};
use crate::domain::task::Task;
use crate::text::names::first_few;

#[derive(Default)]
pub struct Answers {
    pub candidates: IndexSet<String>,
    /// By candidate, then by case.
    given: Vec<Vec<Option<Transcript>>>,
    pub warnings: Vec<Notice>,
}

impl Answers {
    /// `positions` says where each task that the sheet was read for stands among the run's `tasks`, if the data has it.
    pub fn join(
        &mut self,
        sheet: AnswerFile,
        tasks: &[Task],
        cases: &[Case],
        positions: &[Option<usize>],
    ) -> Result<()> {
        let found = places::of(&sheet, tasks, cases, positions, &mut self.warnings)?;
        self.warnings.extend(sanity_checks::about(&sheet, &found, tasks, cases).into_iter().map(Notice::from));
        let AnswerFile { name, models, entries, mut warnings, .. } = sheet;
        let candidates: Vec<usize> = models.into_iter().map(|model| self.candidates.insert_full(model).0).collect();
        self.given.resize_with(self.candidates.len(), || std::iter::repeat_with(|| None).take(cases.len()).collect());
        let (mut unknown, mut repeated, total) = (Vec::new(), Vec::new(), entries.len());
        for (entry, position) in entries.into_iter().zip(found) {
            let Some(position) = position else {
                unknown.push(format!("{} ({})", entry.id.unwrap_or_default(), entry.place));
                continue;
            };
            let place = entry.place;
            if self
                .add(candidates[entry.model], position, &cases[position], entry)
                .with_context(|| format!("{name}: {place}"))?
            {
                repeated.push(format!("{} ({place})", cases[position].id));
            }
        }
        ensure!(
            unknown.len() < total,
            "{name}: none of its ids is in the data: {}; the data's first id is {}",
            first_few(&unknown, 3),
            cases[0].id
        );
        for (rows, fault) in [(unknown, "have ids that are not in the data"), (repeated, "repeat an earlier row")] {
            warnings.extend(
                (!rows.is_empty()).then(|| format!("{name}: {} rows {fault}: {}", rows.len(), first_few(&rows, 5)).into()),
            );
        }
        self.warnings.append(&mut warnings);
        Ok(())
    }

    /// Returns whether the same answer was there already.
    fn add(&mut self, candidate: usize, position: usize, case: &Case, entry: Entry) -> Result<bool> {
        let (id, turns) = (&case.id, case.turns.len());
        let index = match entry.turn {
            Some(turn) => (0..turns)
                .find(|&index| case.turn_number(index) == turn)
                .ok_or_else(|| anyhow!("case {id} has no turn {turn}; its last is {}", case.turn_number(turns - 1)))?,
            None if turns == 1 => 0,
            None => bail!("case {id} has {turns} turns; add a `turn` column, counted from 1, and fill it in"),
        };
        let transcript =
            self.given[candidate][position].get_or_insert_with(|| Transcript::unanswered(position, candidate, turns));
        if transcript.answers[index].as_ref().is_some_and(|earlier| *earlier != entry.text) {
            bail!(
                "{} already has a different answer to case {id}, turn {}; keep one",
                self.candidates[candidate],
                case.turn_number(index)
            );
        }
        transcript.is_prediction = entry.is_prediction;
        Ok(transcript.answers[index].replace(entry.text).is_some())
    }

    /// A transcript for every case and candidate, so that an answer left out counts as missing.
    pub fn transcripts(&mut self, cases: &[Case]) -> Vec<Transcript> {
        let mut transcripts = Vec::with_capacity(cases.len() * self.given.len());
        for (position, case) in cases.iter().enumerate() {
            let of = |(candidate, given): (usize, &mut Vec<Option<Transcript>>)| {
                given[position].take().unwrap_or_else(|| Transcript::unanswered(position, candidate, case.turns.len()))
            };
            transcripts.extend(self.given.iter_mut().enumerate().map(of));
        }
        transcripts
    }
}
