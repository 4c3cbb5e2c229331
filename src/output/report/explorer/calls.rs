//! The raw requests and replies behind an item.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::text_table::{TextId, TextTable};
use crate::analysis::score::Item;
use crate::domain::notice::Words;
use crate::domain::record::{Outcome, Record};
use crate::output::report::case_links::AnswerAddress;
use crate::output::report::request_settings::hide_secrets;
use crate::output::report::subject::Subject;

/// It tells an item from all others of the report.
#[derive(PartialEq, Eq, Hash)]
struct ItemAddress<'a> {
    run: &'a str,
    task: &'a str,
    answer: AnswerAddress<'a>,
}

impl<'a> ItemAddress<'a> {
    fn of_item(run: &'a str, item: &Item<'a>) -> Self {
        Self { run, task: item.job.task, answer: AnswerAddress::of_item(item, item.job.model) }
    }

    /// Gives `None` for a call that is about no model's answer.
    fn of_record(run: &'a str, record: &'a Record) -> Option<Self> {
        let call = &record.call;
        let answer = AnswerAddress { case: &call.case, turn: call.turn, model: call.candidate()?, repeat: call.repeat };
        Some(Self { run, task: &call.task, answer })
    }
}

/// The records of the items that the explorer lists.
pub struct CallIndex<'a> {
    subject: &'a Subject<'a>,
    records: FxHashMap<ItemAddress<'a>, Vec<&'a Record>>,
    /// Each of the settings that requests had, as the page shows it.
    shown_settings: RefCell<FxHashMap<String, TextId>>,
}

pub struct CallView {
    callee: TextId,
    settings: TextId,
    /// Each message is its role and the pieces of its text.
    messages: Vec<(TextId, Vec<TextId>)>,
    reply_pieces: Vec<TextId>,
}

/// A list takes less room in the page than an object.
impl Serialize for CallView {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.callee, self.settings, &self.messages, &self.reply_pieces).serialize(serializer)
    }
}

impl<'a> CallIndex<'a> {
    /// Each item comes with the name of its run.
    pub fn new(subject: &'a Subject<'a>, items: impl Iterator<Item = (&'a str, &'a Item<'a>)>) -> Self {
        let mut records: FxHashMap<ItemAddress, Vec<&Record>> =
            items.map(|(run, item)| (ItemAddress::of_item(run, item), Vec::new())).collect();
        for run in subject.runs {
            for record in run.records.all() {
                if let Some(address) = ItemAddress::of_record(run.name, record)
                    && let Some(of_item) = records.get_mut(&address)
                {
                    of_item.push(record);
                }
            }
        }
        Self { subject, records, shown_settings: RefCell::default() }
    }

    /// `known` are texts that the page holds already.
    pub fn views(&self, run: &'a str, item: &Item<'a>, known: &[&str], texts: &mut TextTable) -> Vec<CallView> {
        let Some(records) = self.records.get(&ItemAddress::of_item(run, item)) else { return Vec::new() };
        records.iter().map(|record| self.view(run, record, known, texts)).collect()
    }

    fn view(&self, run: &str, record: &Record, known: &[&str], texts: &mut TextTable) -> CallView {
        let request = (self.subject.request_of)(run, record).unwrap_or_default();
        let mut messages = Vec::with_capacity(request.messages.len());
        for message in &request.messages {
            messages.push((texts.add(&message.role), texts.add_in_pieces(&message.content, known)));
        }
        let reply_pieces = reply_pieces(&record.outcome, known, texts);
        let callee = texts.add(record.call.callee());
        let mut shown_settings = self.shown_settings.borrow_mut();
        let settings = *shown_settings.entry(request.settings).or_insert_with_key(|sent| texts.add(&as_shown(sent)));
        CallView { callee, settings, messages, reply_pieces }
    }
}

fn as_shown(sent_settings: &str) -> String {
    let mut shown: Value = serde_json::from_str(sent_settings).unwrap_or_default();
    if let Some(settings) = shown.as_object_mut() {
        settings.shift_remove("messages");
        hide_secrets(settings);
    }
    shown.to_string()
}

fn reply_pieces(outcome: &Outcome, known: &[&str], texts: &mut TextTable) -> Vec<TextId> {
    match outcome {
        Outcome::Reply(reply) => {
            let mut pieces = Vec::new();
            if let Some(reasoning) = &reply.reasoning {
                pieces.push(texts.add(&format!("<think>{reasoning}</think>\n")));
            }
            pieces.extend(texts.add_in_pieces(reply.raw(), known));
            pieces
        }
        Outcome::Failure(failure) => {
            vec![texts.add(&format!("[{}] {}", failure.reason.as_str(), failure.message.english()))]
        }
    }
}
