//! A case's own criteria and tags, as HealthBench writes them.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use thin_vec::ThinVec;

use super::format::column::Column;
use super::format::row::Row;
use crate::domain::criteria::{Criterion, MOST_CRITERIA};
use crate::domain::notice::{Context, Result, bail, ensure, kinds};
use crate::text::names::loose;

pub const CRITERIA: Column = Column(&["rubrics", "criteria", "评分细则"]);
pub const EXAMPLE_TAGS: Column = Column(&["example_tags"]);

static WITH_POINTS: LazyLock<Regex> = LazyLock::new(|| {
    let points = r"(?<points>[+-]?[0-9]+(?:\.[0-9]+)?)\s*(?:分|points?)";
    Regex::new(&format!(r"^(?<criterion>.+)[（(]\s*{points}\s*[)）]$")).expect("the pattern is valid")
});

/// A cell holds JSON, or a criterion on each line.
pub fn of_row(row: &Row) -> Result<ThinVec<Criterion>> {
    if let Some(field) = row.field(&CRITERIA)?
        && !field.is_nested()
        && let Some(text) = field.text()?
        && !text.starts_with(['[', '{'])
        && serde_json::from_str::<Value>(&text).is_err()
    {
        let lines = text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
        return from_list(&lines.take(MOST_CRITERIA + 1).map(entry_of_line).collect::<Vec<_>>());
    }
    from_json(row.json(&CRITERIA)?.as_ref())
}

/// A line is worth one point, unless it ends with its own, as in 询问胸痛（2分）.
fn entry_of_line(line: &str) -> Value {
    match WITH_POINTS.captures(line) {
        Some(found) => json!({"criterion": &found["criterion"], "points": &found["points"]}),
        None => json!({"criterion": line, "points": 1}),
    }
}

/// Reads the criteria of an entry of `QA_pairs`.
pub fn of_object(object: &Value) -> Result<ThinVec<Criterion>> {
    let mut members = object.as_object().into_iter().flatten();
    let found = members.find(|(name, _)| CRITERIA.goes_by(&loose(name)));
    from_json(found.map(|(_, list)| list))
}

pub fn from_json(list: Option<&Value>) -> Result<ThinVec<Criterion>> {
    match list {
        None | Some(Value::Null) => Ok(ThinVec::new()),
        Some(Value::Array(entries)) => from_list(entries),
        Some(_) => bail!(CriteriaListRefusal::NotAList),
    }
}

/// Reads `{"criterion", "points", "tags"}` objects.
pub fn from_list(entries: &[Value]) -> Result<ThinVec<Criterion>> {
    ensure!(entries.len() <= MOST_CRITERIA, CriteriaListRefusal::TooMany { most: MOST_CRITERIA });
    let mut criteria = ThinVec::with_capacity(entries.len());
    for (entry, number) in entries.iter().zip(1..) {
        criteria.push(read_criterion(entry).context(CriteriaListRefusal::InCriterion { number })?);
    }
    Ok(criteria)
}

fn read_criterion(entry: &Value) -> Result<Criterion> {
    let text = entry["criterion"].as_str().context(CriteriaListRefusal::NoText)?;
    let points = match &entry["points"] {
        Value::String(points) => points.trim().parse().ok(),
        points => points.as_f64(),
    };
    let criterion = Criterion {
        criterion: text.trim().to_owned(),
        points: points.context(CriteriaListRefusal::NoPoints)?,
        tags: distinct_tags(&entry["tags"]).context(CriteriaListRefusal::NotTexts { field: "tags" })?,
    };
    criterion.check()?;
    Ok(criterion)
}

pub fn example_tags(row: &Row) -> Result<ThinVec<String>> {
    let list = row.json(&EXAMPLE_TAGS)?.unwrap_or_default();
    let tags = distinct_tags(&list).context(CriteriaListRefusal::NotTexts { field: EXAMPLE_TAGS.name() })?;
    Ok(tags.into())
}

/// Gives `None` unless the value is null or a list of texts.
fn distinct_tags(list: &Value) -> Option<Vec<String>> {
    if list.is_null() {
        return Some(Vec::new());
    }
    let tags = IndexSet::<String>::deserialize(list).ok()?;
    Some(tags.into_iter().collect())
}

kinds! {
    enum CriteriaListRefusal {
        NotAList => {
            en: "`rubrics` must be a list of {{\"criterion\", \"points\"}} objects",
            zh: "`rubrics` 必须是由 {{\"criterion\", \"points\"}} 对象组成的列表",
        }
        TooMany { most: usize } => {
            en: "it has more than {most} criteria; split the case",
            zh: "它的评分条目超过 {most} 条；请拆分该病例",
        }
        InCriterion { number: usize } => {
            en: "criterion {number}",
            zh: "第 {number} 条评分条目",
        }
        NoText => {
            en: "it has no `criterion` text; add it",
            zh: "它没有 `criterion` 文本；请添加",
        }
        NoPoints => {
            en: "it has no `points`; give a number, negative for what an answer should not do",
            zh: "它没有 `points`；请填一个数字，回答不应做的事用负数",
        }
        NotTexts { field: &'static str } => {
            en: "`{field}` must be a list of texts",
            zh: "`{field}` 必须是文本列表",
        }
    }
}
