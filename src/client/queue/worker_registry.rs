//! Which workers are there, and what each can do.

use std::sync::LazyLock;

use indexmap::IndexMap;
use redis::{AsyncCommands, Script};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Queue, Unavailable};

/// No version is in these names, so that a worker of another version can be seen, and told so.
const ROLL: &str = "clinjudge:workers";
const REFUSALS: &str = "clinjudge:refusals";

/// Each entry starts with the second, on the server's clock, until which it holds.
static ANNOUNCE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "redis.call('HSET', KEYS[1], ARGV[1], (redis.call('TIME')[1] + 6) .. ' ' .. ARGV[2])
        local refusal = redis.call('HGET', KEYS[2], ARGV[1])
        redis.call('HDEL', KEYS[2], ARGV[1])
        return refusal",
    )
});
static PRESENT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local all, now, present = redis.call('HGETALL', KEYS[1]), tonumber(redis.call('TIME')[1]), {}
        for at = 1, #all, 2 do
            local holds, text = string.match(all[at + 1], '^(%d+) (.*)$')
            if holds and tonumber(holds) >= now then table.insert(present, text) else redis.call('HDEL', KEYS[1], all[at]) end
        end
        return present",
    )
});

#[derive(Debug, Serialize, Deserialize)]
pub struct Presence {
    pub name: String,
    pub version: String,
    /// Calls in flight, over all its endpoints.
    pub capacity: usize,
    /// By model, a hash of each setting: the values themselves stay on the worker.
    pub models: IndexMap<String, IndexMap<String, Value>>,
}

impl Queue {
    /// To be repeated every second or two. Returns why a run has refused this worker, if one has since the last time.
    pub async fn announce(&self, worker: &Presence) -> Result<Option<String>, Unavailable> {
        self.run(&ANNOUNCE, &[ROLL, REFUSALS], &[&worker.name, &serde_json::json!(worker).to_string()]).await
    }

    pub async fn leave(&self, worker: &str) -> Result<(), Unavailable> {
        Ok(self.connection.clone().hdel(ROLL, worker).await?)
    }

    pub async fn workers(&self) -> Result<Vec<Presence>, Unavailable> {
        let texts: Vec<String> = self.run(&PRESENT, &[ROLL], &[]).await?;
        Ok(texts.iter().filter_map(|text| serde_json::from_str(text).ok()).collect())
    }

    pub async fn refuse(&self, worker: &str, why: &str) -> Result<(), Unavailable> {
        Ok(redis::pipe()
            .hset(REFUSALS, worker, why)
            .expire(REFUSALS, 60)
            .exec_async(&mut self.connection.clone())
            .await?)
    }
}
