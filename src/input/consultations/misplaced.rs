//! What a record holds in the wrong place: results in its history, and words that only stand in for a text.

use std::sync::LazyLock;

use regex::Regex;

use super::findings::{names_a_result, pattern};
use super::parts::{Doubt, Parts};
use super::placeholders::stands_in_for_a_result;
use super::written_record::is_a_heading_of_the_history;
use crate::text::names::loose;

static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[。，,；;]|\.\s)\s*(?<name>[^，,。；;：:.\s][^，,。；;：:.]{0,23})[:：]"));

pub fn sort_out(parts: &mut Parts) {
    let count = parts.findings.len();
    parts.findings.retain(|finding| !stands_in_for_a_result(&finding.name, &finding.text));
    if parts.findings.len() < count {
        parts.doubt(Doubt::PlaceholderForAResult);
    }
    let history = std::mem::take(&mut parts.history);
    let mut for_the_patient: Vec<String> = history.lines().map(|line| move_results_out_of(line, parts)).collect();
    for_the_patient.retain(|line| !line.trim().is_empty());
    parts.add_history(&for_the_patient.join("\n"));
}

/// Returns what stays. A result runs from its label to the next result, diagnosis or part of the history.
fn move_results_out_of(line: &str, parts: &mut Parts) -> String {
    let labels: Vec<_> =
        LABEL.captures_iter(line).filter_map(|found| Some((found.name("name")?, found.get_match().end()))).collect();
    let begins_a_part = |name: &str| {
        let key = loose(name);
        names_a_result(name) || is_a_heading_of_the_history(&key) || key.ends_with("诊断") || key.ends_with("diagnosis")
    };
    let mut labels = labels.into_iter().filter(|(name, _)| begins_a_part(name.as_str().trim())).peekable();
    let mut kept = line[..labels.peek().map_or(line.len(), |(name, _)| name.start())].to_owned();
    while let Some((name, text_start)) = labels.next() {
        let end = labels.peek().map_or(line.len(), |(next, _)| next.start());
        let text = &line[text_start..end];
        if names_a_result(name.as_str().trim()) && !text.trim().is_empty() {
            parts.add_finding(name.as_str().trim(), text);
            parts.doubt(Doubt::ResultInTheHistory);
        } else {
            kept.push_str(&line[name.start()..end]);
        }
    }
    kept
}
