//! Answers and predictions that exist already, joined to their cases by task, id and turn.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::cases::{ID, Ids, MODEL, TURN};
use super::keyed::TASK;
use super::row::{Field, Place};
use super::{Column, InputFile, Row};
use crate::case::{Case, Transcript};
use crate::names::{first_few, loose};
use crate::task::{Parser, Reader, Task};

/// `answer` comes last: beside any of the others it is the reference.
const ANSWER: Column = Column(&[
    "model_answer",
    "模型回答",
    "prediction",
    "response",
    "reply",
    "output",
    "回答",
    "回复",
    "target",
    "answer",
    "答案",
]);

/// One file's rows, not yet joined. Reading them needs no cases, so it can run beside the reading of those.
pub struct Sheet {
    name: String,
    models: IndexSet<String>,
    entries: Vec<Entry>,
    warnings: Vec<String>,
}

struct Entry {
    task: usize,
    /// `None` where the file has no ids, so that position decides.
    id: Option<String>,
    turn: Option<u32>,
    model: usize,
    text: String,
    is_prediction: bool,
    place: Place<'static>,
}

#[derive(Default)]
pub struct Answers {
    pub candidates: IndexSet<String>,
    /// By candidate, then by case.
    given: Vec<Vec<Option<Transcript>>>,
    pub warnings: Vec<String>,
}

impl Sheet {
    /// Rows that name no model are `model`'s; rows that name no task are `only_task`'s.
    pub fn read(file: &InputFile, tasks: &[Task], only_task: Option<usize>, model: &str) -> Result<Self> {
        let mut sheet =
            Self { name: file.name.clone(), models: IndexSet::new(), entries: Vec::new(), warnings: Vec::new() };
        let (mut ids, mut column) = (Ids::default(), None::<String>);
        let gold_fields: Vec<String> = tasks.iter().map(|task| loose(task.gold_field()).into_owned()).collect();
        file.for_each_row_with(&[&ID, &ANSWER, &TURN, &MODEL, &TASK], &gold_fields, |row| {
            let name = if row.has(&MODEL) { row.required(&MODEL)? } else { model.into() };
            let model = sheet.models.get_index_of(&*name).unwrap_or_else(|| sheet.models.insert_full(name.into()).0);
            let is_a_map =
                !row.has(&ANSWER) && !row.has(&ID) && gold_fields.iter().all(|name| row.named(name).is_none());
            if is_a_map && matches!(row.place, Place::Line(_)) && tasks.iter().any(|task| task.parser.is_some()) {
                return sheet.add_map(row, tasks, only_task, model);
            }
            let id = ids.of(row)?;
            let task = match row.text(&TASK)?.filter(|_| tasks[0].parser.is_some()) {
                Some(name) => tasks.iter().position(|task| task.goes_by(&name)),
                None => Some(only_task.context("it has no `task`, which a file for a whole suite needs; add it")?),
            };
            // A suite's file may be graded one task at a time.
            let Some(task) = task else { return Ok(()) };
            let answer =
                row.field(&ANSWER)?.filter(|field| field.key != "target" || tasks[task].reader == Reader::Promptcblue);
            let field = answer.or_else(|| row.named(&gold_fields[task]).filter(|_| tasks[task].parser.is_some()));
            let field = field.ok_or_else(|| row.lacks_named("answer"))?;
            let first = column.get_or_insert_with(|| field.key.to_string());
            ensure!(
                *first == field.key || tasks.len() > 1,
                "earlier rows have their answers in `{first}`, this one in `{}`; use one name, with null for no answer",
                field.key
            );
            if sheet.entries.is_empty() && row.fields.iter().filter(|field| ANSWER.goes_by(&field.key)).count() > 1 {
                sheet.warnings.push(format!(
                    "{}: several columns could hold the answers; `{}` is the one graded",
                    file.name, field.key
                ));
            }
            let (text, is_prediction) = content(field, &tasks[task], answer.is_none())?;
            let (id, turn) = (row.has(&ID).then_some(id), row.ordinal(&TURN)?);
            sheet.entries.push(Entry {
                task,
                id,
                turn,
                model,
                text: text.into(),
                is_prediction,
                place: row.place.without_sheet(),
            });
            Ok(())
        })?;
        Ok(sheet)
    }

    /// One object from id to prediction, or, as PromptCBLUE's results, from task to its predictions.
    fn add_map(&mut self, row: &Row, tasks: &[Task], only_task: Option<usize>, model: usize) -> Result<()> {
        let place = row.place.without_sheet();
        let mut add = |task, id: String, text: String| {
            self.entries.push(Entry { task, id: Some(id), turn: None, model, text, is_prediction: true, place })
        };
        for field in &row.fields {
            if !field.raw().starts_with('[') {
                add(
                    only_task.ok_or_else(|| row.lacks(&TASK))?,
                    field.name.to_string(),
                    field.text()?.unwrap_or_default().into(),
                );
            } else if let (Some(task), Some(Value::Array(list))) =
                (tasks.iter().position(|task| task.goes_by(&field.name)), field.json()?)
            {
                let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                list.iter().for_each(|it| add(task, text(&it["sample_id"]), text(&it["answer"])));
            }
        }
        Ok(())
    }
}

/// The text, and whether it is a prediction in the benchmark's own form, not a reply to be read.
fn content<'a>(field: &Field<'a>, task: &Task, is_gold_field: bool) -> Result<(Cow<'a, str>, bool)> {
    let Some(parser) = task.parser else { return Ok((field.text()?.unwrap_or_default(), false)) };
    if field.is_nested() || is_gold_field {
        let text = field.text_or_json()?.unwrap_or_default();
        return Ok((
            if matches!(parser, Parser::Label | Parser::Choice) { super::row::plain_id(text) } else { text },
            true,
        ));
    }
    let text = field.untrimmed()?.unwrap_or_default();
    let is_letters = parser == Parser::Choice
        && field.key == "model_answer"
        && text.chars().all(|c| c.is_ascii_alphabetic() || ",、".contains(c));
    Ok((text, is_letters))
}

impl Answers {
    /// `positions` says where each task that the sheet was read for stands in the run, if the data has it.
    pub fn join(&mut self, sheet: Sheet, cases: &[Case], positions: &[Option<usize>]) -> Result<()> {
        let Sheet { name, models, entries, mut warnings } = sheet;
        let candidates: Vec<usize> = models.into_iter().map(|model| self.candidates.insert_full(model).0).collect();
        self.given.resize_with(self.candidates.len(), || std::iter::repeat_with(|| None).take(cases.len()).collect());
        let by_id = std::cell::LazyCell::new(|| {
            cases.iter().zip(0..).map(|(it, at)| ((it.task, &*it.id), at)).collect::<FxHashMap<_, usize>>()
        });
        let range_of =
            |task: usize| cases.partition_point(|it| it.task < task)..cases.partition_point(|it| it.task <= task);
        let (mut unknown, mut repeated, total) = (Vec::new(), Vec::new(), entries.len());
        let mut counts: FxHashMap<(usize, usize), usize> = FxHashMap::default();
        let (mut next, is_by_position) = (0, entries.first().is_some_and(|entry| entry.id.is_none()));
        for entry in entries {
            let position = positions[entry.task].and_then(|task| match &entry.id {
                // Most files are in the data's order, and then no table of ids is needed.
                Some(id) if cases.get(next).is_some_and(|case| (case.task, &case.id) == (task, id)) => Some(next),
                Some(id) => by_id.get(&(task, id.as_str())).copied(),
                None => {
                    let count = counts.entry((task, entry.model)).or_default();
                    *count += 1;
                    range_of(task).nth(*count - 1)
                }
            });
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
            next = position + 1;
        }
        if let Some((&(task, _), rows)) =
            counts.iter().find(|((task, _), rows)| is_by_position && **rows != range_of(*task).len())
        {
            bail!(
                "{name} has no `id` column, so its rows are taken in order, but it has {rows} for {} cases; add ids",
                range_of(task).len()
            );
        }
        ensure!(
            unknown.len() < total,
            "{name}: none of its ids is in the data: {}; the data's first id is {}",
            first_few(&unknown, 3),
            cases[0].id
        );
        for (rows, fault) in [(unknown, "have ids that are not in the data"), (repeated, "repeat an earlier row")] {
            warnings.extend(
                (!rows.is_empty()).then(|| format!("{name}: {} rows {fault}: {}", rows.len(), first_few(&rows, 5))),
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
            None => bail!("case {id} has {turns} turns; add a `turn` column, counted from 1"),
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
