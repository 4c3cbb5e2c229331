//! Delimited tables and JSON, as people save them.

use proptest::collection::vec;
use proptest::prelude::{any, prop_assert, proptest};

use super::support::{CSV, ROWS_OF_CSV, assert_refused, assert_rows, refusal_with_three_columns, rows};
use crate::domain::notice::{FrontEnd, Language, Wording, Words};
use crate::input::format::file::InputFile;
use crate::input::passages;
use crate::seeded_cases;

#[test]
fn tables_as_people_save_them_give_the_same_rows() {
    for text in [
        CSV.replace(',', ";"),
        CSV.replace(',', "\t"),
        format!("sep=,\n{CSV}"),
        format!("[内部] 题目表,\n\n{CSV},\n\n"),
        CSV.replace("id,question", " 编号 , Question "),
        CSV.replace("\n1,", "\n1.0,").replace("\n2,", "\n２,"),
        CSV.replace("id,", ",id,,").replace("\n1,", "\n,1,,").replace("\n2,", "\n,2,,"),
        CSV.replace("\n2,", "\nid,question\n2,"),
        CSV.replace("\n2,", "\n\u{feff}ID,Question\n2,"),
        CSV.replace("\n1,", "\n1E+00,").replace("\n2,", "\n2.000e+00,"),
        format!("```csv\n{CSV}```\n"),
        format!("PAR1 题目\n{CSV}"),
    ] {
        assert_rows(text, &ROWS_OF_CSV);
    }
}

#[test]
fn json_is_read_as_an_array_as_lines_or_inside_a_wrapper() {
    let first = r#"{"ID": 1.0, "问题": "体温38.5℃，予5μg\n可否？"}"#;
    let second = r#"{"id": 2, "question": "说\"好\""}"#;
    assert_rows(format!("[{first},\n{second}]"), &ROWS_OF_CSV);
    assert_rows(format!("{first}\n\n{second}\n"), &ROWS_OF_CSV);
    assert_rows(format!("{{\"v\": 1, \"data\": [{first}, {second}]}}"), &ROWS_OF_CSV);
}

#[test]
fn what_would_lose_data_is_refused_with_its_place() {
    for (bytes, message) in [
        (&b"id,question\n1,\"a\n2,b\n3,c\n"[..], "f: line 2: a cell opens with a quote"),
        (b"id,question\n1,\"a\n2,\"b\"\n", "f: line 2: a cell opens with a quote"),
        (b"id,question\n1,\"a\nb\"\n\n2,b,c\n", "f: row 4 has 3 cells but the header has 2"),
        (b"id,question\n1,a\nb\n", "f: row 3 has 1 cell but"),
        (b"id,question\n1,\n", "f: row 2: `question` is blank"),
        (b"id,questoin\n1,a\n", "if `questoin` is meant"),
        (b"id,question,Question\n1,a,b\n", "twice with different values"),
        (b"{\"question\": \"a\"}\n{\"question\": \"b\n{\"question\": \"c\"}", "f: line 2: this row is not valid JSON"),
        (b"[{\"question\": \"a\"},\n{\"question\": []}]", "f: row 2 (line 2): `question` holds a list"),
        (b"[{\"question\": \"a\"},", "never closes"),
        (b"id,question\n1,a\nquestion,id\nb,2\n", "f: row 3 is a second header with other columns"),
        (b"id,question\n1,a\nid\n", "f: row 3 has 1 cell but"),
        (b"id,question\n1,#NAME?\n", "f: row 2: `question` is the spreadsheet error #NAME?"),
        (b"id,question\n1,a\0\n2,b\n", "f: line 2 has a NUL byte"),
        (b"// mine\n[{\"question\": \"a\"}]", "JSON has no comments"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x1f\x8b\x08\0", "gzip; unpack it"),
        (b"a,b\n1,x\n2,question\n3,y\n", "no header"),
        (b"a;b\n1;\"x\nquestion\ny\"\n", "no header"),
        (b"a,b\n1,2\n", "no header"),
        (b"id,question\n", "f has no rows"),
        (b"", "f is empty"),
        (b"\x89PNG\0\0\0\0\0\0", "not text"),
        (b"PK\x03\x04junk", "damaged"),
    ] {
        assert_refused(bytes, message);
    }
}

#[test]
fn a_place_and_a_missing_key_have_chinese_words() {
    let file = InputFile::from_bytes("f", "[\n{\"paragraphs\": [{\"context\": \"文\"}]}]");
    let refusal = passages::read_cmrc(&file).unwrap_err();
    assert_eq!(refusal.english(), "f: row 1 (line 2): missing field `qas`");
    assert_eq!(
        refusal.words(Wording::new(Language::Chinese, FrontEnd::CommandLine)),
        "f：第 1 条记录（第 2 行）：`[0]` 缺少键 `qas`；请添加"
    );
}

#[test]
fn text_inside_a_cell_is_not_a_header() {
    assert_rows("id,question\n1,a|id|question\n", &[("1", "a|id|question")]);
    assert_rows("id;question\n1;\"a\nid,question\nb\"\n", &[("1", "a\nid,question\nb")]);
}

#[test]
fn rows_above_a_wider_header_do_not_pass_for_titles() {
    let message = refusal_with_three_columns("id,question\n1,a\nid,question,model\n2,b,m\n");
    assert!(message.contains("row 3 is a second header"), "{message}");
}

proptest! {
    #![proptest_config(seeded_cases(2000))]

    #[test]
    fn no_bytes_cause_a_panic(
        text in r#"(id|question|问|,|;|\t|"|\n|\r| |\{|\}|\[|\]|:|1|\\|\\ud800|\x00){0,40}"#,
        tail in vec(any::<u8>(), 0..3),
    ) {
        if let Err(message) = rows([text.as_bytes(), &tail].concat()) {
            prop_assert!(message.starts_with("f: ") || message.starts_with("f "), "{message}");
        }
    }
}
