//! Gathers the identifiers that a request lists, in a file or in columns.

use crate::client::event::{Event, Listener};
use crate::domain::notice::{Result, Setting, Suggestion, bail, ensure, kinds};
use crate::input::dataset_folder::DatasetFolder;
use crate::input::known_identifiers::{self, ListedEntry};
use crate::input::slices::SliceReader;
use crate::run::request::{Candidates, Request};
use crate::text::identifiers::{KnownIdentifiers, Listing};

pub fn read(request: &Request, listener: &Listener) -> Result<KnownIdentifiers> {
    let mut entries = Vec::new();
    if let Some(origin) = &request.privacy.list {
        let read = origin.open().and_then(|file| known_identifiers::read_list(&file));
        entries = read.map_err(|refusal| refusal.blaming(Setting::Identifiers))?;
    }
    if !request.privacy.columns.is_empty() {
        entries.extend(of_columns(request).map_err(|refusal| refusal.blaming(Setting::Data))?);
    }
    let known = of_listed(&entries, listener);
    if let Some(origin) = &request.privacy.list {
        ensure!(!known.is_empty(), ListNotice::Empty { file: origin.name() });
    }
    Ok(known)
}

pub fn of_entries(texts: &[String], listener: &Listener) -> KnownIdentifiers {
    let entries: Vec<ListedEntry> =
        texts.iter().map(|text| ListedEntry { label: String::new(), text: text.clone() }).collect();
    of_listed(&entries, listener)
}

fn of_listed(entries: &[ListedEntry], listener: &Listener) -> KnownIdentifiers {
    let mut known = KnownIdentifiers::default();
    let mut unusable = 0;
    for ListedEntry { label, text } in entries {
        if matches!(known.list(label, text), Listing::TooShort | Listing::TooLong) {
            unusable += 1;
        }
    }
    if unusable > 0 {
        listener(Event::Warning(ListNotice::Unusable { count: unusable }.into()));
    }
    known
}

fn of_columns(request: &Request) -> Result<Vec<ListedEntry>> {
    let columns = &request.privacy.columns;
    let Some(data) = &request.data.cases else { bail!(ListNotice::NeedsAFile) };
    ensure!(DatasetFolder::open(data)?.is_none(), ListNotice::NeedsAFile);
    let mut reader = SliceReader::new(columns.iter().cloned());
    let mut entries = known_identifiers::read_columns(&data.open()?, columns, &mut reader)?;
    if let Candidates::Supplied { files, .. } = &request.candidates {
        for origin in files {
            // A file of answers need not have the columns. Any other fault of it is told when its answers are read.
            let read = origin.open().and_then(|file| known_identifiers::read_columns(&file, columns, &mut reader));
            entries.extend(read.unwrap_or_default());
        }
    }
    if let Some(column) = columns.iter().find(|column| !reader.has_found(column)) {
        let suggestion = Suggestion::new(column, reader.names_in_the_data());
        bail!(ListNotice::NoSuchColumn { column: column.clone(), suggestion });
    }
    Ok(entries)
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
        Unusable { count: usize } => {
            en: "listed identifiers that are masked only where a rule finds them: {count}. A name of one character or \
                 a number of under five would match doses and words, and an entry of over 127 is a text",
            zh: "列出的身份信息中有 {count} 项只在规则能识别时才会遮蔽：单字姓名和不足五位的号码会误伤剂量和词语，\
                 超过 127 个字符的则是整段文字",
        }
    }
}
