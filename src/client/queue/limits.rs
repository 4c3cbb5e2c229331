//! Request and token limits, and the pause after a 429, for all workers of one endpoint together.

use std::sync::LazyLock;
use std::time::Duration;

use redis::Script;

use super::{PREFIX, Queue, Unavailable, persistently};
use crate::client::limit::{Demand, PACE};

static LIMITS: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("limits.lua")));

pub struct SharedLimits {
    queue: Queue,
    keys: [String; 3],
    limits: [String; 3],
    has_a_token_limit: bool,
    /// One call of each worker asks at a time, in order of arrival.
    turn: tokio::sync::Mutex<()>,
}

pub struct Reservation {
    id: String,
    likely: u64,
}

impl SharedLimits {
    /// `quota` is the same for all workers that draw on the same allowance.
    pub fn new(queue: Queue, quota: &str, rpm: Option<u32>, tpm: Option<u32>) -> Self {
        Self {
            queue,
            keys: ["state", "window", "amounts"].map(|part| format!("{PREFIX}:limits:{quota}:{part}")),
            limits: [rpm.unwrap_or(0).to_string(), tpm.unwrap_or(0).to_string(), PACE.to_string()],
            has_a_token_limit: tpm.is_some(),
            turn: Default::default(),
        }
    }

    async fn step(&self, step: &str, rest: &[&str]) -> Result<u64, Unavailable> {
        let [rpm, tpm, pace] = &self.limits;
        self.queue
            .run(&LIMITS, &self.keys.each_ref().map(String::as_str), &[&[step, rpm, tpm, pace], rest].concat())
            .await
    }

    /// While the server is away nothing is sent, since nobody knows what the others do.
    pub async fn admit(&self, demand: impl Fn() -> Demand) -> Reservation {
        let (_turn, id) = (self.turn.lock().await, format!("{:016x}", rand::random::<u64>()));
        loop {
            let Demand { likely, most } = demand();
            let amounts = [likely.to_string(), most.to_string()];
            let arguments = [&*id, &amounts[0], &amounts[1]];
            match persistently(|| self.step("admit", &arguments)).await {
                0 => return Reservation { id, likely },
                wait => tokio::time::sleep(Duration::from_micros(wait).min(Duration::from_secs(1))).await,
            }
        }
    }

    /// If this fails the reservation stays, which errs on the safe side.
    pub async fn settle(&self, reservation: Reservation, tokens: u64) {
        if self.has_a_token_limit {
            _ = self.step("settle", &[&reservation.id, &reservation.likely.to_string(), &tokens.to_string()]).await;
        }
    }

    pub async fn pause(&self, length: Duration) {
        _ = self.step("pause", &[&length.as_micros().to_string()]).await;
    }
}
