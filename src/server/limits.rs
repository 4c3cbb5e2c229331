//! The limits that whoever starts the server can change.

use std::time::Duration;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// A submitted run may have this many calls, and this many items.
    pub largest_run: u64,
    pub most_running: usize,
    /// This many dialogues may be under way.
    pub most_pending: usize,
    /// This many heavy jobs of ordinary size go at once, beside one that is large.
    pub most_heavy: usize,
    /// This many heavy jobs of each size may wait.
    pub most_queued: usize,
    /// The size is in bytes.
    pub largest_upload: u64,
    /// A client may send or read nothing for this long.
    pub client_timeout: Duration,
}
