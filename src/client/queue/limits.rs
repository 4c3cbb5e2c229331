//! Request and token limits, and the pause after a 429, for all workers of one endpoint together.

use std::sync::LazyLock;
use std::time::Duration;

use redis::Script;

use super::connection::{Queue, persistently};
use super::faults::Unavailable;
use super::ticket::PREFIX;
use crate::client::limit::{Demand, PACE};

static LIMITS: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("limits.lua")));

/// Another worker's settlement can shorten a wait, so the server is asked again this often.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// The script takes this for no limit.
const UNLIMITED: u32 = 0;

pub struct SharedLimits {
    queue: Queue,
    state_key: String,
    window_key: String,
    amounts_key: String,
    // The script takes these three numbers as text.
    rpm: String,
    tpm: String,
    pace: String,
    has_a_token_limit: bool,
    /// One call of each worker asks at a time, in order of arrival.
    turn: tokio::sync::Mutex<()>,
}

pub struct Reservation {
    id: String,
    likely_tokens: u64,
}

impl SharedLimits {
    /// `account` is the same for all workers that draw on the same allowance.
    pub fn new(queue: Queue, account: &str, rpm: Option<u32>, tpm: Option<u32>) -> Self {
        let key = |part: &str| format!("{PREFIX}:limits:{account}:{part}");
        Self {
            queue,
            state_key: key("state"),
            window_key: key("window"),
            amounts_key: key("amounts"),
            rpm: rpm.unwrap_or(UNLIMITED).to_string(),
            tpm: tpm.unwrap_or(UNLIMITED).to_string(),
            pace: PACE.to_string(),
            has_a_token_limit: tpm.is_some(),
            turn: tokio::sync::Mutex::default(),
        }
    }

    /// While the server is away nothing is sent, since nobody knows what the others do.
    pub async fn admit(&self, demand: impl Fn() -> Demand) -> Reservation {
        let _turn = self.turn.lock().await;
        let id = format!("{:016x}", rand::random::<u64>());
        loop {
            let tokens = demand();
            let likely = tokens.likely.to_string();
            let most = tokens.most.to_string();
            let arguments = [id.as_str(), &likely, &most];
            let wait_micros = persistently(|| self.take_step("admit", &arguments)).await;
            if wait_micros == 0 {
                return Reservation { id, likely_tokens: tokens.likely };
            }
            tokio::time::sleep(Duration::from_micros(wait_micros).min(LONGEST_WAIT)).await;
        }
    }

    /// If this fails the reservation stays, which errs on the safe side.
    pub async fn settle(&self, reservation: Reservation, used_tokens: u64) {
        if self.has_a_token_limit {
            let likely = reservation.likely_tokens.to_string();
            _ = self.take_step("settle", &[&reservation.id, &likely, &used_tokens.to_string()]).await;
        }
    }

    pub async fn pause(&self, length: Duration) {
        _ = self.take_step("pause", &[&length.as_micros().to_string()]).await;
    }

    async fn take_step(&self, step: &str, own_arguments: &[&str]) -> Result<u64, Unavailable> {
        let mut arguments = vec![step, &self.rpm, &self.tpm, &self.pace];
        arguments.extend_from_slice(own_arguments);
        self.queue.run_script(&LIMITS, &[&self.state_key, &self.window_key, &self.amounts_key], &arguments).await
    }
}
