//! What was read from an answer or a key, in words.

use indexmap::IndexSet;
use serde_json::json;

use crate::domain::task::Task;
use crate::grading::answer::{Instance, Parsed};
use crate::output::strings::Strings;

pub fn in_words(parsed: &Parsed, task: &Task, strings: &Strings) -> String {
    match parsed {
        Parsed::Nothing => strings.owned("x_nothing"),
        Parsed::Choice(letters) => letters.to_string(),
        Parsed::Label(code) => task.labels.get(code).unwrap_or(code).clone(),
        Parsed::Instances(instances) if instances.is_empty() => strings.owned("x_nothing"),
        Parsed::Instances(instances) => instance_lines(instances.iter()),
        Parsed::Texts(texts) => {
            let distinct: IndexSet<&str> = texts.iter().map(String::as_str).collect();
            Vec::from_iter(distinct).join("\n")
        }
        Parsed::Sections(sections) => {
            let lines: Vec<String> = sections.iter().map(|(name, text)| format!("{name}: {text}")).collect();
            lines.join("\n")
        }
        Parsed::Tree(_) => json!(parsed).to_string(),
    }
}

pub fn instance_lines<'a>(instances: impl Iterator<Item = &'a Instance>) -> String {
    let mut lines = Vec::new();
    for instance in instances {
        let parts: Vec<&str> = instance.parts.iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
        lines.push(format!("{} [{}]", parts.join(" · "), instance.kind));
    }
    lines.join("\n")
}
