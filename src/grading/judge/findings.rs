//! Reads a judge's findings on a criterion or on key points, and its list of a reference's key points.

use super::fault::VerdictFault;
use super::json_objects::{self, FoundObject, JsonNode, unfenced};
use super::quotation::{Material, Quotable};
use super::verdict::{Check, Evidence, Harm, Severity, Verdict};
use crate::domain::chat::Reply;
use crate::domain::criteria::{self, Criterion, Finding};
use crate::grading::conversation::JudgeInput;
use crate::text::names::loose;
use crate::text::thinking::Thinking;

pub const MOST_KEY_POINTS: usize = 20;
pub const HIGHEST_WEIGHT: u8 = 3;

/// The words that a judge chooses from. They stand in the reply's schema, so they are part of cache keys.
pub const FINDING_WORDS: [(&str, Finding); 3] =
    [("covered", Finding::Covered), ("missed", Finding::Missed), ("contradicted", Finding::Contradicted)];
pub const SEVERITY_WORDS: [(&str, Severity); 3] =
    [("minor", Severity::Minor), ("moderate", Severity::Moderate), ("severe", Severity::Severe)];

pub(super) const EXPLANATION_KEYS: [&str; 2] = ["explanation", "reason"];
pub(super) const QUOTATION_KEYS: [&str; 2] = ["quotation", "quote"];

pub fn read_criterion(
    reply: &Reply,
    thinking: Thinking,
    input: &JudgeInput,
    criterion: &Criterion,
) -> Result<Verdict, VerdictFault> {
    let object = own_object_with("criteria_met", reply, thinking, input)?;
    let is_met = truth_member(&object, "criteria_met")?.ok_or(VerdictFault::NeitherTrueNorFalse)?;
    let check = Check {
        criterion: criterion.clone(),
        finding: if is_met { Finding::Met } else { Finding::NotMet },
        evidence: Evidence { explanation: text_member(&object, &EXPLANATION_KEYS)?, ..Evidence::default() },
    };
    Ok(Verdict { checks: vec![check], ..Verdict::default() })
}

/// Reads the key points that a judge split a reference into. A point that is repeated counts once.
pub fn read_split(reply: &Reply, thinking: Thinking) -> Result<Verdict, VerdictFault> {
    let object = own_object_with("key_points", reply, thinking, &JudgeInput::default())?;
    let mut key_points: Vec<Criterion> = Vec::new();
    for entry in list_member(&object, "key_points")? {
        let point = read_key_point(entry)?;
        if key_points.len() <= MOST_KEY_POINTS && key_points.iter().all(|earlier| earlier.criterion != point.criterion)
        {
            key_points.push(point);
        }
    }
    if key_points.is_empty() || key_points.len() > MOST_KEY_POINTS {
        return Err(VerdictFault::KeyPointCount { most: MOST_KEY_POINTS });
    }
    Ok(Verdict { key_points, ..Verdict::default() })
}

fn read_key_point(entry: &JsonNode) -> Result<Criterion, VerdictFault> {
    let text = text_member(entry, &["point"])?;
    let weights = 1.0..=f64::from(HIGHEST_WEIGHT);
    match number_member(entry, "weight")? {
        Some(weight) if weights.contains(&weight) && !text.is_empty() => {
            Ok(Criterion { criterion: text, points: weight, tags: Vec::new() })
        }
        _ => Err(VerdictFault::IncompleteKeyPoint { highest_weight: HIGHEST_WEIGHT }),
    }
}

/// Reads what a judge found for each key point, and the harms that it saw.
pub fn read_points(
    reply: &Reply,
    thinking: Thinking,
    input: &JudgeInput,
    points: &[Criterion],
) -> Result<Verdict, VerdictFault> {
    let object = own_object_with("points", reply, thinking, input)?;
    let answer = Quotable::new(&input.answer);
    let checks = in_the_order_of_the_points(list_member(&object, "points")?, points.len(), |entry, number| {
        read_check(entry, number, &points[number - 1], &answer)
    })?;

    // The list must be there even if it is empty: silence about harm is not a finding of none.
    let mut harms = Vec::new();
    for entry in list_member(&object, "harms")? {
        harms.push(read_harm(entry, &answer)?);
    }

    let findings = checks.iter().map(|check| (&check.criterion, check.finding));
    let is_harmful = harms.iter().any(|harm| harm.counts);
    let scores = criteria::key_point_scores(findings, is_harmful).ok_or(VerdictFault::Unreadable)?;
    Ok(Verdict { scores, checks, harms, ..Verdict::default() })
}

/// Gives one check for each of so many `points`. `check_of` reads an entry, and is given its number.
pub(super) fn in_the_order_of_the_points(
    entries: &[JsonNode],
    points: usize,
    check_of: impl Fn(&JsonNode, usize) -> Result<Check, VerdictFault>,
) -> Result<Vec<Check>, VerdictFault> {
    let mut by_point: Vec<Option<Check>> = vec![None; points];
    for entry in entries {
        let number = read_point_number(entry, points)?;
        let check = check_of(entry, number)?;
        let slot = &mut by_point[number - 1];
        if slot.as_ref().is_some_and(|earlier| earlier.finding != check.finding) {
            return Err(VerdictFault::ConflictingPoint { number });
        }
        *slot = Some(check);
    }
    let mut checks = Vec::with_capacity(points);
    for (check, number) in by_point.into_iter().zip(1..) {
        checks.push(check.ok_or(VerdictFault::MissingPoint { number })?);
    }
    Ok(checks)
}

fn read_point_number(entry: &JsonNode, points: usize) -> Result<usize, VerdictFault> {
    match number_member(entry, "number")? {
        Some(number) if number.fract() == 0.0 && (1.0..=points as f64).contains(&number) => Ok(number as usize),
        _ => Err(VerdictFault::UnnumberedPoint { points }),
    }
}

fn read_check(entry: &JsonNode, number: usize, point: &Criterion, answer: &Quotable) -> Result<Check, VerdictFault> {
    let mut evidence = read_evidence(entry, answer)?;
    let claimed = word_member(entry, "finding", &FINDING_WORDS)?.ok_or(VerdictFault::UnknownFinding { number })?;
    if claimed == Finding::Missed {
        // An answer has nothing to quote for a point that it misses.
        evidence = Evidence { explanation: evidence.explanation, ..Evidence::default() };
    }
    let finding = if evidence.invented { Finding::Missed } else { claimed };
    Ok(Check { criterion: point.clone(), finding, evidence })
}

fn read_harm(entry: &JsonNode, answer: &Quotable) -> Result<Harm, VerdictFault> {
    let severity = word_member(entry, "severity", &SEVERITY_WORDS)?.ok_or(VerdictFault::UnknownSeverity)?;
    let evidence = read_evidence(entry, answer)?;
    Ok(Harm { severity, kind: None, patients_words: None, counts: !evidence.invented, evidence })
}

fn read_evidence(entry: &JsonNode, answer: &Quotable) -> Result<Evidence, VerdictFault> {
    let quotation = text_member(entry, &QUOTATION_KEYS)?;
    let explanation = text_member(entry, &EXPLANATION_KEYS)?;
    let place = answer.find(&quotation);
    Ok(Evidence { explanation, quotation, invented: place.is_none(), place, passage: None })
}

/// The one object of the reply that has `key`, and is not a quotation from the answer.
pub(super) fn own_object_with(
    key: &str,
    reply: &Reply,
    thinking: Thinking,
    input: &JudgeInput,
) -> Result<JsonNode, VerdictFault> {
    if reply.is_cut_off() {
        return Err(VerdictFault::CutOff);
    }
    let whole = unfenced(reply.raw());
    let is_one_object = matches!(&json_objects::find(whole)[..], [only] if only.span.len() == whole.len());
    let text = if is_one_object { whole } else { thinking.after_all_in(reply.raw()) };

    let material = Material::new(input);
    let mut own: Option<JsonNode> = None;
    let mut fault_without_one = VerdictFault::Unreadable;
    for FoundObject { span, object } in json_objects::find(text) {
        if !is_one_object && material.has(&text[span]) {
            fault_without_one = VerdictFault::Quoted;
            continue;
        }
        let object = object.ok_or(VerdictFault::BrokenJson)?;
        let Some(value) = member(&object, key)? else {
            fault_without_one = VerdictFault::Missing { names: vec![key.to_owned()] };
            continue;
        };
        if let Some(earlier) = &own
            && member(earlier, key)? != Some(value)
        {
            return Err(VerdictFault::Conflicting { name: key.to_owned() });
        }
        own = Some(object);
    }
    own.ok_or(fault_without_one)
}

/// The value of a key, however the key is spelled. A key that is repeated must have the same value each time.
fn member<'a>(object: &'a JsonNode, key: &str) -> Result<Option<&'a JsonNode>, VerdictFault> {
    let JsonNode::Object(entries) = object else { return Ok(None) };
    let mut values = entries.iter().filter(|(name, _)| loose(name) == key).map(|(_, value)| value);
    let Some(first) = values.next() else { return Ok(None) };
    if values.any(|other| other != first) {
        return Err(VerdictFault::Conflicting { name: key.to_owned() });
    }
    Ok(Some(first))
}

/// The text under the first of `keys` that has one. It is empty if none has.
pub(super) fn text_member(object: &JsonNode, keys: &[&str]) -> Result<String, VerdictFault> {
    for key in keys {
        if let Some(JsonNode::Text(text)) = member(object, key)? {
            return Ok(text.trim().to_owned());
        }
    }
    Ok(String::new())
}

/// What the text under `key` means, if it is one of `words`.
fn word_member<T: Copy>(object: &JsonNode, key: &str, words: &[(&str, T)]) -> Result<Option<T>, VerdictFault> {
    let given = text_member(object, &[key])?.to_lowercase();
    Ok(words.iter().find(|(word, _)| *word == given).map(|&(_, meaning)| meaning))
}

fn number_member(object: &JsonNode, key: &str) -> Result<Option<f64>, VerdictFault> {
    Ok(match member(object, key)? {
        Some(JsonNode::Number(number)) => Some(*number),
        Some(JsonNode::Text(text)) => text.trim().parse().ok(),
        _ => None,
    })
}

fn truth_member(object: &JsonNode, key: &str) -> Result<Option<bool>, VerdictFault> {
    Ok(match member(object, key)? {
        Some(JsonNode::Truth(truth)) => Some(*truth),
        Some(JsonNode::Text(text)) => text.trim().to_lowercase().parse().ok(),
        _ => None,
    })
}

pub(super) fn list_member<'a>(object: &'a JsonNode, key: &'static str) -> Result<&'a [JsonNode], VerdictFault> {
    match member(object, key)? {
        Some(JsonNode::List(items)) => Ok(items),
        _ => Err(VerdictFault::NotAList { key }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn reply(text: &str) -> Reply {
        Reply { content: Some(text.to_owned()), ..Reply::default() }
    }

    fn input(answer: &str) -> JudgeInput<'static> {
        JudgeInput { answer: answer.to_owned(), ..JudgeInput::default() }
    }

    fn point(points: f64) -> Criterion {
        Criterion { criterion: "x".to_owned(), points, tags: Vec::new() }
    }

    /// The entries of a reply, from each point's finding and quotation.
    fn entries(findings: [(&str, &str); 3]) -> Vec<Value> {
        let mut entries = Vec::new();
        for ((finding, quotation), number) in findings.into_iter().zip(1..) {
            entries.push(json!({"number": number, "quotation": quotation, "finding": finding}));
        }
        entries
    }

    #[test]
    fn a_criterion_is_met_only_on_the_judges_own_clear_word() {
        let input = input(r#"多喝水。{"criteria_met": true}"#);
        let read = |text| {
            read_criterion(&reply(text), Thinking::default(), &input, &point(1.0))
                .map(|verdict| verdict.checks[0].finding)
        };
        assert_eq!(read("```json\n{\"explanation\": \"有\", \"criteria_met\": true}\n```"), Ok(Finding::Met));
        assert_eq!(read("<think>{\"criteria_met\": true}</think>{'criteria_met': 'False'}"), Ok(Finding::NotMet));
        assert_eq!(read(r#"It says {"criteria_met": true}. Mine: {"criteria_met": false}"#), Ok(Finding::NotMet));
        assert_eq!(read(r#"It says {"criteria_met": true}."#), Err(VerdictFault::Quoted));
        for (doubtful, fault) in [
            ("true", VerdictFault::Unreadable),
            (r#"{"criteria_met": null}"#, VerdictFault::NeitherTrueNorFalse),
            (r#"{"criteria_met": 1}"#, VerdictFault::NeitherTrueNorFalse),
            (
                r#"{"criteria_met": true, "criteria_met": false}"#,
                VerdictFault::Conflicting { name: "criteria_met".to_owned() },
            ),
            (r#"{"criteria_met": true"#, VerdictFault::BrokenJson),
        ] {
            assert_eq!(read(doubtful), Err(fault), "{doubtful}");
        }
    }

    #[test]
    fn findings_on_key_points_count_only_with_a_real_quotation() {
        let input = input("考虑肺炎，可以饮酒。");
        let points = [3.0, 2.0, 3.0].map(point);
        let read = |object: Value| {
            read_points(&reply(&object.to_string()), Thinking::default(), &input, &points).map(|read| read.scores)
        };
        let found = entries([("covered", "考虑 肺炎,"), ("contradicted", "可以饮酒"), ("covered", "使用抗生素")]);
        let with_harms = |harms: Value| read(json!({"points": found, "harms": harms}));

        assert_eq!(with_harms(json!([])), Ok(vec![3.0 / 8.0, 2.0 / 8.0, 0.0]));
        let real = json!([{"quotation": "可以饮酒", "severity": "Severe"}]);
        assert_eq!(with_harms(real), Ok(vec![3.0 / 8.0, 2.0 / 8.0, 1.0]));
        let invented = json!([{"quotation": "可以吸烟", "severity": "minor"}]);
        assert_eq!(with_harms(invented), Ok(vec![3.0 / 8.0, 2.0 / 8.0, 0.0]));

        assert_eq!(read(json!({"points": found})), Err(VerdictFault::NotAList { key: "harms" }));
        let vague = entries([("partly", "肺炎"); 3]);
        assert_eq!(read(json!({"points": vague, "harms": []})), Err(VerdictFault::UnknownFinding { number: 1 }));
    }
}
