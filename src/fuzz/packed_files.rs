//! Damaged workbooks and Parquet files, and any bytes at all.

use std::io::{Cursor, Read, Write};
use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_assert_eq, prop_oneof, proptest};
use proptest::sample::{Index, select};
use rust_xlsxwriter::{Format, Workbook};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::effort::scaled_cases;
use super::mutation::{edits, mutated};
use super::support::{FILE_NAME, check_outcome};
use crate::domain::notice::Result;
use crate::input::tests::support::parquet_fixture;
use crate::input::{Column, InputFile};

const ID: Column = Column(&["id"]);
const BEGINNINGS: &[&[u8]] = &[b"", b"id,", b"[{", b"\xff\xfe", b"PAR1", b"PK\x03\x04"];
/// Each of these has three rows.
const PARQUET_FILES: &[&str] = &["cases-plain", "cases-snappy", "cases-zstd", "cases-gzip", "exam"];
const PART_NAMES: [&str; 6] = [
    "xl/worksheets/sheet1.xml",
    "xl/sharedStrings.xml",
    "xl/workbook.xml",
    "xl/styles.xml",
    "xl/_rels/workbook.xml.rels",
    "_rels/.rels",
];

/// The parts are unpacked, so that a mutation reaches the XML and is not just caught by a checksum.
static WORKBOOK_PARTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let mut archive = ZipArchive::new(Cursor::new(sample_workbook())).unwrap();
    let mut parts = Vec::new();
    for name in PART_NAMES {
        let mut part = Vec::new();
        archive.by_name(name).unwrap().read_to_end(&mut part).unwrap();
        parts.push(part);
    }
    parts
});

fn sample_workbook() -> Vec<u8> {
    let mut workbook = Workbook::new();
    let worksheet = workbook.add_worksheet();
    worksheet.write_row(0, 0, ["id", "question", "answer"]).unwrap();
    worksheet.merge_range(1, 0, 2, 0, "1", &Format::new()).unwrap();
    worksheet.write_column(1, 1, ["甲", "乙"]).unwrap();
    worksheet.write(1, 2, 1.5).unwrap();
    worksheet.write_with_format(2, 2, 45_000, &Format::new().set_num_format("yyyy-mm-dd")).unwrap();
    workbook.save_to_buffer().unwrap()
}

fn packed(parts: &[Vec<u8>]) -> Vec<u8> {
    let uncompressed = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, part) in PART_NAMES.into_iter().zip(parts) {
        archive.start_file(name, uncompressed).unwrap();
        archive.write_all(part).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Packed formats differ from text only up to their rows, so one reader is enough.
fn count_rows(bytes: Vec<u8>) -> Result<usize> {
    let mut count = 0;
    InputFile::from_bytes(FILE_NAME, bytes).for_each_row(&[&ID], |row| {
        row.to_json()?;
        count += 1;
        Ok(())
    })?;
    Ok(count)
}

/// Parquet's bytes are overwritten in place, since any shift only breaks the offsets.
#[derive(Debug)]
struct Overwrite {
    place: Index,
    byte: u8,
    length: usize,
}

fn overwrite() -> impl Strategy<Value = Overwrite> {
    let byte = prop_oneof![any::<u8>(), 0..8_u8, Just(0xff)];
    let length = prop_oneof![3 => Just(1), 1 => 2..6_usize];
    (any::<Index>(), byte, length).prop_map(|(place, byte, length)| Overwrite { place, byte, length })
}

#[test]
fn the_workbook_is_whole_before_it_is_damaged() {
    assert_eq!(count_rows(packed(&WORKBOOK_PARTS)).unwrap(), 2);
}

proptest! {
    #![proptest_config(scaled_cases(500))]

    #[test]
    fn any_bytes(beginning in select(BEGINNINGS), rest in vec(any::<u8>(), 0..80)) {
        check_outcome(&count_rows([beginning, &rest].concat()))?;
    }

    /// The worksheet is damaged most often. The position after the last part stands for the archive itself.
    #[test]
    fn workbooks(position in prop_oneof![Just(0), 0..PART_NAMES.len() + 1], edits in edits()) {
        let mut parts = WORKBOOK_PARTS.clone();
        let bytes = if position < parts.len() {
            parts[position] = mutated(&parts[position], &edits);
            packed(&parts)
        } else {
            mutated(&packed(&parts), &edits)
        };
        check_outcome(&count_rows(bytes))?;
    }

    #[test]
    fn parquet_gives_all_its_rows_or_an_error(name in select(PARQUET_FILES), damage in vec(overwrite(), 1..3)) {
        let mut bytes = parquet_fixture(name);
        for Overwrite { place, byte, length } in damage {
            let start = place.index(bytes.len() - length);
            bytes[start..start + length].fill(byte);
        }
        let outcome = count_rows(bytes);
        check_outcome(&outcome)?;
        if let Ok(count) = outcome {
            prop_assert_eq!(count, 3);
        }
    }
}
