//! What a message calls a run.

use std::fs;

use serde_json::Value;

use super::folder::RunFolder;
use crate::text::excerpt::excerpt;

const LONGEST_TITLE: usize = 100;
/// The service keeps a run's name in these files, at these places. The first stands in place of the second.
const NAMES: [(&str, &str); 2] = [("run-notes.json", "/name"), ("submission/request.json", "/choices/name")];

impl RunFolder {
    /// The name that its organiser gave it or, without one, its folder's.
    pub fn title(&self) -> String {
        let name_in = |(file, pointer): (&str, &str)| {
            let document: Value = serde_json::from_slice(&fs::read(self.file(file)).ok()?).ok()?;
            Some(excerpt(document.pointer(pointer)?.as_str()?, LONGEST_TITLE))
        };
        match NAMES.into_iter().find_map(name_in) {
            Some(name) if !name.is_empty() => name,
            _ => self.name(),
        }
    }
}
