//! Rows from Excel workbooks.

use std::io::{self, Cursor, Read};
use std::ops::Range;

use calamine::{Data, Dimensions, Reader, Xlsx};
use zip::ZipArchive;

use super::limits::{MOST_COLUMNS, Room, without_panic};
use super::row::{Known, Place, Row};
use super::table::{HEADER_WITHIN, Header, no_header};
use crate::domain::notice::{Context, Result, ensure};

const OLD_OR_ENCRYPTED: [u8; 4] = [0xd0, 0xcf, 0x11, 0xe0];
const DAMAGED: &str = "it is a damaged ZIP or XLSX file; save it again";

struct Sheet {
    name: String,
    /// The rows that hold anything, and their numbers.
    rows: Vec<Vec<String>>,
    numbers: Vec<usize>,
    merged: Vec<Dimensions>,
}

impl Sheet {
    /// The positions of the rows below a merged cell's first that it covers.
    fn under(&self, merged: &Dimensions) -> Range<usize> {
        let after = |row: u32| self.numbers.partition_point(|&number| number <= row as usize + 1);
        after(merged.start.0)..after(merged.end.0)
    }

    /// A merged cell holds for each of its rows. It is not spread sideways, which would make a row of a footnote.
    fn fill_merged(&mut self, room: &mut Room) -> Result<()> {
        for merged in self.merged.clone() {
            let (top, column) = (self.numbers.binary_search(&(merged.start.0 as usize + 1)), merged.start.1 as usize);
            let Some(text) = top.ok().and_then(|top| self.rows[top].get(column).cloned()) else { continue };
            for position in self.under(&merged) {
                put(&mut self.rows[position], column, text.clone(), room)?;
            }
        }
        Ok(())
    }

    /// Where a header has two storeys, as with 评分 above the dimensions, the lower one names the columns.
    fn header(&self, known: Known) -> Option<Header> {
        let header = Header::find(&self.rows[..self.rows.len().min(HEADER_WITHIN)], known)?;
        let from_header = |merged: &&Dimensions| merged.start.0 as usize + 1 == self.numbers[header.position];
        let lowest = self.merged.iter().filter(from_header).filter_map(|merged| self.under(merged).next_back()).min();
        let lower = lowest.map(|position| Header::at(position, &self.rows[position], known));
        Some(lower.filter(|lower| lower.matches > 0 && 2 * lower.matches >= header.matches).unwrap_or(header))
    }
}

pub fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(&OLD_OR_ENCRYPTED)
}

/// Reads every sheet that has the best header, so that notes are passed over and no sheet of data is.
pub fn read(bytes: &[u8], known: Known, visit: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()> {
    let sheets: Vec<_> = sheets(bytes)?.into_iter().map(|sheet| (sheet.header(known), sheet)).collect();
    let Some(best) = sheets.iter().filter_map(|(header, _)| Some(header.as_ref()?.matches)).max() else {
        let first = sheets.iter().find_map(|(_, sheet)| sheet.rows.first());
        return Err(no_header(known, &first.map(|cells| cells.join(" ")).unwrap_or_default()));
    };
    for (header, sheet) in &sheets {
        let Some(header) = header.as_ref().filter(|header| 2 * header.matches > best) else { continue };
        ensure!(
            header.matches == best || header.position + 1 == sheet.rows.len(),
            "sheet {} has only some of the columns of another sheet; give them one header, or a file each",
            sheet.name
        );
        for (cells, &number) in sheet.rows.iter().zip(&sheet.numbers).skip(header.position + 1) {
            if let Some(row) = header.row(Place::SheetRow(&sheet.name, number), cells.iter().map(String::as_str))? {
                visit(&row)?;
            }
        }
    }
    Ok(())
}

/// The first sheet's rows, for a list that has no header.
pub fn all_rows(bytes: &[u8]) -> Result<Vec<Vec<String>>> {
    Ok(sheets(bytes)?.into_iter().next().context("it has no sheet")?.rows)
}

fn sheets(bytes: &[u8]) -> Result<Vec<Sheet>> {
    ensure!(!bytes.starts_with(&OLD_OR_ENCRYPTED), "it is an old .xls file or has a password; save it as plain XLSX");
    without_panic(DAMAGED, || {
        check_expansion(bytes)?;
        let mut workbook =
            Xlsx::new(Cursor::new(bytes)).context("it is not a readable XLSX workbook; save it again")?;
        // Cells share their texts, so they can hold far more than the unpacked archive does.
        let mut room = Room::for_packed(bytes.len());
        let names = workbook.sheet_names();
        let read = |name: &String| read_sheet(&mut workbook, name, &mut room).with_context(|| format!("sheet {name}"));
        names.iter().map(read).collect()
    })
}

/// Cell by cell, because calamine's ranges are dense: one cell in the far corner would take gigabytes.
fn read_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str, room: &mut Room) -> Result<Sheet> {
    let mut sheet = Sheet { name: name.to_owned(), rows: Vec::new(), numbers: Vec::new(), merged: Vec::new() };
    let mut cells = match workbook.worksheet_cells_reader(name) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(sheet),
        cells => cells.context(DAMAGED)?,
    };
    while let Some(cell) = cells.next_cell().context(DAMAGED)? {
        let (number, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
        let text = match Data::from(cell.get_value().clone()) {
            Data::Empty => continue,
            // Its day number would pass for a score or an id.
            Data::DateTime(date) => {
                let (year, month, day, ..) = date.to_ymd_hms_milli();
                format!("{year}-{month:02}-{day:02}")
            }
            value => value.to_string(),
        };
        ensure!(column < MOST_COLUMNS, "row {number} has a cell beyond column {MOST_COLUMNS}; delete it");
        ensure!(sheet.numbers.last() <= Some(&number), DAMAGED);
        if sheet.numbers.last() != Some(&number) {
            sheet.numbers.push(number);
            sheet.rows.push(Vec::new());
        }
        if let Some(row) = sheet.rows.last_mut() {
            put(row, column, text, room)?;
        }
    }
    drop(cells);
    sheet.merged = workbook.merge_cells_by_sheet_name(name).context(DAMAGED)?;
    sheet.fill_merged(room)?;
    Ok(sheet)
}

fn put(row: &mut Vec<String>, column: usize, text: String, room: &mut Room) -> Result<()> {
    let added = column.saturating_sub(row.len()) + 1;
    room.spend((text.len() + added * size_of::<String>()) as u64)?;
    row.resize(row.len().max(column + 1), String::new());
    row[column] = text;
    Ok(())
}

/// Unpacks into nothing, since the sizes that an archive declares can be false.
fn check_expansion(bytes: &[u8]) -> Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
    let mut room = Room::for_packed(bytes.len());
    for index in 0..archive.len() {
        let entry = archive.by_index(index).context(DAMAGED)?;
        let size = entry.size();
        room.spend(size)?;
        ensure!(io::copy(&mut entry.take(size + 1), &mut io::sink()).context(DAMAGED)? == size, DAMAGED);
    }
    Ok(())
}
