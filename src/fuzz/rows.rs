//! No row is lost: what is written comes back, and a damaged file gives an error or still has every row.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use super::cases;
use crate::input::{Column, InputFile};

const ID: Column = Column(&["id"]);
const TEXT: Column = Column(&["text"]);

fn texts() -> impl Strategy<Value = Vec<String>> {
    // A quote never stands beside a separator, where one stray quote could leave a valid file with other rows.
    vec(r#"发热(a|患者|℃|,|;|\t|\||\n|a"a|\\|\{|\]| |id|text){0,8}。"#, 1..6)
}

/// Delimited by `form`, or JSON as an array (`[`) or as lines (`{`).
fn written(texts: &[String], form: u8) -> String {
    let objects = texts.iter().zip(0..).map(|(text, id)| json!({"id": id, "text": text}));
    match form {
        b'[' => format!("{:#}\n", objects.collect::<serde_json::Value>()),
        b'{' => objects.map(|object| format!("{object}\n")).collect(),
        delimiter => {
            let mut table = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
            table.write_record(["id", "text"]).unwrap();
            texts.iter().zip(0..).for_each(|(text, id)| table.write_record([&format!("{id}"), text]).unwrap());
            String::from_utf8(table.into_inner().unwrap()).unwrap()
        }
    }
}

fn read(bytes: Vec<u8>) -> Result<Vec<String>, String> {
    let mut texts = Vec::new();
    let file = InputFile::from_bytes("f", bytes);
    let outcome = file.for_each_row(&[&ID, &TEXT], |row| row.required(&TEXT).map(|text| texts.push(text.into())));
    outcome.map(|()| texts).map_err(|error| format!("{error:#}"))
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn what_is_written_comes_back(
        texts in texts(),
        form in select(b",;\t[{"),
        line_end in select(&["\n", "\r\n", "\r"]),
        encoding in 0..5,
    ) {
        let text = written(&texts, form).replace('\n', line_end);
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => format!("\u{feff}{text}").into_bytes(),
            2 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
            3 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => encoding_rs::GB18030.encode(&text).0.into_owned(),
        };
        prop_assert_eq!(read(bytes), Ok(texts));
    }

    #[test]
    fn one_slip_of_the_hand_drops_no_row(
        texts in texts(),
        form in select(b",;\t[{"),
        at: Index,
        typed in proptest::option::of(select(&['"', ',', ';', '\t', '\n', '{', '}', '[', ']', '\\', '#'])),
    ) {
        let mut text = written(&texts, form);
        let at = text.floor_char_boundary(at.index(text.len()));
        match typed {
            Some(typed) => text.insert(at, typed),
            None => _ = text.remove(at),
        }
        if let Ok(read) = read(text.clone().into_bytes()) {
            prop_assert!(read.len() >= texts.len(), "{text}");
        }
    }
}
