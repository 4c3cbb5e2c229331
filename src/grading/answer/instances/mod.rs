//! Reads entities, relations, events and terms from a reply. Punctuation may have either width, and no lead-in is
//! needed.
//!
//! Each reader gives `None` if no line has its form.

mod entities;
mod events;
mod nothing;
mod relations;
mod term_like;
mod terms;

use nothing::says_there_are_none;

use super::instance::Instance;
use super::reading::Reading;
use super::texts::undecorated;
use crate::domain::task::Parser;

/// This is `None` if nothing in the reply has the task's form, not even a statement that there is nothing to find.
pub fn read(reading: Reading, reply: &str) -> Option<Vec<Instance>> {
    let lines: Vec<String> =
        reply.lines().map(undecorated).filter(|line| !line.is_empty() && !line.starts_with("```")).collect();
    let offered = &reading.key.choices;
    let found = match reading.parser {
        Parser::Spans => entities::spans(reading, &lines),
        Parser::Triples => relations::triples(&lines),
        // Any line would pass for a diagnosis, even one that says there is none.
        Parser::Diagnoses if says_there_are_none(&lines) => None,
        Parser::Diagnoses => terms::diagnoses(&lines, offered).filter(|terms| term_like::has_a_term(reading, terms)),
        Parser::Entities => entities::mentions(reading, &lines).map(normalised),
        Parser::Relations => relations::pairs(&lines).map(normalised),
        Parser::Terms => terms::offered_terms(&lines, offered).map(normalised),
        Parser::Events => events::events(&lines).map(normalised),
        Parser::Findings => events::findings(&lines, offered).map(normalised),
        _ => relations::causes(&lines).map(normalised),
    };
    if found.is_none() && says_there_are_none(&lines) {
        return Some(Vec::new());
    }
    found
}

fn normalised(instances: Vec<Instance>) -> Vec<Instance> {
    instances.into_iter().map(Instance::normalised).collect()
}
