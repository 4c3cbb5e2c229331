//! A file that was opened, and the way to its rows.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bytes::Bytes;

use super::limits::LARGEST_FILE;
use super::row::{Column, Row};
use super::{decode, json, parquet, table, workbook};
use crate::domain::manifest::Source;
use crate::domain::notice::{Context, Result, ensure};
use crate::text::digest;

/// A file's bytes, and the name to use for it in messages.
pub struct InputFile {
    pub name: String,
    pub bytes: Bytes,
}

impl InputFile {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        ensure!(!path.is_dir(), "{name} is a folder; name a file in it");
        let file = File::open(path).with_context(|| format!("cannot open {name}; check the path"))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        let too_large = || format!("{name} is larger than {} GiB, the most that is read; split it", LARGEST_FILE >> 30);
        ensure!(size <= LARGEST_FILE, too_large());
        let mut bytes = Vec::with_capacity(size as usize);
        // A pipe or a device has no size to check beforehand.
        file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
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

    /// The text, with plain line ends.
    pub fn text(&self) -> Result<String> {
        Ok(decode::plain_line_ends(&decode::text(&self.bytes).with_context(|| self.name.clone())?).into_owned())
    }

    /// Visits every row. The content decides the format, not the extension; `known` helps to find a table's header.
    pub fn for_each_row(&self, known: &[&Column], visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.for_each_row_with(known, &[], visit)
    }

    /// `further` are the loose names of columns that a task file chooses.
    pub fn for_each_row_with(
        &self,
        known: &[&Column],
        further: &[String],
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let further: Vec<&str> = further.iter().map(String::as_str).collect();
        let known: Vec<&[&str]> = known.iter().map(|column| column.0).chain(further.chunks(1)).collect();
        let known = known.as_slice();
        let mut count = 0;
        let mut visit = |row: &Row| {
            count += 1;
            visit(row).with_context(|| row.place.to_string())
        };
        let mut read = || {
            if workbook::is_one(&self.bytes) {
                return workbook::read(&self.bytes, known, &mut visit);
            }
            if parquet::is_one(&self.bytes) {
                return parquet::read(&self.bytes, &mut visit);
            }
            let text = decode::text(&self.bytes)?;
            let text = decode::unfenced(&text);
            match json::is_json(text) {
                true => json::read(text, known, &mut visit),
                false => table::read_delimited(text, known, &mut visit),
            }
        };
        read().with_context(|| self.name.clone())?;
        ensure!(count > 0, "{} has no rows", self.name);
        Ok(())
    }
}
