//! Files of one JSON line a row, and their hashes.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use crate::text::compact_json;

/// One thread turns this many rows into text at a time.
const ROWS_IN_A_STRETCH: usize = 512;

/// Writes a JSON line for each row. Stretches of rows are turned into text side by side, and never all held at once.
pub fn write_lines<'a, T: Sync, L: Serialize>(
    out: &mut dyn Write,
    rows: &'a [T],
    line_of: impl Fn(&'a T) -> L + Sync,
) -> io::Result<()> {
    let mut buffers = vec![Vec::new(); 2 * rayon::current_num_threads()];
    for batch in rows.chunks(ROWS_IN_A_STRETCH * buffers.len()) {
        let used_buffers = &mut buffers[..batch.len().div_ceil(ROWS_IN_A_STRETCH)];
        used_buffers.par_iter_mut().zip(batch.par_chunks(ROWS_IN_A_STRETCH)).for_each(|(buffer, stretch)| {
            buffer.clear();
            for row in stretch {
                compact_json::append_line(buffer, &line_of(row));
            }
        });
        for buffer in used_buffers {
            out.write_all(buffer)?;
        }
    }
    Ok(())
}

/// The hash that a file of these rows has.
pub fn hash_of_lines<T: Serialize + Sync>(rows: &[T]) -> String {
    let mut hasher = blake3::Hasher::new();
    write_lines(&mut hasher, rows, |row| row).expect("a hasher takes any bytes");
    hasher.finalize().to_hex().to_string()
}
