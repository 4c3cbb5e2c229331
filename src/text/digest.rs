//! The hashes that identify data, protocols and requests. They are stored, so their recipe is part of the formats.

use serde::Serialize;

use super::compact_json;

const SHORT_DIGITS: usize = 12;

/// BLAKE3 of the bytes, in hexadecimal.
pub fn of_bytes(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}

/// BLAKE3 of the value's compact JSON.
pub fn of_json(value: &impl Serialize) -> String {
    of_bytes(&compact_json::to_bytes(value))
}

/// Enough of a hash to tell things apart by eye.
pub fn short(mut digest: String) -> String {
    digest.truncate(SHORT_DIGITS);
    digest
}
