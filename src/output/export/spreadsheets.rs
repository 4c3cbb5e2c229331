//! Writes exported tables as CSV and XLSX.

use std::borrow::Cow;

use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};
use serde_json::Value;

use super::consultation_sheet::holds_prose;
use super::tables::ExportedTable;
use crate::domain::notice::{Context, Refusal, Result, kinds};
use crate::text::characters::{half_width, in_stored_order};

/// Excel knows UTF-8 by this mark.
const BYTE_ORDER_MARK: &str = "\u{feff}";
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// A cell of Excel holds this many UTF-16 units, with room to spare for `CUT_REMARK`.
const LONGEST_CELL: usize = 32_700;
const CUT_REMARK: &str = "… [cut to fit; items.jsonl has it whole]";

const PROSE_COLUMNS: [&str; 10] =
    ["context", "上下文", "quotation", "explanation", "point", "question", "reference", "answer", "reason", "text"];
const PROSE_WIDTH: u16 = 60;
const USUAL_WIDTH: u16 = 14;

pub fn csv(table: &ExportedTable) -> Result<Vec<u8>> {
    let start = BYTE_ORDER_MARK.as_bytes().to_vec();
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(start);
    let titles = table.columns.iter().map(|name| never_a_formula(name.into()));
    writer.write_record(titles).map_err(Refusal::from_defect)?;
    for row in &table.rows {
        writer.write_record(row.iter().map(csv_field)).map_err(Refusal::from_defect)?;
    }
    writer.into_inner().map_err(Refusal::from_defect)
}

fn csv_field(value: &Value) -> String {
    if value.is_number() { value.to_string() } else { never_a_formula(text_of(value)) }
}

/// Puts an apostrophe before text that Excel would run as a formula.
fn never_a_formula(text: Cow<str>) -> String {
    let first_visible = text.trim_start().chars().next().map(half_width);
    let is_a_formula = first_visible.is_some_and(|character| FORMULA_STARTS.contains(&character));
    if is_a_formula || text.starts_with(['\t', '\r']) { format!("'{text}") } else { text.into_owned() }
}

fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

pub fn xlsx(tables: &[ExportedTable]) -> Result<Vec<u8>> {
    let mut workbook = Workbook::new();
    for table in tables {
        let worksheet = workbook.add_worksheet().set_name(table.name).map_err(Refusal::from_defect)?;
        fill_worksheet(worksheet, table).context(ExportRefusal::TooLargeForExcel)?;
    }
    workbook.save_to_buffer().context(ExportRefusal::TooLargeForExcel)
}

fn fill_worksheet(worksheet: &mut Worksheet, table: &ExportedTable) -> Result<(), XlsxError> {
    worksheet.set_freeze_panes(1, 0)?;
    worksheet.write_row_with_format(0, 0, &table.columns, &Format::new().set_bold())?;
    for (row, values) in (1..).zip(&table.rows) {
        for (column, value) in (0..).zip(values) {
            if let Some(number) = value.as_f64() {
                worksheet.write_number(row, column, number)?;
            } else if let Some(truth) = value.as_bool() {
                worksheet.write_boolean(row, column, truth)?;
            } else if !value.is_null() {
                worksheet.write_string(row, column, cut_to_fit(&text_of(value)))?;
            }
        }
    }
    let last_row = table.rows.len() as u32;
    let last_column = table.columns.len() as u16 - 1;
    worksheet.autofilter(0, 0, last_row, last_column)?;
    for (column, name) in (0..).zip(&table.columns) {
        let width = if PROSE_COLUMNS.contains(&name.as_str()) || holds_prose(name) { PROSE_WIDTH } else { USUAL_WIDTH };
        worksheet.set_column_width(column, width)?;
    }
    Ok(())
}

/// Makes a case's or a model's text fit to be read in a cell.
pub fn fitted(text: &str) -> Cow<'_, str> {
    in_stored_order(cut_to_fit(text))
}

/// Cuts a text that a cell of Excel cannot hold, and says so.
fn cut_to_fit(text: &str) -> Cow<'_, str> {
    let mut units = 0;
    for (offset, character) in text.char_indices() {
        units += character.len_utf16();
        if units > LONGEST_CELL {
            return format!("{}{CUT_REMARK}", &text[..offset]).into();
        }
    }
    text.into()
}

kinds! {
    enum ExportRefusal {
        TooLargeForExcel => {
            en: "the table is too large for Excel; export it as CSV",
            zh: "表格太大，Excel 无法容纳；请导出为 CSV",
        }
    }
}
