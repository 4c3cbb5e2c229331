//! What a worker does on the server: it claims calls, keeps its claims alive, and hands in results.

use std::time::Duration;

use redis::streams::{StreamAutoClaimOptions, StreamAutoClaimReply, StreamId, StreamReadOptions, StreamReadReply};
use redis::{AsyncCommands, RedisResult};

use super::call_state::{BEGIN, FINISH, HAND_BACK, IS_WANTED, take_step};
use super::connection::{BLOCKING_READ_MS, Queue};
use super::faults::Unavailable;
use super::run_side::STREAM_START;
use super::ticket::{GROUP, Ticket};

/// In place of an entry, this asks for those that no worker has been given yet.
const NEW_ENTRIES: &str = ">";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Claim {
    pub ticket: Ticket,
    entry: String,
}

pub struct ClaimedCall {
    pub claim: Claim,
    pub payload: String,
}

/// What a worker hears when it is about to send a call for the first time.
#[derive(Debug, Clone, Copy)]
pub enum Beginning {
    NoLongerWanted,
    /// `lost_workers` others had begun the call before, and never finished it.
    Begun {
        lost_workers: u32,
    },
}

impl ClaimedCall {
    fn from_entry(stream: &str, entry: StreamId) -> Self {
        let field = |name| entry.get::<String>(name).unwrap_or_default();
        let ticket = Ticket { stream: stream.to_owned(), run: field("run"), call_name: field("job") };
        let payload = field("payload");
        Self { claim: Claim { ticket, entry: entry.id }, payload }
    }
}

impl Queue {
    /// Waits a moment for up to `count` new calls on each stream.
    pub async fn take(&self, worker: &str, streams: &[String], count: usize) -> Result<Vec<ClaimedCall>, Unavailable> {
        let options = StreamReadOptions::default().group(GROUP, worker).block(BLOCKING_READ_MS).count(count);
        let reply: RedisResult<Option<StreamReadReply>> =
            self.connection().xread_options(streams, &vec![NEW_ENTRIES; streams.len()], &options).await;
        if reply.as_ref().is_err_and(|error| error.code() == Some("NOGROUP")) {
            self.create_groups(streams).await?;
            return Ok(Vec::new());
        }
        let mut calls = Vec::new();
        for stream in reply?.unwrap_or_default().keys {
            for entry in stream.ids {
                calls.push(ClaimedCall::from_entry(&stream.key, entry));
            }
        }
        Ok(calls)
    }

    async fn create_groups(&self, streams: &[String]) -> Result<(), Unavailable> {
        for stream in streams {
            let created: RedisResult<()> = self.connection().xgroup_create_mkstream(stream, GROUP, STREAM_START).await;
            let exists_already = created.as_ref().is_err_and(|error| error.code() == Some("BUSYGROUP"));
            if !exists_already {
                created?;
            }
        }
        Ok(())
    }

    /// Takes over calls whose worker has not renewed its claim for `lease`. `cursor` is where the last search ended.
    pub async fn reclaim(
        &self,
        worker: &str,
        stream: &str,
        lease: Duration,
        cursor: &mut String,
        count: usize,
    ) -> Result<Vec<ClaimedCall>, Unavailable> {
        let options = StreamAutoClaimOptions::default().count(count);
        let lease_ms = lease.as_millis() as u64;
        let reply: StreamAutoClaimReply =
            self.connection().xautoclaim_options(stream, GROUP, worker, lease_ms, cursor.as_str(), options).await?;
        *cursor = reply.next_stream_id;
        Ok(reply.claimed.into_iter().map(|entry| ClaimedCall::from_entry(stream, entry)).collect())
    }

    pub async fn renew(&self, worker: &str, claims: &[Claim]) -> Result<(), Unavailable> {
        if claims.is_empty() {
            return Ok(());
        }
        let least_idle_ms = "0";
        let mut commands = redis::pipe();
        for Claim { ticket, entry } in claims {
            commands.cmd("XCLAIM").arg(&[ticket.stream.as_str(), GROUP, worker, least_idle_ms, entry, "JUSTID"]);
        }
        Ok(commands.exec_async(&mut self.connection()).await?)
    }

    pub async fn begin(&self, claim: &Claim) -> Result<Beginning, Unavailable> {
        let times_begun: u32 = take_step(self, &BEGIN, &claim.ticket, &[&claim.entry]).await?;
        if times_begun == 0 {
            return Ok(Beginning::NoLongerWanted);
        }
        Ok(Beginning::Begun { lost_workers: times_begun - 1 })
    }

    /// Whether a call that has been begun is to be tried again.
    pub async fn is_wanted(&self, claim: &Claim) -> Result<bool, Unavailable> {
        take_step(self, &IS_WANTED, &claim.ticket, &[]).await
    }

    pub async fn hand_back(&self, claim: &Claim, payload: &str) -> Result<(), Unavailable> {
        take_step(self, &HAND_BACK, &claim.ticket, &[&claim.entry, &claim.ticket.run, payload]).await
    }

    pub async fn finish(&self, claim: &Claim, payload: &str) -> Result<(), Unavailable> {
        take_step(self, &FINISH, &claim.ticket, &[&claim.entry, payload]).await
    }
}
