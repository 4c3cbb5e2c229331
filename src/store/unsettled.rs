//! `unsettled-calls.jsonl`: each call is noted here before it is sent, and struck out once the journal has it.
//!
//! The first line gives the format. Of the lines with one name the last counts, and one without a call strikes it out.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::files::{Survives, replace_file};
use crate::domain::notice::{Common, Context, Notice, Refusal, Result, ensure, kinds};
use crate::domain::unsettled::UnsettledCall;
use crate::text::compact_json;

const FILE: &str = "unsettled-calls.jsonl";
const FORMAT: u64 = 1;
/// The file is written anew, without what is struck out, when it has grown by this many lines.
const LINES_BETWEEN_REWRITES: usize = 20_000;

#[derive(Default)]
pub struct UnsettledCalls {
    pub by_name: IndexMap<String, UnsettledCall>,
    /// It is set if some lines could not be read.
    pub damage: Option<Notice>,
}

#[derive(Serialize, Deserialize)]
struct FirstLine {
    format: u64,
}

#[derive(Serialize, Deserialize)]
struct Line<Name, Call> {
    name: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<Call>,
}

/// The file, open for writing. Dropping it removes the file if every call is settled.
pub struct UnsettledFile {
    path: PathBuf,
    state: Mutex<WrittenSoFar>,
}

struct WrittenSoFar {
    calls: IndexMap<String, UnsettledCall>,
    /// There is none until the first line is needed, nor after a write has failed and may have left half a line.
    file: Option<File>,
    appended_lines: usize,
}

pub fn read(folder: &Path) -> Result<UnsettledCalls> {
    let path = folder.join(FILE);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(UnsettledCalls::default()),
        bytes => bytes.with_context(|| Common::CannotRead { path: path.clone() })?,
    };
    let mut calls = UnsettledCalls::default();
    // The file is made with its first line in it.
    let mut is_damaged = !bytes.contains(&b'\n');
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        if !line.ends_with(b"\n") {
            is_damaged |= !was_being_written(line);
        } else if let Ok(Line::<String, UnsettledCall> { name, call }) = serde_json::from_slice(line) {
            put(&mut calls.by_name, name, call);
        } else if let Ok(FirstLine { format }) = serde_json::from_slice(line) {
            ensure!(format <= FORMAT, Common::FileOfNewerFormat { file: path.display().to_string(), format });
        } else {
            is_damaged = true;
        }
    }
    if is_damaged {
        calls.damage = Some(UnsettledDamage::DamagedLines { file: FILE }.into());
    }
    Ok(calls)
}

/// The call of such a last line was not sent. A power cut, on the other hand, leaves zeros where whole lines were.
fn was_being_written(last_line: &[u8]) -> bool {
    last_line.starts_with(b"{") && !last_line.contains(&0)
}

impl UnsettledCalls {
    /// Stands in for a file that cannot be read.
    pub fn lost(cause: Refusal) -> Self {
        Self { damage: Some(cause.into()), ..Self::default() }
    }

    pub fn all(&self) -> Vec<UnsettledCall> {
        self.by_name.values().cloned().collect()
    }
}

fn put(calls: &mut IndexMap<String, UnsettledCall>, name: String, call: Option<UnsettledCall>) {
    match call {
        Some(call) => _ = calls.insert(name, call),
        None => _ = calls.swap_remove(&name),
    }
}

impl UnsettledFile {
    /// `earlier` is what the file holds. The caller must hold the run folder's lock.
    pub fn new(folder: &Path, earlier: IndexMap<String, UnsettledCall>) -> Self {
        let state = WrittenSoFar { calls: earlier, file: None, appended_lines: 0 };
        Self { path: folder.join(FILE), state: Mutex::new(state) }
    }

    /// Once this returns, the note survives the death of the process.
    pub fn note(&self, name: &str, call: UnsettledCall) -> Result<()> {
        let mut state = self.state.lock();
        self.append(&mut state, &Line { name, call: Some(&call) })?;
        state.calls.insert(name.to_owned(), call);
        Ok(())
    }

    /// Returns what was noted under the name, if anything was.
    pub fn strike_out(&self, name: &str) -> Option<UnsettledCall> {
        let mut state = self.state.lock();
        let call = state.calls.swap_remove(name)?;
        // A note that stays in the file only makes the budget more careful.
        _ = self.append(&mut state, &Line { name, call: None });
        Some(call)
    }

    /// Makes the notes so far survive a power cut too.
    pub fn sync(&self) -> io::Result<()> {
        // Calls must not wait for the disk meanwhile.
        let file = self.state.lock().file.as_ref().map(File::try_clone).transpose()?;
        file.map_or(Ok(()), |file| file.sync_data())
    }

    fn append(&self, state: &mut WrittenSoFar, line: &Line<&str, &UnsettledCall>) -> Result<()> {
        let unwritable = || Common::CannotWrite { path: self.path.clone() };
        let mut file = match state.file.take() {
            Some(file) if state.appended_lines < LINES_BETWEEN_REWRITES => file,
            _ => {
                self.rewrite(&state.calls)?;
                state.appended_lines = 0;
                File::options().append(true).open(&self.path).with_context(unwritable)?
            }
        };
        let mut bytes = Vec::new();
        compact_json::append_line(&mut bytes, line);
        file.write_all(&bytes).with_context(unwritable)?;
        state.file = Some(file);
        state.appended_lines += 1;
        Ok(())
    }

    fn rewrite(&self, calls: &IndexMap<String, UnsettledCall>) -> Result<()> {
        let mut bytes = Vec::new();
        compact_json::append_line(&mut bytes, &FirstLine { format: FORMAT });
        for (name, call) in calls {
            compact_json::append_line(&mut bytes, &Line { name, call: Some(call) });
        }
        let survives = if calls.is_empty() { Survives::ACrash } else { Survives::APowerCut };
        replace_file(&self.path, survives, |file| file.write_all(&bytes))
    }
}

impl Drop for UnsettledFile {
    /// Should this fail, the file says the same at greater length.
    fn drop(&mut self) {
        let state = self.state.lock();
        if state.calls.is_empty() {
            _ = fs::remove_file(&self.path);
        } else if state.appended_lines > 0 {
            _ = self.rewrite(&state.calls);
        }
    }
}

kinds! {
    enum UnsettledDamage {
        DamagedLines { file: &'static str } => {
            en: "{file} has damaged lines, so some calls that may have been billed are not counted; the real \
                 cost may be higher than shown, and if a budget is set, it may be exceeded",
            zh: "{file} 中有损坏的行，因此部分可能已计费的调用没有计入；实际费用可能高于所列花费，\
                 如设有预算，也可能被超出",
        }
    }
}
