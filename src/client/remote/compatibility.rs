//! When a run and a worker may work together.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::client::queue::Presence;
use crate::domain::model::Model;
use crate::domain::notice::kinds;
use crate::text::digest;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub type HashedSettings = IndexMap<String, Value>;

/// How a worker stands to one of a run's models.
#[derive(Debug, PartialEq)]
pub enum WorkerFit {
    LacksTheModel,
    Serves,
    Refused(WorkerMismatch),
}

/// This covers all that shapes a reply, but not the address, which can differ from zone to zone.
pub fn hashed_settings(model: &Model) -> HashedSettings {
    let mut hashed = HashedSettings::new();
    if let Value::Object(settings) = json!(model.sampling) {
        for (name, value) in settings {
            hashed.insert(name, json!(digest::short(digest::of_json(&value))));
        }
    }
    hashed
}

/// Names the stream of a model's calls, so that a worker which differs never sees them.
pub fn fingerprint(name: &str, model: &Model) -> String {
    digest::short(digest::of_json(&(VERSION, name, hashed_settings(model))))
}

pub fn fit(worker: &Presence, model: &str, ours: &HashedSettings) -> WorkerFit {
    let Some(theirs) = worker.models.get(model) else { return WorkerFit::LacksTheModel };
    if worker.version != VERSION {
        return WorkerFit::Refused(WorkerMismatch::OtherVersion { theirs: worker.version.clone(), ours: VERSION });
    }
    for key in ours.keys().chain(theirs.keys()) {
        if ours.get(key) == theirs.get(key) {
            continue;
        }
        let model = model.to_owned();
        return WorkerFit::Refused(match key.as_str() {
            "revision" => WorkerMismatch::RevisionDiffers { model },
            _ => WorkerMismatch::OtherSetting { key: key.clone(), model },
        });
    }
    WorkerFit::Serves
}

kinds! {
    #[derive(PartialEq, Eq, Hash)]
    pub enum WorkerMismatch {
        OtherVersion { theirs: String, ours: &'static str } => {
            en: "it runs clinjudge {theirs}, and the run {ours}",
            zh: "它运行的是 clinjudge {theirs}，而评测用的是 {ours}",
        }
        RevisionDiffers { model: String } => {
            en: "its `revision` of {model} differs from the run's; give both the same, in the config or by --revision",
            zh: "它的 {model} 的 `revision` 与评测的不同；请在配置中或用 --revision 给两者指定相同的值",
            service: {
                settings: [Revision],
                en: "its `revision` of {model} differs from the run's; give both the same, in the config or in \
                     {Revision}",
                zh: "它的 {model} 的 `revision` 与评测的不同；请在配置中或 {Revision} 中给两者指定相同的值",
            },
        }
        OtherSetting { key: String, model: String } => {
            en: "its `{key}` in [models.{model}] differs from the run's",
            zh: "它在 [models.{model}] 中的 `{key}` 与评测的不同",
        }
    }
}
