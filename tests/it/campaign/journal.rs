//! Reads a journal that faults have been at.

use std::fs;

use serde_json::Value;

use crate::support::project::Project;

pub const JOURNAL: &str = "run/journal.jsonl";

/// A call that has its reply in the journal.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct CompletedCall {
    pub place_in_the_run: String,
    /// An application's reply has none.
    pub stamp: Option<String>,
}

pub fn completed_calls(project: &Project) -> Vec<CompletedCall> {
    let mut calls = Vec::new();
    for record in records(project) {
        let Some(reply) = record["outcome"].get("reply") else { continue };
        let stamp = reply["reasoning"].as_str().map(str::to_owned);
        calls.push(CompletedCall { place_in_the_run: record["call"].to_string(), stamp });
    }
    calls
}

pub fn failed_calls(project: &Project) -> usize {
    records(project).iter().filter(|record| record["outcome"]["failure"]["reason"] == "call_failed").count()
}

fn records(project: &Project) -> Vec<Value> {
    let journal = fs::read(project.path(JOURNAL)).unwrap_or_default();
    let whole_lines = journal.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    whole_lines.map(|line| serde_json::from_slice(line).expect("no fault damages a whole line")).collect()
}
