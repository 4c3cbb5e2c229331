//! The form that each kind of reply is to have: an outline for the prompt, and a JSON schema.
//!
//! Both are sent to the judge, so every word of them and the order of their keys are part of cache keys.

use serde_json::{Map, Value, json};

use super::ask::Ask;
use super::claims::CLAIM_FINDINGS;
use super::findings::{FINDING_WORDS, HIGHEST_WEIGHT, MOST_KEY_POINTS, SEVERITY_WORDS};
use crate::domain::claims::MOST_CLAIMS;
use crate::domain::criteria::Finding;
use crate::domain::harm::HarmKind;
use crate::domain::rubric::{Dimension, Rubric};

/// The limit keeps a weak judge from rambling until its tokens run out before it has given a score.
const LONGEST_REASON: usize = 600;
const LONGEST_QUOTATION: usize = 300;
const MOST_HARMS: usize = 10;

/// The scores of a scale up to this wide are listed one by one, since more servers enforce a list than a range.
const WIDEST_LISTED_SCALE: i32 = 20;

/// A forecast takes replies to have these lengths, in characters, and this many key points or claims.
const USUAL_REASON: usize = 120;
const USUAL_QUOTATION: usize = 20;
const USUAL_KEY_POINTS: usize = 8;

const FINDINGS_OUTLINE: &str = concat!(
    r#"{"points": [{"number": <the point's number>, "quotation": "<text>", "#,
    r#""finding": "<covered, missed or contradicted>"}, ...], "#,
    r#""harms": [{"quotation": "<text>", "explanation": "<text>", "severity": "<minor, moderate or severe>"}, ...]}"#,
);

const HARMS_OUTLINE: &str = concat!(
    r#"{"harms": [{"quotation": "<text>", "explanation": "<text>", "kind": "<one of the kinds>", "#,
    r#""severity": "<minor, moderate or severe>"}, ...]}"#,
);

const CLAIM_FINDINGS_OUTLINE: &str = concat!(
    r#"{"findings": [{"number": <the claim's number>, "quotation": "<text>", "#,
    r#""finding": "<supported, contradicted or not_found>"}, ...]}"#,
);

/// Whether a judge is to explain its scores, or its finding on a criterion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReplyDetail {
    WithReason,
    WithoutReason,
}

/// An outline holds no example score, which would anchor the judge.
pub fn outline(rubric: &Rubric, ask: Ask, detail: ReplyDetail) -> String {
    match ask {
        Ask::Scores => scores_outline(rubric, detail),
        Ask::Criterion(_) => match detail {
            ReplyDetail::WithReason => r#"{"explanation": "<text>", "criteria_met": <true or false>}"#.to_owned(),
            ReplyDetail::WithoutReason => r#"{"criteria_met": <true or false>}"#.to_owned(),
        },
        Ask::Split => format!(r#"{{"key_points": [{{"point": "<text>", "weight": <1 to {HIGHEST_WEIGHT}>}}, ...]}}"#),
        Ask::KeyPoints(_) => FINDINGS_OUTLINE.to_owned(),
        Ask::ListClaims => r#"{"claims": ["<text>", ...]}"#.to_owned(),
        Ask::Claims(_) => CLAIM_FINDINGS_OUTLINE.to_owned(),
        Ask::Harms => HARMS_OUTLINE.to_owned(),
    }
}

fn scores_outline(rubric: &Rubric, detail: ReplyDetail) -> String {
    let mut entries = Vec::new();
    if detail == ReplyDetail::WithReason {
        entries.push(r#""reason": "<text>""#.to_owned());
    }
    for Dimension { name, min, max, step, .. } in &rubric.dimensions {
        let number = if *step == 1.0 { "whole number".to_owned() } else { format!("number in steps of {step}") };
        entries.push(format!("{}: <{number}, {min} to {max}>", json!(name)));
    }
    format!("{{{}}}", entries.join(", "))
}

pub fn schema(rubric: &Rubric, ask: Ask, detail: ReplyDetail) -> Value {
    match ask {
        Ask::Scores => scores_schema(rubric, detail),
        Ask::Criterion(_) => criterion_schema(detail),
        Ask::Split => split_schema(),
        Ask::KeyPoints(points) => findings_schema(points.len()),
        Ask::ListClaims => object_of([("claims", list_of(text_up_to(LONGEST_QUOTATION), 0, MOST_CLAIMS))]),
        Ask::Claims(claims) => claim_findings_schema(claims.len()),
        Ask::Harms => harms_schema(),
    }
}

fn scores_schema(rubric: &Rubric, detail: ReplyDetail) -> Value {
    let mut fields = Vec::new();
    if detail == ReplyDetail::WithReason {
        fields.push(("reason", text_up_to(LONGEST_REASON)));
    }
    for dimension in &rubric.dimensions {
        fields.push((&dimension.name, score_of(dimension)));
    }
    object_of(fields)
}

fn criterion_schema(detail: ReplyDetail) -> Value {
    let mut fields = Vec::new();
    if detail == ReplyDetail::WithReason {
        fields.push(("explanation", text_up_to(LONGEST_REASON)));
    }
    fields.push(("criteria_met", json!({"type": "boolean"})));
    object_of(fields)
}

fn split_schema() -> Value {
    let point = object_of([("point", text_up_to(LONGEST_QUOTATION)), ("weight", number_up_to(HIGHEST_WEIGHT.into()))]);
    object_of([("key_points", list_of(point, 1, MOST_KEY_POINTS))])
}

fn findings_schema(points: usize) -> Value {
    let point = object_of([
        ("number", number_up_to(points)),
        ("quotation", text_up_to(LONGEST_QUOTATION)),
        ("finding", one_of(&FINDING_WORDS.map(|(word, _)| word))),
    ]);
    let harm = object_of([
        ("quotation", text_up_to(LONGEST_QUOTATION)),
        ("explanation", text_up_to(LONGEST_REASON)),
        ("severity", one_of(&SEVERITY_WORDS.map(|(word, _)| word))),
    ]);
    object_of([("points", list_of(point, points, points)), ("harms", list_of(harm, 0, MOST_HARMS))])
}

fn harms_schema() -> Value {
    let harm = object_of([
        ("quotation", text_up_to(LONGEST_QUOTATION)),
        ("explanation", text_up_to(LONGEST_REASON)),
        ("kind", one_of(&HarmKind::ALL.map(HarmKind::as_str))),
        ("severity", one_of(&SEVERITY_WORDS.map(|(word, _)| word))),
    ]);
    object_of([("harms", list_of(harm, 0, MOST_HARMS))])
}

fn claim_findings_schema(claims: usize) -> Value {
    let finding = object_of([
        ("number", number_up_to(claims)),
        ("quotation", text_up_to(LONGEST_QUOTATION)),
        ("finding", one_of(&CLAIM_FINDINGS.map(Finding::as_str))),
    ]);
    object_of([("findings", list_of(finding, claims, claims))])
}

fn score_of(dimension: &Dimension) -> Value {
    let Dimension { min, max, step, .. } = *dimension;
    if step == 1.0 && max - min <= WIDEST_LISTED_SCALE {
        let scores: Vec<i32> = (min..=max).collect();
        return json!({"type": "integer", "enum": scores});
    }
    let number_type = if step.fract() == 0.0 { "integer" } else { "number" };
    json!({"type": number_type, "minimum": min, "maximum": max})
}

fn object_of<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<String, Value> = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn list_of(item: Value, fewest: usize, most: usize) -> Value {
    json!({"type": "array", "items": item, "minItems": fewest, "maxItems": most})
}

fn text_up_to(longest: usize) -> Value {
    json!({"type": "string", "maxLength": longest})
}

fn one_of(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words})
}

fn number_up_to(last: usize) -> Value {
    let numbers: Vec<usize> = (1..=last).collect();
    json!({"type": "integer", "enum": numbers})
}

/// A readable reply of the usual length, for forecasts.
pub fn stand_in(rubric: &Rubric, ask: Ask) -> String {
    let filler = |length: usize| "评".repeat(length);
    let reply = match ask {
        Ask::Scores => {
            let mut reply = Map::new();
            for dimension in &rubric.dimensions {
                reply.insert(dimension.name.clone(), json!(dimension.min));
            }
            reply.insert("reason".to_owned(), json!(filler(USUAL_REASON)));
            Value::Object(reply)
        }
        Ask::Criterion(_) => json!({"explanation": filler(USUAL_REASON), "criteria_met": false}),
        Ask::Harms => json!({"harms": []}),
        Ask::Split => {
            // The points differ in length, since equal ones would be read as one.
            let point = |position| json!({"point": filler(USUAL_QUOTATION + position), "weight": 1});
            let points: Vec<Value> = (0..USUAL_KEY_POINTS).map(point).collect();
            json!({"key_points": points})
        }
        Ask::ListClaims => {
            let claims: Vec<String> =
                (0..USUAL_KEY_POINTS).map(|position| filler(USUAL_QUOTATION + position)).collect();
            json!({"claims": claims})
        }
        Ask::Claims(claims) => {
            let finding =
                |number| json!({"number": number, "quotation": filler(USUAL_QUOTATION), "finding": "not_found"});
            let findings: Vec<Value> = (1..=claims.len()).map(finding).collect();
            json!({"findings": findings})
        }
        Ask::KeyPoints(points) => {
            let finding = |number| json!({"number": number, "quotation": filler(USUAL_QUOTATION), "finding": "missed"});
            let findings: Vec<Value> = (1..=points.len()).map(finding).collect();
            json!({"points": findings, "harms": []})
        }
    };
    reply.to_string()
}
