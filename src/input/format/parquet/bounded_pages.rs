//! Refuses a page that says that it unpacks to more than its column can hold.
//!
//! The parquet crate does not show a page's header before it allocates, so the bytes that it reads are watched.

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

/// Thrift's mark for a next field that is an i32.
const I32_FIELD: u8 = 0x15;
const LONGEST_VARINT: usize = 5;
const BITS_PER_VARINT_BYTE: u32 = 7;
/// This bit is set in every byte of a varint but the last.
const CONTINUES: u8 = 0x80;

pub struct BoundedPages {
    pub bytes: Bytes,
    pub largest_page: u64,
}

impl Length for BoundedPages {
    fn len(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl ChunkReader for BoundedPages {
    type T = <Bytes as ChunkReader>::T;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        match self.bytes.get(start as usize..).and_then(declared_size) {
            Some(size) if size <= self.largest_page => self.bytes.get_read(start),
            // The trait allows only the crate's own error, which holds nothing but words.
            _ => Err(ParquetError::General(format!("the page at byte {start} has no possible size"))),
        }
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.bytes.get_bytes(start, length)
    }
}

/// A page's header opens with its kind and its unpacked size, each as a zigzag varint.
fn declared_size(header: &[u8]) -> Option<u64> {
    let [I32_FIELD, _kind, I32_FIELD, rest @ ..] = header else { return None };
    let last = rest.iter().take(LONGEST_VARINT).position(|byte| byte & CONTINUES == 0)?;
    let mut zigzag = 0;
    for byte in rest[..=last].iter().rev() {
        zigzag = (zigzag << BITS_PER_VARINT_BYTE) | u64::from(byte & !CONTINUES);
    }
    // The lowest bit is the sign.
    Some(zigzag >> 1)
}
