//! Gives rows their ids: their own, or their number from 0 where the file has none.

use super::columns::ID;
use super::format::row::Row;
use crate::domain::notice::{Result, ensure, kinds};

#[derive(Default)]
pub struct RowIds {
    rows_seen: usize,
    first_row_has_one: Option<bool>,
}

impl RowIds {
    pub fn next(&mut self, row: &Row) -> Result<String> {
        let given = row.id(&ID)?;
        let first_row_has_one = *self.first_row_has_one.get_or_insert(given.is_some());
        ensure!(given.is_some() == first_row_has_one, RowIdRefusal::OnlySomeRowsHaveIds);
        let position = self.rows_seen;
        self.rows_seen += 1;
        Ok(given.map_or_else(|| position.to_string(), String::from))
    }
}

kinds! {
    enum RowIdRefusal {
        OnlySomeRowsHaveIds => {
            en: "some rows have an `id` and others do not; give every row one, also in merged cells",
            zh: "有的行有 `id`，有的行没有；请给每一行都填上，合并的单元格也不例外",
        }
    }
}
