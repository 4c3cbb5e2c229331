//! Gives back the request of any record, exactly as it was sent.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::case_texts::CaseIndex;
use super::reading::READ_BUFFER_BYTES;
use super::request_parts::{RequestParts, TextName};
use crate::domain::plan::Plan;
use crate::domain::record::Record;
use crate::domain::sent_request::SentRequest;
use crate::text::compact_json;

/// Only a line with these bytes can have shared texts, so no other is parsed to find them.
const SIGN_OF_SHARED_TEXTS: &str = "\"shared_texts\"";

pub struct RequestReader<'a> {
    file: File,
    plan: &'a Plan,
    cases: CaseIndex,
    shared_texts: FxHashMap<TextName, SharedText>,
}

enum SharedText {
    /// The bytes of a line that has it.
    OnLine(Range<u64>),
    Read(String),
}

/// A journal that was begun in format 1 and resumed has lines of both formats.
#[derive(Deserialize)]
struct RequestOnALine {
    request: Option<Map<String, Value>>,
    request_parts: Option<RequestParts<'static>>,
}

impl<'a> RequestReader<'a> {
    pub fn open(path: &Path, plan: &'a Plan) -> io::Result<Self> {
        let file = File::open(path)?;
        let shared_texts = find_shared_texts(&file)?;
        Ok(Self { file, plan, cases: CaseIndex::default(), shared_texts })
    }

    /// `None` if a part of it is lost.
    pub fn request_of(&mut self, record: &Record) -> Option<SentRequest<'static>> {
        let line = read_line(&self.file, &record.line)?;
        let Some(parts) = line.request_parts else { return Some(SentRequest::of(&line.request?).into_owned()) };
        let case_texts = self.cases.texts_of(self.plan, &record.call);
        let case_texts: FxHashMap<TextName, &str> =
            case_texts.into_iter().map(|text| (TextName::of(text), text)).collect();
        parts.join(|name, joined| {
            match case_texts.get(&name) {
                Some(text) => joined.push_str(text),
                None => joined.push_str(self.shared_text(name)?),
            }
            Some(())
        })
    }

    fn shared_text(&mut self, name: TextName) -> Option<&str> {
        if let SharedText::OnLine(bytes) = self.shared_texts.get(&name)? {
            for text in read_line(&self.file, bytes)?.request_parts?.shared_texts {
                self.shared_texts.insert(TextName::of(&text), SharedText::Read(text.into_owned()));
            }
        }
        match self.shared_texts.get(&name)? {
            SharedText::Read(text) => Some(text),
            SharedText::OnLine(_) => None,
        }
    }
}

fn find_shared_texts(file: &File) -> io::Result<FxHashMap<TextName, SharedText>> {
    let sign = Finder::new(SIGN_OF_SHARED_TEXTS);
    let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, file);
    let mut found = FxHashMap::default();
    let mut line = Vec::new();
    let mut start = 0;
    while reader.read_until(b'\n', &mut line)? > 0 {
        let end = start + line.len() as u64;
        if sign.find(&line).is_some()
            && let Some(RequestOnALine { request_parts: Some(parts), .. }) = compact_json::from_bytes(&line)
        {
            for text in &parts.shared_texts {
                found.entry(TextName::of(text)).or_insert(SharedText::OnLine(start..end));
            }
        }
        start = end;
        line.clear();
    }
    Ok(found)
}

fn read_line(mut file: &File, bytes: &Range<u64>) -> Option<RequestOnALine> {
    let mut line = vec![0; (bytes.end - bytes.start) as usize];
    file.seek(SeekFrom::Start(bytes.start)).ok()?;
    file.read_exact(&mut line).ok()?;
    compact_json::from_bytes(&line)
}
