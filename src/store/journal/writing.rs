//! Appends records to a journal.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Map, Value};

use super::case_texts::CaseIndex;
use super::reading::Contents;
use super::request_parts::{RequestParts, WrittenTexts};
use crate::domain::plan::Plan;
use crate::domain::record::Record;
use crate::domain::sent_request::SentRequest;
use crate::text::compact_json;

pub struct Journal {
    file: File,
    plan: Arc<Plan>,
    cases: CaseIndex,
    /// The lock also keeps lines from interleaving.
    written: Mutex<Written>,
}

struct Written {
    /// The length that holds whole lines only.
    whole_bytes: u64,
    /// A start relies on no text of an earlier one, whose lines may be damaged.
    texts: WrittenTexts,
}

#[derive(Serialize)]
struct JournalLine<'a> {
    #[serde(flatten)]
    record: &'a Record,
    request_parts: RequestParts<'a>,
}

impl Journal {
    /// Opens for appending, dropping a torn last line. The caller must hold the run folder's lock.
    pub fn open(path: &Path, contents: &Contents, plan: Arc<Plan>) -> io::Result<Self> {
        let file = OpenOptions::new().create(true).truncate(false).read(true).write(true).open(path)?;
        cut_to(&file, contents.whole_bytes)?;
        let written = Written { whole_bytes: contents.whole_bytes, texts: WrittenTexts::default() };
        Ok(Self { file, plan, cases: CaseIndex::default(), written: Mutex::new(written) })
    }

    /// Once this returns, the record survives the death of the process.
    pub fn append(&self, record: &Record, request: &Map<String, Value>) -> io::Result<()> {
        let request = SentRequest::of(request);
        let case_texts = self.cases.texts_of(&self.plan, &record.call);

        let mut written = self.written.lock();
        let (request_parts, texts_on_the_line) = written.texts.split(&request, &case_texts);
        let mut line = Vec::new();
        compact_json::append_line(&mut line, &JournalLine { record, request_parts });
        if let Err(error) = (&self.file).write_all(&line) {
            // Half a line would spoil the next record, should space come free.
            cut_to(&self.file, written.whole_bytes)?;
            return Err(error);
        }
        written.whole_bytes += line.len() as u64;
        written.texts.count(texts_on_the_line);
        Ok(())
    }

    /// Once this returns, the records so far survive a power cut too.
    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }
}

fn cut_to(mut file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    file.seek(SeekFrom::Start(length))?;
    Ok(())
}
