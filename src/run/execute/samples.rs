//! The first requests that a dry run would send to each model, for whoever has to approve them.

use std::sync::LazyLock;

use parking_lot::Mutex;
use regex::Regex;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::client::call::Call;
use crate::domain::callee::CalleeRole;
use crate::domain::model::Model;

pub const FORMAT: u32 = 1;
const MOST_OF_A_MODEL: usize = 3;

/// Filler that `estimate_tokens` counts as one token.
pub const ONE_TOKEN: &str = "fill";
const IN_PLACE_OF_FILLER: &str = "[a reply that does not exist yet]";

static FILLER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?:{ONE_TOKEN}){{3,}}")).expect("the pattern is valid"));

#[derive(Debug, Clone, Serialize)]
pub struct SampleRequest {
    pub model: String,
    pub role: CalleeRole,
    pub address: String,
    pub case: String,
    /// In OpenAI's form. An application is sent the same messages in its own.
    pub body: Map<String, Value>,
}

#[derive(Default)]
pub struct Samples(Mutex<Vec<SampleRequest>>);

impl Samples {
    pub fn offer(&self, call: &Call, model: &Model) {
        let role = CalleeRole::of(&call.id);
        let mut samples = self.0.lock();
        let of_this_model = samples.iter().filter(|sample| sample.model == call.id.callee() && sample.role == role);
        if of_this_model.count() == MOST_OF_A_MODEL {
            return;
        }
        let mut body = call.body.clone();
        for message in body.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(Value::String(content)) = message.get_mut("content") {
                *content = FILLER.replace_all(content, IN_PLACE_OF_FILLER).into_owned();
            }
        }
        let (name, case) = (call.id.callee().to_owned(), call.id.case.clone());
        samples.push(SampleRequest { model: name, role, address: model.endpoint.clone(), case, body });
    }

    pub fn all(&self) -> Vec<SampleRequest> {
        self.0.lock().clone()
    }
}
