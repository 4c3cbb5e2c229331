//! Says which columns of a user's data nothing was read from.

use indexmap::IndexSet;

use crate::client::event::{Event, Listener};
use crate::domain::notice::{Listed, kinds};
use crate::domain::task::{Layout, Task};
use crate::input::InputFile;
use crate::text::identifiers::kind_of_heading;

const MOST_COLUMNS_LISTED: usize = 20;

pub struct UnusedColumns {
    file: String,
    columns: IndexSet<String>,
}

impl UnusedColumns {
    /// The file must have been read. A benchmark's own files have columns that nobody expects to be used.
    pub fn of(file: &InputFile, task: &Task) -> Option<Self> {
        let is_for_own_data = match task.layout {
            Layout::Clinical | Layout::Dialogue => true,
            Layout::Exam => task.files.is_empty(),
            // Only a sheet has a column for the complaint.
            Layout::Consultation => file.log().used_columns().any(|(name, _)| name == "complaint"),
            _ => false,
        };
        if !is_for_own_data {
            return None;
        }
        let columns = file.log().unused_columns().map(str::to_owned).collect();
        Some(Self { file: file.name.clone(), columns })
    }

    /// Takes out the columns that another reader of the same file has used, by their names or by paths into them.
    pub fn remove(&mut self, used: &[String]) {
        let leads_into = |path: &str, column: &str| {
            path.strip_prefix(column).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.columns.retain(|column| !used.iter().any(|path| leads_into(path, column)));
    }

    pub fn warn(self, listener: &Listener) {
        if self.columns.is_empty() {
            return;
        }
        let file = self.file;
        let private: Vec<&String> = self.columns.iter().filter(|column| kind_of_heading(column).is_some()).collect();
        let columns = Listed::first(MOST_COLUMNS_LISTED, &self.columns);
        let warning = if private.is_empty() {
            ColumnWarning::ColumnsNotUsed { file, columns }
        } else {
            ColumnWarning::IdentifiersNotUsed { file, columns, private: Listed::first(MOST_COLUMNS_LISTED, private) }
        };
        listener(Event::Warning(warning.into()));
    }
}

kinds! {
    enum ColumnWarning {
        IdentifiersNotUsed { file: String, columns: Listed, private: Listed } => {
            settings: [MaskIdentifiers, Slice],
            en: "{file}: these columns were not used: {columns}. {MaskIdentifiers} masks the values of {private} \
                 wherever the texts have them. For results by a column, name it in {Slice}",
            zh: "{file}：以下各列未被使用：{columns}。使用 {MaskIdentifiers} 可遮蔽文本中出现的 {private} 的取值。\
                 如需按某一列查看结果，请用 {Slice} 指定",
        }
        ColumnsNotUsed { file: String, columns: Listed } => {
            settings: [Slice, Column],
            en: "{file}: these columns were not used: {columns}. For results by one of them, name it in {Slice}. \
                 If one holds the description or the reference, say so in {Column}, as in data.reference=COLUMN",
            zh: "{file}：以下各列未被使用：{columns}。如需按其中某一列查看结果，请用 {Slice} 指定。\
                 如果某一列其实是病例描述或参考答案，请用 {Column} 指明，例如 data.reference=列名",
        }
    }
}
