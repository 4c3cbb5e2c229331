//! What a check of the same judge in another run showed, and on which data.

use indexmap::IndexSet;

use super::agreement_check;
use crate::analysis::conclusions::Citation;
use crate::domain::rubric::Rubric;
use crate::output::report::figures;
use crate::output::strings::Strings;

const MOST_NAMED: usize = 6;

/// Answers "can it be trusted?" for a judge that has no check of its own here.
pub fn in_brief(cited: &[Citation], strings: &Strings) -> String {
    let answers: IndexSet<String> =
        cited.iter().map(|citation| agreement_check::in_brief(&citation.agreement, strings)).collect();
    match answers.first() {
        Some(answer) if answers.len() == 1 => strings.fill("trust_cited", &[("answer", answer)]),
        _ => strings.owned("trust_cited_differently"),
    }
}

/// It is one paragraph, so that no figure stands apart from the data that it is of.
pub fn in_full(citation: &Citation, rubric: Option<&Rubric>, strings: &Strings) -> String {
    let mut sentences = vec![strings.fill(
        "judge_cited",
        &[
            ("run", &citation.run),
            ("models", &strings.list(&citation.models, MOST_NAMED)),
            ("cases", &figures::count(citation.cases)),
            ("files", &strings.list(&citation.files, MOST_NAMED)),
            ("task", &strings.list(&citation.tasks, MOST_NAMED)),
        ],
    )];
    sentences.extend(agreement_check::in_full(&citation.agreement, rubric, strings));
    strings.sentences(sentences)
}
