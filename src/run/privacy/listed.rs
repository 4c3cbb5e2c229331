//! Gathers the identifiers that a request lists, in a file or in columns, and those in columns that are headed so.

use std::sync::Arc;

use indexmap::IndexSet;

use crate::client::event::{Event, Listener};
use crate::domain::notice::{Listed, Notice, Result, Setting, Suggestion, bail, ensure, kinds};
use crate::input::dataset_folder::DatasetFolder;
use crate::input::known_identifiers::{self, ListedEntry};
use crate::input::slices::SliceReader;
use crate::input::{ColumnRole, InputFile, Origin};
use crate::run::request::{Candidates, Request};
use crate::text::identifiers::{KnownIdentifiers, Listing};

#[derive(Default)]
pub struct Listings {
    pub known: Arc<KnownIdentifiers>,
    /// The columns that count although the request does not name them.
    pub recognised_columns: Vec<String>,
}

pub fn read(request: &Request, listener: &Listener) -> Result<Listings> {
    let mut entries = Vec::new();
    if let Some(origin) = &request.privacy.list {
        let read = origin.open().and_then(|file| known_identifiers::read_list(&file));
        entries = read.map_err(|refusal| refusal.blaming(Setting::Identifiers))?;
        let deaf: Listener = Arc::new(drop);
        ensure!(!of_listed(&entries, &deaf).is_empty(), ListNotice::Empty { file: origin.name() });
    }
    if !request.privacy.columns.is_empty() {
        entries.extend(of_named_columns(request).map_err(|refusal| refusal.blaming(Setting::Data))?);
    }
    let recognised = of_recognised_columns(request);
    let recognised_columns = Vec::from_iter(recognised.columns);
    if !recognised_columns.is_empty() {
        listener(Event::Warning(ListNotice::Recognised { columns: Listed::all(&recognised_columns) }.into()));
    }
    entries.extend(recognised.entries);
    Ok(Listings { known: Arc::new(of_listed(&entries, listener)), recognised_columns })
}

pub fn of_entries(texts: &[String], listener: &Listener) -> KnownIdentifiers {
    let entries: Vec<ListedEntry> =
        texts.iter().map(|text| ListedEntry { label: String::new(), text: text.clone(), case: None }).collect();
    of_listed(&entries, listener)
}

fn of_listed(entries: &[ListedEntry], listener: &Listener) -> KnownIdentifiers {
    let mut known = KnownIdentifiers::default();
    let mut unusable = IndexSet::new();
    let mut their_columns = IndexSet::new();
    for ListedEntry { label, text, case } in entries {
        if matches!(known.list(label, text, case.as_deref()), Listing::TooShort | Listing::TooLong) {
            unusable.insert(text);
            their_columns.insert(label);
        }
    }
    if !unusable.is_empty() {
        their_columns.retain(|label| !label.is_empty());
        let mut warning = ListNotice::Unusable { count: unusable.len() };
        if !their_columns.is_empty() {
            warning = ListNotice::InColumns { columns: Listed::all(their_columns), cause: warning.into() };
        }
        listener(Event::Warning(warning.into()));
    }
    if known.words_of_no_case() > 0 {
        listener(Event::Warning(ListNotice::WordsToo { count: known.words_of_no_case() }.into()));
    }
    known
}

fn of_named_columns(request: &Request) -> Result<Vec<ListedEntry>> {
    let columns = &request.privacy.columns;
    let Some(data) = &request.data.cases else { bail!(ListNotice::NeedsAFile) };
    ensure!(DatasetFolder::open(data)?.is_none(), ListNotice::NeedsAFile);
    let mut reader = SliceReader::new(columns.iter().cloned());
    let mut entries = known_identifiers::read_columns(&with_its_ids(data.open()?, request), columns, &mut reader)?;
    for origin in answer_files(request) {
        // A file of answers need not have the columns. Any other fault of it is told when its answers are read.
        let read = origin.open().and_then(|file| known_identifiers::read_columns(&file, columns, &mut reader));
        entries.extend(of_no_case(read.unwrap_or_default()));
    }
    if let Some(column) = columns.iter().find(|column| !reader.has_found(column)) {
        let suggestion = Suggestion::new(column, reader.names_in_the_data());
        bail!(ListNotice::NoSuchColumn { column: column.clone(), suggestion });
    }
    Ok(entries)
}

#[derive(Default)]
struct Recognised {
    columns: IndexSet<String>,
    entries: Vec<ListedEntry>,
}

fn of_recognised_columns(request: &Request) -> Recognised {
    let mut recognised = Recognised::default();
    if let Some(file) = request.data.cases.as_ref().and_then(to_glance_at) {
        let entries = recognised.read(file, request);
        recognised.entries.extend(entries);
    }
    for file in answer_files(request).iter().filter_map(to_glance_at) {
        let entries = recognised.read(file, request);
        recognised.entries.extend(of_no_case(entries));
    }
    recognised
}

impl Recognised {
    fn read(&mut self, file: InputFile, request: &Request) -> Vec<ListedEntry> {
        let mut columns = known_identifiers::recognise_columns(&file, &request.results.slices);
        columns.retain(|column| !request.privacy.columns.contains(column));
        if columns.is_empty() {
            return Vec::new();
        }
        let read = |file: &InputFile| {
            known_identifiers::read_columns(file, &columns, &mut SliceReader::new(columns.iter().cloned()))
        };
        // A file of answers may lack the column that the data's ids are in.
        let entries = read(&with_its_ids(file.clone(), request)).or_else(|_| read(&file)).unwrap_or_default();
        if !entries.is_empty() {
            self.columns.extend(columns);
        }
        entries
    }
}

/// A copy with a log of its own. There is none of a folder, or of a pipe, which can be read only once.
fn to_glance_at(origin: &Origin) -> Option<InputFile> {
    let can_be_read_again = matches!(origin, Origin::Opened { .. }) || origin.path()?.is_file();
    if !can_be_read_again {
        return None;
    }
    let InputFile { name, bytes, .. } = origin.open().ok()?;
    Some(InputFile::from_bytes(name, bytes))
}

fn with_its_ids(file: InputFile, request: &Request) -> InputFile {
    let mut choices = request.column_choices().unwrap_or_default();
    choices.retain(|choice| choice.name == "id");
    file.in_role(ColumnRole::Data, &choices)
}

pub fn answer_files(request: &Request) -> &[Origin] {
    match &request.candidates {
        Candidates::Supplied { files, .. } => files,
        Candidates::Asked(_) | Candidates::Probes { .. } => &[],
    }
}

/// Answers may be joined to their cases by order or by text, so a row's own id says nothing sure.
fn of_no_case(entries: Vec<ListedEntry>) -> impl Iterator<Item = ListedEntry> {
    entries.into_iter().map(|entry| ListedEntry { case: None, ..entry })
}

kinds! {
    enum ListNotice {
        Empty { file: String } => {
            settings: [Identifiers],
            en: "{Identifiers}: {file} lists no name or number; write one on each line",
            zh: "{Identifiers}：{file} 中没有任何姓名或号码；请每行写一个",
        }
        NeedsAFile => {
            settings: [IdentifierColumn, Data, Identifiers],
            en: "{IdentifierColumn} needs one file as {Data}; for a folder, list the names with {Identifiers}",
            zh: "使用 {IdentifierColumn} 时，{Data} 必须是单个文件；如果是文件夹，请用 {Identifiers} 列出姓名",
        }
        NoSuchColumn { column: String, suggestion: Suggestion } => {
            settings: [IdentifierColumn],
            en: "{IdentifierColumn}: the data has no column `{column}`; {suggestion}",
            zh: "{IdentifierColumn}：数据中没有 `{column}` 列；{suggestion}",
        }
        Recognised { columns: Listed } => {
            en: "these columns look like identifiers, so their values are searched for in the texts: {columns}. If one \
                 holds none, give it another heading",
            zh: "以下各列看起来是身份信息，因此会在文本中查找它们的取值：{columns}。如果某一列不是，请修改它的列名",
        }
        InColumns { columns: Listed, cause: Notice } => {
            en: "in {columns}: {cause}",
            zh: "{columns} 列：{cause}",
        }
        Unusable { count: usize } => {
            en: "listed values that are too short or too long to search for: {count}. They are masked only where a \
                 rule finds them. A name or place needs two characters and a number five, or they would match words \
                 and doses. An entry can have at most 127",
            zh: "列出的身份信息中有 {count} 个取值只在规则能识别时才会被发现：单字的姓名或地名、\
                 不足五位的号码会误伤词语和剂量，超过 127 个字符的则是整段文字",
        }
        WordsToo { count: usize } => {
            settings: [IdentifierColumn],
            en: "listed names that are ordinary words too: {count}. They are masked in every case, also where the word \
                 is meant; `clinjudge scan` shows where. With {IdentifierColumn}, other patients' cases keep the word",
            zh: "列出的姓名中有 {count} 个同时也是普通词语，它们在所有病例中都会被遮蔽，即使只是用作词语；可用 `clinjudge scan` 查看。\
                 改用 {IdentifierColumn}，其他患者病例中的这些词语就会保留",
        }
    }
}
