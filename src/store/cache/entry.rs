//! One reply as the cache keeps it.

use serde::{Deserialize, Serialize};

use crate::domain::chat::Reply;
use crate::domain::model::ReplyFormat;
use crate::domain::record::{BatchMark, Record};
use crate::text::compact_json;

const CHECKSUM_BYTES: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The name that the server knows the model by.
    pub model: String,
    /// Seconds since 1970.
    pub at: u64,
    pub latency_ms: u64,
    pub response_format: Option<ReplyFormat>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<Box<BatchMark>>,
    pub reply: Reply,
}

impl Entry {
    /// `None` for a failure, which is never cached.
    pub fn of(record: &Record, model: &str) -> Option<Self> {
        let Record { at, latency_ms, response_format, .. } = *record;
        let reply = record.reply()?.clone();
        Some(Self { model: model.to_owned(), at, latency_ms, response_format, batch: record.batch.clone(), reply })
    }

    pub(super) fn encode(&self, key: &[u8]) -> Vec<u8> {
        let json = compact_json::to_bytes(self);
        [&checksum(key, &json), json.as_slice()].concat()
    }

    pub(super) fn decode(key: &[u8], value: &[u8]) -> Option<Self> {
        let (stored_checksum, json) = value.split_at_checked(CHECKSUM_BYTES)?;
        if stored_checksum != checksum(key, json) {
            return None;
        }
        compact_json::from_bytes(json)
    }
}

/// The checksum covers the key too, so that damage cannot give one request the reply to another.
fn checksum(key: &[u8], json: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut checksum = [0; CHECKSUM_BYTES];
    blake3::Hasher::new().update(key).update(json).finalize_xof().fill(&mut checksum);
    checksum
}
