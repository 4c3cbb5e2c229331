//! A cache key as a record holds it: as the bytes of its hash, which take a third of the room of its text.

use blake3::{Hash, OUT_LEN};
use serde::{Deserialize, Serialize};

/// The default stands for no key, which is what a reply has that was never asked for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct RecordedKey([u8; OUT_LEN]);

impl RecordedKey {
    /// A damaged key is no key, and its record still counts.
    pub fn of(text: &str) -> Self {
        Hash::from_hex(text).map_or_else(|_| Self::default(), |hash| Self(hash.into()))
    }

    pub fn text(self) -> String {
        if self == Self::default() { String::new() } else { Hash::from(self.0).to_hex().as_str().to_owned() }
    }
}

impl From<String> for RecordedKey {
    fn from(text: String) -> Self {
        Self::of(&text)
    }
}

impl From<RecordedKey> for String {
    fn from(key: RecordedKey) -> Self {
        key.text()
    }
}
