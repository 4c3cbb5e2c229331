use rust_xlsxwriter::{Format, Workbook};

use super::*;

fn pairs(expected: &[(&str, &str)]) -> Result<Vec<(String, String)>, String> {
    Ok(expected.iter().map(|&(id, question)| (id.into(), question.into())).collect())
}

#[test]
fn a_merged_cell_holds_for_each_of_its_rows() {
    let (mut workbook, plain) = (Workbook::new(), Format::new());
    let sheet = workbook.add_worksheet();
    sheet.merge_range(0, 0, 0, 1, "题目表", &plain).unwrap().write_row(1, 0, ["编号", "问题"]).unwrap();
    sheet.merge_range(2, 0, 3, 0, "7", &plain).unwrap().write(4, 0, 8).unwrap();
    sheet.write_column(2, 1, ["甲", "乙", "丙"]).unwrap();
    assert_eq!(rows(workbook.save_to_buffer().unwrap()), pairs(&[("7", "甲"), ("7", "乙"), ("8", "丙")]));
}

#[test]
fn the_lower_storey_of_a_header_names_the_columns() {
    let (mut workbook, plain) = (Workbook::new(), Format::new());
    let sheet = workbook.add_worksheet();
    sheet.merge_range(0, 0, 1, 0, "编号", &plain).unwrap().merge_range(0, 1, 0, 2, "问题", &plain).unwrap();
    sheet.write_row(1, 1, ["出处", "question"]).unwrap().write_row(2, 0, ["1", "教材", "甲"]).unwrap();
    assert_eq!(rows(workbook.save_to_buffer().unwrap()), pairs(&[("1", "甲")]));
}

#[test]
fn a_sheet_that_lacks_a_column_is_not_passed_over() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_row_matrix(0, 0, [["id", "question", "model"], ["1", "a", "m"]]).unwrap();
    workbook.add_worksheet().write_row_matrix(0, 0, [["id", "question"], ["2", "b"]]).unwrap();
    let file = InputFile::from_bytes("f", workbook.save_to_buffer().unwrap());
    let error = file.for_each_row(&[&ID, &QUESTION, &columns::MODEL], |_| Ok(())).unwrap_err();
    assert!(format!("{error:#}").contains("sheet Sheet2 has only some of the columns"), "{error:#}");
}

#[test]
fn the_size_that_a_sheet_declares_costs_nothing() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["id", "question"]).unwrap().write_row(1_048_575, 0, ["1", "a"]).unwrap();
    sheet.write_blank(1_048_575, 16_383, &Format::new().set_bold()).unwrap();
    assert_eq!(rows(workbook.save_to_buffer().unwrap()), pairs(&[("1", "a")]));
    workbook.worksheet_from_index(0).unwrap().write(5, 2000, "x").unwrap();
    assert_refused(workbook.save_to_buffer().unwrap(), "row 6 has a cell beyond column 2000");
}

#[test]
fn a_small_workbook_cannot_fill_the_memory() {
    // 2,100 rows of 32,000 bytes are just over 64 MiB, and so are 1,400 rows of 2,000 empty strings.
    for (column, text, count) in [(0, "q".repeat(32_000), 2100), (1999, "q".to_owned(), 1400)] {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().write_column(0, column, std::iter::repeat_n(&text, count)).unwrap();
        assert_refused(workbook.save_to_buffer().unwrap(), "more than 200 times its size");
    }
}
