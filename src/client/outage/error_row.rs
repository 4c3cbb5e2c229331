//! The cases that have had a plain 500 since a model's last reply.
//!
//! A 500 is how most servers choke on one request. It looks like an outage only when case after case gets one.

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use tokio::time::Instant;

const CASES_THAT_SHOW_AN_OUTAGE: usize = 3;

#[derive(Default)]
pub struct ErrorRow(Mutex<RowSoFar>);

#[derive(Default)]
struct RowSoFar {
    /// When the latest request that had a reply was sent. Earlier starts of a run do not count, since all the cases
    /// that they have left may be bad ones.
    latest_replied: Option<Instant>,
    cases: FxHashSet<u64>,
}

impl ErrorRow {
    pub fn end_with_a_reply(&self, sent_at: Instant) {
        let mut row = self.0.lock();
        row.latest_replied = row.latest_replied.max(Some(sent_at));
        row.cases.clear();
    }

    /// A case says nothing about the model if another, sent after its first error, has had a reply.
    pub fn add(&self, case: u64, first_error_at: Instant) {
        let mut row = self.0.lock();
        if row.latest_replied.is_some_and(|sent_at| sent_at < first_error_at) {
            row.cases.insert(case);
        }
    }

    pub fn looks_like_an_outage(&self) -> bool {
        self.0.lock().cases.len() >= CASES_THAT_SHOW_AN_OUTAGE
    }
}
