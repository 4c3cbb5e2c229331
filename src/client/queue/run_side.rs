//! What a run does on the server: it publishes calls, reads their results, and clears them away.

use redis::AsyncCommands;
use redis::streams::{StreamReadOptions, StreamReadReply};
use rustc_hash::FxHashSet;

use super::call_state::{PUBLISH, WITHDRAW, take_step};
use super::connection::{BLOCKING_READ_MS, Queue};
use super::faults::Unavailable;
use super::ticket::{RunKeys, Ticket};

/// Every entry of a stream comes after this one.
pub const STREAM_START: &str = "0";
const MOST_RESULTS_AT_ONCE: usize = 1000;
const SECONDS_MARKED_AS_ENDED: u64 = 3600;

/// An entry of a run's stream of results.
pub struct QueuedResult {
    pub call_name: String,
    pub entry: String,
    pub payload: String,
}

impl Queue {
    pub async fn publish(&self, ticket: &Ticket, payload: &str) -> Result<(), Unavailable> {
        take_step(self, &PUBLISH, ticket, &[&ticket.run, payload]).await
    }

    /// Returns `false` if a worker has begun the call.
    pub async fn withdraw(&self, ticket: &Ticket) -> Result<bool, Unavailable> {
        take_step(self, &WITHDRAW, ticket, &[]).await
    }

    pub async fn calls_in_flight(&self, run: &str) -> Result<FxHashSet<String>, Unavailable> {
        Ok(self.connection().hkeys(RunKeys::of(run).states).await?)
    }

    /// Waits a moment for results that come after the entry `after`.
    pub async fn results(&self, run: &str, after: &str) -> Result<Vec<QueuedResult>, Unavailable> {
        let options = StreamReadOptions::default().block(BLOCKING_READ_MS).count(MOST_RESULTS_AT_ONCE);
        let reply: Option<StreamReadReply> =
            self.connection().xread_options(&[RunKeys::of(run).results], &[after], &options).await?;
        let mut results = Vec::new();
        for stream in reply.unwrap_or_default().keys {
            for entry in stream.ids {
                results.push(QueuedResult {
                    call_name: entry.get("job").unwrap_or_default(),
                    payload: entry.get("payload").unwrap_or_default(),
                    entry: entry.id,
                });
            }
        }
        Ok(results)
    }

    /// Removes the last trace of a call, once its record is in the journal.
    pub async fn forget(&self, run: &str, call_name: &str, result_entry: &str) -> Result<(), Unavailable> {
        let keys = RunKeys::of(run);
        let mut commands = redis::pipe();
        commands.atomic().hdel(keys.states, call_name).xdel(keys.results, &[result_entry]);
        Ok(commands.exec_async(&mut self.connection()).await?)
    }

    pub async fn forget_run(&self, run: &str) -> Result<(), Unavailable> {
        let keys = RunKeys::of(run);
        let mut commands = redis::pipe();
        commands.atomic().del(&[keys.states, keys.results]);
        // A call that was repeated after a wipe can still finish, and must leave no reply behind.
        commands.set_ex(keys.ended, 1, SECONDS_MARKED_AS_ENDED);
        Ok(commands.exec_async(&mut self.connection()).await?)
    }
}
