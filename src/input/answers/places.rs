//! Finds the case of each row of answers: by id or, in a file without ids, by position and by its question.

use crate::domain::notice::Notice;
use std::cell::LazyCell;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sheet::{AnswerFile, Entry};
use crate::domain::case::Case;
use crate::domain::notice::{Result, bail, ensure};
use crate::domain::task::{Parser, Task};
use crate::text::excerpt::excerpt;

/// For each entry, its case's position, if the data has it.
pub fn of(
    sheet: &AnswerFile,
    tasks: &[Task],
    cases: &[Case],
    positions: &[Option<usize>],
    warnings: &mut Vec<Notice>,
) -> Result<Vec<Option<usize>>> {
    let by_id = LazyCell::new(|| {
        cases.iter().zip(0..).map(|(it, at)| ((it.task, &*it.id), at)).collect::<FxHashMap<_, usize>>()
    });
    let (mut found, mut next) = (Vec::with_capacity(sheet.entries.len()), 0);
    let mut without_ids: IndexMap<(usize, usize), Vec<usize>> = IndexMap::new();
    for (row, entry) in sheet.entries.iter().enumerate() {
        let position = match (entry.task.map(|task| positions[task]), entry.id.as_deref()) {
            (Some(None), _) | (None, None) => None,
            // Most files are in the data's order, and then no table of ids is needed.
            (Some(Some(task)), Some(id)) if cases.get(next).is_some_and(|it| (it.task, &*it.id) == (task, id)) => {
                Some(next)
            }
            (Some(Some(task)), Some(id)) => by_id.get(&(task, id)).copied(),
            (Some(Some(task)), None) => {
                without_ids.entry((task, entry.model)).or_default().push(row);
                None
            }
            (None, Some(id)) => {
                let mut holders = (0..tasks.len()).filter_map(|task| by_id.get(&(task, id)).copied());
                let (first, second) = (holders.next(), holders.next());
                if let Some([a, b]) = first.zip(second).map(|(a, b)| [a, b].map(|at| &tasks[cases[at].task].name)) {
                    bail!(
                        "{}: {}: both {a} and {b} have the id {id}; add a `task` to each row",
                        sheet.name,
                        entry.place
                    );
                }
                first
            }
        };
        next = position.map_or(next, |position| position + 1);
        found.push(position);
    }
    for ((task, _), rows) in without_ids {
        let entries: Vec<&Entry> = rows.iter().map(|&row| &sheet.entries[row]).collect();
        let range = range_of(cases, task);
        let order = in_order(&sheet.name, &entries, &tasks[task], &cases[range.clone()], warnings)?;
        rows.into_iter().zip(order).for_each(|(row, at)| found[row] = Some(range.start + at));
    }
    if found.contains(&None) {
        for (asked_as, task) in positions.iter().enumerate().filter_map(|(asked_as, task)| Some((asked_as, (*task)?))) {
            let ids = sheet.entries.iter().filter(|it| it.task == Some(asked_as)).filter_map(|it| it.id.as_deref());
            warnings.extend(shifted_ids(&sheet.name, ids, &cases[range_of(cases, task)])?.map(Notice::from));
        }
    }
    Ok(found)
}

fn range_of(cases: &[Case], task: usize) -> Range<usize> {
    cases.partition_point(|case| case.task < task)..cases.partition_point(|case| case.task <= task)
}

/// The rows' own order, unless the questions that they repeat show another.
fn in_order(
    name: &str,
    rows: &[&Entry],
    task: &Task,
    cases: &[Case],
    warnings: &mut Vec<Notice>,
) -> Result<Vec<usize>> {
    ensure!(
        rows.len() == cases.len(),
        "{name} has no `id` column, so its rows are taken in order, but it has {} for {} cases; add ids",
        rows.len(),
        cases.len()
    );
    // A key alone has no questions to compare.
    let differs = |(row, case): &(&&Entry, &Case)| {
        !case.question().is_empty() && row.question.as_deref().is_some_and(|text| text != case.question())
    };
    let differing: Vec<&Entry> = rows.iter().zip(cases).filter(differs).map(|(row, _)| *row).collect();
    let Some(first) = differing.first() else { return Ok((0..rows.len()).collect()) };
    let mut by_text: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    cases.iter().enumerate().rev().for_each(|(at, case)| by_text.entry(case.question()).or_default().push(at));
    if !differing.iter().any(|row| row.question.as_deref().is_some_and(|text| by_text.contains_key(text))) {
        warnings.push(format!(
            "{name} has no `id` column, so its rows are taken in order, but the text of {} is not the data's (first at \
             {}); check that it is for this data",
            differing.len(),
            first.place
        ).into());
        return Ok((0..rows.len()).collect());
    }
    let place = |row: &&Entry| {
        let text = row.question.as_deref().unwrap_or_default();
        // Questions that are worded alike can differ in their options or their passage.
        let is_clear = |same: &&mut Vec<usize>| same.len() == 1 || task.parser().is_some_and(|it| it != Parser::Choice);
        match by_text.get_mut(text).filter(is_clear).and_then(Vec::pop) {
            Some(at) => Ok(at),
            None => bail!(
                "{name}: {}: the rows have no `id` and are not in the data's order, and `{}` is not the text of exactly \
                 one case; add ids, or keep the data's order",
                row.place,
                excerpt(text, 30)
            ),
        }
    };
    let order = rows.iter().map(place).collect::<Result<_>>()?;
    warnings.push(format!("{name} has no `id` column and is not in the data's order, so it is joined by its text").into());
    Ok(order)
}

/// Ids that are one too high or too low mostly join, each to its neighbour's case.
fn shifted_ids<'a>(name: &str, ids: impl Iterator<Item = &'a str>, cases: &[Case]) -> Result<Option<String>> {
    let given: FxHashSet<i64> = ids.filter_map(|id| id.parse::<u32>().ok().map(i64::from)).collect();
    let own: Option<FxHashSet<i64>> = cases.iter().map(|case| case.id.parse::<u32>().ok().map(i64::from)).collect();
    let Some(own) = own.filter(|own| own.len() > 2) else { return Ok(None) };
    let ends = |ids: &FxHashSet<i64>| ids.iter().min().copied().zip(ids.iter().max().copied());
    let Some(((first, last), (own_first, own_last))) = ends(&given).zip(ends(&own)) else { return Ok(None) };
    let shift = first - own_first;
    if shift.abs() != 1 || last - own_last != shift {
        return Ok(None);
    }
    let fault = format!(
        "{name}: its ids run from {first} to {last} and the data's from {own_first} to {own_last}, so they look off by \
         one and each answer would be marked against its neighbour's key; renumber them from {own_first}"
    );
    let is_exact = given.len() == own.len() && given.iter().all(|id| own.contains(&(id - shift)));
    ensure!(!is_exact, fault);
    Ok(Some(fault))
}
