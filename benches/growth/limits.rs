//! Inputs just past each limit, and awkward ones inside it, under a cap of 2 GiB.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::os::unix::fs::symlink;
use std::sync::Arc;

use parquet::data_type::Int32Type;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rust_xlsxwriter::Workbook;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::measuring::{Finished, under_the_cap};
use crate::harness::Project;

const MEBIBYTE: usize = 1 << 20;
const REFUSED: i32 = 2;
/// A refusal that takes more CPU than this is not quick.
const QUICK_SECONDS: f64 = 5.0;

const CASES: &str = "inspect input --as cases";
const CONFIG: &str = "tasks --config input";
const NO_ROOM: &str = "2048 MiB of memory";

struct Trials {
    project: Project,
    misses: Vec<String>,
}

impl Trials {
    fn input(&mut self, content: impl AsRef<[u8]>) -> &mut Self {
        self.project.write("input", content);
        self
    }

    fn is_read(&mut self, name: &str, arguments: &str) {
        let finished = under_the_cap(&self.project, arguments);
        self.note(name, "read", finished.code == 0, &finished);
    }

    fn is_refused(&mut self, name: &str, arguments: &str, limit: &str) {
        let finished = under_the_cap(&self.project, arguments);
        let is_quick = finished.cost.cpu_seconds <= QUICK_SECONDS;
        self.note(name, "refused", finished.code == REFUSED && finished.stderr.contains(limit) && is_quick, &finished);
    }

    fn note(&mut self, name: &str, wanted: &str, is_as_wanted: bool, finished: &Finished) {
        let Finished { cost, code, stderr } = finished;
        let outcome = if is_as_wanted { wanted } else { "MISSED" };
        println!("  {name:<44} {outcome:<8} {:>5.2} s {:>5.0} MiB", cost.cpu_seconds, cost.peak_mib);
        if !is_as_wanted {
            let said: String = stderr.lines().next().unwrap_or_default().chars().take(200).collect();
            self.misses.push(format!("{name} was to be {wanted}; exit {code} in {:.1} s: {said}", cost.cpu_seconds));
        }
    }
}

/// Prints the figures, and gives the trials that went otherwise than they should.
pub fn try_all() -> Vec<String> {
    println!("\nlimits, under a cap of 2 GiB");
    let mut trials = Trials { project: Project::empty(), misses: Vec::new() };
    for try_some in [sizes, tables, json, workbooks, parquet, folders, toml] {
        try_some(&mut trials);
    }
    trials.misses
}

fn sizes(trials: &mut Trials) {
    for (name, bytes, limit) in [("a file over 2 GiB", (2 << 30) + 1, "2 GiB"), ("a file of 1 GiB", 1 << 30, NO_ROOM)] {
        File::create(trials.project.path("input")).unwrap().set_len(bytes).unwrap();
        trials.is_refused(name, CASES, limit);
    }
    let turns: String = (0..501).map(|turn| format!("1,q{turn}\n")).collect();
    trials.input(format!("id,question\n{turns}")).is_refused("501 turns", CASES, "500");

    trials
        .project
        .write("clinjudge.toml", "[endpoints.e]\nbase_url = 'http://127.0.0.1:9'\n[models.m]\nendpoint = 'e'\n");
    let run = "run exam --data input --model m --repeats 1000 --dry-run";
    trials.input(format!("question,A,B,answer\n{}", "q,a,b,A\n".repeat(1000))).is_refused(
        "a million items",
        run,
        "this run is too large",
    );
}

fn tables(trials: &mut Trials) {
    let rows = |count: usize| format!("question\n{}", "a\n".repeat(count));
    trials.input(rows(5_000_001)).is_refused("CSV, 5,000,001 rows", CASES, "5000000 rows");
    trials.input(rows(4_000_000)).is_refused("CSV, 4,000,000 rows", CASES, NO_ROOM);
    trials.input(rows(500_000)).is_read("CSV, 500,000 rows", CASES);

    let commas = |count: usize| format!("question{}\na\n", ",".repeat(count));
    trials.input(commas(30_000_000)).is_refused("CSV, a header of 30 MB of commas", CASES, "2000 columns");
    trials.input(commas(16_383)).is_read("CSV, a header of 16,384 cells", CASES);
    trials.input(format!("question\na{}b\n", ",".repeat(2000))).is_refused("CSV, 2,001 columns", CASES, "2000");

    let cell = |bytes: usize| format!("question\n{}\n", "a".repeat(bytes));
    trials.input(cell(4 * MEBIBYTE)).is_read("CSV, a cell of 4 MiB", CASES);
    trials.input(cell(4 * MEBIBYTE + 1)).is_refused("CSV, a cell over 4 MiB", CASES, "4 MiB");
    trials.input(cell(200 * MEBIBYTE)).is_refused("CSV, a cell of 200 MiB", CASES, "16 MiB");
}

fn json(trials: &mut Trials) {
    let rows = "{\"question\":\"a\"}\n".repeat(5_000_001);
    trials.input(rows).is_refused("JSON, 5,000,001 lines", CASES, "5000000 rows");

    let list =
        |name: &str, entry: &str, count: usize| format!(r#"{{"question":"a","{name}":[{}0]}}"#, entry.repeat(count));
    trials.input(list("QA_pairs", "0,", 30 * MEBIBYTE)).is_refused("JSON, a list of 60 MiB", CASES, "1000000 values");
    trials.input(list("QA_pairs", "0,", 33 * MEBIBYTE)).is_refused("JSON, a list over 64 MiB", CASES, "64 MiB");
    trials.input(list("unused", "0,", 30 * MEBIBYTE)).is_read("JSON, an unused list of 60 MiB", CASES);
    trials.input(list("extra", r#"{"a":{"a":""}},"#, 330_000)).is_read("JSON, 990,000 values", "scan --data input");

    let keys = |count: usize| {
        let members: String = (0..count).map(|number| format!(r#","k{number}":0"#)).collect();
        format!(r#"{{"question":"a"{members}}}"#)
    };
    trials.input(keys(1_000_000)).is_refused("JSON, 1,000,001 keys", CASES, "1000000 members");
    trials.input(keys(999_999)).is_read("JSON, 1,000,000 keys", CASES);

    let nested = format!(r#"{{"QA_pairs":{}{}}}"#, "[".repeat(500_000), "]".repeat(500_000));
    trials.input(nested).is_refused("JSON, 500,000 levels", CASES, "128 levels");
}

fn workbook(fill: impl FnOnce(&mut Workbook)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_column(0, 0, ["question", "a"]).unwrap();
    fill(&mut workbook);
    workbook.save_to_buffer().unwrap()
}

fn archive(name: &str, piece: &[u8], pieces: usize) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, SimpleFileOptions::default().compression_level(Some(2))).unwrap();
    for _ in 0..pieces {
        archive.write_all(piece).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn workbooks(trials: &mut Trials) {
    let with_a_cell_at = |row: u32, column: u16| workbook(|book| _ = book.worksheets_mut()[0].write(row, column, "b"));
    trials.input(with_a_cell_at(1_048_575, 0)).is_read("XLSX, a cell in the last row", CASES);
    trials.input(with_a_cell_at(1_048_575, 16_383)).is_refused("XLSX, a cell in the far corner", CASES, "2000");

    let sheets = |count: usize| workbook(|book| (1..count).for_each(|_| _ = book.add_worksheet()));
    trials.input(sheets(2000)).is_read("XLSX, 2,000 sheets", CASES);
    trials.input(sheets(2001)).is_refused("XLSX, 2,001 sheets", CASES, "2000 sheets");

    let sparse = workbook(|book| (2..50_000).for_each(|row| _ = book.worksheets_mut()[0].write(row, 1999, row)));
    trials.input(sparse).is_refused("XLSX, 50,000 rows with a far cell", CASES, "200 times");
    let packed = archive("xl/sharedStrings.xml", &vec![b' '; MEBIBYTE], 65);
    trials.input(packed).is_refused("XLSX, packed a thousandfold", CASES, "200 times");
}

/// Every value is null, so the file is tiny. Each column has these levels of repetition.
fn parquet_file(schema: &str, repetition_levels: &[i16]) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {schema} }}")).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    // An entry of a list is one level deeper than a null.
    let has_lists = repetition_levels.contains(&1);
    let definition_levels = vec![i16::from(has_lists); repetition_levels.len()];
    while let Some(mut column) = group.next_column().unwrap() {
        column.typed::<Int32Type>().write_batch(&[], Some(&definition_levels), Some(repetition_levels)).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

fn parquet(trials: &mut Trials) {
    let rows = parquet_file("optional int32 question;", &vec![0; 5_000_001]);
    trials.input(rows).is_refused("Parquet, 5,000,001 rows", CASES, "5000000 rows");
    let columns: String = (0..2001).map(|number| format!("optional int32 c{number};")).collect();
    trials.input(parquet_file(&columns, &[0])).is_refused("Parquet, 2,001 columns", CASES, "2000 columns");
    let levels = format!("{} optional int32 a; {}", "required group g {".repeat(65), "}".repeat(65));
    trials.input(parquet_file(&levels, &[0])).is_refused("Parquet, 65 levels", CASES, "64 levels");

    let mut one_row = vec![1; 1_000_001];
    one_row[0] = 0;
    let list = parquet_file("repeated group g { optional int32 a; }", &one_row);
    trials.input(list).is_refused("Parquet, a list of 1,000,001", CASES, "1000000 values");
    let footer = [b"PAR1", &vec![0; 17 * MEBIBYTE][..], &(17 * MEBIBYTE as u32).to_le_bytes(), b"PAR1"].concat();
    trials.input(footer).is_refused("Parquet, a footer of 17 MiB", CASES, "16 MiB");
}

fn folders(trials: &mut Trials) {
    trials.project.write("packed.zip", archive("dev.json", &vec![b' '; MEBIBYTE], 65));
    let inspect = |path: &str| format!("inspect {path} --as cases --task clue/afqmc");
    trials.is_refused("ZIP, packed a thousandfold", &inspect("packed.zip"), "200 times");

    // A thousand links to one folder of 1,001 files.
    fs::create_dir(trials.project.path("links")).unwrap();
    for number in 0..=1000 {
        trials.project.write(&format!("files/{number}"), "");
    }
    for number in 0..1000 {
        symlink("../files", trials.project.path(&format!("links/{number}"))).unwrap();
    }
    trials.is_refused("a folder of 1,001,000 files", &inspect("links"), "1000000 files");
}

fn toml(trials: &mut Trials) {
    trials.input(" ".repeat(4 * MEBIBYTE + 1)).is_refused("TOML, over 4 MiB", CONFIG, "4 MiB");
    trials.input(format!("a = [{}]", "{a.b=0},".repeat(500_000))).is_refused(
        "TOML, a million tables",
        CONFIG,
        "250000",
    );
    trials.input(format!("blind_names = [{}]", "'name',".repeat(240_000))).is_refused(
        "TOML, 240,000 values",
        CONFIG,
        "200 names",
    );
}
