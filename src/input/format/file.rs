//! A file that was opened, and the way to its rows.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::{Mutex, MutexGuard};

use super::column::{Column, KnownColumns};
use super::column_choice::{ColumnChoice, ColumnChoiceRefusal, ColumnRole};
use super::header::{FindHeader, HeaderRefusal, TableHeader};
use super::known_formats::{FormatFamily, KnownFormat};
use super::limits::{GIBIBYTE, LARGEST_FILE};
use super::mapping::ColumnMapping;
use super::plain_text::{plain_line_ends, unfenced};
use super::reading_log::ReadingLog;
use super::row::{ANY_SOURCE, Row, VisitRow};
use super::row_counter::{count_beforehand, read_within_limits};
use super::schema::RowSchema;
use super::source_path::{locate, possible_headers};
use super::streamed_lines::StreamedLines;
use super::{decode, delimited, form_header, json, label_studio, memory, parquet, workbook};
use crate::domain::manifest::Source;
use crate::domain::notice::{Common, Context, Listed, Notice, Refusal, Result, Verbatim, ensure, kinds};
use crate::text::digest;
use crate::text::names::loose;

/// The use of a file's columns is told from this many rows, unless it is inspected.
const ROWS_NOTED: usize = 200;

/// A file's bytes, and the name to use for it in messages.
#[derive(Clone)]
pub struct InputFile {
    pub name: String,
    /// Of a streamed file these are only the first lines.
    pub bytes: Bytes,
    streamed: Option<Arc<StreamedLines>>,
    /// It is `None` for a file whose columns cannot be chosen.
    role: Option<ColumnRole>,
    choices: Vec<ColumnChoice>,
    /// Noting the use of every cell costs time, so only `inspect` asks for that of all rows.
    is_inspected: bool,
    log: Arc<Mutex<ReadingLog>>,
}

/// The content is left out, since it may be a patient's.
impl fmt::Debug for InputFile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("InputFile").field("name", &self.name).finish_non_exhaustive()
    }
}

impl InputFile {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        ensure!(!path.is_dir(), FileRefusal::IsAFolder { file: name });
        let file = File::open(path).with_context(|| FileRefusal::CannotOpen { file: name.clone() })?;
        // A file's text may be copied once while it is read.
        let most_that_fits = memory::room_left() / 2;
        let check_size = |size: u64| -> Result<()> {
            let gibibytes = LARGEST_FILE / GIBIBYTE;
            ensure!(size <= LARGEST_FILE, FileRefusal::TooLarge { file: name.clone(), gibibytes });
            if size > most_that_fits {
                return Err(memory::no_room_for_a_file(most_that_fits).context(Verbatim(name.clone())));
            }
            Ok(())
        };
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        check_size(size)?;
        let mut bytes = Vec::with_capacity(size as usize);
        // A pipe or a device has no size to check beforehand.
        let mut limited = file.take(LARGEST_FILE.min(most_that_fits) + 1);
        limited.read_to_end(&mut bytes).with_context(|| Common::CannotRead { path: path.to_owned() })?;
        check_size(bytes.len() as u64)?;
        Ok(Self::from_bytes(name, bytes))
    }

    pub fn from_bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let (name, bytes) = (name.into(), Bytes::from(bytes.into()));
        Self { name, bytes, streamed: None, role: None, choices: Vec::new(), is_inspected: false, log: Arc::default() }
    }

    /// `None` unless it is a large file of JSON lines, whose rows are then read from the disk.
    pub fn streamed(name: String, path: &Path) -> Option<Self> {
        let lines = StreamedLines::survey(path)?;
        let beginning = Self::from_bytes(name, lines.first_stretch.clone());
        Some(Self { streamed: Some(Arc::new(lines)), ..beginning })
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Makes every reader follow those of the `choices` that are for `role`, and show that role's flag in a refusal.
    pub fn in_role(self, role: ColumnRole, choices: &[ColumnChoice]) -> Self {
        let choices = choices.iter().filter(|choice| choice.role == role).cloned().collect();
        Self { role: Some(role), choices, ..self }
    }

    /// Makes the log note which columns are used.
    pub fn inspected(self) -> Self {
        Self { is_inspected: true, ..self }
    }

    pub fn choices(&self) -> &[ColumnChoice] {
        &self.choices
    }

    /// Whether the user has said that the file has no such column.
    pub fn disowns(&self, column: &Column) -> bool {
        self.choices.iter().any(|choice| choice.source.is_empty() && column.goes_by(&loose(&choice.name)))
    }

    /// The flag that would make `source` this file's column `name`, for a message.
    pub fn flag(&self, name: &str, source: &str) -> ColumnChoice {
        ColumnChoice::new(self.role.unwrap_or(ColumnRole::Data), name, source)
    }

    /// Copies of a file share one log.
    pub fn log(&self) -> MutexGuard<'_, ReadingLog> {
        self.log.lock()
    }

    /// Keeps a warning for whoever opened the file, who gets it from `take_warnings`.
    pub fn warn(&self, warning: impl Into<Notice>) {
        self.log().warn(warning.into());
    }

    pub fn take_warnings(&self) -> Vec<Notice> {
        std::mem::take(&mut self.log().warnings)
    }

    /// The file as the manifest records it: without its folder, which says more about the machine than the data.
    pub fn source(&self, role: &str) -> Source {
        let name = self.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let blake3 = match &self.streamed {
            Some(lines) => lines.hash.to_string(),
            None => digest::of_bytes(&self.bytes),
        };
        Source { role: role.to_owned(), name, blake3, cases_left_out: 0 }
    }

    /// The name without folder and extension, which stands in for a model or a rater that the rows do not name.
    pub fn stem(&self) -> String {
        Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The name as the context of a refusal.
    pub fn as_context(&self) -> Verbatim {
        Verbatim(self.name.clone())
    }

    /// The text, with plain line ends.
    pub fn text(&self) -> Result<String> {
        let text = decode::text(&self.bytes).with_context(|| self.as_context())?;
        Ok(plain_line_ends(&text).into_owned())
    }

    /// Visits every row. The content decides the format, not the extension; `known` helps to find a table's header.
    pub fn for_each_row(&self, known: &[&Column], visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.for_each_row_of(&RowSchema { known, ..RowSchema::default() }, visit)
    }

    /// Visits every row, with the columns that the user and the file's format name.
    pub fn for_each_row_of(&self, schema: &RowSchema, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut mapping = ColumnMapping::new(&self.choices, schema).with_context(|| self.as_context())?;
        let mut further_names = schema.task_columns.to_vec();
        further_names.extend(self.choices.iter().flat_map(|choice| possible_headers(&choice.source)));
        let further_names: Vec<&str> = further_names.iter().map(String::as_str).collect();
        let mut columns: Vec<&[&str]> = schema.known.iter().map(|column| column.names()).collect();
        columns.extend(further_names.iter().map(std::slice::from_ref));

        let mut first_rows_sources: Option<Listed> = None;
        let mut rows_read = 0;
        let outcome = self.read_rows(schema, &columns, &mut |row: Row| {
            if first_rows_sources.is_none() {
                first_rows_sources =
                    Some(if self.choices.is_empty() { Listed::all([""; 0]) } else { row.listed_sources() });
                self.recognise_format(&row, schema, &mut mapping);
            }
            mapping.apply(Row { role: self.role, ..row }, |row| {
                visit(row).with_context(|| row.place.clone())?;
                rows_read += 1;
                if self.is_inspected || rows_read <= ROWS_NOTED {
                    self.log().note_row(row, schema);
                }
                Ok(())
            })
        });
        let Some(present) = first_rows_sources else {
            let is_empty = decode::text(&self.bytes).is_ok_and(|text| text.trim().is_empty());
            ensure!(!is_empty, FileRefusal::Empty { file: self.name.clone() });
            outcome.map_err(|refusal| self.with_advice_on_the_header(refusal, schema).context(self.as_context()))?;
            return Err(Refusal::new(FileRefusal::NoRows { file: self.name.clone() }));
        };
        // A source that is nowhere explains whatever else went wrong, but the rows after a refusal may still have it.
        let is_searched =
            outcome.is_ok() || mapping.missing_source().is_none() || self.search(schema, &columns, &mut mapping);
        if is_searched && let Some(source) = mapping.missing_source() {
            let refusal = Refusal::new(ColumnChoiceRefusal::NoSuchSource { source: source.to_owned(), present });
            return Err(refusal.context(self.as_context()));
        }
        outcome.with_context(|| self.as_context())?;
        for source in mapping.unfound_sources() {
            self.warn(ColumnChoiceRefusal::OneSourceAbsent { file: self.name.clone(), source: source.to_owned() });
        }
        Ok(())
    }

    /// Tells `inspect` which cells of a row were read.
    pub fn note_row(&self, row: &Row, schema: &RowSchema) {
        if self.is_inspected {
            self.log().note_row(row, schema);
        }
    }

    /// Looks for the mapping's sources in every row, and says whether all rows could be read.
    fn search(&self, schema: &RowSchema, columns: KnownColumns, mapping: &mut ColumnMapping) -> bool {
        let mut search_row = |row: Row| {
            mapping.search(&row);
            Ok(())
        };
        self.read_rows(schema, columns, &mut search_row).is_ok()
    }

    fn recognise_format(&self, first_row: &Row, schema: &RowSchema, mapping: &mut ColumnMapping) {
        let Some(family) = schema.formats else { return };
        let Some(format) = KnownFormat::of_first_row(&first_row.fields, family) else { return };
        self.log().format = Some(&format.name);
        mapping.add_format(format, schema);
        if let Some(source) = &format.second_answer
            && self.choices.is_empty()
            && locate(&first_row.fields, source).is_some()
        {
            self.warn(FileWarning::SecondAnswer { file: self.name.clone(), source: source.clone() });
        }
    }

    fn with_advice_on_the_header(&self, cause: Refusal, schema: &RowSchema) -> Refusal {
        let has_no_header = matches!(cause.find(), Some(HeaderRefusal::NoHeader { .. }));
        // An id can be done without, so the example is the column that the file is read for.
        let main_column = if self.role == Some(ColumnRole::Answers) { "answer" } else { "question" };
        let is_read_for_it =
            matches!(self.role, Some(ColumnRole::Data | ColumnRole::Answers)) && schema.has(main_column);
        let example = if is_read_for_it { Some(main_column) } else { schema.names().next() };
        match (self.role, example) {
            (Some(role), Some(name)) if has_no_header => {
                Refusal::new(FileRefusal::OtherHeader { cause, flag: ColumnChoice::new(role, name, ANY_SOURCE) })
            }
            _ => cause,
        }
    }

    /// What kind of file it is, by its content.
    pub fn container(&self) -> &'static str {
        if workbook::is_workbook(&self.bytes) {
            "xlsx"
        } else if parquet::is_parquet(&self.bytes) {
            "parquet"
        } else if decode::text(&self.bytes).is_ok_and(|text| json::is_json(unfenced(&text))) {
            "json"
        } else {
            "csv"
        }
    }

    /// The names of a workbook's sheets that hold anything. Any other file has none.
    pub fn filled_sheets(&self) -> Result<Vec<workbook::FilledSheet>> {
        if !workbook::is_workbook(&self.bytes) {
            return Ok(Vec::new());
        }
        workbook::filled_sheets(&self.bytes).with_context(|| self.as_context())
    }

    fn read_rows(&self, schema: &RowSchema, known: KnownColumns, visit: VisitRow) -> Result<()> {
        read_within_limits(|visit| self.read_by_its_format(schema, known, visit), visit)
    }

    fn read_by_its_format(&self, schema: &RowSchema, known: KnownColumns, visit: VisitRow) -> Result<()> {
        if let Some(lines) = &self.streamed {
            return lines.read(known, visit);
        }
        let holds_ratings = schema.formats == Some(FormatFamily::Ratings);
        if workbook::is_workbook(&self.bytes) {
            let read = if holds_ratings { workbook::read_forms } else { workbook::read };
            return read(&self.bytes, known, visit);
        }
        if parquet::is_parquet(&self.bytes) {
            return parquet::read(&self.bytes, visit);
        }
        let text = decode::text(&self.bytes)?;
        let text = unfenced(&text);
        if !json::is_json(text) {
            let find_header: FindHeader = if holds_ratings { form_header::find } else { TableHeader::find };
            return delimited::read(text, known, find_header, visit);
        }
        count_beforehand(text, b'{', |count| json::read(text, known, count))?;
        if holds_ratings {
            return json::read(text, known, &mut |row: Row| label_studio::unfold(row, visit));
        }
        json::read(text, known, visit)
    }
}

kinds! {
    enum FileRefusal {
        IsAFolder { file: String } => {
            en: "{file} is a folder; name a file in it",
            zh: "{file} 是文件夹；请指定其中的一个文件",
        }
        CannotOpen { file: String } => {
            en: "cannot open {file}; check the path",
            zh: "无法打开 {file}；请检查路径",
        }
        TooLarge { file: String, gibibytes: u64 } => {
            en: "{file} is larger than {gibibytes} GiB, the most that is read; split it",
            zh: "{file} 超过了可读取的上限 {gibibytes} GiB；请拆分",
        }
        Empty { file: String } => {
            en: "{file} is empty, and has no rows; save it again",
            zh: "{file} 是空文件，没有数据行；请重新保存",
        }
        NoRows { file: String } => {
            en: "{file} has no rows",
            zh: "{file} 没有数据行",
        }
        OtherHeader { cause: Refusal, flag: ColumnChoice } => {
            en: "{cause}; if its columns have other names, give each as in {flag}",
            zh: "{cause}；如果各列另有名称，请参照 {flag} 逐一指明",
        }
    }
}

kinds! {
    enum FileWarning {
        SecondAnswer { file: String, source: String } => {
            en: "{file} has several answers to a question; the first is graded, and `{source}` and later ones are not",
            zh: "{file} 对同一个问题有多个回答；只为第一个评分，`{source}` 及其后的不参与评分",
        }
    }
}
