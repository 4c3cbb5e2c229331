use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;
use crate::settings::assets::Assets;

#[test]
fn a_file_over_two_gibibytes_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((2 << 30) + 1).unwrap();
    assert!(InputFile::open(file.path()).is_err_and(|error| error.to_string().contains("larger than 2 GiB")));
}

#[test]
fn a_cell_may_have_four_mebibytes_and_a_row_two_thousand_cells() {
    let longest = "q".repeat(4 << 20);
    assert!(rows(format!("question\n{longest}")).is_ok());
    assert_refused(format!("question\n{longest}q"), "row 2: `question` is longer than 4 MiB");
    assert_refused(format!("{{\"question\": \"{longest}q\"}}"), "line 1: `question` is longer than 4 MiB");
    assert!(rows(format!("{0}question\n{0}a", ",".repeat(1999))).is_ok());
    assert_refused(format!("question\na{}b", ",".repeat(2000)), "row 2 has a cell beyond column 2000");
}

#[test]
fn nesting_and_size_are_limited_where_they_are_parsed() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(rows(format!("{{\"question\": \"a\", \"unused\": {}}}", nested(100_000))).is_ok());
    let parse = |text: &str| {
        let cell = format::field::Cell::Text(text);
        format::field::Field::new("list".into(), cell).json().map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(parse(&nested(127)), Ok(()));
    assert!(parse(&nested(128)).unwrap_err().contains("128 levels"));
    assert!(parse(&" ".repeat((64 << 20) + 1)).unwrap_err().contains("longer than 64 MiB"));

    let toml = |text: &str| parse_toml::<toml::Table>("f", text).unwrap_err().to_string();
    assert!(toml(&format!("a = {}", nested(100_000))).starts_with("f: line 1: "));
    assert!(toml(&format!("{}a = 1", "a.".repeat(100_000))).starts_with("f: line 1: "));
    assert!(toml(&" ".repeat((4 << 20) + 1)).contains("larger than 4 MiB"));
}

#[test]
fn an_archive_is_held_to_a_modest_size_whatever_it_declares() {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("dev.json", SimpleFileOptions::default().compression_level(Some(2))).unwrap();
    archive.write_all(&vec![b' '; (64 << 20) + 1]).unwrap();
    let honest = archive.finish().unwrap().into_inner();
    // The unpacked size stands 22 bytes into the local header, and 24 into the directory's.
    let (mut lying, directory) = (honest.clone(), memchr::memmem::rfind(&honest, b"PK\x01\x02").unwrap());
    for at in [22, directory + 24] {
        lying[at..at + 4].copy_from_slice(&100_u32.to_le_bytes());
    }
    let (folder, task) = (tempfile::tempdir().unwrap(), Assets::new(None).tasks_named("clue/afqmc").unwrap().remove(0));
    for (bytes, message) in [(honest, "more than 200 times its size"), (lying, "damaged")] {
        let path = folder.path().join("data.zip");
        std::fs::write(&path, &bytes).unwrap();
        let found =
            dataset_folder::DatasetFolder::open(&Origin::Path(path)).unwrap().unwrap().find(&task, "dev", false);
        assert!(found.is_err_and(|error| format!("{error:#}").contains(message)), "{message}");
        assert_refused(bytes, message);
    }
}
