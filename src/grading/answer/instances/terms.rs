//! Reads the standard terms that a reply gives for a diagnosis.

use crate::grading::answer::instance::Instance;
use crate::grading::answer::texts::narrow;

/// These part the items of a list, once it is narrowed.
const SEPARATORS: [char; 9] = [',', '、', ';', ':', '。', ' ', '“', '”', '"'];

/// Reads the offered terms that stand in the reply as items of a list. A term may itself hold a comma.
pub fn offered_terms(lines: &[String], offered: &[String]) -> Option<Vec<Instance>> {
    let offered: Vec<String> = offered.iter().map(|term| narrow(term)).filter(|term| !term.is_empty()).collect();
    let mut terms = Vec::new();
    for line in lines {
        let line = narrow(line);
        let mut rest = line.as_str();
        while !rest.is_empty() {
            let longest = offered.iter().filter(|term| starts_with_item(rest, term)).max_by_key(|term| term.len());
            if let Some(term) = longest {
                terms.push(Instance::term(term));
                rest = &rest[term.len()..];
            }
            let Some((_, next_item)) = rest.split_once(SEPARATORS) else { break };
            rest = next_item;
        }
    }
    if terms.is_empty() { None } else { Some(terms) }
}

fn starts_with_item(list: &str, term: &str) -> bool {
    list.strip_prefix(term).is_some_and(|after| after.is_empty() || after == "." || after.starts_with(SEPARATORS))
}

/// Reads a term on each line, offered or not. A line is split only if all its items are on offer.
pub fn diagnoses(lines: &[String], offered: &[String]) -> Option<Vec<Instance>> {
    let mut diagnoses = Vec::new();
    for line in lines.iter().flat_map(|line| line.split("##")) {
        let is_a_lead_in = line.ends_with(['：', ':']);
        if is_a_lead_in {
            continue;
        }
        let line = line.trim_end_matches('。');
        if let Some(term) = as_offered(line, offered) {
            diagnoses.push(term);
        } else if let Some(terms) = list_of_offered(line, offered) {
            diagnoses.extend(terms);
        } else {
            diagnoses.push(Instance::term(line.trim()));
        }
    }
    if diagnoses.is_empty() { None } else { Some(diagnoses) }
}

fn as_offered(text: &str, offered: &[String]) -> Option<Instance> {
    let wanted = narrow(text.trim());
    let term = offered.iter().find(|term| narrow(term) == wanted)?;
    Some(Instance::term(term))
}

fn list_of_offered(line: &str, offered: &[String]) -> Option<Vec<Instance>> {
    let after_lead_in = line.rsplit('：').next().unwrap_or_default();
    after_lead_in.split(['，', '、', '；']).map(|item| as_offered(item, offered)).collect()
}
