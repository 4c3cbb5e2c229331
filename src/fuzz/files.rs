//! Damaged files, each given to every reader: it gives a result, or an error that names the file.

use std::io::{Cursor, Read, Write};
use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::replies::TASKS;
use super::{cases, edits, fixture, mutated, text_like};
use crate::domain::notice::Result;
use crate::domain::rubric::Rubric;
use crate::domain::task::Task;
use crate::input::answers::{AnswerFile, Answers};
use crate::input::dialogues::{self, Turns};
use crate::input::{self, InputFile, exams, keyed, labels, parse_toml, passages, ratings};
use crate::settings::config::Config;

const NAME: &str = "the-file";

const FILES: &[&str] = &[
    r#"[{"id": 1, "description": "发热", "QA_pairs": [{"question": "诊断？", "answer": "肺炎"}]}]"#,
    "题目表\n编号,轮次,病例描述,问题,答案\n1,1,\"发热,\n三天\",诊断？,肺炎\n1,2,,治疗？,休息\n",
    r#"{"id": 1, "messages": [{"role": "user", "content": "咳"}, {"role": "assistant", "content": [{"text": "水"}]}]}"#,
    "case;turn;model;rater;fluency;准确性\n1;1;a;r1;4,5;５分\n2;1;a;r2;;n/a\n",
    r#"{"case": 1, "rater": "r", "repeat": 0, "scores": {"a": 4}} {"case": 2, "dimension": "a", "score": 3}"#,
    r#"{"data": [{"id": 1, "question": "题", "question_type": "多项", "option": {"B": "乙", "A": "甲"}, "answer": ["A"]}]}"#,
    "Question,Options,Answer\n题,\"A 甲\nB 乙\",B\n题,（A）甲；Ｂ、乙,甲\n",
    "id\t题目\tA\tB\t答案\tmodel_answer\n1\t题\t甲\t乙\tB\tA\n2.0\t题\t甲\t乙\tA\tB\n",
    r#"{"text": "肺炎", "entities": [{"start_idx": 0, "end_idx": 1, "type": "dis", "entity": "肺炎"}]}"#,
    r#"{"text": "他说他", "label": "true", "target": {"span1_index": 0, "span1_text": "他", "span2_index": 2, "span2_text": "他"}}"#,
    r#"{"sample_id": "s1", "task_dataset": "CHIP-STS", "input": "问", "target": "是的", "answer_choices": ["是的"]}"#,
    r#"{"paragraphs": [{"context": "文", "qas": [{"id": 1, "question": "问", "answers": [{"text": "文"}]}]}]}"#,
    r#"{"content": ["他#idiom1#了"], "candidates": ["一心一意", "三心二意"]}"#,
    r#"[[["文"], [{"question": "问", "choice": ["甲", "乙"], "answer": "乙"}], "1"]]"#,
    r##"{"#idiom1#": 1, "1": 0, "CHIP-STS": [{"sample_id": "s1", "answer": "是的"}]}"##,
];

const TOML: &[&str] = &[
    include_str!("../../rubrics/tasks/cblue/cmeee.toml"),
    "name = '床旁'\n[[dimensions]]\nname = 'a'\nmin = 1\nmax = 5\nstep = 0.5\nweight = 2\naliases = ['甲']\n",
    "[endpoints.lab]\nbase_url = 'http://127.0.0.1:8000/v1'\nrpm = 600\ntimeout_s = 1\n[models.m]\nendpoint = 'lab'\nmodel = 'm'\n",
];

fn read_in_every_way(bytes: Vec<u8>) -> Result<(), TestCaseError> {
    let file = InputFile::from_bytes(NAME, bytes);
    let task = |name: &str| TASKS.iter().find(|task| task.name == name).unwrap();
    let rows = |name| keyed::read_rows(&file, task(name)).map(|(cases, _)| cases);
    let prompts = keyed::read_prompts(&file, &[task("promptcblue/chip-sts").clone()], true);
    let mut outcomes = vec![
        ratings::read(&file, &mut Default::default(), &|name| name == "fluency"),
        input::criteria::add_key_points(
            &file,
            &mut [crate::domain::case::Case {
                id: "1".to_owned(),
                turns: vec![Default::default()],
                ..Default::default()
            }],
        )
        .map(drop),
        labels::read(&file).map(drop),
        labels::read_terms(&file).map(drop),
        dialogues::read(&file, Turns::Last, false).map(drop),
        passages::read_chid(&file, Some(&file)).map(drop),
    ];
    for (name, cases) in [
        ("cmb-clin", input::cases::read(&file)),
        ("dialogue", dialogues::read_questions(&file, Turns::All)),
        ("exam", exams::read(&file, task("exam"), true)),
        ("cmb-exam", exams::read(&file, task("cmb-exam"), false)),
        ("cblue/cmeee", rows("cblue/cmeee")),
        ("clue/cluewsc2020", rows("clue/cluewsc2020")),
        ("promptcblue/chip-sts", prompts.map(|cases| cases.concat())),
        ("clue/cmrc2018", passages::read_cmrc(&file)),
        ("clue/chid", passages::read_chid(&file, None)),
        ("clue/c3", passages::read_c3(&file, 0)),
    ] {
        let tasks = std::slice::from_ref(task(name));
        // A submission is often the data itself, with its answers filled in.
        let sheet = AnswerFile::read(&file, tasks, Some(0), "m");
        outcomes.push(match (cases, sheet) {
            (Ok(cases), Ok(sheet)) if !cases.is_empty() => Answers::default().join(sheet, tasks, &cases, &[Some(0)]),
            (cases, sheet) => cases.and(sheet).map(drop),
        });
    }
    outcomes.into_iter().try_for_each(names_the_file)
}

fn names_the_file(outcome: Result<()>) -> Result<(), TestCaseError> {
    let Err(error) = outcome else { return Ok(()) };
    prop_assert!(error.to_string().starts_with(NAME), "{error:#}");
    Ok(())
}

/// Unpacked, so that a mutation reaches the XML and is not just caught by a checksum.
static WORKBOOK: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let (mut workbook, format) = (rust_xlsxwriter::Workbook::new(), rust_xlsxwriter::Format::new());
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["id", "question", "answer"]).unwrap().merge_range(1, 0, 2, 0, "1", &format).unwrap();
    sheet.write_column(1, 1, ["甲", "乙"]).unwrap().write(1, 2, 1.5).unwrap();
    sheet.write_with_format(2, 2, 45_000, &format.set_num_format("yyyy-mm-dd")).unwrap();
    let mut archive = ZipArchive::new(Cursor::new(workbook.save_to_buffer().unwrap())).unwrap();
    let names = ["worksheets/sheet1.xml", "sharedStrings.xml", "workbook.xml", "styles.xml", "_rels/workbook.xml.rels"];
    let part = |name: String| {
        let mut bytes = Vec::new();
        archive.by_name(&name).unwrap().read_to_end(&mut bytes).unwrap();
        (name, bytes)
    };
    names.iter().map(|name| format!("xl/{name}")).chain(["_rels/.rels".to_owned()]).map(part).collect()
});

fn workbook(edit: impl Fn(usize, &[u8]) -> Vec<u8>) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (position, (name, bytes)) in WORKBOOK.iter().enumerate() {
        archive.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
        archive.write_all(&edit(position, bytes)).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Packed formats differ from text only up to their rows, so one reader is enough.
fn count_rows(bytes: Vec<u8>) -> Result<usize> {
    let mut count = 0;
    InputFile::from_bytes(NAME, bytes)
        .for_each_row(&[&input::Column(&["id"])], |row| row.to_json().map(|_| count += 1))?;
    Ok(count)
}

#[test]
fn the_workbook_is_whole_before_it_is_damaged() {
    assert_eq!(count_rows(workbook(|_, bytes| bytes.to_vec())).unwrap(), 2);
}

proptest! {
    #![proptest_config(cases(500))]

    #[test]
    fn text_files(sample in select(FILES), edits in edits()) {
        read_in_every_way(mutated(sample.as_bytes(), &edits))?;
    }

    #[test]
    fn any_bytes(start in select(vec![&b""[..], b"id,", b"[{", b"\xff\xfe", b"PAR1", b"PK\x03\x04"]), rest in vec(any::<u8>(), 0..80)) {
        names_the_file(count_rows([start, &rest].concat()).map(drop))?;
    }

    #[test]
    fn toml_files(text in text_like(TOML)) {
        names_the_file(Config::parse(NAME, &text).map(drop))?;
        names_the_file(parse_toml::<Rubric>(NAME, &text).map(|rubric| drop(rubric.checked())))?;
        names_the_file(parse_toml::<Task>(NAME, &text).map(|task| drop(task.check())))?;
    }

    #[test]
    fn workbooks(part in prop_oneof![Just(0), 0..7_usize], edits in edits()) {
        let bytes = workbook(|position, bytes| if position == part { mutated(bytes, &edits) } else { bytes.to_vec() });
        names_the_file(count_rows(if part < WORKBOOK.len() { bytes } else { mutated(&bytes, &edits) }).map(drop))?;
    }

    /// Bytes are overwritten in place, since any shift only breaks the offsets.
    #[test]
    fn parquet_gives_all_its_rows_or_an_error(
        name in select(&["cases-plain", "cases-snappy", "cases-zstd", "cases-gzip", "exam"]),
        damage in vec((any::<Index>(), prop_oneof![any::<u8>(), 0..8_u8, Just(0xff)], prop_oneof![3 => Just(1), 1 => 2..6_usize]), 1..3),
    ) {
        let mut bytes = fixture(name);
        for (at, byte, length) in damage {
            let at = at.index(bytes.len() - length);
            bytes[at..at + length].fill(byte);
        }
        match count_rows(bytes) {
            Ok(count) => prop_assert_eq!(count, 3),
            Err(error) => names_the_file(Err(error))?,
        }
    }
}
