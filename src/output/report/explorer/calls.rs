//! The raw requests and replies behind an item.

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;

use super::text_table::Pool;
use crate::analysis::score::Item;
use crate::domain::record::{Outcome, Record};
use crate::output::report::Subject;

/// Run, task, case, model, turn and repeat.
type Place<'a> = (&'a str, &'a str, &'a str, &'a str, u32, u32);

pub struct Calls<'a> {
    subject: &'a Subject<'a>,
    records: FxHashMap<Place<'a>, Vec<&'a Record>>,
}

/// A call as the callee, its settings, each message as role and pieces, and the reply's pieces.
#[derive(Serialize)]
pub struct CallView(usize, usize, Vec<(usize, Vec<usize>)>, Vec<usize>);

fn place<'a>(run: &'a str, item: &Item<'a>) -> Place<'a> {
    (run, item.job.task, &item.job.case.id, item.job.model, item.turn(), item.job.repeat)
}

impl<'a> Calls<'a> {
    pub fn new(subject: &'a Subject<'a>, items: impl Iterator<Item = (&'a str, &'a Item<'a>)>) -> Self {
        let mut records: FxHashMap<Place, Vec<&Record>> =
            items.map(|(run, item)| (place(run, item), Vec::new())).collect();
        for (run, record) in
            subject.runs.iter().flat_map(|run| run.records.all().iter().map(move |record| (run, record)))
        {
            let call = &record.call;
            let Some(candidate) = call.candidate() else { continue };
            if let Some(own) = records.get_mut(&(run.name, &call.task, &call.case, candidate, call.turn, call.repeat)) {
                own.push(record);
            }
        }
        Self { subject, records }
    }

    /// `known` are texts that the page holds already.
    pub fn of(&self, run: &'a str, item: &Item<'a>, known: &[&str], pool: &mut Pool) -> Vec<CallView> {
        let view = |record: &&Record| {
            let mut request = (self.subject.request_of)(run, record).unwrap_or_default();
            let messages =
                request.as_object_mut().and_then(|fields| fields.shift_remove("messages")).unwrap_or_default();
            request
                .as_object_mut()
                .into_iter()
                .flatten()
                .filter(|(key, value)| value.is_string() && crate::text::secrets::names_a_secret(key))
                .for_each(|(_, value)| *value = "…".into());
            let message = |it: &Value| {
                let [role, content] = ["role", "content"].map(|field| it[field].as_str().unwrap_or_default());
                (pool.add(role), pool.splice(content, known))
            };
            let messages = messages.as_array().into_iter().flatten().map(message).collect();
            let reply = match &record.outcome {
                Outcome::Reply(reply) => {
                    let thinking = reply.reasoning.as_ref().map(|text| pool.add(&format!("<think>{text}</think>\n")));
                    thinking.into_iter().chain(pool.splice(reply.raw(), known)).collect()
                }
                Outcome::Failure(failure) => {
                    vec![pool.add(&format!("[{}] {}", failure.reason.as_str(), failure.message))]
                }
            };
            CallView(pool.add(record.call.callee()), pool.add(&request.to_string()), messages, reply)
        };
        self.records.get(&place(run, item)).into_iter().flatten().map(view).collect()
    }
}
