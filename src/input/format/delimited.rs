//! Rows from CSV and its like: finds the delimiter, and refuses what would lose data.

use std::cmp::Reverse;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::column::KnownColumns;
use super::header::{FindHeader, HEADER_WITHIN, TableHeader, is_blank, no_header, too_wide};
use super::limits::{LONGEST_ROW, MEBIBYTE, MOST_COLUMNS, MOST_SAVED_CELLS};
use super::memory;
use super::place::Place;
use super::plain_text::{count_line_ends, line_at, plain_line_ends};
use super::row::VisitRow;
use super::row_counter::count_beforehand;
use super::row_size::{self, RowSize};
use crate::domain::notice::{Context, Refusal, Result, bail, ensure, kinds};

/// A later one wins a tie.
const DELIMITERS: [u8; 4] = [b'|', b';', b'\t', b','];
/// This much of a cell is looked at in the search for the header.
const LONGEST_TOP_CELL: usize = 1 << 16;

/// A delimiter, and the header that the text has if it is split by that.
struct Dialect {
    delimiter: u8,
    header: TableHeader,
    /// With the wrong delimiter, a line inside a quoted cell can look like a header.
    is_outside_quotes: bool,
}

pub fn read(text: &str, known: KnownColumns, find_header: FindHeader, visit: VisitRow) -> Result<()> {
    if is_blank(text) {
        return Ok(());
    }
    if text.contains('\r') {
        memory::ensure_room_for(text.len() as u64)?;
    }
    // The csv crate would pass over a byte-order mark, and so see other quotes than those that a row is measured by.
    let text = plain_line_ends(text.trim_start_matches('\u{feff}'));
    // Split by any other delimiter, such a row is one huge cell, which takes long to read.
    for delimiter in DELIMITERS {
        let (place, size) = Records::new(&text, delimiter).measure_next();
        ensure!(size != RowSize::TooManyCells, too_many_cells(place));
    }
    let Some(Dialect { delimiter, header, .. }) = best_dialect(&text, known, find_header) else {
        // A first row that is too long to be read is the better explanation.
        Records::new(&text, b',').read_next()?;
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        return Err(no_header(known, first_line));
    };
    check_quotes(text.as_bytes(), delimiter)?;
    count_beforehand(&text, b'\n', |count| read_rows(&text, delimiter, &header, count))?;
    read_rows(&text, delimiter, &header, visit)
}

fn read_rows(text: &str, delimiter: u8, header: &TableHeader, visit: VisitRow) -> Result<()> {
    let width = header.width();
    let mut records = Records::new(text, delimiter);
    // A spreadsheet counts a cell of several lines as one row, and an empty line as a row too.
    let mut lines_inside_cells = 0;
    for position in 0_usize.. {
        let Some(record) = records.read_next()? else { break };
        let place = Place::Row { row: first_line_of(record, text).saturating_sub(lines_inside_cells) };
        lines_inside_cells += count_line_ends(record.as_slice().as_bytes());
        let cells: Vec<&str> = record.iter().take(MOST_COLUMNS).collect();
        if record.iter().skip(MOST_COLUMNS).any(|cell| !cell.is_empty()) {
            return Err(too_wide(place));
        }
        if position <= header.position {
            continue;
        }
        let Some(row) = header.row(place, cells.iter().copied())? else { continue };
        ensure!(
            cells.len() >= width && cells[width..].iter().all(|cell| is_blank(cell)),
            DelimitedRefusal::WrongCellCount {
                place: row.place,
                cells: record.len(),
                width,
                delimiter: delimiter.escape_ascii().to_string(),
            }
        );
        visit(row)?;
    }
    Ok(())
}

fn best_dialect(text: &str, known: KnownColumns, find_header: FindHeader) -> Option<Dialect> {
    let dialects = DELIMITERS.into_iter().filter_map(|delimiter| dialect(text, delimiter, known, find_header));
    let plausible = dialects.filter(|dialect| dialect.is_outside_quotes || dialect.header.matches > 1);
    plausible.max_by_key(|Dialect { header, is_outside_quotes, .. }| {
        (*is_outside_quotes, header.matches, Reverse(header.position), header.width())
    })
}

fn dialect(text: &str, delimiter: u8, known: KnownColumns, find_header: FindHeader) -> Option<Dialect> {
    let mut top_rows: Vec<Vec<String>> = Vec::new();
    let mut records = Records::new(text, delimiter);
    while top_rows.len() < HEADER_WITHIN
        && let Ok(Some(record)) = records.read_next()
    {
        let beginning = |cell: &str| cell[..cell.floor_char_boundary(LONGEST_TOP_CELL)].to_owned();
        top_rows.push(record.iter().take(MOST_COLUMNS).map(beginning).collect());
    }
    let header = find_header(&top_rows, known)?;
    let cells_above = top_rows[..header.position].iter().flatten();
    let quotes_above: usize = cells_above.map(|cell| cell.matches('"').count()).sum();
    Some(Dialect { delimiter, header, is_outside_quotes: quotes_above.is_multiple_of(2) })
}

/// Reads only rows that are within the limits.
struct Records<'a> {
    text: &'a [u8],
    delimiter: u8,
    reader: Reader<&'a [u8]>,
    record: StringRecord,
}

impl<'a> Records<'a> {
    fn new(text: &'a str, delimiter: u8) -> Self {
        let text = text.as_bytes();
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter);
        Self { text, delimiter, reader: builder.from_reader(text), record: StringRecord::new() }
    }

    fn measure_next(&self) -> (Place, RowSize) {
        let position = self.reader.position();
        let rest = self.text.get(position.byte() as usize..).unwrap_or_default();
        let empty_lines = count_empty_lines(rest);
        let place = Place::Line { line: position.line() as usize + empty_lines };
        (place, row_size::of_first_row(&rest[empty_lines..], self.delimiter))
    }

    fn read_next(&mut self) -> Result<Option<&StringRecord>> {
        let (place, size) = self.measure_next();
        match size {
            RowSize::WithinLimits => {}
            RowSize::TooManyCells => bail!(too_many_cells(place)),
            RowSize::TooLong => bail!(DelimitedRefusal::RowTooLong { place, mebibytes: LONGEST_ROW / MEBIBYTE }),
        }
        let outcome = self.reader.read_record(&mut self.record);
        let has_a_record = outcome.context(DelimitedRefusal::NotATable)?;
        Ok(has_a_record.then_some(&self.record))
    }
}

/// The csv crate places a record before the empty lines that lead up to it.
fn first_line_of(record: &StringRecord, text: &str) -> usize {
    let (offset, line) = record.position().map_or((0, 1), |start| (start.byte() as usize, start.line() as usize));
    let from_start = text.as_bytes().get(offset..).unwrap_or_default();
    line + count_empty_lines(from_start)
}

/// Counts those that the text begins with.
fn count_empty_lines(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte == b'\n').count()
}

fn too_many_cells(place: Place) -> DelimitedRefusal {
    DelimitedRefusal::TooManyCells { place, cells: MOST_SAVED_CELLS, columns: MOST_COLUMNS }
}

/// The csv crate lets an unclosed quote swallow the rows after it without a word.
fn check_quotes(text: &[u8], delimiter: u8) -> Result<()> {
    let mut quotes = memchr::memchr_iter(b'"', text);
    while let Some(quote) = quotes.next() {
        let opens_a_cell = quote == 0 || ends_a_cell(text[quote - 1], delimiter);
        if opens_a_cell && !closes_the_cell(&mut quotes, text, delimiter) {
            let place = Place::Line { line: line_at(text, quote) };
            return Err(Refusal::new(DelimitedRefusal::UnclosedQuote).context(place));
        }
    }
    Ok(())
}

/// Takes quotes up to the first that is not doubled, and says whether the cell ends there.
fn closes_the_cell(quotes: &mut impl Iterator<Item = usize>, text: &[u8], delimiter: u8) -> bool {
    while let Some(quote) = quotes.next() {
        let after = &text[quote + 1..];
        if after.starts_with(b"\"") {
            quotes.next();
            continue;
        }
        let after_spaces = after.iter().find(|&&byte| byte != b' ');
        return after_spaces.is_none_or(|&byte| ends_a_cell(byte, delimiter));
    }
    false
}

fn ends_a_cell(byte: u8, delimiter: u8) -> bool {
    byte == delimiter || byte == b'\n'
}

kinds! {
    enum DelimitedRefusal {
        NotATable => {
            en: "it cannot be read as a table",
            zh: "无法把它作为表格读取",
        }
        WrongCellCount { place: Place, cells: usize, width: usize, delimiter: String } => {
            en: "{place} has {cells} cells but the header has {width}; put quotes around text that holds a \
                 '{delimiter}' or a line break, and keep the separators of empty cells",
            en_if_one: (
                cells,
                "{place} has {cells} cell but the header has {width}; put quotes around text that holds a \
                 '{delimiter}' or a line break, and keep the separators of empty cells"
            ),
            zh: "{place}有 {cells} 个单元格，而表头有 {width} 个；含有“{delimiter}”或换行的文本请加英文双引号，\
                 空单元格的分隔符也要保留",
        }
        TooManyCells { place: Place, cells: usize, columns: usize } => {
            en: "the row that begins at {place} has more than {cells} cells, and a table may have {columns} columns; \
                 remove the columns that are not needed, the empty ones too",
            zh: "从{place}开始的一行超过 {cells} 个单元格，而表格最多只能有 {columns} 列；请删除不需要的列，包括空列",
        }
        RowTooLong { place: Place, mebibytes: usize } => {
            en: "the row that begins at {place} is longer than {mebibytes} MiB; shorten it",
            zh: "从{place}开始的一行超过 {mebibytes} MiB；请缩短",
        }
        UnclosedQuote => {
            en: "a cell opens with a quote that does not close it; close it, and double any quote inside",
            zh: "有一个单元格以引号开头，却没有以引号结束；请补上引号，并把其中的每个引号写成两个",
        }
    }
}
