//! The first requests that a dry run would send to each model, for whoever has to approve them.

use std::sync::LazyLock;

use parking_lot::Mutex;
use regex::Regex;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::client::call::Call;
use crate::client::provider::application_body;
use crate::domain::callee::CalleeRole;
use crate::domain::model::Model;
use crate::settings::application::Description;
use crate::settings::config::Config;
use crate::text::tokens::ONE_TOKEN;

pub const FORMAT: u32 = 1;
const MOST_OF_A_MODEL: usize = 3;

const IN_PLACE_OF_FILLER: &str = "[a reply that does not exist yet]";
const IN_PLACE_OF_A_SESSION: &str = "[the id of the session]";
const IN_PLACE_OF_A_SECRET: &str = "[not shown]";

/// It stands in for the replies of candidates, judges and simulated patients.
static FILLER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?:{ONE_TOKEN}){{3,}}|评{{3,}}")).expect("the pattern is valid"));
static OF_A_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)(?:key|token|secret|password|auth|authorization|sign|signature)$").expect("the pattern is valid")
});

#[derive(Debug, Clone, Serialize)]
pub struct SampleRequest {
    pub model: String,
    pub role: CalleeRole,
    pub address: String,
    pub case: String,
    pub body: Map<String, Value>,
}

#[derive(Default)]
pub struct Samples(Mutex<Vec<SampleRequest>>);

impl Samples {
    pub fn offer(&self, call: &Call, model: &Model, config: &Config) {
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
        if let Ok((_, endpoint)) = config.endpoint_of(call.id.callee())
            && let Ok(Some(description)) = Description::of(endpoint)
        {
            body = as_an_application_gets_it(&description, &body);
        }
        let (name, case) = (call.id.callee().to_owned(), call.id.case.clone());
        samples.push(SampleRequest { model: name, role, address: model.endpoint.clone(), case, body });
    }

    pub fn all(&self) -> Vec<SampleRequest> {
        self.0.lock().clone()
    }
}

fn as_an_application_gets_it(description: &Description, chat: &Map<String, Value>) -> Map<String, Value> {
    let is_the_first_turn = chat.get("messages").and_then(Value::as_array).is_some_and(|messages| messages.len() == 1);
    let awaits_an_id = is_the_first_turn && description.pointers.session.is_some();
    let session = Value::from(if awaits_an_id { "" } else { IN_PLACE_OF_A_SESSION });
    let mut body = application_body(description, chat, &session);
    hide_secrets(&mut body);
    body
}

/// An application's body may hold its key, and samples are passed around.
fn hide_secrets(fields: &mut Map<String, Value>) {
    for (name, value) in fields {
        match value {
            Value::String(text) if OF_A_SECRET.is_match(name) => IN_PLACE_OF_A_SECRET.clone_into(text),
            Value::Object(inner) => hide_secrets(inner),
            Value::Array(entries) => entries.iter_mut().filter_map(Value::as_object_mut).for_each(hide_secrets),
            _ => {}
        }
    }
}
