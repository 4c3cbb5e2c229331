//! The time that stored things are stamped with.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub fn now() -> u64 {
    since_1970().as_secs()
}

pub fn since_1970() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
