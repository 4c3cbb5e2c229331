//! Measures a Parquet file before it is read, since the parquet crate allocates whatever a damaged file declares.

use std::sync::Arc;
use std::thread;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::FileReader;
use parquet::file::serialized_reader::{SerializedFileReader, SerializedPageReader};
use parquet::schema::types::Type;

use super::bounded_pages::BoundedPages;
use super::refusals::{DAMAGED, ParquetRefusal};
use crate::domain::notice::{Context, Refusal, Result, ensure};
use crate::input::format::limits::{LimitRefusal, MEBIBYTE, MOST_COLUMNS, MOST_VALUES, UnpackingRoom};
use crate::input::format::memory;
use crate::input::format::panics::without_panic;
use crate::input::format::row_counter::check_row_count;

const MAGIC: &[u8] = b"PAR1";
const CONTROL_BYTE_WITHIN: usize = 64;
const LARGEST_FOOTER: usize = 16 * MEBIBYTE;
/// A list takes two levels.
const MOST_LEVELS: usize = 64;
const BASE_STACK: usize = 2 * MEBIBYTE;
/// The crate recurses once for each level of the schema, and a level can take as few as seven bytes of the footer.
const STACK_PER_FOOTER_BYTE: usize = if cfg!(debug_assertions) { 1024 } else { 128 };
const BYTES_PER_VALUE: u64 = 8;
const RECORDS_PER_READ: usize = 1024;
/// The crate holds each value of the records that it reads with its two levels, in lists that grow by doubling.
const BYTES_PER_HELD_VALUE: u64 = 40;
/// A row's text is copied into a record, into a JSON value and into that value's text.
const COPIES_OF_A_TEXT: u64 = 4;

/// A table's title can begin with the gene PAR1, but has no control bytes.
pub fn is_parquet(bytes: &[u8]) -> bool {
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    bytes.starts_with(MAGIC) && bytes.iter().take(CONTROL_BYTE_WITHIN).any(is_control)
}

pub fn open(bytes: &Bytes) -> Result<SerializedFileReader<Bytes>> {
    let stack_size = BASE_STACK + footer_length(bytes)? * STACK_PER_FOOTER_BYTE;
    // The stack is only reserved, but a cap counts that too. What the footer becomes in memory is smaller.
    memory::ensure_room_for((stack_size - BASE_STACK) as u64)?;
    let survey = || {
        let file = SerializedFileReader::new(bytes.clone()).context(DAMAGED)?;
        check_schema(file.metadata())?;
        check_sizes(bytes, &file)?;
        Ok(file)
    };
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(stack_size);
        let surveyor =
            builder.spawn_scoped(scope, || without_panic(DAMAGED, survey)).context(ParquetRefusal::NoThread)?;
        surveyor.join().unwrap_or_else(|_| Err(Refusal::new(DAMAGED)))
    })
}

/// A file ends with its footer, the footer's length and the magic.
fn footer_length(bytes: &[u8]) -> Result<usize> {
    let before_magic = bytes.strip_suffix(MAGIC).context(DAMAGED)?;
    let (body, length) = before_magic.split_last_chunk().context(DAMAGED)?;
    let length = u32::from_le_bytes(*length) as usize;
    ensure!(length <= body.len(), DAMAGED);
    ensure!(length <= LARGEST_FOOTER, ParquetRefusal::FooterTooLarge { mebibytes: LARGEST_FOOTER / MEBIBYTE });
    Ok(length)
}

fn check_schema(metadata: &ParquetMetaData) -> Result<()> {
    let file = metadata.file_metadata();
    ensure!(is_within(file.schema(), MOST_LEVELS), ParquetRefusal::NestsTooDeep { levels: MOST_LEVELS });
    let columns = file.schema_descr().num_columns();
    ensure!(columns <= MOST_COLUMNS, ParquetRefusal::TooManyColumns { most: MOST_COLUMNS });
    let rows_in_groups: i128 = metadata.row_groups().iter().map(|group| i128::from(group.num_rows())).sum();
    ensure!(columns > 0 && rows_in_groups == i128::from(file.num_rows()), DAMAGED);
    check_row_count(usize::try_from(file.num_rows()).context(DAMAGED)?)
}

fn is_within(schema: &Type, levels: usize) -> bool {
    schema.is_primitive() || (levels > 0 && schema.get_fields().iter().all(|field| is_within(field, levels - 1)))
}

fn check_sizes(bytes: &Bytes, file: &impl FileReader) -> Result<()> {
    let mut room_for_pages = UnpackingRoom::for_packed(bytes.len());
    let mut room_for_values = UnpackingRoom::for_packed(bytes.len());
    for (position, group) in file.metadata().row_groups().iter().enumerate() {
        let rows = usize::try_from(group.num_rows()).context(DAMAGED)?;
        let group_reader = file.get_row_group(position).context(DAMAGED)?;
        if rows == 0 {
            continue;
        }
        let mut longest_row = RowSize::default();
        let mut bytes_of_pages = 0;
        for (index, column) in group.columns().iter().enumerate() {
            let unpacked_size = u64::try_from(column.uncompressed_size()).context(DAMAGED)?;
            room_for_pages.spend(unpacked_size)?;
            // A column can be a single page, and a page of each column is held at once.
            bytes_of_pages += unpacked_size;
            memory::ensure_room_for(bytes_of_pages)?;
            let values = count_values(bytes, column, rows)?;
            let descriptor = column.column_descr();
            let is_in_a_list = descriptor.max_rep_level() > 0;
            ensure!(values == column.num_values() as u64 && (is_in_a_list || values == rows as u64), DAMAGED);
            // Each value is written out under its name.
            let name_length = column.column_path().string().len() as u64;
            let size_of_each = BYTES_PER_VALUE + descriptor.type_length().max(0) as u64 + name_length;
            room_for_values.spend(values.saturating_mul(size_of_each))?;

            memory::ensure_room_for(values.saturating_sub(rows as u64) * BYTES_PER_HELD_VALUE)?;
            let reader = group_reader.get_column_reader(index).context(DAMAGED)?;
            if is_in_a_list || matches!(reader, ColumnReader::ByteArrayColumnReader(_)) {
                let longest = measure_column(reader, rows, &mut room_for_values)?;
                longest_row.values += longest.values;
                longest_row.text_bytes += longest.text_bytes;
            }
        }
        ensure!(longest_row.values <= MOST_VALUES, LimitRefusal::TooManyValuesInARow { most: MOST_VALUES });
        memory::ensure_room_for(longest_row.text_bytes * COPIES_OF_A_TEXT)?;
    }
    Ok(())
}

fn count_values(bytes: &Bytes, column: &ColumnChunkMetaData, rows: usize) -> Result<u64> {
    let is_readable = matches!(
        column.compression(),
        Compression::UNCOMPRESSED | Compression::SNAPPY | Compression::GZIP(_) | Compression::ZSTD(_)
    );
    ensure!(is_readable, ParquetRefusal::OtherCompression { column: column.column_path().string() });
    let mut bytes_left = column.uncompressed_size() as u64;
    let source = Arc::new(BoundedPages { bytes: bytes.clone(), largest_page: bytes_left });
    let mut pages = SerializedPageReader::new(source, column, rows, None).context(DAMAGED)?;
    let mut values = 0;
    while let Some(page) = pages.get_next_page().context(DAMAGED)? {
        bytes_left = bytes_left.checked_sub(page.buffer().len() as u64).context(DAMAGED)?;
        if let Page::DictionaryPage { buf, num_values, .. } = &page {
            ensure!(*num_values as usize <= buf.len(), DAMAGED);
            continue;
        }
        // These encodings keep a count inside their data, which the crate allocates for unchecked.
        let is_delta_text = matches!(page.encoding(), Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY);
        ensure!(!is_delta_text, ParquetRefusal::DeltaEncodedText { column: column.column_path().string() });
        values += u64::from(page.num_values());
    }
    Ok(values)
}

/// No row is larger than this.
#[derive(Default)]
struct RowSize {
    values: usize,
    text_bytes: u64,
}

fn measure_column(column: ColumnReader, rows: usize, room: &mut UnpackingRoom) -> Result<RowSize> {
    match column {
        ColumnReader::ByteArrayColumnReader(column) => measure(column, rows, room, |text| text.len()),
        ColumnReader::FixedLenByteArrayColumnReader(column) => measure(column, rows, room, |_| 0),
        ColumnReader::BoolColumnReader(column) => measure(column, rows, room, |_| 0),
        ColumnReader::Int32ColumnReader(column) => measure(column, rows, room, |_| 0),
        ColumnReader::Int64ColumnReader(column) => measure(column, rows, room, |_| 0),
        ColumnReader::Int96ColumnReader(column) => measure(column, rows, room, |_| 0),
        ColumnReader::FloatColumnReader(column) => measure(column, rows, room, |_| 0),
        ColumnReader::DoubleColumnReader(column) => measure(column, rows, room, |_| 0),
    }
}

/// One long text in a dictionary can stand in a million cells. Here they still share their bytes.
fn measure<T: DataType>(
    mut column: ColumnReaderImpl<T>,
    rows: usize,
    room: &mut UnpackingRoom,
    text_length: impl Fn(&T::T) -> usize,
) -> Result<RowSize> {
    let mut longest = RowSize::default();
    let mut rows_read = 0;
    loop {
        let mut definition_levels = Vec::new();
        let mut repetition_levels = Vec::new();
        let mut values = Vec::new();
        let (records, ..) = column
            .read_records(RECORDS_PER_READ, Some(&mut definition_levels), Some(&mut repetition_levels), &mut values)
            .context(DAMAGED)?;
        if records == 0 {
            break;
        }
        rows_read += records;
        let text_bytes = values.iter().map(|value| text_length(value) as u64).sum();
        room.spend(text_bytes)?;
        longest.text_bytes = longest.text_bytes.max(text_bytes);
        // The level 0 begins a row.
        let lengths_of_rows = repetition_levels.chunk_by(|_, &next| next != 0).map(<[i16]>::len);
        longest.values = lengths_of_rows.fold(longest.values, usize::max);
    }
    ensure!(rows_read == rows, DAMAGED);
    Ok(longest)
}
