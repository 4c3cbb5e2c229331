//! Measures a row of a CSV text before it is parsed, since the csv crate takes eight bytes even for an empty cell.

use memchr::{memchr, memchr2};

use super::limits::{LONGEST_ROW, MOST_SAVED_CELLS};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowSize {
    WithinLimits,
    TooManyCells,
    TooLong,
}

/// Measures the row that `text` begins with. Quotes count as they do in the csv crate.
pub fn of_first_row(text: &[u8], delimiter: u8) -> RowSize {
    let mut rest = &text[..text.len().min(LONGEST_ROW + 1)];
    // Some programs write a delimiter after the last cell too.
    for _ in 0..=MOST_SAVED_CELLS {
        rest = after_quotes(rest);
        match memchr2(delimiter, b'\n', rest) {
            Some(end) if rest[end] == delimiter => rest = &rest[end + 1..],
            None if text.len() > LONGEST_ROW => return RowSize::TooLong,
            Some(_) | None => return RowSize::WithinLimits,
        }
    }
    RowSize::TooManyCells
}

/// A doubled quote is taken as the end of one quoted stretch and the beginning of the next.
fn after_quotes(mut cell: &[u8]) -> &[u8] {
    while let Some(inside) = cell.strip_prefix(b"\"") {
        let Some(closing) = memchr(b'"', inside) else { return &[] };
        cell = &inside[closing + 1..];
    }
    cell
}
