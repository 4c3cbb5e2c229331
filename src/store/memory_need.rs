//! Refuses a run whose scoring would not fit into memory, since running out of it ends the process without a word.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use serde_json::value::RawValue;

use super::memory_limit::spare_bytes;
use crate::domain::notice::{Result, ensure, kinds};
use crate::grading::run_size::RunSize;

const MEGABYTE: u64 = 1_000_000;
/// An item takes about this much beside its text, and so does a record.
const BYTES_PER_ENTRY: u64 = 1000;
/// Cases and supplied answers take about this many times the size of their files.
const GROWTH_OF_TEXTS: u64 = 2;

/// A shorter journal is not sampled, and counts as if it were all text.
const SHORTEST_SAMPLED_JOURNAL: u64 = 16 * MEGABYTE;
/// A line has its request under one of these names, by the journal's format.
const REQUEST_FIELDS: [&str; 2] = ["request", "request_parts"];
const PLACES_SAMPLED: u64 = 16;
const LINES_AT_EACH_PLACE: usize = 32;

thread_local! {
    /// A report on several runs holds them all at once, and reads them on one thread.
    static RESERVED: Arc<AtomicU64> = Arc::default();
}

/// The memory of one run that is open.
pub struct Reservation {
    bytes: u64,
    total: Arc<AtomicU64>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

/// Checks a run that has made no call yet.
pub fn check_planned(size: RunSize) -> Result<()> {
    let RunSize { items, calls } = size;
    let needed = items.saturating_add(calls).saturating_mul(BYTES_PER_ENTRY);
    let spare = spare_bytes();
    ensure!(
        needed <= spare,
        MemoryRefusal::NoRoomToRun { items, calls, needed: needed / MEGABYTE, spare: spare / MEGABYTE }
    );
    Ok(())
}

/// Checks a run with the records that it has. `texts` are the files of its cases and answers.
pub fn reserve(size: RunSize, texts: &[PathBuf], journal: &Path) -> Result<Reservation> {
    let of_texts = GROWTH_OF_TEXTS * texts.iter().map(|file| length_of(file)).sum::<u64>();
    // Whoever reads the journal next tells why it cannot be read.
    let of_records = memory_of_records(journal).unwrap_or(0);
    let bytes = size.items.saturating_mul(BYTES_PER_ENTRY).saturating_add(of_texts + of_records);
    let spare = spare_bytes() / MEGABYTE;
    let needed = bytes / MEGABYTE;
    ensure!(needed <= spare, MemoryRefusal::NoRoomToScore { items: size.items, needed, spare });

    let reservation = Reservation { bytes, total: RESERVED.with(Arc::clone) };
    let needed = (reservation.total.fetch_add(bytes, Relaxed) + bytes) / MEGABYTE;
    ensure!(needed <= spare, MemoryRefusal::TooManyRuns { needed, spare });
    Ok(reservation)
}

fn length_of(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |metadata| metadata.len())
}

/// Requests stay on disk and can be most of a journal, so a sample of its lines tells how much of it is loaded.
fn memory_of_records(journal: &Path) -> io::Result<u64> {
    let length = length_of(journal);
    if length < SHORTEST_SAMPLED_JOURNAL {
        return Ok(GROWTH_OF_TEXTS * length);
    }
    let mut reader = BufReader::new(File::open(journal)?);
    let (mut on_disk, mut in_memory) = (0, 0);
    for place in 0..PLACES_SAMPLED {
        reader.seek(SeekFrom::Start(length / PLACES_SAMPLED * place))?;
        // The place is most likely in the middle of a line.
        reader.skip_until(b'\n')?;
        for line in (&mut reader).split(b'\n').take(LINES_AT_EACH_PLACE) {
            let line = line?;
            on_disk += line.len() as u64 + 1;
            in_memory += memory_of_record(&line);
        }
    }
    Ok((length as f64 * in_memory as f64 / on_disk.max(1) as f64) as u64)
}

fn memory_of_record(line: &[u8]) -> u64 {
    let Ok(fields) = serde_json::from_slice::<FxHashMap<String, &RawValue>>(line) else { return line.len() as u64 };
    let requests = REQUEST_FIELDS.iter().filter_map(|name| fields.get(*name));
    let request: usize = requests.map(|request| request.get().len()).sum();
    BYTES_PER_ENTRY + (line.len() - request) as u64
}

kinds! {
    pub enum MemoryRefusal {
        NoRoomToRun { items: u64, calls: u64, needed: u64, spare: u64 } => {
            settings: [Repeats, Limit],
            en: "this run is too large: scoring its {items} items and {calls} calls would take about {needed} MB of \
                 memory, and {spare} MB can be spared (three quarters of the machine's, or half of `ulimit -v`). \
                 Lower {Repeats}, take fewer cases with {Limit}, or split the run",
            zh: "此评测规模过大：为 {items} 个条目、{calls} 次调用计分约需 {needed} MB 内存，而可用的只有 {spare} MB\
                 （本机内存的四分之三，或 `ulimit -v` 的一半）。请降低 {Repeats}、用 {Limit} 减少病例，或拆成几个评测",
        }
        NoRoomToScore { items: u64, needed: u64, spare: u64 } => {
            en: "scoring this run's {items} items would take about {needed} MB of memory, and {spare} MB can be \
                 spared. No call is lost: give clinjudge more memory, or copy the run's folder to a larger machine",
            zh: "为此评测的 {items} 个条目计分约需 {needed} MB 内存，而可用的只有 {spare} MB。\
                 调用没有丢失：请给 clinjudge 更多内存，或把评测文件夹复制到内存更大的机器上",
        }
        TooManyRuns { needed: u64, spare: u64 } => {
            en: "these runs together would take at least {needed} MB of memory, and {spare} MB can be spared; take \
                 fewer at a time, or give clinjudge more memory",
            zh: "这些评测合在一起至少需要 {needed} MB 内存，而可用的只有 {spare} MB；请每次少选几个，或给 clinjudge 更多内存",
        }
    }
}
