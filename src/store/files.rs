//! Writes that a crash cannot leave half done, and JSON files that carry a version.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::domain::notice::{Common, Context, Result, ensure, kinds};

const WRITE_BUFFER_BYTES: usize = 1 << 16;

/// What a file has to survive once it is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Survives {
    /// The death of the process. This is enough for a file that can be made again.
    ACrash,
    /// The death of the machine, at the cost of waiting for the disk.
    APowerCut,
}

/// Writes beside the file and renames, so that a reader sees the old file or the new one.
pub fn replace_file(
    path: &Path,
    survives: Survives,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let mut partial = path.as_os_str().to_owned();
    partial.push(".partial");
    let written = write_and_rename(Path::new(&partial), path, survives, content);
    if written.is_err() {
        _ = fs::remove_file(&partial);
    }
    written.with_context(|| Common::CannotWrite { path: path.to_owned() })
}

/// Writes a new file that only its owner can read.
pub fn write_private_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.open(path).and_then(|mut file| file.write_all(bytes));
    written.with_context(|| Common::CannotWrite { path: path.to_owned() })
}

fn write_and_rename(
    partial: &Path,
    path: &Path,
    survives: Survives,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let file = File::create(partial)?;
    let mut writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, &file);
    content(&mut writer)?;
    writer.flush()?;
    if survives == Survives::ACrash {
        return fs::rename(partial, path);
    }
    file.sync_data()?;
    fs::rename(partial, path)?;
    match path.parent() {
        Some(folder) => sync_folder(folder),
        None => Ok(()),
    }
}

/// Makes the names in a folder survive a power cut, where the system can.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    // The parent of a bare file name is the empty path, which cannot be opened.
    let synced = File::open(Path::new(".").join(path)).and_then(|folder| folder.sync_all());
    match synced {
        Err(error) if error.kind() == io::ErrorKind::StorageFull => Err(error),
        _ => Ok(()),
    }
}

/// Reads a JSON file whose `format` must not be above `newest`.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T> {
    let bytes = fs::read(path).with_context(|| Common::CannotRead { path: path.to_owned() })?;
    let damaged = || FileRefusal::Damaged { file: path.display().to_string() };
    let value: Value = serde_json::from_slice(&bytes).with_context(damaged)?;
    let format = value["format"].as_u64().with_context(damaged)?;
    ensure!(format <= u64::from(newest), Common::FileOfNewerFormat { file: path.display().to_string(), format });
    serde_json::from_value(value).with_context(damaged)
}

kinds! {
    enum FileRefusal {
        Damaged { file: String } => {
            en: "{file} is damaged or not clinjudge's; restore it, or name another folder",
            zh: "{file} 已损坏，或不是 clinjudge 的文件；请恢复它，或另选一个文件夹",
        }
    }
}
