//! Which workers are there, and what each can do.

use std::sync::LazyLock;

use indexmap::IndexMap;
use redis::{AsyncCommands, Script};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::connection::Queue;
use super::faults::Unavailable;
use crate::domain::notice::{FrontEnd, KeptNotice, Notice, Verbatim, Words};

// No version is in these two names, so that a worker of another version can be seen, and told so.
/// Each entry of this hash starts with the second, on the server's clock, until which it holds.
const REGISTRY: &str = "clinjudge:workers";
/// This hash has an English sentence under a worker's name, and may have the same as a kept notice beside it.
const REFUSALS: &str = "clinjudge:refusals";
const SECONDS_A_REFUSAL_IS_KEPT: i64 = 60;

static ANNOUNCE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local registry, refusals = KEYS[1], KEYS[2]
        local worker, presence, notice_field = ARGV[1], ARGV[2], ARGV[3]
        local SECONDS_PRESENT = 6
        local holds_until = redis.call('TIME')[1] + SECONDS_PRESENT
        redis.call('HSET', registry, worker, holds_until .. ' ' .. presence)
        local refusal = redis.call('HMGET', refusals, worker, notice_field)
        redis.call('HDEL', refusals, worker, notice_field)
        return refusal",
    )
});

static LIST_PRESENT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local registry = KEYS[1]
        local names_and_entries = redis.call('HGETALL', registry)
        local now = tonumber(redis.call('TIME')[1])
        local present = {}
        for position = 1, #names_and_entries, 2 do
            local holds_until, presence = string.match(names_and_entries[position + 1], '^(%d+) (.*)$')
            if holds_until and tonumber(holds_until) >= now then
                table.insert(present, presence)
            else
                redis.call('HDEL', registry, names_and_entries[position])
            end
        end
        return present",
    )
});

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Presence {
    pub name: String,
    pub version: String,
    /// How many calls it can have in flight, over all its endpoints.
    pub capacity: usize,
    /// Each model has a hash of each of its settings: the values themselves stay on the worker.
    pub models: IndexMap<String, IndexMap<String, Value>>,
    /// The models that it is waiting for, each with what it has told its own user.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub outages: IndexMap<String, KeptNotice>,
    /// The models whose latest outage ended with an answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recovered: Vec<String>,
}

impl Queue {
    /// A worker repeats this every second or two. Returns why a run has refused it, if one has since the last time.
    pub async fn announce(&self, worker: &Presence) -> Result<Option<Notice>, Unavailable> {
        let presence = json!(worker).to_string();
        let notice_field = notice_field(&worker.name);
        let (sentence, kept_json): (Option<String>, Option<String>) =
            self.run_script(&ANNOUNCE, &[REGISTRY, REFUSALS], &[&worker.name, &presence, &notice_field]).await?;
        let Some(sentence) = sentence else { return Ok(None) };
        match kept_json.and_then(|json| serde_json::from_str::<KeptNotice>(&json).ok()) {
            Some(kept) => Ok(Some(kept.into())),
            None => Ok(Some(Verbatim(sentence).into())),
        }
    }

    pub async fn leave(&self, worker: &str) -> Result<(), Unavailable> {
        Ok(self.connection().hdel(REGISTRY, worker).await?)
    }

    pub async fn workers(&self) -> Result<Vec<Presence>, Unavailable> {
        let presences: Vec<String> = self.run_script(&LIST_PRESENT, &[REGISTRY], &[]).await?;
        Ok(presences.iter().filter_map(|presence| serde_json::from_str(presence).ok()).collect())
    }

    pub async fn refuse(&self, worker: &str, reason: &Notice) -> Result<(), Unavailable> {
        let kept_json = json!(KeptNotice::new(reason, FrontEnd::CommandLine)).to_string();
        let fields = [(worker.to_owned(), reason.english()), (notice_field(worker), kept_json)];
        let mut commands = redis::pipe();
        commands.cmd("HSET").arg(REFUSALS).arg(&fields).expire(REFUSALS, SECONDS_A_REFUSAL_IS_KEPT);
        Ok(commands.exec_async(&mut self.connection()).await?)
    }
}

fn notice_field(worker: &str) -> String {
    format!("{worker}:notice")
}
