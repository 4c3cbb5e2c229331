//! Holds a file to the most rows that are read, and to the memory that there is for them.

use super::limits::{LimitRefusal, MOST_ROWS};
use super::memory::MemoryWatch;
use super::row::{Row, VisitRow};
use crate::domain::notice::{Result, ensure};

/// Even an empty cell can become a rating or an answer.
const BYTES_PER_CELL: usize = 64;

pub fn check_row_count(rows: usize) -> Result<()> {
    ensure!(rows <= MOST_ROWS, LimitRefusal::TooManyRows { most: MOST_ROWS });
    Ok(())
}

/// Has `read` give its rows to `visit`, within the limits.
pub fn read_within_limits(read: impl FnOnce(VisitRow) -> Result<()>, visit: VisitRow) -> Result<()> {
    let mut rows = 0;
    let mut watch = MemoryWatch::default();
    read(&mut |row: Row| {
        rows += 1;
        check_row_count(rows)?;
        let bytes: usize = row.fields.iter().map(|field| field.raw().len() + BYTES_PER_CELL).sum();
        watch.note_read(bytes as u64)?;
        visit(row)
    })
}

/// Counts the rows of a text that may have too many, which is far quicker than taking them in. Each row has a `sign`.
pub fn count_beforehand(text: &str, sign: u8, read: impl FnOnce(VisitRow) -> Result<()>) -> Result<()> {
    let may_have_too_many = memchr::memchr_iter(sign, text.as_bytes()).count() > MOST_ROWS;
    if may_have_too_many { read_within_limits(read, &mut |_: Row| Ok(())) } else { Ok(()) }
}
