//! Finds the header of a table, and names the cells of the rows under it.

use std::{fmt, iter};

use super::column::KnownColumns;
use super::field::{Field, RawCell};
use super::limits::MOST_COLUMNS;
use super::place::Place;
use super::row::Row;
use crate::domain::notice::{CaseText, Listed, Refusal, Result, Wording, Words, ensure, kinds};
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

/// How far down the header may stand, under titles and notes.
pub const HEADER_WITHIN: usize = 30;

const LONGEST_NAME: usize = 500;
const MOST_COLUMNS_LISTED: usize = 6;
const LONGEST_QUOTE: usize = 60;

/// A way to find the header among a table's top rows.
pub type FindHeader = fn(&[Vec<String>], KnownColumns) -> Option<TableHeader>;

pub struct TableHeader {
    /// Its position among the rows that were searched.
    pub position: usize,
    /// How many of the reader's columns it names.
    pub matches: usize,
    cells: Vec<HeaderCell>,
}

struct HeaderCell {
    name: String,
    /// The name in loose form.
    key: String,
}

impl HeaderCell {
    fn new(text: &str) -> Self {
        Self { name: text.trim().to_owned(), key: loose(&excerpt(text, LONGEST_NAME)).into_owned() }
    }
}

impl TableHeader {
    pub fn new(position: usize, cells: &[String], known: KnownColumns) -> Self {
        let cells: Vec<HeaderCell> = cells.iter().map(|text| HeaderCell::new(text)).collect();
        let is_named = |names: &[&str]| cells.iter().any(|cell| names.contains(&cell.key.as_str()));
        let matches = known.iter().filter(|names| is_named(names)).count();
        Self { position, matches, cells }
    }

    pub fn without_columns(position: usize, matches: usize) -> Self {
        Self { position, matches, cells: Vec::new() }
    }

    /// Adds a column that is looked for as `known_as`.
    pub fn add_column(&mut self, name: &str, known_as: &str) {
        self.cells.push(HeaderCell { name: name.to_owned(), ..HeaderCell::new(known_as) });
    }

    /// The first row that names the most known columns.
    pub fn find(rows: &[Vec<String>], known: KnownColumns) -> Option<Self> {
        let mut headers: Vec<Self> =
            rows.iter().enumerate().map(|(position, cells)| Self::new(position, cells, known)).collect();
        // Among equals `max_by_key` gives the last, so the search runs upwards.
        let best = headers.iter().rev().max_by_key(|header| header.matches)?;
        if best.matches == 0 {
            return None;
        }
        // One known word under rows as wide as its own is a cell of a table whose header is not understood.
        let is_as_wide = |above: &Self| above.keys().count() >= best.keys().count().max(2);
        if best.matches == 1 && headers[..best.position].iter().any(is_as_wide) {
            return None;
        }
        // Where a narrower table was joined on top, its rows must not pass for titles.
        let narrower = headers.iter().find(|header| header.heads_a_table_above(best));
        let position = narrower.unwrap_or(best).position;
        Some(headers.swap_remove(position))
    }

    fn heads_a_table_above(&self, lower: &Self) -> bool {
        let has_rows_between = self.position + 1 < lower.position;
        self.matches > 1 && has_rows_between && self.keys().all(|key| lower.has(key))
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.key.as_str()).filter(|key| !key.is_empty())
    }

    fn has(&self, key: &str) -> bool {
        self.keys().any(|own| own == key)
    }

    /// The number of cells up to the last that has a name.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.name.is_empty()).map_or(0, |last| last + 1)
    }

    /// Gives `None` for an empty row, and for the header again where files were joined.
    pub fn row<'a>(&'a self, place: Place, cells: impl Iterator<Item = &'a str> + Clone) -> Result<Option<Row<'a>>> {
        let filled = cells.clone().filter(|cell| !is_blank(cell));
        if filled.clone().next().is_none() {
            return Ok(None);
        }
        // Only two cells are tried, so that most rows are settled by their first.
        let names_a_column = |cell: &str| cell.len() <= LONGEST_NAME && self.has(&loose(cell));
        if filled.clone().take(2).all(names_a_column) {
            if self.is_repeated_by(cells.clone()) {
                return Ok(None);
            }
            let has_every_name = self.keys().all(|key| filled.clone().any(|cell| loose(cell) == key));
            ensure!(!has_every_name, HeaderRefusal::SecondHeader { place });
        }
        let mut fields = Vec::with_capacity(self.cells.len().min(cells.size_hint().0));
        for (HeaderCell { name, key }, text) in self.cells.iter().zip(cells.chain(iter::repeat(""))) {
            if !key.is_empty() {
                fields.push(Field::with_key(name.into(), key.into(), RawCell::Text(text)));
            }
        }
        Ok(Some(Row::new(place, fields)))
    }

    fn is_repeated_by<'a>(&self, cells: impl Iterator<Item = &'a str> + Clone) -> bool {
        let is_wider = cells.clone().skip(self.cells.len()).any(|cell| !is_blank(cell));
        let padded = cells.chain(iter::repeat(""));
        !is_wider && self.cells.iter().zip(padded).all(|(own, cell)| loose(cell) == own.key)
    }
}

pub fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// A column as a message in either language calls it.
#[derive(Debug, Clone)]
pub struct ColumnName {
    english: String,
    chinese: String,
}

impl ColumnName {
    fn among(names: &[&str]) -> Self {
        let english = names[0];
        let chinese = names.iter().copied().find(|name| !name.is_ascii()).unwrap_or(english);
        Self { english: english.to_owned(), chinese: chinese.to_owned() }
    }
}

impl Words for ColumnName {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(wording.choose(self.english.as_str(), self.chinese.as_str()))
    }
}

pub fn no_header(known: KnownColumns, first_line: &str) -> Refusal {
    Refusal::new(HeaderRefusal::NoHeader {
        columns: Listed::first(MOST_COLUMNS_LISTED, known.iter().map(|names| ColumnName::among(names))),
        beginning: CaseText::new(first_line, LONGEST_QUOTE),
    })
}

pub fn too_wide(place: Place) -> Refusal {
    Refusal::new(HeaderRefusal::BeyondLastColumn { place, most: MOST_COLUMNS })
}

kinds! {
    pub enum HeaderRefusal {
        NoHeader { columns: Listed<ColumnName>, beginning: CaseText } => {
            en: "no header was found; one row must name the columns, such as {columns} (it begins \"{beginning}\")",
            zh: "没有找到表头；必须有一行写明列名，例如 {columns}（文件的开头是“{beginning}”）",
        }
        SecondHeader { place: Place } => {
            en: "{place} is a second header with other columns; give all rows the same columns",
            zh: "{place}是另一个表头，且列不相同；请让所有行使用相同的列",
        }
        BeyondLastColumn { place: Place, most: usize } => {
            en: "{place} has a cell beyond column {most}; a table may have no more columns, so remove some",
            zh: "{place}在第 {most} 列之后还有内容，而表格不能有更多的列；请删除多余的列",
        }
    }
}
