//! Reads clinical events and findings, which stand one to a line.

use crate::grading::answer::instance::{EVENT, EVENT_FIELDS, Instance};
use crate::grading::answer::texts::narrow;

/// More characters than this before a colon are a sentence, unless an offered status follows.
const LONGEST_FINDING: usize = 20;

/// Reads lines such as `主体词：疼痛；发生状态：；描述词：阵发，剧烈；解剖部位：腹`.
pub fn events(lines: &[String]) -> Option<Vec<Instance>> {
    let events: Vec<Instance> = lines.iter().filter_map(|line| event(line)).collect();
    if events.is_empty() { None } else { Some(events) }
}

/// Only the subject is required. Of a field that stands twice, the last counts.
fn event(line: &str) -> Option<Instance> {
    let fields: Vec<(&str, &str)> = line.split(['；', ';']).filter_map(|field| field.split_once(['：', ':'])).collect();
    let value_of = |wanted: &str| fields.iter().rfind(|(name, _)| name.trim() == wanted).map(|&(_, value)| value);
    let [subject, state, descriptions, places] = EVENT_FIELDS.map(value_of);
    let parts = [subject?, state.unwrap_or_default(), descriptions.unwrap_or_default(), places.unwrap_or_default()];
    Some(Instance::new(EVENT, parts))
}

/// Reads lines of `finding：status`. A status that is not on offer is wrong, not a reason to drop the finding.
pub fn findings(lines: &[String], offered: &[String]) -> Option<Vec<Instance>> {
    let mut findings = Vec::new();
    for line in lines {
        let Some((name, status)) = line.rsplit_once(['：', ':']) else { continue };
        let status = status.trim().trim_end_matches(['。', '.']);
        if status.is_empty() {
            continue;
        }
        if name.chars().count() <= LONGEST_FINDING || offered.iter().any(|choice| narrow(choice) == narrow(status)) {
            findings.push(Instance::new(status, [name]));
        }
    }
    if findings.is_empty() { None } else { Some(findings) }
}
