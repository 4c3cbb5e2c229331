//! Reads an application's reply by the pointers of its description.

use serde_json::Value;

use super::problem::{ApplicationProblem, MISDESCRIBED};
use super::shape::shape_of;
use crate::client::provider::classify;
use crate::client::provider::completion::{check_for_ragflows_error, is_real_error, read_usage, text_of};
use crate::client::provider::fault::{Fault, FaultKind};
use crate::client::provider::passages::Passages;
use crate::domain::chat::Reply;
use crate::settings::application::Pointers;
use crate::settings::endpoint::Service;

/// The reply has no session yet.
pub fn read(document: &Value, pointers: &Pointers) -> Result<Reply, Fault> {
    let answer = read_answer(document, &pointers.answer)?;
    let mut passages = Passages::default();
    if let Some(pointer) = &pointers.passages {
        passages = Passages::at(document, pointer);
        if passages.has_an_unreadable_entry {
            let problem = ApplicationProblem::PassagesWithoutText { pointer: pointer.clone() };
            return Err(problem.quoting(shape_of(document), MISDESCRIBED));
        }
    }
    Ok(Reply {
        content: Some(answer),
        usage: pointers.usage.as_ref().and_then(|pointer| read_usage(document.pointer(pointer)?)),
        passages: passages.into_texts(),
        ..Reply::default()
    })
}

/// Many services report a failure inside a 200, some with an apology where the answer belongs.
fn read_answer(document: &Value, pointer: &str) -> Result<String, Fault> {
    if is_real_error(&document["error"]) {
        return Err(classify::error_in_a_reply(Service::Generic, &document["error"]));
    }
    if classify::is_marked_as_failed(document) {
        return Err(classify::error_in_a_reply(Service::Generic, document));
    }
    // Other codes stand for success in some services, so they count only where there is no answer.
    match (document.pointer(pointer).and_then(answer_in), classify::coded_error_in(document)) {
        (Some(answer), Some(error)) if answer.trim().is_empty() => {
            Err(classify::error_in_a_reply(Service::Generic, error))
        }
        (Some(answer), _) => {
            check_for_ragflows_error(&answer)?;
            Ok(answer)
        }
        (None, Some(error)) => {
            let fault = classify::error_in_a_reply(Service::Generic, error);
            if fault.kind != FaultKind::Busy {
                return Err(fault);
            }
            let problem = ApplicationProblem::ErrorInPlaceOfAnAnswer { pointer: pointer.to_owned() };
            Err(problem.quoting(format!("{fault}; {}", shape_of(document)), fault.kind))
        }
        (None, None) => Err(nothing_at("answer", pointer, document)),
    }
}

/// A list without any text is more likely a wrong pointer than an empty answer.
fn answer_in(found: &Value) -> Option<String> {
    let text = text_of(found)?;
    if found.is_array() && text.is_empty() { None } else { Some(text) }
}

pub fn session_id<'a>(document: &'a Value, pointer: &str) -> Option<&'a Value> {
    document.pointer(pointer).filter(|id| id.is_number() || id.as_str().is_some_and(|text| !text.is_empty()))
}

/// `key` is the pointer's name in the config.
pub fn nothing_at(key: &'static str, pointer: &str, document: &Value) -> Fault {
    ApplicationProblem::NothingAtPointer { key, pointer: pointer.to_owned() }.quoting(shape_of(document), MISDESCRIBED)
}
