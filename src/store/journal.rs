//! The append-only file of records, one JSON line each. Other processes may read it while it grows.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::domain::record::{Record, Records};
use crate::text::compact_json;

/// Room for the records is made early, since growing a large list holds it twice.
const LINES_TO_GUESS_BY: usize = 10_000;
const MOST_GROWTH: usize = 100;

#[derive(Debug, Default)]
pub struct Contents {
    pub records: Records,
    /// Whole lines that are not records. Their calls are made again.
    pub damaged_lines: Vec<usize>,
    /// Where the last whole line ends. Anything after it is being written, or was torn by a crash.
    whole_bytes: u64,
    whole_lines: usize,
}

/// Adds to the `contents` the lines that follow them.
pub fn read_on(path: &Path, mut contents: Contents) -> io::Result<Contents> {
    let mut reader = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(contents),
        file => BufReader::with_capacity(1 << 16, file?),
    };
    reader.seek(SeekFrom::Start(contents.whole_bytes))?;
    let (mut line, length) = (Vec::new(), reader.get_ref().metadata()?.len());
    for number in contents.whole_lines + 1.. {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            break;
        }
        contents.whole_bytes += line.len() as u64;
        contents.whole_lines = number;
        if number % LINES_TO_GUESS_BY == 0 {
            let guess = length.saturating_sub(contents.whole_bytes) / (contents.whole_bytes / number as u64);
            contents.records.expect_more((guess as usize).min(MOST_GROWTH * contents.records.all().len()));
        }
        match compact_json::from_bytes(&line) {
            Some(record) => contents
                .records
                .push(Record { line: contents.whole_bytes - line.len() as u64..contents.whole_bytes, ..record }),
            None if line.trim_ascii().is_empty() => {}
            None => contents.damaged_lines.push(number),
        }
    }
    Ok(contents)
}

/// The request on a record's line.
pub fn request_of(mut file: &File, record: &Record) -> Option<Value> {
    #[derive(serde::Deserialize)]
    struct Line {
        request: Value,
    }
    let mut line = vec![0; (record.line.end - record.line.start) as usize];
    file.seek(SeekFrom::Start(record.line.start)).and_then(|_| file.read_exact(&mut line)).ok()?;
    compact_json::from_bytes::<Line>(&line).map(|line| line.request)
}

pub struct Journal {
    file: File,
    /// The length that holds whole lines only. The lock also keeps lines from interleaving.
    whole_bytes: Mutex<u64>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    record: &'a Record,
    request: &'a Map<String, Value>,
}

impl Journal {
    /// Opens for appending, dropping a torn last line. The caller must hold the run folder's lock.
    pub fn open(path: &Path, contents: &Contents) -> io::Result<Self> {
        let file = OpenOptions::new().create(true).truncate(false).read(true).write(true).open(path)?;
        cut_to(&file, contents.whole_bytes)?;
        Ok(Self { file, whole_bytes: Mutex::new(contents.whole_bytes) })
    }

    /// Once this returns, the record survives the death of the process.
    pub fn append(&self, record: &Record, request: &Map<String, Value>) -> io::Result<()> {
        let mut line = Vec::new();
        compact_json::append_line(&mut line, &Line { record, request });
        let mut whole_bytes = self.whole_bytes.lock().map_err(|_| io::Error::other("an earlier write broke off"))?;
        if let Err(error) = (&self.file).write_all(&line) {
            // Half a line would spoil the next record, should space come free.
            cut_to(&self.file, *whole_bytes)?;
            return Err(error);
        }
        *whole_bytes += line.len() as u64;
        Ok(())
    }

    /// Once this returns, the records so far survive a power cut too.
    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }
}

fn cut_to(mut file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    file.seek(SeekFrom::Start(length)).map(drop)
}
