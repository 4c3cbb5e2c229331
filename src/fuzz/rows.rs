//! No row is lost: what is written comes back, and a damaged file gives an error or still has every row.

use encoding_rs::GB18030;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::{Strategy, prop_assert, prop_assert_eq, proptest};
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use super::effort::scaled_cases;
use crate::domain::notice::Words;
use crate::input::{Column, InputFile};

const ID: Column = Column(&["id"]);
const TEXT: Column = Column(&["text"]);

#[derive(Debug, Clone, Copy)]
enum FileForm {
    Delimited(u8),
    JsonArray,
    JsonLines,
}

const FORMS: &[FileForm] = &[
    FileForm::Delimited(b','),
    FileForm::Delimited(b';'),
    FileForm::Delimited(b'\t'),
    FileForm::JsonArray,
    FileForm::JsonLines,
];

#[derive(Debug, Clone, Copy)]
enum SavedAs {
    Utf8,
    MarkedUtf8,
    Utf16BigEndian,
    Utf16LittleEndian,
    Gb18030,
}

const ENCODINGS: &[SavedAs] =
    &[SavedAs::Utf8, SavedAs::MarkedUtf8, SavedAs::Utf16BigEndian, SavedAs::Utf16LittleEndian, SavedAs::Gb18030];

fn texts() -> impl Strategy<Value = Vec<String>> {
    // A quote never stands beside a separator, where one stray quote could leave a valid file with other rows.
    vec(r#"发热(a|患者|℃|,|;|\t|\||\n|a"a|\\|\{|\]| |id|text){0,8}。"#, 1..6)
}

fn written(texts: &[String], form: FileForm) -> String {
    let objects = texts.iter().enumerate().map(|(id, text)| json!({"id": id, "text": text}));
    match form {
        FileForm::JsonArray => format!("{:#}\n", objects.collect::<Value>()),
        FileForm::JsonLines => objects.map(|object| format!("{object}\n")).collect(),
        FileForm::Delimited(delimiter) => {
            let mut table = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
            table.write_record(["id", "text"]).unwrap();
            for (id, text) in texts.iter().enumerate() {
                table.write_record([&id.to_string(), text]).unwrap();
            }
            String::from_utf8(table.into_inner().unwrap()).unwrap()
        }
    }
}

fn encoded(text: String, saved_as: SavedAs) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match saved_as {
        SavedAs::Utf8 => text.into_bytes(),
        SavedAs::MarkedUtf8 => marked.into_bytes(),
        SavedAs::Utf16BigEndian => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        SavedAs::Utf16LittleEndian => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        SavedAs::Gb18030 => {
            let (bytes, ..) = GB18030.encode(&text);
            bytes.into_owned()
        }
    }
}

fn read_texts(bytes: Vec<u8>) -> Result<Vec<String>, String> {
    let mut texts = Vec::new();
    let outcome = InputFile::from_bytes("f", bytes).for_each_row(&[&ID, &TEXT], |row| {
        texts.push(row.required(&TEXT)?.into_owned());
        Ok(())
    });
    outcome.map_err(|refusal| refusal.english())?;
    Ok(texts)
}

proptest! {
    #![proptest_config(scaled_cases(300))]

    #[test]
    fn what_is_written_comes_back(
        texts in texts(),
        form in select(FORMS),
        line_end in select(&["\n", "\r\n", "\r"]),
        saved_as in select(ENCODINGS),
    ) {
        let text = written(&texts, form).replace('\n', line_end);
        prop_assert_eq!(read_texts(encoded(text, saved_as)), Ok(texts));
    }

    /// A character is typed in or, without one, deleted.
    #[test]
    fn one_slip_of_the_hand_drops_no_row(
        texts in texts(),
        form in select(FORMS),
        place: Index,
        typed in option::of(select(&['"', ',', ';', '\t', '\n', '{', '}', '[', ']', '\\', '#'])),
    ) {
        let mut text = written(&texts, form);
        let offset = text.floor_char_boundary(place.index(text.len()));
        if let Some(typed) = typed {
            text.insert(offset, typed);
        } else {
            text.remove(offset);
        }
        if let Ok(read) = read_texts(text.clone().into_bytes()) {
            prop_assert!(read.len() >= texts.len(), "{text}");
        }
    }
}
