//! A small reader with two columns, and a sample for it.

use std::fs;

use crate::domain::notice::Words;
use crate::input::columns::MODEL;
use crate::input::format::column::Column;
use crate::input::format::file::InputFile;

const QUESTION: Column = Column(&["question", "问题"]);
const ID: Column = Column(&["id", "编号"]);

pub const CSV: &str = "id,question\n1,\"体温38.5℃，予5μg\n可否？\"\n2,\"说\"\"好\"\"\"\n";
pub const ROWS_OF_CSV: [(&str, &str); 2] = [("1", "体温38.5℃，予5μg\n可否？"), ("2", "说\"好\"")];

pub fn parquet_fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/fixtures/files/{name}.parquet", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Gives each row's id and question, or the refusal in English. The file is called `f`.
pub fn rows(bytes: impl Into<Vec<u8>>) -> Result<Vec<(String, String)>, String> {
    let mut rows = Vec::new();
    let outcome = InputFile::from_bytes("f", bytes).for_each_row(&[&ID, &QUESTION], |row| {
        let id = row.id(&ID)?.unwrap_or_default();
        rows.push((id.into_owned(), row.required(&QUESTION)?.into_owned()));
        Ok(())
    });
    outcome.map_err(|refusal| refusal.english())?;
    Ok(rows)
}

#[track_caller]
pub fn assert_rows(bytes: impl Into<Vec<u8>>, expected: &[(&str, &str)]) {
    let bytes = bytes.into();
    let expected = expected.iter().map(|&(id, question)| (id.to_owned(), question.to_owned())).collect();
    assert_eq!(rows(bytes.clone()), Ok(expected), "{}", String::from_utf8_lossy(&bytes));
}

#[track_caller]
pub fn assert_refused(bytes: impl Into<Vec<u8>>, words: &str) {
    let message = rows(bytes).unwrap_err();
    assert!(message.contains(words), "{message}");
}

/// The refusal of a reader that also knows the column `model`.
pub fn refusal_with_three_columns(bytes: impl Into<Vec<u8>>) -> String {
    let file = InputFile::from_bytes("f", bytes);
    file.for_each_row(&[&ID, &QUESTION, &MODEL], |_| Ok(())).unwrap_err().english()
}
