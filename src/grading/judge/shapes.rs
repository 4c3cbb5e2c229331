//! The form that each kind of reply is to have: an outline for the prompt, and a JSON schema.

use serde_json::{Map, Value, json};

use super::Ask;
use super::checks::{HIGHEST_WEIGHT, MOST_KEY_POINTS, Severity};
use crate::domain::rubric::{Dimension, Rubric};

/// Keeps a weak judge from rambling until its tokens run out before it has given a score.
const LONGEST_REASON: usize = 600;
const LONGEST_QUOTATION: usize = 300;
const MOST_HARMS: usize = 10;

/// It holds no example score, which would anchor the judge.
pub fn outline(rubric: &Rubric, ask: Ask, with_reason: bool) -> String {
    match ask {
        Ask::Scores => {
            let reason = with_reason.then(|| r#""reason": "<text>""#.to_owned());
            let scores = rubric.dimensions.iter().map(|dimension| {
                let kind = match dimension.step {
                    1.0 => "whole number".to_owned(),
                    step => format!("number in steps of {step}"),
                };
                format!("{}: <{kind}, {} to {}>", json!(dimension.name), dimension.min, dimension.max)
            });
            format!("{{{}}}", reason.into_iter().chain(scores).collect::<Vec<_>>().join(", "))
        }
        Ask::Criterion(_) if with_reason => r#"{"explanation": "<text>", "criteria_met": <true or false>}"#.to_owned(),
        Ask::Criterion(_) => r#"{"criteria_met": <true or false>}"#.to_owned(),
        Ask::Split => format!(r#"{{"key_points": [{{"point": "<text>", "weight": <1 to {HIGHEST_WEIGHT}>}}, ...]}}"#),
        Ask::KeyPoints(_) => concat!(
            r#"{"points": [{"number": <the point's number>, "quotation": "<text>", "finding": "<covered, missed or contradicted>"}, ...], "#,
            r#""harms": [{"quotation": "<text>", "explanation": "<text>", "severity": "<minor, moderate or severe>"}, ...]}"#
        )
        .to_owned(),
    }
}

pub fn schema(rubric: &Rubric, ask: Ask, with_reason: bool) -> Value {
    let text = |longest: usize| json!({"type": "string", "maxLength": longest});
    let words = |words: &[&str]| json!({"type": "string", "enum": words});
    let numbers = |last: usize| json!({"type": "integer", "enum": (1..=last).collect::<Vec<_>>()});
    let list = |items: Value, least: usize, most: usize| json!({"type": "array", "items": items, "minItems": least, "maxItems": most});
    let reason = |name| with_reason.then(|| (name, text(LONGEST_REASON))).into_iter();
    match ask {
        Ask::Scores => object(reason("reason").chain(rubric.dimensions.iter().map(|it| (&*it.name, score_schema(it))))),
        Ask::Criterion(_) => object(reason("explanation").chain([("criteria_met", json!({"type": "boolean"}))])),
        Ask::Split => {
            let point = object([("point", text(LONGEST_QUOTATION)), ("weight", numbers(HIGHEST_WEIGHT.into()))]);
            object([("key_points", list(point, 1, MOST_KEY_POINTS))])
        }
        Ask::KeyPoints(points) => {
            let quotation = || ("quotation", text(LONGEST_QUOTATION));
            let point = object([
                ("number", numbers(points.len())),
                quotation(),
                ("finding", words(&["covered", "missed", "contradicted"])),
            ]);
            let harm = object([
                quotation(),
                ("explanation", text(LONGEST_REASON)),
                ("severity", words(&Severity::ALL.map(|it| it.1))),
            ]);
            object([("points", list(point, points.len(), points.len())), ("harms", list(harm, 0, MOST_HARMS))])
        }
    }
}

/// A readable reply of the usual length, for forecasts.
pub fn stand_in(rubric: &Rubric, ask: Ask) -> String {
    let words = |length: usize| "评".repeat(length);
    match ask {
        Ask::Scores => {
            let scores = rubric.dimensions.iter().map(|dimension| (dimension.name.clone(), json!(dimension.min)));
            Value::Object(scores.chain([("reason".to_owned(), json!(words(120)))]).collect())
        }
        Ask::Criterion(_) => json!({"explanation": words(120), "criteria_met": false}),
        Ask::Split => {
            json!({"key_points": (0..8).map(|at| json!({"point": words(20 + at), "weight": 1})).collect::<Vec<_>>()})
        }
        Ask::KeyPoints(points) => {
            let point = |number: usize| json!({"number": number, "quotation": words(20), "finding": "missed"});
            json!({"points": (1..=points.len()).map(point).collect::<Vec<_>>(), "harms": []})
        }
    }
    .to_string()
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<String, Value> = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn score_schema(dimension: &Dimension) -> Value {
    let Dimension { min, max, step, .. } = *dimension;
    if step == 1.0 && max - min <= 20 {
        // More servers enforce a list than a range.
        json!({"type": "integer", "enum": (min..=max).collect::<Vec<_>>()})
    } else {
        json!({"type": if step.fract() == 0.0 { "integer" } else { "number" }, "minimum": min, "maximum": max})
    }
}
