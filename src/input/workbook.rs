//! Rows from Excel workbooks.

use std::io::{self, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, Reader, Xlsx};
use zip::ZipArchive;

use super::LARGEST_FILE;
use super::row::{Known, Place, Row};
use super::table::{HEADER_WITHIN, Header, no_header};

const OLD_OR_ENCRYPTED: [u8; 4] = [0xd0, 0xcf, 0x11, 0xe0];
const WIDEST: usize = 2000;

struct Sheet {
    name: String,
    /// The rows that hold anything, and their numbers.
    rows: Vec<Vec<String>>,
    numbers: Vec<usize>,
}

pub fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(&OLD_OR_ENCRYPTED)
}

/// Reads every sheet that has the best header, so that notes are passed over and no sheet of data is.
pub fn read(bytes: &[u8], known: Known, visit: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()> {
    let mut workbook = open(bytes)?;
    let mut sheets = Vec::new();
    for name in workbook.sheet_names() {
        let sheet = read_sheet(&mut workbook, &name).with_context(|| format!("sheet {name}"))?;
        sheets.push((Header::find(&sheet.rows[..sheet.rows.len().min(HEADER_WITHIN)], known), sheet));
    }
    let Some(best) = sheets.iter().filter_map(|(header, _)| Some(header.as_ref()?.matches)).max() else {
        let first = sheets.iter().find_map(|(_, sheet)| sheet.rows.first());
        return Err(no_header(known, &first.map(|cells| cells.join(" ")).unwrap_or_default()));
    };
    for (header, sheet) in &sheets {
        let Some(header) = header.as_ref().filter(|header| header.matches == best) else { continue };
        for (cells, &number) in sheet.rows.iter().zip(&sheet.numbers).skip(header.position + 1) {
            if let Some(row) = header.row(Place::SheetRow(&sheet.name, number), cells.iter().map(String::as_str)) {
                visit(&row)?;
            }
        }
    }
    Ok(())
}

/// The first sheet's rows, for a list that has no header.
pub fn all_rows(bytes: &[u8]) -> Result<Vec<Vec<String>>> {
    let mut workbook = open(bytes)?;
    let name = workbook.sheet_names().into_iter().next().context("it has no sheet")?;
    Ok(read_sheet(&mut workbook, &name)?.rows)
}

fn open(bytes: &[u8]) -> Result<Xlsx<Cursor<&[u8]>>> {
    ensure!(!bytes.starts_with(&OLD_OR_ENCRYPTED), "it is an old .xls file or has a password; save it as plain XLSX");
    check_expansion(bytes)?;
    Xlsx::new(Cursor::new(bytes)).context("it is not a readable XLSX workbook; save it again")
}

/// Cell by cell, because calamine's ranges are dense: one cell in the far corner would take gigabytes.
fn read_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Sheet> {
    let mut sheet = Sheet { name: name.to_owned(), rows: Vec::new(), numbers: Vec::new() };
    let mut cells = match workbook.worksheet_cells_reader(name) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(sheet),
        cells => cells?,
    };
    while let Some(cell) = cells.next_cell()? {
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
        ensure!(column < WIDEST, "row {number} has a cell beyond column {WIDEST}; delete it");
        if sheet.numbers.last() != Some(&number) {
            sheet.numbers.push(number);
            sheet.rows.push(Vec::new());
        }
        if let Some(row) = sheet.rows.last_mut() {
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text;
        }
    }
    Ok(sheet)
}

/// Unpacks into nothing, since the sizes that an archive declares can be false.
fn check_expansion(bytes: &[u8]) -> Result<()> {
    let damaged = "it is a damaged ZIP or XLSX file; save it again";
    let mut archive = ZipArchive::new(Cursor::new(bytes)).context(damaged)?;
    let mut room = LARGEST_FILE.min((bytes.len() as u64 * 200).max(64 << 20));
    for index in 0..archive.len() {
        let entry = archive.by_index(index).context(damaged)?;
        match room.checked_sub(io::copy(&mut entry.take(room + 1), &mut io::sink()).context(damaged)?) {
            Some(left) => room = left,
            None => bail!("it unpacks to more than 200 times its size or 2 GiB; save it as CSV"),
        }
    }
    Ok(())
}
