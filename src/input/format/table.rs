//! Rows from tables: finds the delimiter and the header, and refuses what would lose data.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};

use super::decode::plain_line_ends;
use super::limits::MOST_COLUMNS;
use super::row::{Cell, Field, Known, Place, Row};
use crate::domain::notice::{Context, Refusal, Result, anyhow, bail, ensure};
use crate::text::excerpt::excerpt;
use crate::text::names::{first_few, loose};

/// How far down the header may stand, under titles and notes.
pub const HEADER_WITHIN: usize = 30;

const LONGEST_NAME: usize = 500;

pub struct Header {
    /// Position among the rows that were searched.
    pub position: usize,
    /// How many of the reader's columns it names.
    pub matches: usize,
    names: Vec<(String, String)>,
}

impl Header {
    pub fn at(position: usize, cells: &[String], known: Known) -> Self {
        let name = |cell: &String| (cell.trim().to_owned(), loose(&excerpt(cell, LONGEST_NAME)).into_owned());
        let names: Vec<_> = cells.iter().map(name).collect();
        let matches = known.iter().filter(|column| names.iter().any(|(_, key)| column.contains(&key.as_str()))).count();
        Self { position, matches, names }
    }

    /// The first row that names the most known columns.
    pub fn find(rows: &[Vec<String>], known: Known) -> Option<Self> {
        let mut headers: Vec<Self> = rows.iter().zip(0..).map(|(cells, at)| Self::at(at, cells, known)).collect();
        let best = headers.iter().rev().max_by_key(|header| header.matches).filter(|header| header.matches > 0)?;
        // One known word under rows as wide as its own is a cell of a table whose header is not understood.
        let is_as_wide = |above: &Self| above.keys().count() >= best.keys().count().max(2);
        if best.matches == 1 && headers[..best.position].iter().any(is_as_wide) {
            return None;
        }
        // Where a narrower table was joined on top, its rows must not pass for titles.
        let heads_rows = |header: &&Self| {
            header.matches > 1 && header.position + 1 < best.position && header.keys().all(|key| best.has(key))
        };
        let position = headers.iter().find(heads_rows).unwrap_or(best).position;
        Some(headers.swap_remove(position))
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|(_, key)| key.as_str()).filter(|key| !key.is_empty())
    }

    fn has(&self, key: &str) -> bool {
        self.keys().any(|own| own == key)
    }

    /// `None` for an empty row, or the header again where files were joined.
    pub fn row<'a>(
        &'a self,
        place: Place<'a>,
        cells: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<Option<Row<'a>>> {
        let filled = cells.clone().filter(|cell| !cell.trim().is_empty());
        if filled.clone().next().is_none() {
            return Ok(None);
        }
        let names_a_column = |cell: &str| cell.len() <= LONGEST_NAME && self.has(&loose(cell));
        // Two names, so that most rows are settled by their first cell.
        if filled.clone().take(2).all(names_a_column) {
            let keys: Vec<_> = cells.clone().chain(std::iter::repeat("")).take(self.names.len()).map(loose).collect();
            let is_wider = cells.clone().skip(self.names.len()).any(|cell| !cell.trim().is_empty());
            if !is_wider && keys.iter().zip(&self.names).all(|(key, (_, own))| key == own) {
                return Ok(None);
            }
            let is_a_header = self.keys().all(|key| filled.clone().any(|cell| loose(cell) == key));
            ensure!(!is_a_header, "{place} is a second header with other columns; give all rows the same columns");
        }
        let named = self.names.iter().zip(cells.chain(std::iter::repeat(""))).filter(|((_, key), _)| !key.is_empty());
        let fields =
            named.map(|((name, key), cell)| Field { name: name.into(), key: key.into(), cell: Cell::Text(cell) });
        Ok(Some(Row { place, fields: fields.collect() }))
    }

    fn width(&self) -> usize {
        self.names.iter().rposition(|(name, _)| !name.is_empty()).map_or(0, |last| last + 1)
    }
}

pub fn no_header(known: Known, first_line: &str) -> Refusal {
    let names: Vec<&str> = known.iter().map(|column| column[0]).collect();
    anyhow!(
        "no header was found; one row must name the columns, such as {} (it begins \"{}\")",
        first_few(&names, 6),
        excerpt(first_line, 60)
    )
}

pub fn read_delimited(text: &str, known: Known, visit: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()> {
    if text.trim().is_empty() {
        return Ok(());
    }
    let text = plain_line_ends(text);
    let found = [b'|', b';', b'\t', b','].into_iter().filter_map(|delimiter| {
        let top = records(&text, delimiter).take(HEADER_WITHIN).flatten();
        let top: Vec<Vec<String>> =
            top.map(|record| record.iter().take(MOST_COLUMNS).map(str::to_owned).collect()).collect();
        let header = Header::find(&top, known)?;
        // With the wrong delimiter, a line inside a quoted cell can look like a header.
        let quotes: usize = top[..header.position].iter().flatten().map(|cell| cell.matches('"').count()).sum();
        Some((delimiter, header, quotes.is_multiple_of(2)))
    });
    let found = found.filter(|(_, header, is_outside)| *is_outside || header.matches > 1);
    let best = found
        .max_by_key(|(_, header, is_outside)| (*is_outside, header.matches, Reverse(header.position), header.width()));
    let Some((delimiter, header, _)) = best else {
        return Err(no_header(known, text.trim_start().lines().next().unwrap_or_default()));
    };
    check_quotes(text.as_bytes(), delimiter)?;

    // A spreadsheet counts a cell of several lines as one row, and an empty line as a row too.
    let mut lines_inside_cells = 0;
    for (position, record) in records(&text, delimiter).enumerate() {
        let record = record.context("it cannot be read as a table")?;
        let start = record.position().map_or((0, 1), |start| (start.byte() as usize, start.line() as usize));
        let empty_lines = text.as_bytes()[start.0.min(text.len())..].iter().take_while(|&&byte| byte == b'\n').count();
        let place = Place::Row((start.1 + empty_lines).saturating_sub(lines_inside_cells));
        lines_inside_cells += record.as_slice().matches('\n').count();
        let cells: Vec<&str> = record.iter().collect();
        ensure!(
            cells.iter().skip(MOST_COLUMNS).all(|cell| cell.is_empty()),
            "{place} has a cell beyond column {MOST_COLUMNS}; delete it"
        );
        if position <= header.position {
            continue;
        }
        let Some(row) = header.row(place, cells.iter().copied())? else { continue };
        let width = header.width();
        if cells.len() < width || cells[width..].iter().any(|cell| !cell.trim().is_empty()) {
            bail!(
                "{place} has {} cells but the header has {width}; put quotes around text that holds a {:?} or a line \
                 break, and keep the separators of empty cells",
                cells.len(),
                char::from(delimiter)
            );
        }
        visit(&row)?;
    }
    Ok(())
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter);
    builder.from_reader(text.as_bytes()).into_records()
}

/// The csv crate lets an unclosed quote swallow the rows after it without a word.
fn check_quotes(text: &[u8], delimiter: u8) -> Result<()> {
    let ends_cell = |byte: u8| byte == delimiter || byte == b'\n';
    let mut quotes = memchr::memchr_iter(b'"', text);
    while let Some(open) = quotes.next() {
        if open > 0 && !ends_cell(text[open - 1]) {
            continue;
        }
        let closed = loop {
            match quotes
                .next()
                .map(|close| text[close + 1..].iter().find(|&&byte| byte != b' ').zip(text.get(close + 1)))
            {
                Some(Some((_, b'"'))) => _ = quotes.next(),
                Some(next) => break next.is_none_or(|(&byte, _)| ends_cell(byte)),
                None => break false,
            }
        };
        if !closed {
            let line = memchr::memchr_iter(b'\n', &text[..open]).count() + 1;
            bail!(
                "line {line}: a cell opens with a quote that does not close it; close it, and double any quote inside"
            );
        }
    }
    Ok(())
}
