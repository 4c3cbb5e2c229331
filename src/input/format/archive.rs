//! Measures a ZIP archive before its list of files is loaded.

use memchr::memmem;

use super::limits::{LimitRefusal, MOST_FILES};
use super::memory;
use crate::domain::notice::{Result, ensure};

/// Each entry of an archive's list of files begins with this.
const ENTRY_MAGIC: &[u8] = b"PK\x01\x02";
const BYTES_PER_ENTRY: u64 = 512;

pub fn check_file_count(archive: &[u8]) -> Result<()> {
    let files = memmem::find_iter(archive, ENTRY_MAGIC).count();
    ensure!(files <= MOST_FILES, LimitRefusal::TooManyFiles { most: MOST_FILES });
    memory::ensure_room_for(files as u64 * BYTES_PER_ENTRY)
}
