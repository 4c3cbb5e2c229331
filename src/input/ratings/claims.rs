//! A table with a row for each claim, whose ratings are words such as `supported` or `Entailment`.

use indexmap::IndexMap;

use super::columns::{ColumnName, SCORE};
use super::heading::Heading;
use super::tally::TableTally;
use crate::analysis::agreement::{FINDING, Vocabulary};
use crate::text::names::loose;

/// A column with one of these in its name sums up the raters' own.
const SUMMING_UP: [&str; 9] = ["majority", "consensus", "final", "gold", "adjudicat", "多数", "共识", "最终", "仲裁"];
/// A column with one of these in its name is a model's.
const BY_A_JUDGE: [&str; 3] = ["judge", "llm", "模型"];

/// Gives `None` unless the table has claims and columns of findings. Several such columns are several raters'.
pub fn columns_of_findings(table: &TableTally, vocabulary: &Vocabulary) -> Option<IndexMap<ColumnName, Heading>> {
    if !table.has_claims || table.has_dimension {
        return None;
    }
    let with_findings = table.columns.iter().filter(|(_, tally)| tally.holds_findings());
    let mut columns: Vec<&ColumnName> = with_findings.map(|(column, _)| column).collect();
    let is_chosen =
        |column: &ColumnName| column.chosen_as.as_deref().is_some_and(|name| name == FINDING || SCORE.goes_by(name));
    if columns.iter().copied().any(is_chosen) {
        columns.retain(|column| is_chosen(column));
    } else if !vocabulary.is_for_judges && columns.iter().copied().any(may_be_a_persons) {
        columns.retain(|column| may_be_a_persons(column));
    }
    if columns.is_empty() {
        return None;
    }

    let are_several = columns.len() > 1;
    let mut scores = IndexMap::new();
    for column in columns {
        let rater = if are_several { Some(column.source.clone()) } else { None };
        scores.insert(column.clone(), Heading { dimension: Some(FINDING.to_owned()), rater, ..Heading::default() });
    }
    Some(scores)
}

fn may_be_a_persons(column: &ColumnName) -> bool {
    let name = loose(&column.source);
    !SUMMING_UP.iter().chain(&BY_A_JUDGE).any(|word| name.contains(word))
}
