//! Bounds the bytes that the bodies of one kind of request take together.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::error::{ApiError, Overload};

/// A body up to this size is always taken, so that large ones cannot keep it out.
const ALWAYS_ALLOWED: u64 = 64 << 10;

#[derive(Clone)]
pub struct Allowance {
    most: u64,
    taken: Arc<AtomicU64>,
    /// What a body is refused with when too much is taken.
    overload: Overload,
}

/// What one body has taken. Only bytes that have arrived count, so a client that stalls holds nothing in advance.
pub struct Share {
    allowance: Allowance,
    bytes: u64,
}

impl Allowance {
    pub fn of(most: u64, overload: Overload) -> Self {
        Self { most, taken: Arc::default(), overload }
    }

    pub fn new_share(&self) -> Share {
        Share { allowance: self.clone(), bytes: 0 }
    }
}

impl Share {
    pub fn grow_by(&mut self, bytes: u64) -> Result<(), ApiError> {
        self.bytes += bytes;
        let taken = self.allowance.taken.fetch_add(bytes, Relaxed) + bytes;
        if self.bytes > ALWAYS_ALLOWED && taken > self.allowance.most {
            return Err(ApiError::busy(self.allowance.overload.clone()));
        }
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.allowance.taken.fetch_sub(self.bytes, Relaxed);
    }
}
