//! A rater's share of a study as a blind workbook, for a hospital where no server can be reached.

use rust_xlsxwriter::{
    DataValidation, DataValidationRule, DocProperties, Format, FormatAlign, FormatBorder, Workbook, Worksheet,
    XlsxError,
};

use super::questions::{self, RatingQuestion};
use super::ratings::{LatestRatings, Rating};
use super::returned_sheets::BEFORE_THE_EXPORT;
use super::study::{Assignment, BlindedAnswer, Study};
use crate::domain::claims::numbered_passages;
use crate::domain::notice::{Context, Result, kinds};
use crate::domain::rubric::RubricKind;
use crate::output::export::fitted;
use crate::output::report;
use crate::output::strings::Strings;

/// The keys of the titles of the columns that hold the case and the answer.
const TEXT_TITLES: [&str; 5] = ["x_description", "conversation", "question", "x_reference", "answer"];
const REMARK_TITLES: [&str; 3] = ["sheet_harm", "sheet_wrong_reference", "sheet_comment"];

const TITLE_ROW: u32 = 0;
const FIRST_ANSWER_ROW: u32 = 1;
const ID_COLUMN: u16 = 0;
/// Only a rubric of criteria, key points or claims has this column.
const POINT_COLUMN: u16 = ID_COLUMN + 1;
/// More columns of scores than this would leave no room on a screen for the texts that scroll beside them.
const MOST_SCORES_FROZEN: u16 = 8;

// Widths are in characters, and heights in points.
const USUAL_WIDTH: u16 = 8;
const POINT_WIDTH: u16 = 30;
const TEXT_WIDTH: u16 = 50;
const COMMENT_WIDTH: u16 = 14;
const GUIDE_LABEL_WIDTH: u16 = 18;
const GUIDE_TEXT_WIDTH: u16 = 100;
const LINE_HEIGHT: f64 = 15.0;
/// Excel allows no taller row.
const TALLEST_ROW: f64 = 409.0;
/// The narrow columns' titles wrap.
const TITLE_HEIGHT: f64 = 3.0 * LINE_HEIGHT;

const TITLE_BLUE: u32 = 0xe8edf3;
const INPUT_YELLOW: u32 = 0xfff8e1;

/// One rater's workbook at one time.
#[derive(Clone, Copy)]
pub struct Export {
    pub study_number: u32,
    pub rater: usize,
    /// How many ratings the rater has saved so far. Each row's id carries it, to tell an old sheet from a new one.
    pub saves: usize,
    /// Seconds since 1970.
    pub at: u64,
}

/// Under criteria or key points, an answer has a row for each. `latest` fills in what the rater has said already.
pub fn workbook(
    study: &Study,
    export: Export,
    blinded: &[BlindedAnswer],
    latest: &LatestRatings,
    strings: &Strings,
) -> Result<Vec<u8>> {
    let first_answer = &blinded[study.raters[export.rater].order[0]];
    let first_questions = questions::for_answer(&study.rubric, first_answer, strings);
    let has_points = questions::are_on_points(&study.rubric);
    let has_passages = blinded.iter().any(|answer| !answer.passages.is_empty());
    let texts = TEXT_TITLES.len() as u16 + u16::from(has_passages);
    // Where harm is the question itself, it needs no box among the remarks.
    let remarks = REMARK_TITLES.len() as u16 - u16::from(study.rubric.kind == RubricKind::Safety);
    let columns = if has_points {
        SheetColumns::new(POINT_COLUMN + 1, 1, remarks, texts)
    } else {
        SheetColumns::new(ID_COLUMN + 1, first_questions.len() as u16, remarks, texts)
    };
    let formats = CellFormats::new();
    let writer = SheetWriter {
        study,
        export,
        blinded,
        latest,
        strings,
        first_questions,
        has_points,
        has_passages,
        columns,
        formats,
    };
    writer.workbook().context(WorkbookRefusal::CannotBeMade)
}

struct SheetWriter<'a> {
    study: &'a Study,
    export: Export,
    blinded: &'a [BlindedAnswer],
    latest: &'a LatestRatings,
    strings: &'a Strings,
    /// The questions on the rater's first answer give the titles, the drop-down lists and the guide.
    first_questions: Vec<RatingQuestion>,
    has_points: bool,
    has_passages: bool,
    columns: SheetColumns,
    formats: CellFormats,
}

/// The cells that the rater fills in come first, and stay in sight while the texts scroll beside them.
struct SheetColumns {
    first_score: u16,
    first_remark: u16,
    wrong_reference: u16,
    comment: u16,
    first_text: u16,
    last: u16,
}

impl SheetColumns {
    fn new(first_score: u16, scores: u16, remarks: u16, texts: u16) -> Self {
        let first_remark = first_score + scores;
        let first_text = first_remark + remarks;
        let comment = first_text - 1;
        Self { first_score, first_remark, wrong_reference: comment - 1, comment, first_text, last: comment + texts }
    }

    /// Of a value for each of `REMARK_TITLES`, those that have a column.
    fn remarks_among<'a>(&self, all: [&'a str; 3]) -> Vec<&'a str> {
        all[all.len() - usize::from(self.first_text - self.first_remark)..].to_vec()
    }

    fn frozen(&self) -> u16 {
        if self.first_remark - self.first_score > MOST_SCORES_FROZEN { 0 } else { self.wrong_reference }
    }
}

struct CellFormats {
    text: Format,
    title: Format,
    input: Format,
}

impl CellFormats {
    fn new() -> Self {
        let text = Format::new().set_text_wrap().set_align(FormatAlign::Top).set_border(FormatBorder::Hair);
        Self {
            title: text.clone().set_bold().set_background_color(TITLE_BLUE),
            input: text.clone().set_background_color(INPUT_YELLOW),
            text,
        }
    }
}

impl SheetWriter<'_> {
    fn workbook(&self) -> Result<Vec<u8>, XlsxError> {
        let rater = &self.study.raters[self.export.rater];
        let mut workbook = Workbook::new();
        workbook.set_properties(&DocProperties::new().set_title(&rater.name));

        let sheet = workbook.add_worksheet().set_name(self.strings.get("sheet_ratings"))?;
        self.write_titles(sheet)?;
        let mut next_row = FIRST_ANSWER_ROW;
        for &answer in &rater.order {
            next_row += self.write_answer(sheet, next_row, answer)?;
        }
        let last_row = next_row - 1;
        self.add_validations(sheet, last_row)?;
        sheet.autofilter(TITLE_ROW, ID_COLUMN, last_row, self.columns.last)?;

        self.write_guide(workbook.add_worksheet())?;
        workbook.save_to_buffer()
    }

    fn asks_about_harm(&self) -> bool {
        self.study.rubric.kind == RubricKind::Safety
    }

    fn has_claims(&self) -> bool {
        self.study.rubric.kind == RubricKind::Faithfulness
    }

    fn write_titles(&self, sheet: &mut Worksheet) -> Result<(), XlsxError> {
        let strings = self.strings;
        let mut titles = vec![strings.get("sheet_id")];
        if self.has_points {
            let point = if self.has_claims() { "claim" } else { "point" };
            titles.extend([strings.get(point), strings.get("sheet_finding")]);
        } else {
            titles.extend(self.first_questions.iter().map(|question| question.title.as_str()));
        }
        titles.extend(self.columns.remarks_among(REMARK_TITLES.map(|key| strings.get(key))));
        titles.extend(TEXT_TITLES.map(|key| strings.get(key)));
        if self.has_passages {
            titles.push(strings.get("passages"));
        }

        let columns = &self.columns;
        sheet.set_freeze_panes(FIRST_ANSWER_ROW, columns.frozen())?;
        sheet.write_row_with_format(TITLE_ROW, ID_COLUMN, titles, &self.formats.title)?;
        sheet.set_row_height(TITLE_ROW, TITLE_HEIGHT)?;
        sheet.set_column_range_width(ID_COLUMN, columns.wrong_reference, USUAL_WIDTH)?;
        if self.asks_about_harm() {
            sheet.set_column_width(columns.first_score, COMMENT_WIDTH)?;
        }
        sheet.set_column_width(columns.comment, COMMENT_WIDTH)?;
        sheet.set_column_range_width(columns.first_text, columns.last, TEXT_WIDTH)?;
        if self.has_points {
            sheet.set_column_width(POINT_COLUMN, POINT_WIDTH)?;
        }
        Ok(())
    }

    /// Returns the number of rows that the answer took.
    fn write_answer(&self, sheet: &mut Worksheet, first_row: u32, answer: usize) -> Result<u32, XlsxError> {
        let blinded = &self.blinded[answer];
        let blank = Rating::default();
        let rating = self.latest.get(&Assignment { rater: self.export.rater, answer }).unwrap_or(&blank);
        let own_id = self.study.raters[self.export.rater].row_id(answer);
        let id = format!("{own_id}{BEFORE_THE_EXPORT}{}", self.export.saves);
        let asked = questions::for_answer(&self.study.rubric, blinded, self.strings);

        if !self.has_points {
            self.write_case(sheet, first_row, &id, blinded)?;
            self.write_scores(sheet, first_row, &asked, rating)?;
            self.write_remarks(sheet, first_row, rating)?;
            return Ok(1);
        }
        for (row, question) in (first_row..).zip(&asked) {
            self.write_case(sheet, row, &format!("{id}-{}", question.name), blinded)?;
            sheet.write_with_format(row, POINT_COLUMN, fitted(&question.title), &self.formats.text)?;
            self.write_scores(sheet, row, std::slice::from_ref(question), rating)?;
            // The remarks are on the whole answer, and stand in its first row only.
            self.write_remarks(sheet, row, if row == first_row { rating } else { &blank })?;
        }
        Ok(asked.len() as u32)
    }

    fn write_case(&self, sheet: &mut Worksheet, row: u32, id: &str, blinded: &BlindedAnswer) -> Result<(), XlsxError> {
        let mut history = Vec::new();
        for (position, message) in blinded.history.iter().enumerate() {
            history.push(format!("[{}] {}", blinded.speaker_in_words(position, self.strings), message.content));
        }
        let history = history.join("\n\n");
        let reference = blinded.reference.as_deref().unwrap_or_default();
        let passages = numbered_passages(&blinded.passages);
        let mut texts = vec![blinded.description.as_str(), &history, &blinded.question, reference, &blinded.answer];
        if self.has_passages {
            texts.push(&passages);
        }

        sheet.write_with_format(row, ID_COLUMN, id, &self.formats.text)?;
        sheet.write_row_with_format(
            row,
            self.columns.first_text,
            texts.iter().copied().map(fitted),
            &self.formats.text,
        )?;
        sheet.set_row_height(row, row_height(&texts))?;
        Ok(())
    }

    fn write_scores(
        &self,
        sheet: &mut Worksheet,
        row: u32,
        asked: &[RatingQuestion],
        rating: &Rating,
    ) -> Result<(), XlsxError> {
        let format = &self.formats.input;
        for (column, question) in (self.columns.first_score..).zip(asked) {
            let Some(&score) = rating.scores.get(&question.name) else {
                sheet.write_blank(row, column, format)?;
                continue;
            };
            match question.choices.iter().find(|choice| choice.value == score) {
                Some(choice) if self.has_points || self.asks_about_harm() => {
                    sheet.write_with_format(row, column, &choice.label, format)?
                }
                _ => sheet.write_with_format(row, column, score, format)?,
            };
        }
        Ok(())
    }

    fn write_remarks(&self, sheet: &mut Worksheet, row: u32, rating: &Rating) -> Result<(), XlsxError> {
        let flag = |is_set: bool| if is_set { self.strings.get("sheet_yes") } else { "" };
        let remarks = self.columns.remarks_among([flag(rating.harm), flag(rating.wrong_reference), &rating.comment]);
        sheet.write_row_with_format(row, self.columns.first_remark, remarks, &self.formats.input)?;
        Ok(())
    }

    fn add_validations(&self, sheet: &mut Worksheet, last_row: u32) -> Result<(), XlsxError> {
        let columns = &self.columns;
        for (column, question) in (columns.first_score..columns.first_remark).zip(&self.first_questions) {
            sheet.add_data_validation(FIRST_ANSWER_ROW, column, last_row, column, &score_validation(question)?)?;
        }
        let yes_or_no = [self.strings.get("sheet_yes"), self.strings.get("sheet_no")];
        let flags = DataValidation::new().allow_list_strings(&yes_or_no)?;
        sheet.add_data_validation(FIRST_ANSWER_ROW, columns.first_remark, last_row, columns.wrong_reference, &flags)?;
        Ok(())
    }

    fn write_guide(&self, guide: &mut Worksheet) -> Result<(), XlsxError> {
        guide.set_name(self.strings.get("sheet_guide"))?;
        guide.set_column_width(0, GUIDE_LABEL_WIDTH)?;
        guide.set_column_width(1, GUIDE_TEXT_WIDTH)?;
        let mut row = 0;
        let mut add_line = |label: &str, text: &str, format: &Format| -> Result<(), XlsxError> {
            guide.write_row_with_format(row, 0, [label, text], format)?;
            row += 1;
            Ok(())
        };
        let Export { study_number, rater, saves, at } = self.export;
        let (name, date) = (&self.study.raters[rater].name, report::date(at));
        let origin = self
            .strings
            .fill("sheet_origin", &[("rater", name), ("study", &study_number), ("date", &date), ("saves", &saves)]);
        for text in [origin.as_str(), self.strings.get("sheet_how"), self.strings.get("sheet_take_back")] {
            add_line("", text, &self.formats.text)?;
        }
        if self.has_claims() {
            add_line("", self.strings.get("how_to_rate_claims"), &self.formats.text)?;
        }
        if self.has_points {
            return Ok(());
        }
        for question in &self.first_questions {
            add_line(&format!("· {}", question.title), &question.description, &self.formats.title)?;
            for choice in &question.choices {
                add_line(&choice.label, &choice.text, &self.formats.text)?;
            }
        }
        Ok(())
    }
}

fn score_validation(question: &RatingQuestion) -> Result<DataValidation, XlsxError> {
    match question.typed_scale() {
        Some(dimension) => {
            let range = DataValidationRule::Between(dimension.min.into(), dimension.max.into());
            Ok(DataValidation::new().allow_decimal_number(range))
        }
        None => DataValidation::new().allow_list_strings(&question.labels()),
    }
}

/// The row is tall enough for its longest text, as far as Excel allows.
fn row_height(texts: &[&str]) -> f64 {
    let lines = texts.iter().map(|text| wrapped_lines(text)).max().unwrap_or_default().max(1);
    (LINE_HEIGHT * lines as f64).min(TALLEST_ROW)
}

fn wrapped_lines(text: &str) -> usize {
    let mut lines = 0;
    for line in text.lines() {
        let width: usize = line.chars().map(|character| if character.is_ascii() { 1 } else { 2 }).sum();
        lines += width / usize::from(TEXT_WIDTH) + 1;
    }
    lines
}

kinds! {
    enum WorkbookRefusal {
        CannotBeMade => {
            en: "cannot make the workbook",
            zh: "无法生成评分表格",
        }
    }
}
