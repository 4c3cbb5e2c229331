//! A file that was opened, and the way to its rows.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bytes::Bytes;

use super::column::{Column, KnownColumns};
use super::limits::{GIBIBYTE, LARGEST_FILE};
use super::plain_text::{plain_line_ends, unfenced};
use super::row::{Row, VisitRow};
use super::{decode, delimited, json, parquet, workbook};
use crate::domain::manifest::Source;
use crate::domain::notice::{Common, Context, Result, Verbatim, ensure, kinds};
use crate::text::digest;

/// A file's bytes, and the name to use for it in messages.
pub struct InputFile {
    pub name: String,
    pub bytes: Bytes,
}

impl InputFile {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        ensure!(!path.is_dir(), FileRefusal::IsAFolder { file: name });
        let file = File::open(path).with_context(|| FileRefusal::CannotOpen { file: name.clone() })?;
        let too_large = || FileRefusal::TooLarge { file: name.clone(), gibibytes: LARGEST_FILE / GIBIBYTE };
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        ensure!(size <= LARGEST_FILE, too_large());
        let mut bytes = Vec::with_capacity(size as usize);
        // A pipe or a device has no size to check beforehand.
        let mut limited = file.take(LARGEST_FILE + 1);
        limited.read_to_end(&mut bytes).with_context(|| Common::CannotRead { path: path.to_owned() })?;
        ensure!(bytes.len() as u64 <= LARGEST_FILE, too_large());
        Ok(Self::from_bytes(name, bytes))
    }

    pub fn from_bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: Bytes::from(bytes.into()) }
    }

    /// The file as the manifest records it: without its folder, which says more about the machine than the data.
    pub fn source(&self, role: &str) -> Source {
        let name = self.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        Source { role: role.to_owned(), name, blake3: digest::of_bytes(&self.bytes) }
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
        self.for_each_row_with(known, &[], visit)
    }

    /// `task_columns` are the loose names of further columns, which a task file chooses.
    pub fn for_each_row_with(
        &self,
        known: &[&Column],
        task_columns: &[String],
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let task_columns: Vec<&str> = task_columns.iter().map(String::as_str).collect();
        let mut columns: Vec<&[&str]> = known.iter().map(|column| column.names()).collect();
        columns.extend(task_columns.iter().map(std::slice::from_ref));

        let mut has_rows = false;
        let mut visit_in_place = |row: &Row| {
            has_rows = true;
            visit(row).with_context(|| row.place.clone())
        };
        self.read_rows(&columns, &mut visit_in_place).with_context(|| self.as_context())?;
        ensure!(has_rows, FileRefusal::NoRows { file: self.name.clone() });
        Ok(())
    }

    fn read_rows(&self, known: KnownColumns, visit: VisitRow) -> Result<()> {
        if workbook::is_workbook(&self.bytes) {
            return workbook::read(&self.bytes, known, visit);
        }
        if parquet::is_parquet(&self.bytes) {
            return parquet::read(&self.bytes, visit);
        }
        let text = decode::text(&self.bytes)?;
        let text = unfenced(&text);
        if json::is_json(text) { json::read(text, known, visit) } else { delimited::read(text, known, visit) }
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
        NoRows { file: String } => {
            en: "{file} has no rows",
            zh: "{file} 没有数据行",
        }
    }
}
