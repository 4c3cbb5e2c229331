//! Refuses input that will not fit under a cap on the process's memory, such as `ulimit -v` sets.
//!
//! An allocation that fails aborts the process, so room is asked for beforehand. Without a cap nothing is refused here.

use std::fs;
use std::sync::LazyLock;

use super::limits::MEBIBYTE;
use crate::domain::notice::{Refusal, Result, kinds};

/// The cap counts what the allocator has only reserved, and a growing list is there twice while it moves.
const PERCENT_FOR_INPUT: u64 = 40;
/// A small file, such as a rubric, is read however much a busy service holds.
const ALWAYS_FREE: u64 = MEBIBYTE as u64;
/// The room of one parsed value with its list or table.
const BYTES_PER_PIECE: u64 = 256;

static CAP: LazyLock<Option<u64>> = LazyLock::new(cap);

#[cfg(target_os = "linux")]
fn cap() -> Option<u64> {
    let (soft_limit, _) = rlimit::getrlimit(rlimit::Resource::AS).ok()?;
    (soft_limit != rlimit::INFINITY).then_some(soft_limit)
}

#[cfg(not(target_os = "linux"))]
fn cap() -> Option<u64> {
    None
}

fn resident_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    let kibibytes: u64 = line.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}

/// The bytes that input may still take.
pub fn room_left() -> u64 {
    let Some(cap) = *CAP else { return u64::MAX };
    (cap / 100 * PERCENT_FOR_INPUT).saturating_sub(resident_bytes().unwrap_or(0)).max(ALWAYS_FREE)
}

pub fn ensure_room_for(bytes: u64) -> Result<()> {
    if bytes <= ALWAYS_FREE || bytes <= room_left() { Ok(()) } else { Err(no_room()) }
}

/// For a list or a table that is parsed whole, and not row by row.
pub fn ensure_room_to_parse(text: &str) -> Result<()> {
    let pieces = text.bytes().filter(|byte| b",;|\t\n[{".contains(byte)).count();
    ensure_room_for(text.len() as u64 + pieces as u64 * BYTES_PER_PIECE)
}

pub fn no_room_for_a_file(most_bytes: u64) -> Refusal {
    Refusal::new(MemoryRefusal::NoRoomForAFile { mebibytes: cap_in_mebibytes(), most: most_bytes / MEBIBYTE as u64 })
}

fn no_room() -> Refusal {
    Refusal::new(MemoryRefusal::NoRoom { mebibytes: cap_in_mebibytes() })
}

fn cap_in_mebibytes() -> u64 {
    CAP.unwrap_or(u64::MAX) / MEBIBYTE as u64
}

/// Looks at the process's memory now and then while a file is read, since no one knows what a reader will keep.
#[derive(Default)]
pub struct MemoryWatch {
    bytes_since_last_look: u64,
}

impl MemoryWatch {
    pub fn note_read(&mut self, bytes: u64) -> Result<()> {
        self.bytes_since_last_look += bytes;
        if self.bytes_since_last_look <= ALWAYS_FREE {
            return Ok(());
        }
        ensure_room_for(std::mem::take(&mut self.bytes_since_last_look))
    }
}

kinds! {
    enum MemoryRefusal {
        NoRoomForAFile { mebibytes: u64, most: u64 } => {
            en: "it is too large for the {mebibytes} MiB of memory that this process may use, which leave room for a \
                 file of {most} MiB; split it, or raise `ulimit -v`",
            zh: "本进程最多可用 {mebibytes} MiB 内存，只够读取 {most} MiB 以内的文件；请拆分，或调高 `ulimit -v`",
        }
        NoRoom { mebibytes: u64 } => {
            en: "it is too large for the {mebibytes} MiB of memory that this process may use; split it, or raise \
                 `ulimit -v`",
            zh: "本进程最多可用 {mebibytes} MiB 内存，容纳不下它；请拆分，或调高 `ulimit -v`",
        }
    }
}
