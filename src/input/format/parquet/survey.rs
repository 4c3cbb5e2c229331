//! Measures a Parquet file before it is read, since the parquet crate allocates whatever a damaged file declares.

use std::sync::Arc;
use std::thread;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageReader};
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, FileReader, Length};
use parquet::file::serialized_reader::{SerializedFileReader, SerializedPageReader};
use parquet::schema::types::Type;

use super::{DAMAGED, MAGIC};
use crate::domain::notice::{Context, Result, anyhow, bail, ensure};
use crate::input::format::limits::{MOST_COLUMNS, Room, without_panic};

const LARGEST_FOOTER: usize = 16 << 20;
/// A list takes two levels.
const DEEPEST: usize = 64;
const EXPORT_AGAIN: &str = "export it again with pyarrow's defaults, or as JSON Lines";

pub fn open(bytes: &Bytes) -> Result<SerializedFileReader<Bytes>> {
    let (body, length) = bytes.strip_suffix(MAGIC).and_then(<[u8]>::split_last_chunk).context(DAMAGED)?;
    let length = u32::from_le_bytes(*length) as usize;
    ensure!(length <= body.len(), DAMAGED);
    ensure!(length <= LARGEST_FOOTER, "its footer is larger than {} MiB; {EXPORT_AGAIN}", LARGEST_FOOTER >> 20);
    let survey = || {
        let file = SerializedFileReader::new(bytes.clone()).context(DAMAGED)?;
        check(bytes, &file)?;
        Ok(file)
    };
    // The crate recurses once for each level of the schema, and a level can take as few as seven bytes.
    let stack_per_byte = if cfg!(debug_assertions) { 1024 } else { 128 };
    let roomy = thread::Builder::new().stack_size((2 << 20) + length * stack_per_byte);
    thread::scope(|scope| {
        let surveyor = roomy.spawn_scoped(scope, || without_panic(DAMAGED, survey))?;
        surveyor.join().unwrap_or_else(|_| Err(anyhow!(DAMAGED)))
    })
}

fn check(bytes: &Bytes, reader: &impl FileReader) -> Result<()> {
    let metadata = reader.metadata();
    let file = metadata.file_metadata();
    ensure!(is_within(file.schema(), DEEPEST), "it nests deeper than {DEEPEST} levels; leave that column out");
    let columns = file.schema_descr().num_columns();
    ensure!(columns <= MOST_COLUMNS, "it has more than {MOST_COLUMNS} columns; leave some out");
    let rows = metadata.row_groups().iter().map(|group| i128::from(group.num_rows())).sum::<i128>();
    ensure!(columns > 0 && rows == file.num_rows().into(), DAMAGED);
    let mut unpacked = Room::for_packed(bytes.len());
    let mut decoded = unpacked.clone();
    for (position, group) in metadata.row_groups().iter().enumerate() {
        let rows = usize::try_from(group.num_rows()).context(DAMAGED)?;
        let reader = reader.get_row_group(position).context(DAMAGED)?;
        for (index, column) in group.columns().iter().enumerate().filter(|_| rows > 0) {
            unpacked.spend(u64::try_from(column.uncompressed_size()).context(DAMAGED)?)?;
            let values = count_values(bytes, column, rows)?;
            let kind = column.column_descr();
            ensure!(
                values == column.num_values() as u64 && (kind.max_rep_level() > 0 || values == rows as u64),
                DAMAGED
            );
            // Each value is written out under its name.
            let each = 8 + kind.type_length().max(0) as u64 + column.column_path().string().len() as u64;
            decoded.spend(values.saturating_mul(each))?;
            measure_text(reader.get_column_reader(index).context(DAMAGED)?, rows, &mut decoded)?;
        }
    }
    Ok(())
}

fn is_within(kind: &Type, levels: usize) -> bool {
    kind.is_primitive() || (levels > 0 && kind.get_fields().iter().all(|field| is_within(field, levels - 1)))
}

fn count_values(bytes: &Bytes, column: &ColumnChunkMetaData, rows: usize) -> Result<u64> {
    let name = column.column_path().string();
    ensure!(
        matches!(
            column.compression(),
            Compression::UNCOMPRESSED | Compression::SNAPPY | Compression::GZIP(_) | Compression::ZSTD(_)
        ),
        "`{name}` is not compressed with snappy, zstd or gzip; {EXPORT_AGAIN}"
    );
    let mut left = column.uncompressed_size() as u64;
    let source = Arc::new(PagesUpTo { bytes: bytes.clone(), size: left });
    let mut pages = SerializedPageReader::new(source, column, rows, None).context(DAMAGED)?;
    let mut values = 0;
    while let Some(page) = pages.get_next_page().context(DAMAGED)? {
        left = left.checked_sub(page.buffer().len() as u64).context(DAMAGED)?;
        match page {
            Page::DictionaryPage { buf, num_values, .. } => ensure!(num_values as usize <= buf.len(), DAMAGED),
            // These keep a count inside their data, which the crate allocates for unchecked.
            _ if matches!(page.encoding(), Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY) => {
                bail!("`{name}` holds delta-encoded text, which is not read; {EXPORT_AGAIN}")
            }
            _ => values += u64::from(page.num_values()),
        }
    }
    Ok(values)
}

/// One long text in a dictionary can stand in a million cells. Here they still share their bytes.
fn measure_text(column: ColumnReader, rows: usize, room: &mut Room) -> Result<()> {
    let ColumnReader::ByteArrayColumnReader(mut column) = column else { return Ok(()) };
    let mut counted = 0;
    loop {
        let (mut defined, mut repeated, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        let read = column.read_records(1024, Some(&mut defined), Some(&mut repeated), &mut texts);
        let (records, ..) = read.context(DAMAGED)?;
        room.spend(texts.iter().map(|text| text.len() as u64).sum())?;
        counted += records;
        if records == 0 {
            ensure!(counted == rows, DAMAGED);
            return Ok(());
        }
    }
}

/// A file that refuses to start a page which says that it unpacks to more than `size`. The crate does not show a
/// page's header before it allocates.
struct PagesUpTo {
    bytes: Bytes,
    size: u64,
}

impl Length for PagesUpTo {
    fn len(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl ChunkReader for PagesUpTo {
    type T = <Bytes as ChunkReader>::T;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        match self.bytes.get(start as usize..).and_then(declared_size) {
            Some(size) if size <= self.size => self.bytes.get_read(start),
            _ => Err(ParquetError::General(format!("the page at byte {start} has no possible size"))),
        }
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.bytes.get_bytes(start, length)
    }
}

/// A page's header opens with its kind and its unpacked size: zigzag varints, each after Thrift's mark for an i32.
fn declared_size(header: &[u8]) -> Option<u64> {
    let [0x15, _, 0x15, rest @ ..] = header else { return None };
    let last = rest.iter().take(5).position(|byte| byte & 0x80 == 0)?;
    Some(rest[..=last].iter().rev().fold(0, |size, byte| size << 7 | u64::from(byte & 0x7f)) >> 1)
}
