//! Reads the `NaN` and `Infinity` that Python writes into JSON as null.

use std::borrow::Cow;

use memchr::memmem;

const WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Text inside strings is left alone, and lines keep their numbers.
pub fn as_null(json: &str) -> Cow<'_, str> {
    let bytes = json.as_bytes();
    if WORDS[..2].iter().all(|word| memmem::find(bytes, word.as_bytes()).is_none()) {
        return Cow::Borrowed(json);
    }
    let mut mended = String::new();
    let mut copied_up_to = 0;
    let mut is_in_string = false;
    let mut offset = 0;
    while let Some(&byte) = bytes.get(offset) {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' if is_in_string => offset += 1,
            b'N' | b'I' | b'-' if !is_in_string => {
                if let Some(word) = WORDS.iter().find(|word| bytes[offset..].starts_with(word.as_bytes())) {
                    mended.push_str(&json[copied_up_to..offset]);
                    mended.push_str("null");
                    copied_up_to = offset + word.len();
                    offset = copied_up_to;
                    continue;
                }
            }
            _ => {}
        }
        offset += 1;
    }
    if copied_up_to == 0 {
        return Cow::Borrowed(json);
    }
    mended.push_str(&json[copied_up_to..]);
    Cow::Owned(mended)
}

#[cfg(test)]
mod tests {
    use super::as_null;

    #[test]
    fn only_words_outside_strings_become_null() {
        let json = r#"{"NaN": NaN, "a": "\"NaN\\", "b": [-Infinity,Infinity, -1], "c": "NaNO₂"}"#;
        assert_eq!(as_null(json), r#"{"NaN": null, "a": "\"NaN\\", "b": [null,null, -1], "c": "NaNO₂"}"#);
    }
}
