//! Paper cannot be scrolled, so a wide table is printed as several, one under the other.

use std::ops::Range;

/// A table of more columns may not fit on A4.
const MOST_COLUMNS: usize = 12;
const MOST_COLUMNS_IN_A_BAND: usize = 8;

/// Shares out the columns after the first `repeated`, which every band starts with. A table that fits has no bands.
pub fn split(columns: usize, repeated: usize) -> Vec<Range<usize>> {
    if columns <= MOST_COLUMNS || repeated >= columns {
        return Vec::new();
    }
    let to_share = columns - repeated;
    let width = to_share.div_ceil(to_share.div_ceil(MOST_COLUMNS_IN_A_BAND));
    (repeated..columns).step_by(width).map(|start| start..columns.min(start + width)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_of_a_wide_table_is_in_one_band() {
        assert!(split(12, 1).is_empty());
        assert_eq!(split(13, 1), [1..7, 7..13]);
        assert_eq!(split(22, 2), [2..9, 9..16, 16..22]);
    }
}
