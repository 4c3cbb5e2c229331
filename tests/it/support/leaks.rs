//! Searches every byte of what a run leaves for planted identifiers.

use std::collections::BTreeSet;
use std::io::{Cursor, Read};
use std::path::Path;

use walkdir::WalkDir;
use zip::ZipArchive;

/// A text as it stands, as JSON escapes it once or twice, as XML does, and in UTF-16.
fn spellings(text: &str) -> Vec<Vec<u8>> {
    let escaped = |form: fn(u32) -> String| {
        let escape =
            |character: char| if character.is_ascii() { character.to_string() } else { form(character.into()) };
        text.chars().map(escape).collect::<String>().into_bytes()
    };
    vec![
        text.as_bytes().to_vec(),
        escaped(|code| format!("\\u{code:04x}")),
        escaped(|code| format!("\\u{code:04X}")),
        escaped(|code| format!("\\\\u{code:04x}")),
        escaped(|code| format!("&#{code};")),
        escaped(|code| format!("&#x{code:x};")),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}

/// Those of `planted` that the bytes hold, also inside an archive.
pub fn leaked_in<'a>(bytes: &[u8], planted: &[&'a str]) -> BTreeSet<&'a str> {
    let mut leaked = BTreeSet::new();
    if let Ok(mut archive) = ZipArchive::new(Cursor::new(bytes)) {
        for index in 0..archive.len() {
            let mut unpacked = Vec::new();
            archive.by_index(index).unwrap().read_to_end(&mut unpacked).unwrap();
            leaked.extend(leaked_in(&unpacked, planted));
        }
    }
    let is_there = |text: &str| spellings(text).iter().any(|spelling| memchr::memmem::find(bytes, spelling).is_some());
    leaked.extend(planted.iter().filter(|text| is_there(text)));
    leaked
}

/// Each leak in the files under a path and in their names, as `FILE: IDENTIFIER`.
pub fn leaks_under(path: &Path, planted: &[&str]) -> Vec<String> {
    let mut leaks = Vec::new();
    for entry in WalkDir::new(path) {
        let path = entry.unwrap().into_path();
        let mut leaked = leaked_in(path.to_str().unwrap().as_bytes(), planted);
        if path.is_file() {
            leaked.extend(leaked_in(&std::fs::read(&path).unwrap(), planted));
        }
        leaks.extend(leaked.iter().map(|text| format!("{}: {text}", path.display())));
    }
    leaks
}
