//! Rows from Excel workbooks.

use std::io::{self, Cursor, Read, Write};

use calamine::{Data, Reader, Xlsx, XlsxError};
use zip::ZipArchive;

use super::column::KnownColumns;
use super::header::{HEADER_WITHIN, TableHeader, no_header, too_wide};
use super::limits::{MOST_COLUMNS, MOST_SHEETS, UnpackingRoom};
use super::panics::without_panic;
use super::place::{Place, WorksheetName};
use super::row::VisitRow;
use super::worksheet::Worksheet;
use super::{archive, form_header, memory};
use crate::domain::notice::{Context, Refusal, Result, ensure, kinds};

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const OLD_OR_ENCRYPTED_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";
const WORKSHEETS: &str = "xl/worksheets/";
/// What calamine keeps for a tag of the shared texts or the styles, in a list that grows by doubling.
const BYTES_PER_TAG: u64 = 64;
const DAMAGED: WorkbookRefusal = WorkbookRefusal::Damaged;

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_MAGIC) || bytes.starts_with(OLD_OR_ENCRYPTED_MAGIC)
}

/// Reads every worksheet that has the best header, so that notes are passed over and no worksheet of data is.
pub fn read(bytes: &[u8], known: KnownColumns, visit: VisitRow) -> Result<()> {
    let worksheets = worksheets(bytes)?;
    let headers: Vec<Option<TableHeader>> = worksheets.iter().map(|worksheet| worksheet.header(known)).collect();
    let Some(most_matches) = headers.iter().flatten().map(|header| header.matches).max() else {
        return Err(no_header_in(&worksheets, known));
    };
    for (worksheet, header) in worksheets.iter().zip(&headers) {
        let Some(header) = header else { continue };
        let holds_notes = 2 * header.matches <= most_matches;
        if holds_notes {
            continue;
        }
        let first_position = header.position + 1;
        let has_no_rows = first_position == worksheet.rows.len();
        ensure!(
            header.matches == most_matches || has_no_rows,
            WorkbookRefusal::LacksSomeColumns { worksheet: worksheet.name.clone() }
        );
        visit_rows(worksheet, header, visit)?;
    }
    Ok(())
}

/// Reads every worksheet that has a header. People's forms differ from sheet to sheet, so the caller sorts them.
pub fn read_forms(bytes: &[u8], known: KnownColumns, visit: VisitRow) -> Result<()> {
    let worksheets = worksheets(bytes)?;
    let mut has_a_header = false;
    for worksheet in &worksheets {
        let top_rows = &worksheet.rows[..worksheet.rows.len().min(HEADER_WITHIN)];
        if let Some(header) = form_header::find(top_rows, known) {
            has_a_header = true;
            visit_rows(worksheet, &header, visit)?;
        }
    }
    if has_a_header { Ok(()) } else { Err(no_header_in(&worksheets, known)) }
}

fn visit_rows(worksheet: &Worksheet, header: &TableHeader, visit: VisitRow) -> Result<()> {
    for (cells, &number) in worksheet.rows.iter().zip(&worksheet.row_numbers).skip(header.position + 1) {
        let place = Place::WorksheetRow { worksheet: worksheet.name.clone(), row: number };
        if let Some(row) = header.row(place, cells.iter().map(String::as_str))? {
            visit(row)?;
        }
    }
    Ok(())
}

fn no_header_in(worksheets: &[Worksheet], known: KnownColumns) -> Refusal {
    let first_row = worksheets.iter().find_map(|worksheet| worksheet.rows.first());
    no_header(known, &first_row.map(|cells| cells.join(" ")).unwrap_or_default())
}

/// A worksheet that holds anything.
pub struct FilledSheet {
    pub name: String,
    pub rows: Vec<Vec<String>>,
}

pub fn filled_sheets(bytes: &[u8]) -> Result<Vec<FilledSheet>> {
    let filled = worksheets(bytes)?.into_iter().filter(|worksheet| !worksheet.rows.is_empty());
    Ok(filled.map(|worksheet| FilledSheet { name: worksheet.name.as_str().to_owned(), rows: worksheet.rows }).collect())
}

/// The first worksheet's rows, for a list that has no header.
pub fn rows_without_header(bytes: &[u8]) -> Result<Vec<Vec<String>>> {
    let first = worksheets(bytes)?.into_iter().next().context(WorkbookRefusal::NoWorksheet)?;
    Ok(first.rows)
}

fn worksheets(bytes: &[u8]) -> Result<Vec<Worksheet>> {
    ensure!(!bytes.starts_with(OLD_OR_ENCRYPTED_MAGIC), WorkbookRefusal::OldOrEncrypted);
    without_panic(DAMAGED, || {
        check_expansion(bytes)?;
        let mut workbook = Xlsx::new(Cursor::new(bytes)).context(WorkbookRefusal::NotXlsx)?;
        // Cells share their texts, so they can hold far more than the unpacked archive does.
        let mut room = UnpackingRoom::for_packed(bytes.len());
        let mut worksheets = Vec::new();
        let names = workbook.sheet_names();
        ensure!(names.len() <= MOST_SHEETS, WorkbookRefusal::TooManySheets { most: MOST_SHEETS });
        for name in names {
            let place = Place::Worksheet { worksheet: WorksheetName::new(&name) };
            worksheets.push(read_worksheet(&mut workbook, &name, &mut room).context(place)?);
        }
        Ok(worksheets)
    })
}

/// Reads cell by cell, because calamine's ranges are dense: one cell in the far corner would take gigabytes.
fn read_worksheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str, room: &mut UnpackingRoom) -> Result<Worksheet> {
    let mut worksheet = Worksheet::new(WorksheetName::new(name));
    let mut cells = match workbook.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(worksheet),
        cells => cells.context(DAMAGED)?,
    };
    while let Some(cell) = cells.next_cell().context(DAMAGED)? {
        let Some(text) = text_of(Data::from(cell.get_value().clone())) else { continue };
        let (row_index, column) = cell.get_position();
        let row = row_index as usize + 1;
        let column = column as usize;
        if column >= MOST_COLUMNS {
            return Err(too_wide(Place::Row { row }));
        }
        let is_in_order = worksheet.row_numbers.last().is_none_or(|&last| last <= row);
        ensure!(is_in_order, DAMAGED);
        worksheet.push_cell(row, column, text, room)?;
    }
    drop(cells);
    let merged_areas = workbook.merge_cells_by_sheet_name(name).context(DAMAGED)?;
    worksheet.merge_cells(&merged_areas, room)?;
    Ok(worksheet)
}

fn text_of(value: Data) -> Option<String> {
    match value {
        Data::Empty => None,
        // A date's day number would pass for a score or an id.
        Data::DateTime(date) => {
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            Some(format!("{year}-{month:02}-{day:02}"))
        }
        value => Some(value.to_string()),
    }
}

/// Unpacks into nothing, since the sizes that an archive declares can be false.
fn check_expansion(bytes: &[u8]) -> Result<()> {
    archive::check_file_count(bytes)?;
    let mut archive = ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
    let mut room = UnpackingRoom::for_packed(bytes.len());
    let mut bytes_kept = 0;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).context(DAMAGED)?;
        let is_a_worksheet = entry.name_raw().starts_with(WORKSHEETS.as_bytes());
        let declared_size = entry.size();
        room.spend(declared_size)?;
        // A part may be one long text, which is held both as XML and as a cell.
        memory::ensure_room_for(2 * declared_size)?;
        let mut counter = TagCounter::default();
        let real_size = io::copy(&mut entry.take(declared_size + 1), &mut counter).context(DAMAGED)?;
        ensure!(real_size == declared_size, DAMAGED);
        // A worksheet is streamed, and the other parts are loaded whole.
        if !is_a_worksheet {
            bytes_kept += real_size + counter.tags * BYTES_PER_TAG;
        }
    }
    memory::ensure_room_for(bytes_kept)
}

#[derive(Default)]
struct TagCounter {
    tags: u64,
}

impl Write for TagCounter {
    fn write(&mut self, xml: &[u8]) -> io::Result<usize> {
        self.tags += memchr::memchr_iter(b'<', xml).count() as u64;
        Ok(xml.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

kinds! {
    enum WorkbookRefusal {
        Damaged => {
            en: "it is a damaged ZIP or XLSX file; save it again",
            zh: "这个 ZIP 或 XLSX 文件已损坏；请重新保存",
        }
        OldOrEncrypted => {
            en: "it is an old .xls file or has a password; save it as plain XLSX",
            zh: "它是旧版 .xls 文件，或设有密码；请另存为不加密的 XLSX",
        }
        NotXlsx => {
            en: "it is not a readable XLSX workbook; save it again",
            zh: "它不是可读取的 XLSX 工作簿；请重新保存",
        }
        TooManySheets { most: usize } => {
            en: "it has more than {most} sheets; split it",
            zh: "它的工作表超过 {most} 个；请拆分",
        }
        NoWorksheet => {
            en: "it has no sheet",
            zh: "它没有工作表",
        }
        LacksSomeColumns { worksheet: WorksheetName } => {
            en: "sheet {worksheet} has only some of the columns of another sheet; give them one header, or a file each",
            zh: "工作表 {worksheet} 只有另一个工作表的部分列；请统一表头，或各存为一个文件",
        }
    }
}
