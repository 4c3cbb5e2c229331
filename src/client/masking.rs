//! Masks what a server sends back to a masked run, before it is journalled, cached, queued or shown.

use serde_json::{Value, json};

use super::call::Call;
use super::provider::Fault;
use crate::domain::application::Session;
use crate::domain::chat::Reply;
use crate::domain::notice::MaskedNotice;
use crate::domain::record::Outcome;
use crate::text::identifiers::{Masker, Passage, Search, SharedMasker, replace_in_each};

/// For what has just arrived from a server.
pub fn mask_result(call: &Call, result: &mut Result<Reply, Fault>) {
    let Some(masker) = masker_of(call) else { return };
    let mut masker = masker.lock();
    match result {
        Ok(reply) => mask_fresh_reply(call, reply, &mut masker),
        Err(fault) => fault.problem.edit_quotation(|quoted| masker.mask(quoted, Search::EverythingAndLongNumbers)),
    }
}

/// A worker has only the rules, since the queue must not hold what is known of the case. An older one masks nothing.
pub fn mask_a_workers_outcome(call: &Call, outcome: &mut Outcome) {
    let Some(masker) = &call.masker else { return };
    match outcome {
        Outcome::Reply(reply) => mask_fresh_reply(call, reply, &mut masker.lock()),
        Outcome::Failure(failure) => failure.message = MaskedNotice::of(failure.message.clone(), masker),
    }
}

/// The run that cached it may have had a shorter list of known identifiers.
pub fn mask_a_cached_reply(call: &Call, reply: &mut Reply) {
    if let Some(masker) = &call.masker {
        let mut masker = masker.lock();
        masker.respect_placeholders_in(reply.raw());
        mask_reply(reply, &mut masker, Search::Known);
    }
}

/// A server may build a session's id from a patient's number. Only the running conversation needs it, so a masked run
/// stores none. Returns the outcome as it was, if it was changed.
pub fn hide_the_session(call: &Call, outcome: &mut Outcome) -> Option<Outcome> {
    let (true, Outcome::Reply(reply)) = (call.is_masked, &*outcome) else { return None };
    let session = Session { id: Value::Null, ..reply.session.as_deref()?.clone() };
    let hidden = Outcome::Reply(Reply { session: Some(Box::new(session)), ..reply.clone() });
    Some(std::mem::replace(outcome, hidden))
}

fn masker_of(call: &Call) -> Option<SharedMasker> {
    if call.is_masked { Some(call.masker.clone().unwrap_or_default()) } else { None }
}

fn mask_fresh_reply(call: &Call, reply: &mut Reply, masker: &mut Masker) {
    // Any other model has seen only masked text. The rules would change its quotations, which must match that text.
    if !call.id.goes_to_a_candidate() {
        mask_reply(reply, masker, Search::Known);
        return;
    }
    masker.respect_placeholders_in(&json!(call.body).to_string());
    mask_reply(reply, masker, Search::Everything);
}

fn mask_reply(reply: &mut Reply, masker: &mut Masker, search: Search) {
    // Every field is named, so that a new one does not compile until it is masked or left alone on purpose.
    let Reply { content, reasoning, passages, digits, masked, finish_reason: _, usage: _, served_by: _, session: _ } =
        reply;
    let mut texts: Vec<&mut String> = content.iter_mut().chain(reasoning).chain(passages).collect();
    let as_passages: Vec<Passage> = texts.iter().map(|text| Passage::new(text)).collect();
    let replacements = masker.find(&as_passages, search);
    if replacements.is_empty() {
        return;
    }
    replace_in_each(&mut texts, &replacements);
    *masked += replacements.len() as u32;
    // These would spell out a number, and the words before it.
    digits.clear();
}
