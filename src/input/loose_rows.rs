//! The texts of any file with rows, whatever its columns mean.

use super::columns::ID;
use super::format::column::Column;
use super::format::file::InputFile;
use super::json_texts;
use super::row_ids::RowIds;
use crate::domain::notice::Result;

const TEXT: Column = Column(&["text", "content", "note", "文本", "内容", "病历", "正文"]);

pub struct LooseRow {
    pub id: String,
    /// Each text stands after the name of its column, as in `姓名: 张三`.
    pub texts: Vec<String>,
}

pub fn read(file: &InputFile) -> Result<Vec<LooseRow>> {
    let mut ids = RowIds::default();
    let mut rows = Vec::new();
    file.for_each_row(&[&ID, &TEXT], |row| {
        let id = ids.next(row).unwrap_or_else(|_| rows.len().to_string());
        let cells = row.to_json()?;
        let texts = json_texts::of(&cells).into_iter().map(|(name, text)| format!("{name}: {text}")).collect();
        rows.push(LooseRow { id, texts });
        Ok(())
    })?;
    Ok(rows)
}
