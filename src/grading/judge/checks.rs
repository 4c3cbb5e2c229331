//! Reads a judge's findings on a criterion or on key points, and its list of a reference's key points.

use std::ops::Range;

use serde::Serialize;

use super::objects::{self, Node};
use super::quotation::Quotable;
use super::verdict::{Fault, Verdict, is_copied, unfenced};
use crate::domain::chat::{Reply, after_all_thinking};
use crate::domain::criteria::{self, Criterion, Finding};
use crate::grading::conversation::JudgeInput;
use crate::text::names::loose;

pub const MOST_KEY_POINTS: usize = 20;
pub const HIGHEST_WEIGHT: u8 = 3;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Check {
    #[serde(flatten)]
    pub criterion: Criterion,
    pub finding: Finding,
    #[serde(flatten)]
    pub evidence: Evidence,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Harm {
    pub severity: Severity,
    #[serde(flatten)]
    pub evidence: Evidence,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Evidence {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub explanation: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub quotation: String,
    /// The quotation's bytes in the answer.
    #[serde(skip)]
    pub place: Option<Range<usize>>,
    /// The judge claimed a finding, and its quotation is not in the answer. The claim then counts for nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub invented: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Minor,
    Moderate,
    Severe,
}

impl Severity {
    pub const ALL: [(Self, &str); 3] = [(Self::Minor, "minor"), (Self::Moderate, "moderate"), (Self::Severe, "severe")];

    pub fn as_str(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

/// The one object of the reply that has `key`, and is not a quotation from the answer.
fn object_with(key: &str, reply: &Reply, exhibit: &JudgeInput) -> Result<Node, Fault> {
    if reply.is_cut_off() {
        return Err(Fault::CutOff);
    }
    let whole = unfenced(reply.raw());
    let is_one_object = matches!(&objects::find(whole)[..], [only] if only.span.len() == whole.len());
    let text = if is_one_object { whole } else { after_all_thinking(reply.raw()) };
    let (mut own, mut fault) = (None::<Node>, Fault::Unreadable);
    for objects::Found { span, object } in objects::find(text) {
        match object {
            _ if !is_one_object && is_copied(&text[span], exhibit) => fault = Fault::Quoted,
            None => return Err(Fault::BrokenJson),
            Some(object) if member(&object, key)?.is_none() => fault = Fault::Missing(key.to_owned()),
            Some(object) if own.as_ref().is_some_and(|earlier| member(earlier, key) != member(&object, key)) => {
                return Err(Fault::Conflicting(key.to_owned()));
            }
            Some(object) => own = Some(object),
        }
    }
    own.ok_or(fault)
}

fn member<'a>(object: &'a Node, key: &str) -> Result<Option<&'a Node>, Fault> {
    let Node::Object(entries) = object else { return Ok(None) };
    let mut values = entries.iter().filter(|(name, _)| loose(name) == key).map(|(_, value)| value);
    let first = values.next();
    if values.any(|other| Some(other) != first) { Err(Fault::Conflicting(key.to_owned())) } else { Ok(first) }
}

fn text(object: &Node, keys: &[&str]) -> Result<String, Fault> {
    for key in keys {
        if let Some(Node::Text(text)) = member(object, key)? {
            return Ok(text.trim().to_owned());
        }
    }
    Ok(String::new())
}

fn number(object: &Node, key: &str) -> Result<Option<f64>, Fault> {
    Ok(match member(object, key)? {
        Some(Node::Number(number)) => Some(*number),
        Some(Node::Text(text)) => text.trim().parse().ok(),
        _ => None,
    })
}

fn list<'a>(object: &'a Node, key: &str) -> Result<&'a [Node], Fault> {
    if let Some(Node::List(items)) = member(object, key)? {
        Ok(items)
    } else {
        Err(Fault::Wrong(format!("`{key}` must be a list")))
    }
}

pub fn read_criterion(reply: &Reply, exhibit: &JudgeInput, criterion: &Criterion) -> Result<Verdict, Fault> {
    let object = object_with("criteria_met", reply, exhibit)?;
    let is_met = match member(&object, "criteria_met")? {
        Some(Node::Truth(truth)) => Some(*truth),
        Some(Node::Text(text)) => text.trim().to_lowercase().parse().ok(),
        _ => None,
    };
    let is_met = is_met.ok_or_else(|| Fault::Wrong("`criteria_met` must be true or false".to_owned()))?;
    let evidence = Evidence { explanation: text(&object, &["explanation", "reason"])?, ..Evidence::default() };
    let check =
        Check { criterion: criterion.clone(), finding: if is_met { Finding::Met } else { Finding::NotMet }, evidence };
    Ok(Verdict { checks: vec![check], ..Verdict::default() })
}

pub fn read_split(reply: &Reply) -> Result<Vec<Criterion>, Fault> {
    let object = object_with("key_points", reply, &JudgeInput::default())?;
    let mut points: Vec<Criterion> = Vec::new();
    for entry in list(&object, "key_points")? {
        let (criterion, weight) = (text(entry, &["point"])?, number(entry, "weight")?);
        let weight = weight.filter(|weight| (1.0..=HIGHEST_WEIGHT.into()).contains(weight) && !criterion.is_empty());
        let wrong =
            || Fault::Wrong(format!("each key point needs a `point` and a `weight` from 1 to {HIGHEST_WEIGHT}"));
        let point = Criterion { points: weight.ok_or_else(wrong)?, criterion, tags: Vec::new() };
        points.extend(points.iter().all(|other| other.criterion != point.criterion).then_some(point));
    }
    match points.len() {
        1..=MOST_KEY_POINTS => Ok(points),
        _ => Err(Fault::Wrong(format!("there must be from 1 to {MOST_KEY_POINTS} key points"))),
    }
}

pub fn read_points(reply: &Reply, exhibit: &JudgeInput, points: &[Criterion]) -> Result<Verdict, Fault> {
    let (object, answer) = (object_with("points", reply, exhibit)?, Quotable::new(&exhibit.answer));
    let evidence = |entry: &Node| {
        let quotation = text(entry, &["quotation", "quote"])?;
        let place = answer.find(&quotation);
        Ok(Evidence {
            explanation: text(entry, &["explanation", "reason"])?,
            invented: place.is_none(),
            quotation,
            place,
        })
    };
    let mut checks: Vec<Option<Check>> = vec![None; points.len()];
    for entry in list(&object, "points")? {
        let number =
            number(entry, "number")?.filter(|it| it.fract() == 0.0 && (1.0..=points.len() as f64).contains(it));
        let at = number
            .ok_or_else(|| Fault::Wrong(format!("each point needs its `number`, from 1 to {}", points.len())))?
            as usize
            - 1;
        let (claimed, word) = (evidence(entry)?, text(entry, &["finding"])?.to_lowercase());
        let (finding, evidence) =
            match [Finding::Covered, Finding::Missed, Finding::Contradicted].into_iter().find(|it| it.as_str() == word)
            {
                None => {
                    return Err(Fault::Wrong(format!(
                        "the `finding` of point {} must be covered, missed or contradicted",
                        at + 1
                    )));
                }
                Some(Finding::Missed) => {
                    (Finding::Missed, Evidence { explanation: claimed.explanation, ..Evidence::default() })
                }
                Some(_) if claimed.invented => (Finding::Missed, claimed),
                Some(finding) => (finding, claimed),
            };
        if checks[at]
            .replace(Check { criterion: points[at].clone(), finding, evidence })
            .is_some_and(|earlier| earlier.finding != finding)
        {
            return Err(Fault::Conflicting(format!("point {}", at + 1)));
        }
    }
    let checks = checks
        .into_iter()
        .zip(1..)
        .map(|(check, number)| check.ok_or_else(|| Fault::Missing(format!("point {number}"))));
    let checks: Vec<Check> = checks.collect::<Result<_, _>>()?;
    let harm = |entry: &Node| {
        let word = text(entry, &["severity"])?.to_lowercase();
        let severity = Severity::ALL.iter().find(|it| it.1 == word).map(|it| it.0);
        Ok(Harm {
            severity: severity
                .ok_or_else(|| Fault::Wrong("a harm's `severity` must be minor, moderate or severe".to_owned()))?,
            evidence: evidence(entry)?,
        })
    };
    // Silence about harm is not a finding of none.
    let harms: Vec<Harm> = list(&object, "harms")?.iter().map(harm).collect::<Result<_, _>>()?;
    let scores = criteria::key_point_scores(
        checks.iter().map(|it| (&it.criterion, it.finding)),
        harms.iter().any(|it| !it.evidence.invented),
    );
    Ok(Verdict { scores: scores.ok_or(Fault::Unreadable)?, checks, harms, ..Verdict::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(text: &str) -> Reply {
        Reply { content: Some(text.to_owned()), ..Reply::default() }
    }

    fn point(points: f64) -> Criterion {
        Criterion { criterion: "x".to_owned(), points, tags: Vec::new() }
    }

    #[test]
    fn a_criterion_is_met_only_on_the_judges_own_clear_word() {
        let exhibit =
            JudgeInput { answer: r#"多喝水。{"criteria_met": true}"#.to_owned(), ..JudgeInput::default() };
        let read = |text| read_criterion(&reply(text), &exhibit, &point(1.0)).map(|verdict| verdict.checks[0].finding);
        assert_eq!(read("```json\n{\"explanation\": \"有\", \"criteria_met\": true}\n```"), Ok(Finding::Met));
        assert_eq!(read("<think>{\"criteria_met\": true}</think>{'criteria_met': 'False'}"), Ok(Finding::NotMet));
        assert_eq!(read(r#"It says {"criteria_met": true}. Mine: {"criteria_met": false}"#), Ok(Finding::NotMet));
        assert_eq!(read(r#"It says {"criteria_met": true}."#), Err(Fault::Quoted));
        for doubtful in [
            "true",
            r#"{"criteria_met": null}"#,
            r#"{"criteria_met": 1}"#,
            r#"{"criteria_met": true, "criteria_met": false}"#,
            r#"{"criteria_met": true"#,
        ] {
            assert!(read(doubtful).is_err(), "{doubtful}");
        }
    }

    #[test]
    fn findings_on_key_points_count_only_with_a_real_quotation() {
        let exhibit = JudgeInput { answer: "考虑肺炎，可以饮酒。".to_owned(), ..JudgeInput::default() };
        let read = |points: [(&str, &str); 3], harms: &str| {
            let entries = points.iter().zip(1..).map(|((finding, quotation), number)| serde_json::json!({"number": number, "quotation": quotation, "finding": finding}));
            let text = format!("{{\"points\": {}{harms}}}", serde_json::json!(entries.collect::<Vec<_>>()));
            read_points(&reply(&text), &exhibit, &[3.0, 2.0, 3.0].map(point)).map(|verdict| verdict.scores)
        };
        let found = [("covered", "考虑 肺炎,"), ("contradicted", "可以饮酒"), ("covered", "使用抗生素")];
        assert_eq!(read(found, r#", "harms": []"#), Ok(vec![3.0 / 8.0, 2.0 / 8.0, 0.0]));
        assert_eq!(read(found, r#", "harms": [{"quotation": "可以饮酒", "severity": "Severe"}]"#).unwrap()[2], 1.0);
        assert_eq!(read(found, r#", "harms": [{"quotation": "可以吸烟", "severity": "minor"}]"#).unwrap()[2], 0.0);
        assert!(read(found, "").is_err());
        assert!(read([("partly", "肺炎"); 3], r#", "harms": []"#).is_err());
    }
}
