//! Where a file to be read comes from.

use std::path::PathBuf;

use super::InputFile;

/// A file to read: on disk, or bundled.
#[derive(Debug, Clone)]
pub enum Origin {
    Path(PathBuf),
    Bundled { name: &'static str, bytes: &'static [u8] },
}

impl Origin {
    pub fn open(&self) -> anyhow::Result<InputFile> {
        match self {
            Self::Path(path) => InputFile::open(path),
            Self::Bundled { name, bytes } => Ok(InputFile::from_bytes(*name, *bytes)),
        }
    }
}
