//! A rater's share of a study as a blind workbook, for a hospital where no server can be reached.

use rust_xlsxwriter::{
    DataValidation, DataValidationRule, DocProperties, Format, FormatAlign, FormatBorder, Workbook, Worksheet,
};

use super::form::{self, Question};
use super::ratings::Latest;
use super::study::{Blinded, Study};
use crate::domain::notice::Result;
use crate::domain::rubric::RubricKind;
use crate::output::export::fitted;
use crate::output::strings::Strings;

const TEXT_WIDTH: u16 = 55;
const TEXT_COLUMNS: [&str; 5] = ["x_description", "conversation", "question", "x_reference", "answer"];
/// Excel's tallest row, in points.
const TALLEST: f64 = 409.0;

/// Under criteria or key points, an answer has a row for each. `latest` fills in what the rater has said already.
pub fn workbook(study: &Study, rater: usize, blinded: &[Blinded], latest: &Latest, t: &Strings) -> Result<Vec<u8>> {
    let (mut workbook, own) = (Workbook::new(), &study.raters[rater]);
    workbook.set_properties(&DocProperties::new().set_title(&own.name));
    let text = Format::new().set_text_wrap().set_align(FormatAlign::Top).set_border(FormatBorder::Hair);
    let (title, input) =
        (text.clone().set_bold().set_background_color(0xe8edf3), text.clone().set_background_color(0xfff8e1));
    let has_points = study.rubric.kind != RubricKind::Dimensions;
    let first = form::questions(&study.rubric, &blinded[own.order[0]], t);
    let scored: Vec<&str> = if has_points {
        vec![t.get("point"), t.get("sheet_finding")]
    } else {
        first.iter().map(|it| &*it.title).collect()
    };
    let flags = ["sheet_harm", "sheet_wrong_reference", "sheet_comment"].map(|key| t.get(key));
    let titles: Vec<&str> =
        [t.get("sheet_id")].into_iter().chain(TEXT_COLUMNS.map(|key| t.get(key))).chain(scored).chain(flags).collect();
    let (start, end) = (1 + TEXT_COLUMNS.len() as u16, titles.len() as u16 - 1);

    let sheet = workbook.add_worksheet().set_name(t.get("sheet_ratings"))?.set_freeze_panes(1, 0)?;
    sheet.write_row_with_format(0, 0, titles, &title)?.set_column_range_width(0, end, 15)?;
    sheet.set_column_range_width(1, start - u16::from(!has_points), TEXT_WIDTH)?.set_column_width(end, 40)?;
    let mut row = 0;
    for &answer in &own.order {
        let (shown, rating) = (&blinded[answer], latest.get(&(rater, answer)).cloned().unwrap_or_default());
        let history: Vec<String> =
            shown.history.iter().map(|it| format!("[{}] {}", t.term("x_role", it.role.as_str()), it.content)).collect();
        let texts = [
            &*shown.description,
            &history.join("\n\n"),
            &shown.question,
            shown.reference.as_deref().unwrap_or_default(),
            &shown.answer,
        ];
        let questions = form::questions(&study.rubric, shown, t);
        for (at, asked) in questions.chunks(if has_points { 1 } else { questions.len() }).enumerate() {
            row += 1;
            let id = own.row_id(answer) + &if has_points { format!("-{}", asked[0].name) } else { String::new() };
            sheet
                .write_with_format(row, 0, id, &text)?
                .write_row_with_format(row, 1, texts.map(fitted), &text)?
                .set_row_height(row, height(&texts))?;
            if has_points {
                sheet.write_with_format(row, start, fitted(&asked[0].title), &text)?;
            }
            for (column, question) in (start + u16::from(has_points)..).zip(asked) {
                write_answer(sheet, (row, column), question, rating.scores.get(&question.name).copied(), &input)?;
            }
            let flag = |is_set: bool| if is_set && at == 0 { t.get("sheet_yes") } else { "" };
            let remarks = [flag(rating.harm), flag(rating.wrong_reference), if at == 0 { &rating.comment } else { "" }];
            sheet.write_row_with_format(row, end - 2, remarks, &input)?;
        }
    }
    for (column, question) in (start + u16::from(has_points)..end - 2).zip(&first) {
        sheet.add_data_validation(1, column, row, column, &validation(question)?)?;
    }
    sheet.add_data_validation(
        1,
        end - 2,
        row,
        end - 1,
        &DataValidation::new().allow_list_strings(&[t.get("sheet_yes"), t.get("sheet_no")])?,
    )?;
    sheet.autofilter(0, 0, row, end)?;

    let guide =
        workbook.add_worksheet().set_name(t.get("sheet_guide"))?.set_column_width(0, 18)?.set_column_width(1, 100)?;
    let mut lines = vec![(String::new(), t.get("sheet_how"), &text)];
    for question in first.iter().filter(|_| !has_points) {
        lines.push((format!("· {}", question.title), &question.description, &title));
        lines.extend(question.choices.iter().map(|choice| (choice.label.clone(), &*choice.text, &text)));
    }
    (0..).zip(lines).try_for_each(|(row, (name, words, format))| {
        guide.write_row_with_format(row, 0, [&name, words], format).map(drop)
    })?;
    Ok(workbook.save_to_buffer()?)
}

fn write_answer(
    sheet: &mut Worksheet,
    (row, column): (u32, u16),
    question: &Question,
    value: Option<f64>,
    format: &Format,
) -> Result<()> {
    match (value, question.choices.iter().find(|it| Some(it.value) == value && question.dimension.is_none())) {
        (_, Some(choice)) => sheet.write_with_format(row, column, &choice.label, format),
        (Some(score), None) => sheet.write_with_format(row, column, score, format),
        (None, None) => sheet.write_blank(row, column, format),
    }?;
    Ok(())
}

fn validation(question: &Question) -> Result<DataValidation> {
    Ok(match &question.dimension {
        Some(it) if question.choices.is_empty() => {
            DataValidation::new().allow_decimal_number(DataValidationRule::Between(it.min.into(), it.max.into()))
        }
        _ => DataValidation::new()
            .allow_list_strings(&question.choices.iter().map(|it| &*it.label).collect::<Vec<_>>())?,
    })
}

/// Enough for the longest text, as far as Excel allows.
fn height(texts: &[&str]) -> f64 {
    let width = |line: &str| line.chars().map(|c| if c.is_ascii() { 1 } else { 2 }).sum::<usize>();
    let lines =
        texts.iter().map(|text| text.lines().map(|line| width(line) / usize::from(TEXT_WIDTH) + 1).sum::<usize>());
    (15.0 * lines.max().unwrap_or(1).max(1) as f64).min(TALLEST)
}
