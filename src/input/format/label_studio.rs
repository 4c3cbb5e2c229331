//! Unfolds a task of Label Studio's full JSON export into a row for each annotation, as its flat exports have them.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use super::field::{Field, ObjectFields, RawCell};
use super::row::{Row, VisitRow};
use crate::domain::notice::{Context, Refusal, Result};

/// The names of a task's own fields begin with this, so that none is taken for an annotator's result.
pub const TASK_DATA: &str = "data.";
pub const CANCELLED: &str = "was_cancelled";

/// A row that is no such task is visited as it is. Predictions and drafts are not annotations.
pub fn unfold(task: Row, visit: VisitRow) -> Result<()> {
    let annotations = task.named("annotations").or_else(|| task.named("completions"));
    let data = task.named("data").filter(|data| data.is_nested()).and_then(|data| ObjectFields::parse(data.raw()));
    let (Some(annotations), Some(data)) = (annotations.filter(|field| field.is_nested()), data) else {
        return visit(task);
    };
    let Some(Value::Array(mut annotations)) = annotations.json().with_context(|| task.place.clone())? else {
        return visit(task);
    };
    if annotations.is_empty() {
        annotations.push(json!({}));
    }
    for annotation in &annotations {
        let mut cells = Vec::new();
        for (name, value) in cells_of(annotation) {
            cells.push((name, to_raw_value(&value).map_err(Refusal::from_defect)?));
        }
        let mut fields: Vec<Field> =
            cells.iter().map(|(name, json)| Field::new(Cow::Borrowed(*name), RawCell::Json(json))).collect();
        for member in &data {
            let name = Cow::Owned(format!("{TASK_DATA}{}", member.name));
            fields.push(Field::with_key(name, Cow::Borrowed(&member.key), member.cell));
        }
        if let Some(id) = task.named("id")
            && !data.iter().any(|member| member.key == "id")
        {
            fields.push(Field::new(Cow::Borrowed("id"), id.cell));
        }
        visit(Row::new(task.place.clone(), fields))?;
    }
    Ok(())
}

fn cells_of(annotation: &Value) -> IndexMap<&str, Value> {
    let mut results: IndexMap<&str, Vec<&Value>> = IndexMap::new();
    for result in annotation["result"].as_array().into_iter().flatten() {
        if let Some(control) = result["from_name"].as_str() {
            results.entry(control).or_default().push(&result["value"]);
        }
    }
    let mut cells: IndexMap<&str, Value> =
        results.into_iter().map(|(control, values)| (control, flat_value(&values))).collect();
    cells.insert("annotator", annotator(&annotation["completed_by"]).clone());
    cells.insert("annotation_id", annotation["id"].clone());
    cells.insert(CANCELLED, json!(annotation[CANCELLED] == true || annotation["skipped"] == true));
    cells
}

/// A single choice or text stands by itself.
fn flat_value(values: &[&Value]) -> Value {
    if let [value] = values
        && let Some([only]) = value["choices"].as_array().or(value["text"].as_array()).map(Vec::as_slice)
    {
        return only.clone();
    }
    json!(values)
}

/// An export names a user by a number, or gives the whole account.
fn annotator(user: &Value) -> &Value {
    if !user.is_object() {
        return user;
    }
    let has_an_email = user["email"].as_str().is_some_and(|email| !email.is_empty());
    if has_an_email { &user["email"] } else { &user["id"] }
}
