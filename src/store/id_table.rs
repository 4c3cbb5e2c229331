//! The table from a masked run's case ids and slice values back to the data's own.
//! Runs share it, so that they can be compared.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::domain::notice::{Common, Context, Result, ensure, kinds};

pub const DEFAULT_NAME: &str = "clinjudge-case-ids.jsonl";
const FORMAT: u32 = 1;
const PREFIX_OF_CASES: &str = "case-";
const PREFIX_OF_SLICE_VALUES: &str = "group-";

/// What is given new names. Each kind is numbered by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    Cases,
    SliceValues,
}

/// One line. A spreadsheet would drop a record number's leading zeros, so the table is none.
#[derive(Serialize, Deserialize)]
struct Line {
    format: u32,
    case: String,
    original: String,
}

/// The new name for each original. Those that the table lacks are added to it.
pub fn new_names<'a>(
    path: &Path,
    named: Named,
    originals: impl Iterator<Item = &'a str>,
) -> Result<FxHashMap<String, String>> {
    let prefix = if named == Named::Cases { PREFIX_OF_CASES } else { PREFIX_OF_SLICE_VALUES };
    let cannot_write = || Common::CannotWrite { path: path.to_owned() };
    let mut file = open_locked(path).with_context(cannot_write)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).with_context(|| Common::CannotRead { path: path.to_owned() })?;

    let mut ids = FxHashMap::default();
    let mut highest: u64 = 0;
    for line in serde_json::Deserializer::from_slice(&bytes).into_iter::<Line>() {
        let file = || path.display().to_string();
        let Line { format, case, original } = line.ok().with_context(|| IdTableRefusal::Damaged { file: file() })?;
        ensure!(format <= FORMAT, Common::FileOfNewerFormat { file: file(), format: format.into() });
        let kind = if case.starts_with(PREFIX_OF_SLICE_VALUES) { Named::SliceValues } else { Named::Cases };
        if kind != named {
            continue;
        }
        let number = case.strip_prefix(prefix).and_then(|number| number.parse::<u32>().ok());
        highest = highest.max(number.unwrap_or_default().into());
        ids.insert(original, case);
    }

    let mut added = String::new();
    for original in originals {
        if !ids.contains_key(original) {
            highest += 1;
            let line = Line { format: FORMAT, case: format!("{prefix}{highest:04}"), original: original.to_owned() };
            added += &format!("{}\n", serde_json::json!(line));
            ids.insert(line.original, line.case);
        }
    }
    file.write_all(added.as_bytes()).and_then(|()| file.sync_data()).with_context(cannot_write)?;
    Ok(ids)
}

/// A new table can be read by its owner alone.
fn open_locked(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).append(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.open(path)?;
    file.lock()?;
    Ok(file)
}

kinds! {
    enum IdTableRefusal {
        Damaged { file: String } => {
            en: "{file} is damaged or is no table of case ids; restore it, or name another with --id-table",
            zh: "{file} 已损坏，或不是病例编号对照表；请恢复它，或用 --id-table 另选一个文件",
        }
    }
}
