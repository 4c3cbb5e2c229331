//! A case's own criteria, and a spreadsheet of key points that a doctor has corrected.

use rustc_hash::FxHashMap;
use serde_json::Value;
use thin_vec::ThinVec;

use super::cases::{ID, TURN};
use super::{Column, InputFile, Row};
use crate::domain::case::Case;
use crate::domain::criteria::{Criterion, MOST_CRITERIA};
use crate::domain::notice::{Context, Result, bail, ensure};
use crate::text::characters::half_width;
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

pub const CRITERIA: Column = Column(&["rubrics", "criteria", "评分细则"]);
const EXAMPLE_TAGS: Column = Column(&["example_tags"]);
const POINT: Column = Column(&["point", "key_point", "要点"]);
const WEIGHT: Column = Column(&["weight", "points", "权重", "分值"]);

/// A list of `{"criterion", "points", "tags"}` objects.
pub fn from_json(list: Option<&Value>) -> Result<ThinVec<Criterion>> {
    let entries = match list {
        None | Some(Value::Null) => return Ok(ThinVec::new()),
        Some(Value::Array(entries)) => entries,
        Some(_) => bail!("`rubrics` must be a list of {{\"criterion\", \"points\"}} objects"),
    };
    ensure!(entries.len() <= MOST_CRITERIA, "it has more than {MOST_CRITERIA} criteria; split the case");
    let criterion = |entry: &Value| {
        let points = entry["points"].as_f64().or_else(|| entry["points"].as_str()?.trim().parse().ok());
        let criterion = Criterion {
            criterion: entry["criterion"].as_str().context("it has no `criterion` text; add it")?.trim().to_owned(),
            points: points.context("it has no `points`; give a number, negative for what an answer should not do")?,
            tags: tags(&entry["tags"]).context("`tags` must be a list of texts")?,
        };
        criterion.check().map(|()| criterion)
    };
    entries
        .iter()
        .zip(1..)
        .map(|(entry, number)| criterion(entry).with_context(|| format!("criterion {number}")))
        .collect()
}

pub fn of_row(row: &Row) -> Result<ThinVec<Criterion>> {
    from_json(row.json(&CRITERIA)?.as_ref())
}

/// From an entry of `QA_pairs`.
pub fn of_object(object: &Value) -> Result<ThinVec<Criterion>> {
    from_json(
        object.as_object().into_iter().flatten().find(|(key, _)| CRITERIA.goes_by(&loose(key))).map(|(_, list)| list),
    )
}

pub fn example_tags(row: &Row) -> Result<ThinVec<String>> {
    tags(&row.json(&EXAMPLE_TAGS)?.unwrap_or_default())
        .map(Into::into)
        .context("`example_tags` must be a list of texts")
}

/// Each once.
fn tags(list: &Value) -> Option<Vec<String>> {
    let tags: Option<indexmap::IndexSet<String>> = serde_json::from_value(list.clone()).ok()?;
    Some(tags.into_iter().flatten().collect())
}

/// Gives the turns that the file names its key points. Returns how many turns those are.
pub fn add_key_points(file: &InputFile, cases: &mut [Case]) -> Result<usize> {
    let mut places: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    cases.iter().enumerate().for_each(|(at, case)| places.entry(case.id.clone()).or_default().push(at));
    file.for_each_row(&[&ID, &TURN, &POINT, &WEIGHT], |row| {
        // Emptying a cell is the easiest way to strike a point out.
        let Some(text) = row.text(&POINT)? else {
            return if row.has(&POINT) { Ok(()) } else { Err(row.lacks(&POINT)) };
        };
        let (id, number) = (row.id(&ID)?.ok_or_else(|| row.lacks(&ID))?, row.ordinal(&TURN)?);
        let weight = if row.has(&WEIGHT) { row.required(&WEIGHT)? } else { "1".into() };
        let points = weight
            .chars()
            .map(half_width)
            .collect::<String>()
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|it: &f64| *it > 0.0);
        let point = Criterion {
            criterion: text.into(),
            points: points
                .with_context(|| format!("the weight is `{}`; write a number above 0", excerpt(&weight, 20)))?,
            tags: Vec::new(),
        };
        point.check()?;
        let mut is_placed = false;
        for &at in
            places.get(&*id).with_context(|| format!("the data has no case {id}; is this its file of key points?"))?
        {
            let case = &mut cases[at];
            ensure!(number.is_some() || case.turns.len() == 1, "case {id} has several turns; fill in `turn`");
            let Some(index) =
                (0..case.turns.len()).find(|&index| number.is_none_or(|number| number == case.turn_number(index)))
            else {
                continue;
            };
            let points = &mut case.turns[index].key_points;
            ensure!(
                points.iter().all(|other| other.criterion != point.criterion),
                "case {id} has this point twice; remove one"
            );
            ensure!(points.len() < MOST_CRITERIA, "case {id} has more than {MOST_CRITERIA} key points in one turn");
            points.push(point.clone());
            is_placed = true;
        }
        ensure!(is_placed, "case {id} has no turn {}", number.unwrap_or_default());
        Ok(())
    })?;
    Ok(cases.iter().flat_map(|case| &case.turns).filter(|turn| !turn.key_points.is_empty()).count())
}
