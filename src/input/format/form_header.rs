//! The header of a table that people lay out for filling in: it may have several storeys, and numbered questions.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::column::KnownColumns;
use super::header::{TableHeader, is_blank};
use crate::text::characters::half_width;
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

/// This stands between the storeys in the name of a column.
pub const BETWEEN_STOREYS: &str = " › ";

const MOST_STOREYS: usize = 3;
const LONGEST_LABEL: usize = 500;

static QUESTION_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(?:[Qq]([0-9]{1,3})[\s、.．:：_]|([0-9]{1,3})[、.．)）\t])\s*([^0-9\s].*)$").expect("it is valid")
});
static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:请问|请?输入|请?填写|请?选择)?(?:[您你]的|所评的?)?([^(\[【]+)").expect("it is valid")
});

/// Splits `3、流畅性` into its number and the rest.
pub fn numbered_question(label: &str) -> Option<(&str, &str)> {
    let parts = QUESTION_NUMBER.captures(label)?;
    Some((parts.get(1).or(parts.get(2))?.as_str(), parts.get(3)?.as_str()))
}

pub fn find(rows: &[Vec<String>], known: KnownColumns) -> Option<TableHeader> {
    let keys: Vec<Vec<String>> = rows.iter().map(|labels| keys_of(labels, known)).collect();
    let found = TableHeader::find(&keys, known).or_else(|| above_the_first_score(rows, &keys, known))?;
    let grid = HeaderGrid { rows, keys: &keys, known };
    let mut storeys = found.position..found.position + 1;
    while storeys.len() < MOST_STOREYS && storeys.end < rows.len() && grid.is_a_storey_below(&storeys) {
        storeys.end += 1;
    }
    while storeys.len() < MOST_STOREYS && storeys.start > 0 && grid.is_a_storey_above(&storeys) {
        storeys.start -= 1;
    }

    let labels = grid.labels_by_column(&storeys);
    let lowest_labels: Vec<String> = labels.iter().map(|labels| labels.last().cloned().unwrap_or_default()).collect();
    let lowest_keys = keys_of(&lowest_labels, known);
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for key in &lowest_keys {
        *counts.entry(key).or_default() += 1;
    }
    let mut header = TableHeader::without_columns(storeys.end - 1, found.matches);
    for (labels, key) in labels.iter().zip(&lowest_keys) {
        let name = labels.join(BETWEEN_STOREYS);
        // A known column is the same under any label, unless the label is what tells it from another.
        let goes_by_its_lowest_label = labels.len() == 1 || (is_known(key, known) && counts[key.as_str()] == 1);
        header.add_column(&name, if goes_by_its_lowest_label { key } else { &name });
    }
    Some(header)
}

/// A form may have one known column and a title as wide as its header. Its rows of data are told by their scores.
fn above_the_first_score(rows: &[Vec<String>], keys: &[Vec<String>], known: KnownColumns) -> Option<TableHeader> {
    let is_a_number = |label: &String| label.trim().parse::<f64>().is_ok();
    let first_of_data = rows.iter().position(|labels| labels.iter().any(is_a_number))?;
    let mut headers = (0..first_of_data).map(|position| TableHeader::new(position, &keys[position], known));
    headers.rfind(|header| header.matches > 0)
}

fn is_known(key: &str, known: KnownColumns) -> bool {
    known.iter().any(|names| names.contains(&key))
}

/// Each label in loose form. One such as `2、请填写病例编号（必填）` gets the name in it, if no other label has that column.
fn keys_of(labels: &[String], known: KnownColumns) -> Vec<String> {
    let labels: Vec<String> = labels.iter().map(|label| excerpt(label, LONGEST_LABEL)).collect();
    let mut keys: Vec<String> = labels.iter().map(|label| loose(label).into_owned()).collect();
    let bare_keys: Vec<String> = labels.iter().map(|label| bare_key(label)).collect();
    for names in known {
        if keys.iter().any(|key| names.contains(&key.as_str())) {
            continue;
        }
        for name in *names {
            let mut positions = (0..keys.len()).filter(|&position| bare_keys[position] == *name);
            if let (Some(position), None) = (positions.next(), positions.next()) {
                keys[position] = (*name).to_owned();
            }
        }
    }
    keys
}

fn bare_key(label: &str) -> String {
    let question = numbered_question(label).map_or(label, |(_, question)| question);
    let question: String = question.chars().map(half_width).collect();
    REQUEST.captures(&question).map(|parts| loose(&parts[1]).into_owned()).unwrap_or_default()
}

struct HeaderGrid<'a> {
    rows: &'a [Vec<String>],
    keys: &'a [Vec<String>],
    known: KnownColumns<'a>,
}

impl HeaderGrid<'_> {
    fn label(&self, row: usize, column: usize) -> &str {
        self.rows[row].get(column).map_or("", |label| label.trim())
    }

    fn names_a_known_column(&self, row: usize, column: usize) -> bool {
        self.keys[row].get(column).is_some_and(|key| is_known(key, self.known))
    }

    fn filled_columns(&self, row: usize) -> impl Iterator<Item = usize> {
        (0..self.rows[row].len()).filter(move |&column| !is_blank(&self.rows[row][column]))
    }

    /// A row of data fills the known columns. A storey leaves them blank, or has their names again from a merged cell.
    fn is_a_storey_below(&self, storeys: &Range<usize>) -> bool {
        let (row, above) = (storeys.end, storeys.end - 1);
        let is_new = |column: usize| ![self.label(above, column), ""].contains(&self.label(row, column));
        let is_under_a_gap = |column: usize| is_new(column) && self.label(above, column).is_empty();
        let is_known = |column: usize| storeys.clone().any(|storey| self.names_a_known_column(storey, column));
        let Some(first_known) = (0..self.rows[storeys.start].len()).find(|&column| is_known(column)) else {
            return false;
        };
        let new_columns: Vec<usize> = self.filled_columns(row).filter(|&column| is_new(column)).collect();
        let holds_a_value = |&column: &usize| is_known(column) && !is_under_a_gap(column + 1);
        if new_columns.is_empty() || is_new(first_known) || new_columns.iter().any(holds_a_value) {
            return false;
        }
        // Raters may go by numbers, but then a label above spans them.
        new_columns.iter().any(|&column| is_under_a_gap(column))
            || !new_columns.iter().any(|&column| looks_like_a_score(self.label(row, column)))
    }

    /// A title begins in the table's first column. A storey leaves that blank, or tells equal names apart.
    fn is_a_storey_above(&self, storeys: &Range<usize>) -> bool {
        let (row, below) = (storeys.start - 1, storeys.start);
        let labels = self.filled_columns(row).count();
        let Some(first_column) = storeys.clone().filter_map(|storey| self.filled_columns(storey).next()).min() else {
            return false;
        };
        let completes_a_known_column = |column: usize| {
            self.names_a_known_column(row, column) && [self.label(row, column), ""].contains(&self.label(below, column))
        };
        if labels < 2 {
            return false;
        }
        self.label(row, first_column).is_empty()
            || self.filled_columns(row).any(completes_a_known_column)
            || self.has_equal_names(storeys)
    }

    fn has_equal_names(&self, storeys: &Range<usize>) -> bool {
        let mut columns = self.labels_by_column(storeys);
        columns.retain(|labels| !labels.is_empty());
        columns.sort_unstable();
        columns.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Each column's labels from the top. A label holds to its right until another begins, as a merged cell does.
    fn labels_by_column(&self, storeys: &Range<usize>) -> Vec<Vec<String>> {
        let width = storeys.clone().map(|row| self.rows[row].len()).max().unwrap_or(0);
        let mut spanning = vec![""; storeys.len()];
        let mut columns = Vec::with_capacity(width);
        for column in 0..width {
            let own: Vec<&str> = storeys.clone().map(|row| self.label(row, column)).collect();
            let Some(highest) = own.iter().position(|label| !label.is_empty()) else {
                spanning.fill("");
                columns.push(Vec::new());
                continue;
            };
            spanning[highest..].copy_from_slice(&own[highest..]);
            let mut labels: Vec<String> = Vec::new();
            for label in spanning.iter().filter(|label| !label.is_empty()) {
                labels.push(excerpt(label, LONGEST_LABEL));
            }
            labels.dedup();
            if labels.len() == 1 {
                spanning.fill("");
            }
            columns.push(labels);
        }
        columns
    }
}

/// A range such as `1-5分` is a hint to the rater.
fn looks_like_a_score(label: &str) -> bool {
    let is_a_range = label.contains(['-', '~', '～', '–']) && label.matches(char::is_numeric).count() > 1;
    label.contains(char::is_numeric) && !label.starts_with(char::is_alphabetic) && !is_a_range
}
