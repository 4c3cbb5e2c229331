use encoding_rs::GB18030;

use super::*;

mod limits;
mod parquet;
mod workbooks;

const QUESTION: Column = Column(&["question", "问题"]);
const ID: Column = Column(&["id", "编号"]);

fn rows(bytes: impl Into<Vec<u8>>) -> Result<Vec<(String, String)>, String> {
    let mut rows = Vec::new();
    let read = InputFile::from_bytes("f", bytes).for_each_row(&[&ID, &QUESTION], |row| {
        rows.push((row.id(&ID)?.unwrap_or_default().into_owned(), row.required(&QUESTION)?.into_owned()));
        Ok(())
    });
    read.map(|()| rows).map_err(|error| format!("{error:#}"))
}

#[track_caller]
fn assert_refused(bytes: impl Into<Vec<u8>>, message: &str) {
    let error = rows(bytes).unwrap_err();
    assert!(error.contains(message), "{error}");
}

const CSV: &str = "id,question\n1,\"体温38.5℃，予5μg\n可否？\"\n2,\"说\"\"好\"\"\"\n";

fn clean() -> Vec<(String, String)> {
    vec![("1".into(), "体温38.5℃，予5μg\n可否？".into()), ("2".into(), "说\"好\"".into())]
}

#[test]
fn every_encoding_and_line_end_gives_the_same_rows() {
    let json = r#"{"id": 1, "question": "体温38.5℃，予5μg\r\n可否？"}
                  {"id": "2", "question": "说\"好\""}"#;
    for text in [CSV, json].into_iter().flat_map(|text| ["\n", "\r\n", "\r"].map(|end| text.replace('\n', end))) {
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        let marked = format!("\u{feff}{text}");
        for bytes in [
            text.clone().into_bytes(),
            marked.clone().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(&text, u16::to_le_bytes),
            GB18030.encode(&text).0.into_owned(),
        ] {
            assert_eq!(rows(bytes), Ok(clean()), "{text:?}");
        }
    }
}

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
        assert_eq!(rows(text.as_str()), Ok(clean()), "{text}");
    }
}

#[test]
fn json_is_read_as_an_array_as_lines_or_inside_a_wrapper() {
    let (a, b) = (r#"{"ID": 1.0, "问题": "体温38.5℃，予5μg\n可否？"}"#, r#"{"id": 2, "question": "说\"好\""}"#);
    for text in [format!("[{a},\n{b}]"), format!("{a}\n\n{b}\n"), format!("{{\"v\": 1, \"data\": [{a}, {b}]}}")] {
        assert_eq!(rows(text.as_str()), Ok(clean()), "{text}");
    }
}

#[test]
fn a_workbook_is_read_past_its_notes_and_title() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "填写说明").unwrap();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 0, "题目表").unwrap().write_row(2, 1, ["编号", "问题"]).unwrap();
    for ((id, question), row) in clean().into_iter().zip([3, 5]) {
        sheet.write(row, 1, id.parse::<f64>().unwrap()).unwrap().write(row, 2, question).unwrap();
    }
    assert_eq!(rows(workbook.save_to_buffer().unwrap()), Ok(clean()));
}

#[test]
fn what_would_lose_data_is_refused_with_its_place() {
    let torn = [CSV.as_bytes(), b"3,\xe4\xbd\n"].concat();
    for (bytes, message) in [
        (&b"id,question\n1,\"a\n2,b\n3,c\n"[..], "f: line 2: a cell opens with a quote"),
        (b"id,question\n1,\"a\n2,\"b\"\n", "f: line 2: a cell opens with a quote"),
        (b"id,question\n1,\"a\nb\"\n\n2,b,c\n", "f: row 4 has 3 cells but the header has 2"),
        (b"id,question\n1,a\nb\n", "f: row 3 has 1 cells"),
        (b"id,question\n1,\n", "f: row 2: `question` is blank"),
        (b"id,questoin\n1,a\n", "if `questoin` is meant"),
        (b"id,question,Question\n1,a,b\n", "twice with different values"),
        (b"{\"question\": \"a\"}\n{\"question\": \"b\n{\"question\": \"c\"}", "f: line 2: this row is not valid JSON"),
        (b"[{\"question\": \"a\"},\n{\"question\": []}]", "f: row 2 (line 2): `question` holds a list"),
        (b"[{\"question\": \"a\"},", "never closes"),
        (b"id,question\n1,a\nquestion,id\nb,2\n", "f: row 3 is a second header with other columns"),
        (b"id,question\n1,a\nid\n", "f: row 3 has 1 cells"),
        (b"id,question\n1,#NAME?\n", "f: row 2: `question` is the spreadsheet error #NAME?"),
        (b"id,question\n1,a\0\n2,b\n", "f: line 2 has a NUL byte"),
        (b"// mine\n[{\"question\": \"a\"}]", "JSON has no comments"),
        (b"{\"id\": NaN, \"question\": \"a\"}", "write null for NaN"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x1f\x8b\x08\0", "gzip; unpack it"),
        (b"a,b\n1,x\n2,question\n3,y\n", "no header"),
        (b"a;b\n1;\"x\nquestion\ny\"\n", "no header"),
        (b"a,b\n1,2\n", "no header"),
        (b"id,question\n", "f has no rows"),
        (b"", "f has no rows"),
        (b"\x89PNG\0\0\0\0\0\0", "not text"),
        (b"PK\x03\x04junk", "damaged"),
        (b"id,question\n1,\xa4\xa4\xa4\x40\xa4\x48\xa4\x6a", "not in UTF-8"),
        (&torn, "line 5 has bytes that are not UTF-8"),
    ] {
        assert_refused(bytes, message);
    }
}

#[test]
fn text_inside_a_cell_is_not_a_header() {
    assert_eq!(rows("id,question\n1,a|id|question\n"), Ok(vec![("1".into(), "a|id|question".into())]));
    assert_eq!(rows("id;question\n1;\"a\nid,question\nb\"\n"), Ok(vec![("1".into(), "a\nid,question\nb".into())]));
}

#[test]
fn rows_above_a_wider_header_do_not_pass_for_titles() {
    let file = InputFile::from_bytes("f", "id,question\n1,a\nid,question,model\n2,b,m\n");
    let error = file.for_each_row(&[&ID, &QUESTION, &columns::MODEL], |_| Ok(())).unwrap_err();
    assert!(format!("{error:#}").contains("row 3 is a second header"), "{error:#}");
}

#[test]
fn an_exponent_is_undone_only_where_no_digit_is_lost() {
    for (id, plain) in [("1.20E+01", "12"), ("1.23457E+17", "1.23457E+17"), ("1.25E+01", "1.25E+01"), ("1e3", "1e3")] {
        assert_eq!(format::plain_id::plain_id(id.into()), plain);
    }
}

proptest::proptest! {
    #![proptest_config(crate::seeded_cases(2000))]

    #[test]
    fn no_bytes_cause_a_panic(
        text in r#"(id|question|问|,|;|\t|"|\n|\r| |\{|\}|\[|\]|:|1|\\|\\ud800|\x00){0,40}"#,
        tail in proptest::collection::vec(proptest::num::u8::ANY, 0..3),
    ) {
        if let Err(error) = rows([text.as_bytes(), &tail].concat()) {
            proptest::prop_assert!(error.starts_with('f'), "{error}");
        }
    }
}
