//! What travels between a run and its workers, and when the two may work together.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::client::call::Call;
use crate::client::queue::Presence;
use crate::client::stop::StopReason;
use crate::domain::chat::Usage;
use crate::domain::model::{Model, Price, ReplyFormat};
use crate::domain::record::Outcome;
use crate::text::digest;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One call, with all that it needs. A case's calls can so go to workers in different zones.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub call: Call,
    /// Under a budget, the money that is set aside for it, and the prices to count by.
    pub allowance: Option<(f64, Price)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Done {
    /// `None` where nothing came of it, and nothing was billed.
    pub outcome: Option<Outcome>,
    pub format: Option<ReplyFormat>,
    pub attempts: u32,
    pub latency_ms: u64,
    pub wasted: Usage,
    pub at_risk: Usage,
    /// What would have stopped a local run.
    pub stop: Option<StopReason>,
}

/// All that shapes a reply, but not the address, which can differ from zone to zone.
pub fn settings(model: &Model) -> IndexMap<String, Value> {
    let sampling = json!(model.sampling);
    let all = sampling.as_object().into_iter().flatten();
    all.map(|(name, value)| (name.clone(), json!(digest::short(digest::of_json(value))))).collect()
}

/// Names the stream of a model's jobs, so that a worker which differs never sees them.
pub fn fingerprint(name: &str, model: &Model) -> String {
    digest::short(digest::of_json(&(VERSION, name, settings(model))))
}

/// `None` if the worker does not have the model; otherwise whether it may serve it, or why not.
pub fn admits(worker: &Presence, name: &str, own: &IndexMap<String, Value>) -> Option<Result<(), String>> {
    let theirs = worker.models.get(name)?;
    let differing = own.keys().chain(theirs.keys()).find(|key| own.get(*key) != theirs.get(*key));
    Some(match differing {
        _ if worker.version != VERSION => Err(format!("it runs clinjudge {}, and the run {VERSION}", worker.version)),
        Some(key) => Err(format!("its `{key}` in [models.{name}] differs from the run's")),
        None => Ok(()),
    })
}
