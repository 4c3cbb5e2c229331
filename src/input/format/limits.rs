//! How much a file may cost.

use crate::domain::notice::{Context, Result, kinds};

pub const MEBIBYTE: usize = 1 << 20;
pub const GIBIBYTE: u64 = 1 << 30;

pub const LARGEST_FILE: u64 = 2 * GIBIBYTE;
pub const LARGEST_TOML: usize = 4 * MEBIBYTE;
pub const LONGEST_CELL: usize = 4 * MEBIBYTE;
/// A parsed list takes many times the room of its text.
pub const LONGEST_LIST: usize = 64 * MEBIBYTE;
/// This holds for one row of a CSV file.
pub const LONGEST_ROW: usize = 16 * MEBIBYTE;
pub const MOST_COLUMNS: usize = 2000;
/// A spreadsheet may save empty cells up to its last column, and Excel has this many.
pub const MOST_SAVED_CELLS: usize = 16_384;
pub const MOST_ROWS: usize = 5_000_000;
/// This holds for the members of a JSON object, and for all that is inside a list or an object that is parsed.
pub const MOST_VALUES: usize = 1_000_000;
pub const MOST_TOML_VALUES: usize = 250_000;
pub const MOST_SHEETS: usize = 2000;
/// This holds for a folder and for an archive.
pub const MOST_FILES: usize = 1_000_000;

const MOST_EXPANSION: u64 = 200;
/// A small table of few different values packs far better than 200 to 1.
const ALWAYS_ALLOWED: u64 = 64 * MEBIBYTE as u64;

/// The bytes that a packed file may still unpack to.
pub struct UnpackingRoom {
    bytes_left: u64,
}

impl UnpackingRoom {
    pub fn for_packed(bytes: usize) -> Self {
        Self { bytes_left: (bytes as u64).saturating_mul(MOST_EXPANSION).clamp(ALWAYS_ALLOWED, LARGEST_FILE) }
    }

    pub fn spend(&mut self, bytes: u64) -> Result<()> {
        let too_large = || LimitRefusal::UnpacksTooLarge { times: MOST_EXPANSION, gibibytes: LARGEST_FILE / GIBIBYTE };
        self.bytes_left = self.bytes_left.checked_sub(bytes).with_context(too_large)?;
        Ok(())
    }
}

kinds! {
    pub enum LimitRefusal {
        TooManyRows { most: usize } => {
            en: "it has more than {most} rows, the most that are read; split it",
            zh: "它超过了可读取的上限 {most} 行；请拆分",
        }
        TooManyValuesInARow { most: usize } => {
            en: "a row holds more than {most} values; shorten its lists, or give each entry a row of its own",
            zh: "有一行包含的值超过 {most} 个；请缩短其中的列表，或让每一项单独成行",
        }
        TooManyFiles { most: usize } => {
            en: "it holds more than {most} files; give only the data's own files",
            zh: "其中的文件超过 {most} 个；请只提供数据本身的文件",
        }
        UnpacksTooLarge { times: u64, gibibytes: u64 } => {
            en: "it unpacks to more than {times} times its size or {gibibytes} GiB; split it, or save it as plain CSV \
                 or JSON",
            zh: "它解压后超过自身大小的 {times} 倍或 {gibibytes} GiB；请拆分，或另存为普通的 CSV 或 JSON",
        }
    }
}
