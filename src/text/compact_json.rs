//! Our own JSON lines, which are mostly long Chinese texts. serde_json escapes and checks those a byte at a time.

use serde::Serialize;
use serde::de::DeserializeOwned;

const ALWAYS_SERIALISES: &str = "our types have text keys and so always serialise";

fn append(buffer: &mut Vec<u8>, value: &impl Serialize) {
    sonic_rs::to_writer(buffer, value).expect(ALWAYS_SERIALISES);
}

pub fn append_line(buffer: &mut Vec<u8>, value: &impl Serialize) {
    append(buffer, value);
    buffer.push(b'\n');
}

pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(&mut bytes, value);
    bytes
}

pub fn to_string(value: &impl Serialize) -> String {
    sonic_rs::to_string(value).expect(ALWAYS_SERIALISES)
}

pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    serde_json::from_str(simdutf8::basic::from_utf8(bytes).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(2000))]

        /// Stored hashes are taken over these bytes.
        #[test]
        fn the_bytes_are_those_of_serde_json(
            text in "[\\x00-\\x7f肺😷\u{2028}]{0,100}",
            float: f64,
            signed: i64,
            unsigned: u64,
            hundredths: u16,
        ) {
            let decimal = f64::from(hundredths) / 100.0;
            let value = json!({&text: [text, [float, signed, unsigned, hundredths], decimal, null, true]});
            prop_assert_eq!(String::from_utf8(to_bytes(&value)).unwrap(), value.to_string());
        }
    }

    #[test]
    fn bytes_that_are_not_utf_8_are_no_value() {
        assert_eq!(from_bytes::<String>("\"肺\"".as_bytes()).as_deref(), Some("肺"));
        assert_eq!(from_bytes::<String>(b"\"\xe8\x82\""), None);
    }
}
