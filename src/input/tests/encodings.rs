//! The encodings that are promised are read, and no other bytes become nonsense.

use encoding_rs::{BIG5, EUC_KR, Encoding, GB18030, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

use super::support::{CSV, ROWS_OF_CSV, assert_refused, assert_rows};

const JSON: &str = r#"{"id": 1, "question": "体温38.5℃，予5μg\r\n可否？"}
                      {"id": "2", "question": "说\"好\""}"#;
const CHINESE: &str = "患者发热三天，伴有咳嗽和胸痛，应当先做哪些检查？";
const WESTERN: &str = "The patient’s fever is 38.5 °C – is it Sjögren’s or Ménière’s disease?";

fn utf16(text: &str, byte_order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(byte_order).collect()
}

fn table_in(encoding: &'static Encoding, question: &str) -> Vec<u8> {
    let table = format!("id,question\n1,{question}\n");
    let (bytes, _, has_lost_characters) = encoding.encode(&table);
    assert!(!has_lost_characters);
    bytes.into_owned()
}

#[test]
fn every_encoding_and_line_end_gives_the_same_rows() {
    for sample in [CSV, JSON] {
        for line_end in ["\n", "\r\n", "\r"] {
            let text = sample.replace('\n', line_end);
            let marked = format!("\u{feff}{text}");
            let (in_gb18030, ..) = GB18030.encode(&text);
            assert_rows(in_gb18030, &ROWS_OF_CSV);
            assert_rows(utf16(&marked, u16::to_le_bytes), &ROWS_OF_CSV);
            assert_rows(utf16(&marked, u16::to_be_bytes), &ROWS_OF_CSV);
            assert_rows(marked, &ROWS_OF_CSV);
            assert_rows(text, &ROWS_OF_CSV);
        }
    }
}

#[test]
fn western_text_and_the_four_byte_characters_of_gb18030_are_read() {
    assert_rows(table_in(WINDOWS_1252, WESTERN), &[("1", WESTERN)]);
    for question in ["Give 50 µg daily", "A naïve patient", "5 ± 2 mg", "Behçet disease", "Fever of 38.5°C"] {
        assert_rows(table_in(WINDOWS_1252, question), &[("1", question)]);
    }
    let with_rare_characters = format!("{CHINESE}𠮷，5 m²");
    assert_rows(table_in(GB18030, &with_rare_characters), &[("1", &with_rare_characters)]);
}

#[test]
fn a_few_signs_of_gb18030_in_english_text_are_never_read_as_western() {
    for question in ["Fever of 38.5℃", "Is it ≥ 5 mg?", "Give 50 μg daily"] {
        assert_refused(table_in(GB18030, question), "save it as UTF-8");
    }
}

#[test]
fn other_encodings_are_refused() {
    for (encoding, question) in [
        (BIG5, "患者發熱三天，伴有咳嗽和胸痛，應當先做哪些檢查？"),
        (SHIFT_JIS, "三日前から熱と咳があります。どの検査が必要ですか。"),
        (EUC_KR, "사흘 전부터 열과 기침이 있습니다. 어떤 검사가 필요합니까?"),
        (WINDOWS_1251, "У пациента три дня держится температура и кашель."),
    ] {
        assert_refused(table_in(encoding, question), "not in UTF-8");
    }
    assert_refused(b"id,question\n1,\xa4\xa4\xa4\x40\xa4\x48\xa4\x6a", "not in UTF-8");
    assert_refused(utf16(CSV, u16::to_le_bytes), "UTF-16 without a byte-order mark");
    assert_refused(utf16("id,question\n1,a\n", u16::to_be_bytes), "UTF-16 without a byte-order mark");
}

#[test]
fn utf8_that_has_lost_any_one_byte_of_a_character_is_refused_with_its_line() {
    for question in [CHINESE, WESTERN] {
        let whole = format!("id,question\n1,{question}\n").into_bytes();
        for position in (0..whole.len()).filter(|&position| !whole[position].is_ascii()) {
            let mut damaged = whole.clone();
            damaged.remove(position);
            assert_refused(damaged, "line 2 has bytes that are not UTF-8");
        }
    }
    assert_refused([CSV.as_bytes(), b"3,\xe4\xbd\n"].concat(), "line 5 has bytes that are not UTF-8");
}

#[test]
fn gb18030_that_has_lost_a_byte_is_refused() {
    let mut damaged = table_in(GB18030, CHINESE);
    damaged.remove("id,question\n1,".len() + 5);
    assert_refused(damaged, "save it as UTF-8");
}

#[test]
fn a_byte_order_mark_does_not_excuse_bad_bytes() {
    assert_refused(b"\xef\xbb\xbfid,question\n1,caf\xe9\n", "line 2 has bytes that are not UTF-8");
    let mut cut_short = utf16("\u{feff}id,question\n1,a", u16::to_le_bytes);
    cut_short.pop();
    assert_refused(cut_short, "line 2 has bytes that are not UTF-16LE");
}

#[test]
fn a_file_in_no_one_encoding_is_refused_with_the_line_at_which_each_fails() {
    for line_end in ["\n", "\r\n", "\r"] {
        let row = format!("1,{CHINESE}{line_end}");
        let (in_gb18030, ..) = GB18030.encode(&row);
        let header = format!("id,question{line_end}");

        // Three bytes of UTF-8 leave half a character of GB18030 before the line's end.
        let begun_in_utf8 = format!("{header}1,好{line_end}2,ok{line_end}");
        let mixed = [begun_in_utf8.as_bytes(), &in_gb18030.repeat(5)].concat();
        assert_refused(mixed, "UTF-8, which first fails at line 4, nor in GB18030 (GBK), which first fails at line 2");

        let mut damaged_row = in_gb18030.to_vec();
        damaged_row.remove("1,".len());
        let damaged = [header.as_bytes(), &in_gb18030.repeat(3), &damaged_row, &in_gb18030].concat();
        assert_refused(
            damaged,
            "UTF-8, which first fails at line 2, nor in GB18030 (GBK), which first fails at line 5",
        );
    }
}

#[test]
fn a_replacement_character_in_the_text_is_not_taken_for_the_bad_byte() {
    let good = format!("id,question\n1,\u{fffd}\n{}", format!("2,{CHINESE}\n").repeat(2000));
    assert_refused([good.as_bytes(), b"3,\xff\n"].concat(), "line 2003 has bytes that are not UTF-8");
}
