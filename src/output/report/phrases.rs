//! Phrases that several parts of the report share.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::figures::{self, FigureUnit};
use crate::domain::record::Reason;
use crate::output::strings::Strings;
use crate::stats::Estimate;

const MOST_RUNS_NAMED: usize = 3;

pub fn value_with_interval(estimate: &Estimate, unit: FigureUnit, strings: &Strings) -> String {
    with_interval(unit.value(estimate.value), estimate, unit, strings)
}

pub fn difference_with_interval(estimate: &Estimate, unit: FigureUnit, strings: &Strings) -> String {
    with_interval(unit.difference(estimate.value), estimate, unit, strings)
}

fn with_interval(value: String, estimate: &Estimate, unit: FigureUnit, strings: &Strings) -> String {
    if estimate.ci.is_none() {
        return value;
    }
    strings.fill("with_interval", &[("value", &value), ("interval", &unit.interval(estimate))])
}

pub fn counted(name: &str, count: impl Display, strings: &Strings) -> String {
    strings.fill("counted", &[("name", &name), ("count", &count)])
}

pub fn named(name: &str, text: &str, strings: &Strings) -> String {
    strings.fill("named", &[("name", &name), ("text", &text)])
}

/// Tells a task or a suite from another of the same name.
pub fn in_runs(task: &str, runs: &[String], strings: &Strings) -> String {
    strings.fill("task_in_runs", &[("task", &task), ("runs", &strings.list(runs, MOST_RUNS_NAMED))])
}

/// Names each reason for which items are unscored, with the number of those items.
pub fn unscored_reasons(reasons: &BTreeMap<Reason, usize>, strings: &Strings) -> Vec<String> {
    let mut phrases = Vec::new();
    for (reason, &count) in reasons {
        phrases.push(counted(&strings.term("status", reason.as_str()), figures::count(count), strings));
    }
    phrases
}

pub fn unscored_reasons_listed(reasons: &BTreeMap<Reason, usize>, strings: &Strings) -> String {
    strings.list(unscored_reasons(reasons, strings), usize::MAX)
}
