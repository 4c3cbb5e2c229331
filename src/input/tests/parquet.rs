//! The files are written by pyarrow, from the rows in `tests/fixtures/files/make.py`.

use serde_json::{Value, json};

use super::support::{assert_refused, parquet_fixture};
use crate::input::format::file::InputFile;

fn objects(name: &str) -> Value {
    let mut objects = Vec::new();
    let file = InputFile::from_bytes(name, parquet_fixture(name));
    let outcome = file.for_each_row(&[], |row| {
        objects.push(row.to_json()?);
        Ok(())
    });
    outcome.unwrap();
    objects.into()
}

#[test]
fn every_compression_gives_the_rows_of_all_row_groups() {
    let pair = |question: &str, answer: Option<&str>| json!({"question": question, "answer": answer});
    let two_pairs = [pair("诊断？", Some("肺炎")), pair("治疗？", None)];
    let cases = json!([
        {"id": 1, "title": "肺炎", "description": "发热三天。", "QA_pairs": two_pairs},
        {"id": 2, "title": null, "description": "腹痛。", "QA_pairs": [pair("检查？", Some("超声"))]},
        {"id": 3, "title": null, "description": "头痛。", "QA_pairs": [pair("用药？", Some("布洛芬"))]},
    ]);
    for name in ["cases-snappy", "cases-zstd", "cases-gzip", "cases-plain"] {
        assert_eq!(objects(name), cases, "{name}");
    }
}

#[test]
fn class_labels_bytes_and_short_floats_keep_their_meaning() {
    let exam = objects("exam");
    assert_eq!([0, 1, 2].map(|row| exam[row]["answer"].as_str()), [Some("B"), Some("C"), None]);
    assert_eq!(objects("ratings"), json!([{"case": 1, "rater": "r1", "quality": 4.1, "__index_level_0__": 7}]));
}

#[test]
fn what_cannot_be_read_safely_is_refused() {
    for (name, message) in [
        ("brotli", "`question` is not compressed with snappy, zstd or gzip"),
        ("delta", "delta-encoded"),
        ("large-page", "more than 200 times its size"),
        ("large-list", "more than 200 times its size"),
        ("deep", "deeper than 64 levels"),
    ] {
        assert_refused(parquet_fixture(name), message);
    }
}

#[test]
fn a_download_that_broke_off_is_refused() {
    let whole = parquet_fixture("cases-snappy");
    for length in 8..whole.len() {
        assert_refused(&whole[..length], "damaged or incomplete Parquet");
    }
}

#[test]
fn a_page_that_claims_two_gigabytes_is_never_unpacked() {
    let mut bytes = parquet_fixture("cases-snappy");
    // The first page's unpacked size follows the magic and three bytes of Thrift.
    bytes[7..12].copy_from_slice(&[0xfe, 0xff, 0xff, 0xff, 0x0f]);
    assert_refused(bytes, "the page at byte 4 has no possible size");
}

#[test]
fn a_schema_of_endless_depth_does_not_overflow_the_stack() {
    // These bytes are in Thrift's compact form.
    let version_and_length_of_schema = [0x15, 2, 0x19, 0xfc, 0xd1, 0x86, 3];
    let groups_of_one_child = [0x35, 0, 0x18, 0, 0x15, 2, 0].repeat(50_000);
    let int32_and_no_rows = [0x15, 2, 0x25, 0, 0x18, 0, 0, 0x16, 0, 0x19, 0x0c, 0];
    let footer = [&version_and_length_of_schema[..], &groups_of_one_child, &int32_and_no_rows].concat();
    let footer_length = (footer.len() as u32).to_le_bytes();
    assert_refused([b"PAR1", &footer[..], &footer_length, b"PAR1"].concat(), "deeper than 64");
}
