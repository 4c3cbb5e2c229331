//! Reads a journal's records, without their requests.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use crate::domain::notice::{Listed, Notice, kinds};
use crate::domain::record::{Record, Records};
use crate::text::compact_json;

/// Room for the records is made early, since growing a large list holds it twice.
const LINES_TO_GUESS_BY: usize = 10_000;
const MOST_GROWTH: usize = 100;

const LINES_LISTED: usize = 5;
pub(super) const READ_BUFFER_BYTES: usize = 1 << 16;

#[derive(Debug, Default)]
pub struct Contents {
    pub records: Records,
    /// Whole lines that are not records. Their calls are made again.
    damaged_lines: Vec<usize>,
    /// Whether something follows the last whole line.
    has_a_torn_end: bool,
    /// Where the last whole line ends. Anything after it is being written, or was torn by a crash.
    pub(super) whole_bytes: u64,
    whole_lines: usize,
}

impl Contents {
    /// `journal` is what the warning calls the file.
    pub fn warning_of_damage(&self, journal: &str) -> Option<Notice> {
        if self.damaged_lines.is_empty() {
            return None;
        }
        let lines = Listed::first(LINES_LISTED, self.damaged_lines.iter().copied());
        Some(JournalDamage::DamagedLines { journal: journal.to_owned(), lines }.into())
    }

    /// This holds only if no process is writing the journal.
    pub fn warning_of_a_torn_end(&self, journal: &str) -> Option<Notice> {
        if !self.has_a_torn_end {
            return None;
        }
        Some(JournalDamage::TornEnd { journal: journal.to_owned(), line: self.whole_lines + 1 }.into())
    }

    /// Takes in the next whole line of the file.
    fn add_line(&mut self, line: &[u8]) {
        let start = self.whole_bytes;
        self.whole_bytes += line.len() as u64;
        self.whole_lines += 1;
        match compact_json::from_bytes(line) {
            Some(record) => self.records.push(Record { line: start..self.whole_bytes, ..record }),
            None if line.trim_ascii().is_empty() => {}
            None => self.damaged_lines.push(self.whole_lines),
        }
    }

    fn make_room_for_the_rest(&mut self, file_bytes: u64) {
        let bytes_a_line = self.whole_bytes / self.whole_lines as u64;
        let lines_to_come = file_bytes.saturating_sub(self.whole_bytes) / bytes_a_line;
        let most = MOST_GROWTH * self.records.all().len();
        self.records.expect_more(most.min(lines_to_come as usize));
    }
}

/// Adds to the `contents` the lines that follow them.
pub fn read_on(path: &Path, mut contents: Contents) -> io::Result<Contents> {
    let file = match File::open(path) {
        Ok(file) => file,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(contents),
        Err(error) => return Err(error),
    };
    let file_bytes = file.metadata()?.len();
    let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, file);
    reader.seek(SeekFrom::Start(contents.whole_bytes))?;
    let mut line = Vec::new();
    loop {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            contents.has_a_torn_end = !line.trim_ascii().is_empty();
            return Ok(contents);
        }
        contents.add_line(&line);
        if contents.whole_lines.is_multiple_of(LINES_TO_GUESS_BY) {
            contents.make_room_for_the_rest(file_bytes);
        }
    }
}

kinds! {
    enum JournalDamage {
        DamagedLines { journal: String, lines: Listed<usize> } => {
            en: "{journal}: damaged lines are passed over: {lines}. Their calls count only once the run has made them \
                 again",
            zh: "{journal}：已跳过损坏的行：{lines}。这些调用须由评测重新完成后才会计入",
        }
        TornEnd { journal: String, line: usize } => {
            en: "{journal}: the last line, {line}, is damaged or cut short, and is passed over. Resume the run to make \
                 the calls that it lacks",
            zh: "{journal}：最后一行（第 {line} 行）已损坏或不完整，已跳过。继续该评测即可补上缺少的调用",
        }
    }
}
