//! Reads a judge's list of an answer's claims, and what it found for each of them in the passages.

use super::fault::VerdictFault;
use super::findings::{QUOTATION_KEYS, in_the_order_of_the_points, list_member, own_object_with, text_member};
use super::json_objects::JsonNode;
use super::quotation::Quotable;
use super::verdict::{Check, Evidence, Verdict};
use crate::domain::chat::Reply;
use crate::domain::claims::{self, MOST_CLAIMS};
use crate::domain::criteria::{Criterion, Finding};
use crate::grading::conversation::JudgeInput;
use crate::text::thinking::Thinking;

/// The findings that a judge chooses from. Their names stand in the reply's schema, so they are part of cache keys.
pub const CLAIM_FINDINGS: [Finding; 3] = [Finding::Supported, Finding::Contradicted, Finding::NotFound];

/// The list may be empty. A claim that is repeated counts once, so that saying a safe thing twice earns nothing.
pub fn read_list(reply: &Reply, thinking: Thinking, input: &JudgeInput) -> Result<Verdict, VerdictFault> {
    let object = own_object_with("claims", reply, thinking, input)?;
    let entries = list_member(&object, "claims")?;
    let malformed = VerdictFault::MalformedClaims { most: MOST_CLAIMS };
    if entries.len() > MOST_CLAIMS {
        return Err(malformed);
    }
    let mut listed: Vec<Criterion> = Vec::new();
    for entry in entries {
        let text = match entry {
            JsonNode::Text(text) => text.clone(),
            other => text_member(other, &["claim", "text"])?,
        };
        // The judge that checks the claims gets one on each line.
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.is_empty() {
            return Err(malformed);
        }
        if listed.iter().all(|earlier| earlier.criterion != line) {
            listed.push(claims::claim(line));
        }
    }
    Ok(Verdict { key_points: listed, ..Verdict::default() })
}

pub fn read_findings(
    reply: &Reply,
    thinking: Thinking,
    input: &JudgeInput,
    listed: &[Criterion],
) -> Result<Verdict, VerdictFault> {
    let object = own_object_with("findings", reply, thinking, input)?;
    let passages: Vec<Quotable> = input.passages.iter().map(|passage| Quotable::new(passage)).collect();
    let checks = in_the_order_of_the_points(list_member(&object, "findings")?, listed.len(), |entry, number| {
        read_check(entry, number, &listed[number - 1], &passages)
    })?;
    let findings: Vec<Finding> = checks.iter().map(|check| check.finding).collect();
    let scores = claims::scores(&findings).ok_or(VerdictFault::Unreadable)?;
    Ok(Verdict { scores, checks, ..Verdict::default() })
}

fn read_check(
    entry: &JsonNode,
    number: usize,
    claim: &Criterion,
    passages: &[Quotable],
) -> Result<Check, VerdictFault> {
    let named = claims::finding_called(&text_member(entry, &["finding"])?);
    let mut finding = named.ok_or(VerdictFault::UnknownFindingOnAClaim { number })?;
    let mut evidence = Evidence::default();
    if finding != Finding::NotFound {
        evidence = sought_in(passages, text_member(entry, &QUOTATION_KEYS)?);
    }
    if evidence.invented {
        finding = Finding::NotFound;
    }
    Ok(Check { criterion: claim.clone(), finding, evidence })
}

/// A quotation has to stand whole in one passage.
fn sought_in(passages: &[Quotable], quotation: String) -> Evidence {
    for (passage, number) in passages.iter().zip(1..) {
        if let Some(place) = passage.find(&quotation) {
            return Evidence { quotation, passage: Some(number), place: Some(place), ..Evidence::default() };
        }
    }
    Evidence { quotation, invented: true, ..Evidence::default() }
}
