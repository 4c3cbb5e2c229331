//! A large file of JSON lines that stays on disk and is read a stretch at a time, so that its text is held only once.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::path::{Path, PathBuf};

use super::column::KnownColumns;
use super::json;
use super::limits::{LARGEST_FILE, LONGEST_ROW, MEBIBYTE, MOST_ROWS};
use super::plain_text::count_line_ends;
use super::row::VisitRow;
use crate::domain::notice::{Common, Context, Result, ensure, kinds};

const SMALLEST_FILE: u64 = 4 * MEBIBYTE as u64;
/// A stretch has this many bytes, and then the rest of its last line.
const STRETCH: u64 = MEBIBYTE as u64;

pub struct StreamedLines {
    path: PathBuf,
    /// What a log gains after it was surveyed is not read.
    length: u64,
    pub hash: blake3::Hash,
    pub first_stretch: Vec<u8>,
}

/// Reads a file in stretches, and hashes it on the way.
struct Stretches {
    reader: BufReader<Take<File>>,
    hasher: blake3::Hasher,
    current: Vec<u8>,
}

impl StreamedLines {
    /// `None` unless the file is large, is UTF-8, and has one object on each line. Any other is for reading whole,
    /// which can also say what is wrong with it.
    pub fn survey(path: &Path) -> Option<Self> {
        let length = path.metadata().ok()?.len();
        if !(SMALLEST_FILE..=LARGEST_FILE).contains(&length) {
            return None;
        }
        let mut stretches = Stretches::open(path, length).ok()?;
        let mut first_stretch = None;
        let mut lines = 0;
        while let Some(stretch) = stretches.read_next().ok()? {
            lines += count_line_ends(stretch);
            let text = simdutf8::basic::from_utf8(stretch).ok()?;
            if lines > MOST_ROWS || !text.lines().all(is_an_object_or_blank) {
                return None;
            }
            first_stretch.get_or_insert_with(|| stretch.to_vec());
        }
        Some(Self { path: path.to_owned(), length, hash: stretches.hasher.finalize(), first_stretch: first_stretch? })
    }

    pub fn read(&self, known: KnownColumns, visit: VisitRow) -> Result<()> {
        let cannot_read = || Common::CannotRead { path: self.path.clone() };
        let mut stretches = Stretches::open(&self.path, self.length).with_context(cannot_read)?;
        let mut first_line = 1;
        while let Some(stretch) = stretches.read_next().with_context(cannot_read)? {
            let text = simdutf8::basic::from_utf8(stretch).ok().context(StreamRefusal::ChangedMeanwhile)?;
            json::read_from_line(text, first_line, known, visit)?;
            first_line += count_line_ends(stretch);
        }
        ensure!(stretches.hasher.finalize() == self.hash, StreamRefusal::ChangedMeanwhile);
        Ok(())
    }
}

fn is_an_object_or_blank(line: &str) -> bool {
    let line = line.trim_ascii();
    line.is_empty() || (line.len() < LONGEST_ROW && line.starts_with('{') && line.ends_with('}'))
}

impl Stretches {
    fn open(path: &Path, length: u64) -> io::Result<Self> {
        let reader = BufReader::new(File::open(path)?.take(length));
        Ok(Self { reader, hasher: blake3::Hasher::new(), current: Vec::new() })
    }

    fn read_next(&mut self) -> io::Result<Option<&[u8]>> {
        self.current.clear();
        self.reader.by_ref().take(STRETCH).read_to_end(&mut self.current)?;
        self.reader.by_ref().take(LONGEST_ROW as u64).read_until(b'\n', &mut self.current)?;
        self.hasher.update(&self.current);
        Ok(if self.current.is_empty() { None } else { Some(&self.current) })
    }
}

kinds! {
    enum StreamRefusal {
        ChangedMeanwhile => {
            en: "it was changed while it was being read; run the command again, or give a copy",
            zh: "它在读取过程中被改动了；请重新运行命令，或改用它的副本",
        }
    }
}
