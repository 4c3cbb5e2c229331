//! Where a file to be read comes from.

use std::path::{Path, PathBuf};

use super::format::file::InputFile;
use crate::domain::notice::Result;

/// The Python package writes a caller's rows to a new folder whose name begins so. Messages leave that folder out, or
/// each start of a run would seem to have new warnings.
const FOLDER_OF_ROWS: &str = "clinjudge-rows-";

#[derive(Debug, Clone)]
pub enum Origin {
    Path(PathBuf),
    /// A file that the service has stored at `path`. Messages call it by the `name` that it was sent with.
    Upload {
        path: PathBuf,
        name: String,
    },
    /// An upload that is open already, so that whoever opened it can see in its log how it was read.
    Opened {
        path: PathBuf,
        file: InputFile,
    },
    /// A file inside the binary.
    Bundled {
        name: &'static str,
        bytes: &'static [u8],
    },
}

impl Origin {
    /// For an upload that is not kept, and so has no path.
    pub fn in_memory(file: InputFile) -> Self {
        Self::Opened { path: PathBuf::new(), file }
    }

    pub fn open(&self) -> Result<InputFile> {
        match self {
            Self::Path(path) | Self::Upload { path, .. } => Ok(InputFile::open(path)?.named(&self.name())),
            Self::Opened { file, .. } => Ok(file.clone()),
            Self::Bundled { name, bytes } => Ok(InputFile::from_bytes(*name, *bytes)),
        }
    }

    /// For a reader that only visits the rows, and has no use for the file's bytes or text.
    pub fn open_for_its_rows(&self) -> Result<InputFile> {
        let streamed = match self {
            Self::Path(path) | Self::Upload { path, .. } => InputFile::streamed(self.name(), path),
            Self::Opened { .. } | Self::Bundled { .. } => None,
        };
        streamed.map_or_else(|| self.open(), Ok)
    }

    /// Where it is on disk.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) | Self::Upload { path, .. } | Self::Opened { path, .. } => Some(path),
            Self::Bundled { .. } => None,
        }
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => without_a_folder_of_rows(path).display().to_string(),
            Self::Upload { name, .. } => name.clone(),
            Self::Opened { file, .. } => file.name.clone(),
            Self::Bundled { name, .. } => (*name).to_owned(),
        }
    }
}

fn without_a_folder_of_rows(path: &Path) -> &Path {
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    match path.file_name() {
        Some(name) if folder.to_string_lossy().starts_with(FOLDER_OF_ROWS) => Path::new(name),
        _ => path,
    }
}
