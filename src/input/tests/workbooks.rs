//! Workbooks, as people lay them out.

use rust_xlsxwriter::{Format, Workbook};

use super::support::{ROWS_OF_CSV, assert_refused, assert_rows, refusal_with_three_columns};

const LAST_ROW: u32 = 1_048_575;
const LAST_COLUMN: u16 = 16_383;

#[test]
fn a_workbook_is_read_past_its_notes_and_title() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "填写说明").unwrap();
    let worksheet = workbook.add_worksheet();
    worksheet.write(0, 0, "题目表").unwrap();
    worksheet.write_row(2, 1, ["编号", "问题"]).unwrap();
    for ((id, question), row) in ROWS_OF_CSV.into_iter().zip([3, 5]) {
        worksheet.write(row, 1, id.parse::<f64>().unwrap()).unwrap();
        worksheet.write(row, 2, question).unwrap();
    }
    assert_rows(workbook.save_to_buffer().unwrap(), &ROWS_OF_CSV);
}

#[test]
fn a_merged_cell_holds_for_each_of_its_rows() {
    let mut workbook = Workbook::new();
    let worksheet = workbook.add_worksheet();
    worksheet.merge_range(0, 0, 0, 1, "题目表", &Format::new()).unwrap();
    worksheet.write_row(1, 0, ["编号", "问题"]).unwrap();
    worksheet.merge_range(2, 0, 3, 0, "7", &Format::new()).unwrap();
    worksheet.write(4, 0, 8).unwrap();
    worksheet.write_column(2, 1, ["甲", "乙", "丙"]).unwrap();
    assert_rows(workbook.save_to_buffer().unwrap(), &[("7", "甲"), ("7", "乙"), ("8", "丙")]);
}

#[test]
fn the_lower_storey_of_a_header_names_the_columns() {
    let mut workbook = Workbook::new();
    let worksheet = workbook.add_worksheet();
    worksheet.merge_range(0, 0, 1, 0, "编号", &Format::new()).unwrap();
    worksheet.merge_range(0, 1, 0, 2, "问题", &Format::new()).unwrap();
    worksheet.write_row(1, 1, ["出处", "question"]).unwrap();
    worksheet.write_row(2, 0, ["1", "教材", "甲"]).unwrap();
    assert_rows(workbook.save_to_buffer().unwrap(), &[("1", "甲")]);
}

#[test]
fn a_worksheet_that_lacks_a_column_is_not_passed_over() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_row_matrix(0, 0, [["id", "question", "model"], ["1", "a", "m"]]).unwrap();
    workbook.add_worksheet().write_row_matrix(0, 0, [["id", "question"], ["2", "b"]]).unwrap();
    let message = refusal_with_three_columns(workbook.save_to_buffer().unwrap());
    assert!(message.contains("sheet Sheet2 has only some of the columns"), "{message}");
}

#[test]
fn the_size_that_a_worksheet_declares_costs_nothing() {
    let mut workbook = Workbook::new();
    let worksheet = workbook.add_worksheet();
    worksheet.write_row(0, 0, ["id", "question"]).unwrap();
    worksheet.write_row(LAST_ROW, 0, ["1", "a"]).unwrap();
    worksheet.write_blank(LAST_ROW, LAST_COLUMN, &Format::new().set_bold()).unwrap();
    assert_rows(workbook.save_to_buffer().unwrap(), &[("1", "a")]);
    workbook.worksheet_from_index(0).unwrap().write(5, 2000, "x").unwrap();
    assert_refused(workbook.save_to_buffer().unwrap(), "row 6 has a cell beyond column 2000");
}

#[test]
fn a_small_workbook_cannot_fill_the_memory() {
    let filled_column = |column: u16, text: &str, rows: usize| {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().write_column(0, column, vec![text; rows]).unwrap();
        workbook.save_to_buffer().unwrap()
    };
    // 2,100 rows of 32,000 bytes are just over 64 MiB, and so are 1,400 rows of 2,000 empty strings.
    assert_refused(filled_column(0, &"q".repeat(32_000), 2100), "more than 200 times its size");
    assert_refused(filled_column(1999, "q", 1400), "more than 200 times its size");
}
