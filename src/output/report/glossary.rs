//! A line of explanation for each statistical term that a report uses.

use indexmap::IndexSet;

use super::layout::{Panel, PanelTable, Section, TableCell};
use super::leaderboard::Leaderboard;
use super::subject::Subject;
use crate::output::strings::Strings;

pub const OF_A_JUDGE: [&str; 4] = ["spearman", "levels", "kappa", "mean_error"];
pub const OF_RATERS: [&str; 3] = ["alpha", "ac2", "icc"];

/// A term is explained if the name of one of the report's metrics has this in it.
const OF_METRICS: [(&str, &str); 6] = [
    ("precision", "precision"),
    ("f1", "precision"),
    ("f1", "f1"),
    ("rouge", "rouge"),
    ("bleu", "bleu"),
    ("tree", "tree"),
];

pub fn section(subject: &Subject, boards: &[Leaderboard], strings: &Strings) -> Section {
    let mut rows = Vec::new();
    for term in terms_used(subject, boards) {
        rows.push(vec![TableCell::name(name(term, strings)), TableCell::text(meaning(term, strings))]);
    }
    let title = strings.owned("glossary");
    Section {
        id: "glossary".to_owned(),
        menu_entry: Some(title.clone()),
        title,
        panels: vec![Panel::of_table("", PanelTable::without_head(rows).styled("prose")).shareable()],
        ..Section::default()
    }
}

/// Gives lines that can stand under a table whose columns are these terms.
pub fn lines(terms: &[&str], strings: &Strings) -> Vec<String> {
    let line =
        |term: &&str| strings.fill("named", &[("name", &name(term, strings)), ("text", &meaning(term, strings))]);
    terms.iter().map(line).collect()
}

fn name(term: &str, strings: &Strings) -> String {
    strings.owned(&format!("term_{term}"))
}

fn meaning(term: &str, strings: &Strings) -> String {
    strings.owned(&format!("meaning_{term}"))
}

fn terms_used(subject: &Subject, boards: &[Leaderboard]) -> IndexSet<&'static str> {
    let mut terms = IndexSet::from(["interval", "bootstrap"]);
    if !boards.is_empty() {
        terms.extend(["item", "wilson", "paired", "p_value", "holm"]);
    }
    for board in boards {
        for (part_of_a_name, term) in OF_METRICS {
            if board.measures.iter().any(|measure| !measure.is_judged() && measure.name.contains(part_of_a_name)) {
                terms.insert(term);
            }
        }
        if board.entrants.iter().any(|entrant| entrant.result.slices.contains_key("label")) {
            terms.extend(["precision", "f1"]);
        }
        if board.judges().len() > 1 {
            terms.insert("alpha");
        }
    }
    if !subject.studies.is_empty() {
        terms.extend(OF_A_JUDGE);
        terms.extend(OF_RATERS);
    }
    terms
}
