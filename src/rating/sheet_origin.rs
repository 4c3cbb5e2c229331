//! Which export a returned sheet came from, and when it was saved.

use std::io::{Cursor, Read};
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zip::ZipArchive;

/// A workbook's properties are in this part, which is far shorter than the limit.
const PROPERTIES: &str = "docProps/core.xml";
const LONGEST_PROPERTIES: u64 = 1 << 16;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SheetOrigin {
    /// An export goes by the number of ratings that its rater had saved by then, superseded ones included. A sheet of
    /// the first release does not tell it.
    pub export: Option<usize>,
    pub saved: SavedAt,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedAt {
    /// What the workbook says of itself, in seconds since 1970. It survives being copied and sent.
    in_the_workbook: Option<i64>,
    /// What the file system says, in milliseconds since 1970. An upload has lost it.
    on_disk: Option<u64>,
}

impl SavedAt {
    pub fn of(bytes: &[u8], on_disk: Option<SystemTime>) -> Self {
        let since_1970 = on_disk.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { in_the_workbook: time_in_workbook(bytes), on_disk: since_1970.map(|span| span.as_millis() as u64) }
    }

    /// This is false where nothing tells.
    pub fn is_after(self, other: Self) -> bool {
        if let (Some(own), Some(others)) = (self.in_the_workbook, other.in_the_workbook)
            && own != others
        {
            return own > others;
        }
        self.on_disk.zip(other.on_disk).is_some_and(|(own, others)| own > others)
    }
}

fn time_in_workbook(bytes: &[u8]) -> Option<i64> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let mut properties = String::new();
    archive.by_name(PROPERTIES).ok()?.take(LONGEST_PROPERTIES).read_to_string(&mut properties).ok()?;
    let (_, from_the_tag) = properties.split_once("<dcterms:modified")?;
    let (_, from_the_time) = from_the_tag.split_once('>')?;
    let (time, _) = from_the_time.split_once('<')?;
    Some(time.trim().parse::<Timestamp>().ok()?.as_second())
}
