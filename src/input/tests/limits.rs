//! What a file may cost.

use std::fs;
use std::io::{Cursor, Write};

use memchr::memmem;
use tempfile::{NamedTempFile, tempdir};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::support::{assert_refused, assert_rows};
use crate::domain::notice::Words;
use crate::domain::task::Task;
use crate::input::dataset_folder::{DatasetFolder, FolderScope};
use crate::input::format::field::{Field, RawCell};
use crate::input::format::file::InputFile;
use crate::input::format::limits::{GIBIBYTE, MEBIBYTE};
use crate::input::format::toml_file::parse_toml;
use crate::input::origin::Origin;

fn nested_lists(depth: usize) -> String {
    format!("{}{}", "[".repeat(depth), "]".repeat(depth))
}

#[test]
fn a_file_over_two_gibibytes_is_refused_unread() {
    let file = NamedTempFile::new().unwrap();
    file.as_file().set_len(2 * GIBIBYTE + 1).unwrap();
    assert!(InputFile::open(file.path()).is_err_and(|refusal| refusal.english().contains("larger than 2 GiB")));
}

#[test]
fn a_cell_may_have_four_mebibytes_and_a_row_two_thousand_cells() {
    let longest = "q".repeat(4 * MEBIBYTE);
    assert_rows(format!("question\n{longest}"), &[("", &longest)]);
    assert_refused(format!("question\n{longest}q"), "row 2: `question` is longer than 4 MiB");
    assert_refused(format!("{{\"question\": \"{longest}q\"}}"), "line 1: `question` is longer than 4 MiB");
    let empty_cells = ",".repeat(1999);
    assert_rows(format!("{empty_cells}question\n{empty_cells}a"), &[("", "a")]);
    assert_refused(format!("question\na{empty_cells},b"), "row 2 has a cell beyond column 2000");
}

#[test]
fn json_is_limited_in_nesting_and_size_where_it_is_parsed() {
    assert_rows(format!("{{\"question\": \"a\", \"unused\": {}}}", nested_lists(100_000)), &[("", "a")]);
    let parse = |text: &str| Field::new("list".into(), RawCell::Text(text)).json();
    let refusal = |text: &str| parse(text).unwrap_err().english();
    assert!(parse(&nested_lists(127)).is_ok());
    assert!(refusal(&nested_lists(128)).contains("128 levels"));
    assert!(refusal(&format!(r#"["\"{}", oops]"#, "[".repeat(200))).contains("is not valid JSON"));
    assert!(refusal(&" ".repeat(64 * MEBIBYTE + 1)).contains("longer than 64 MiB"));
}

#[test]
fn toml_is_limited_in_nesting_and_size() {
    let refusal = |text: &str| parse_toml::<toml::Table>("f", text).unwrap_err().english();
    assert!(refusal(&format!("a = {}", nested_lists(100_000))).starts_with("f: line 1: "));
    assert!(refusal(&format!("{}a = 1", "a.".repeat(100_000))).starts_with("f: line 1: "));
    assert!(refusal(&" ".repeat(4 * MEBIBYTE + 1)).contains("larger than 4 MiB"));
}

#[test]
fn an_archive_is_held_to_a_modest_size_whatever_it_declares() {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("dev.json", SimpleFileOptions::default().compression_level(Some(2))).unwrap();
    archive.write_all(&vec![b' '; 64 * MEBIBYTE + 1]).unwrap();
    let honest = archive.finish().unwrap().into_inner();

    // The unpacked size stands 22 bytes into the local header, and 24 into the directory's.
    let directory = memmem::rfind(&honest, b"PK\x01\x02").unwrap();
    let mut lying = honest.clone();
    for offset in [22, directory + 24] {
        lying[offset..offset + 4].copy_from_slice(&100_u32.to_le_bytes());
    }

    let temporary = tempdir().unwrap();
    let task: Task = parse_toml("afqmc", include_str!("../../../rubrics/tasks/clue/afqmc.toml")).unwrap();
    for (bytes, words) in [(honest, "more than 200 times its size"), (lying, "damaged")] {
        let path = temporary.path().join("data.zip");
        fs::write(&path, &bytes).unwrap();
        let folder = DatasetFolder::open(&Origin::Path(path)).unwrap().unwrap();
        let found = folder.find_file(&task, "dev", FolderScope::OneTask);
        assert!(found.is_err_and(|refusal| refusal.english().contains(words)), "{words}");
        assert_refused(bytes, words);
    }
}
