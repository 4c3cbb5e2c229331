//! Sends one request to an application, and sees that it is answered in the session that it was meant for.

use std::sync::OnceLock;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value, json};
use url::Position;

use super::problem::{ApplicationProblem, MISDESCRIBED};
use super::refusals::{is_about_the_session, kind_for_an_application};
use super::request_body::{application_body, messages_of};
use super::{dify, reply};
use crate::client::provider::fault::{Fault, FaultKind, RequestProblem};
use crate::client::provider::transport::{Received, Transport};
use crate::client::provider::{classify, stream};
use crate::domain::application::{Api, Application, Session};
use crate::domain::chat::{Message, Reply};
use crate::domain::record::Reason;
use crate::settings::application::Description;
use crate::settings::endpoint::Service;
use crate::store::secret::secret;
use crate::text::digest;
use crate::text::excerpt::excerpt;

const SHOWN_OF_A_GARBLED_REPLY: usize = 120;

pub struct ApplicationWire {
    description: Description,
    application: Application,
    transport: Transport,
    headers: HeaderMap,
    /// The sessions that were opened here bear this.
    server: String,
    /// The ids that the server has given to new conversations.
    opened_sessions: Mutex<FxHashSet<String>>,
    unfound_passages: OnceLock<RequestProblem>,
}

impl ApplicationWire {
    pub fn new(description: Description, transport: Transport, mut headers: HeaderMap) -> Self {
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        Self {
            application: description.as_remembered(),
            server: digest::short(digest::of_bytes(description.url[..Position::AfterPath].as_bytes())),
            description,
            transport,
            headers,
            opened_sessions: Mutex::default(),
            unfound_passages: OnceLock::new(),
        }
    }

    pub fn holds(&self, session: &Session) -> bool {
        session.server == self.server
    }

    /// The shape of the first reply in which the user's pointer found no passage. That is no fault, since an
    /// application need not retrieve anything.
    pub fn unfound_passages(&self) -> Option<&RequestProblem> {
        self.unfound_passages.get()
    }

    /// `chat` is the request as a model would get it, with the whole history. Without a `session`, one is opened.
    pub async fn send(&self, chat: &Map<String, Value>, session: Option<&Session>) -> Result<Reply, Fault> {
        self.check_nothing_is_left_out(&messages_of(chat), session)?;
        let sent_id = match session {
            Some(session) => session.id.clone(),
            None if self.description.pointers.session.is_some() => json!(""),
            // Each attempt gets a new id, since one that failed may have left its question in the session.
            None => json!(secret()),
        };

        let received = self.transport.receive(self.request(chat, &sent_id)).await?;
        let mut result = self.read(&received, session, sent_id);
        if let Err(fault) = &mut result {
            let status = received.status.as_u16();
            fault.kind = kind_for_an_application(fault.kind);
            if session.is_some() && is_about_the_session(fault.kind, status, &received.body) {
                fault.kind = FaultKind::Busy;
            }
            // An error inside a 200 names a status of its own, but comes from a server that has taken the request.
            fault.status = Some(status);
            fault.retry_after = received.retry_after;
        }
        result
    }

    /// What the request does not carry has to be in the session, on this server.
    fn check_nothing_is_left_out(&self, messages: &[Message], session: Option<&Session>) -> Result<(), Fault> {
        if session.is_some_and(|session| !self.holds(session)) {
            return Err(ApplicationProblem::SessionIsElsewhere.into_fault(FaultKind::Busy));
        }
        let messages_held = 2 * session.map_or(0, |session| session.turns);
        if !self.application.takes_history && messages.len() != messages_held + 1 {
            return Err(ApplicationProblem::CannotTakeHistory.into_fault(FaultKind::Rejected(Reason::CallFailed)));
        }
        Ok(())
    }

    fn request(&self, chat: &Map<String, Value>, session: &Value) -> reqwest::Request {
        let body = application_body(&self.description, chat, session);
        let mut request = reqwest::Request::new(Method::POST, self.description.url.clone());
        *request.headers_mut() = self.headers.clone();
        *request.body_mut() = Some(Value::Object(body).to_string().into());
        request
    }

    fn read(&self, received: &Received, session: Option<&Session>, sent_id: Value) -> Result<Reply, Fault> {
        let document = self.document(received)?;
        let pointers = &self.description.pointers;
        let mut reply = reply::read(&document, pointers)?;
        if let Some(pointer) = &pointers.passages
            && self.application.promises_passages
            && reply.passages.is_empty()
        {
            self.unfound_passages.get_or_init(|| reply::nothing_at("passages", pointer, &document).problem);
        }
        if self.application.keeps_sessions {
            let id = self.id_of_the_session(&document, session, sent_id);
            let id = id.map_err(|fault| Fault { usage: reply.usage, ..fault })?;
            let turns = 1 + session.map_or(0, |session| session.turns);
            reply.session = Some(Box::new(Session { id, server: self.server.clone(), turns }));
        }
        Ok(reply)
    }

    /// The reply as one JSON document, whether or not it was streamed.
    fn document(&self, received: &Received) -> Result<Value, Fault> {
        let is_dify = self.description.api == Api::Dify;
        let body = received.body.trim_start_matches('\u{feff}').trim();
        if !received.status.is_success() {
            let status = received.status.as_u16();
            return Err(if is_dify {
                dify::refusal(status, body)
            } else {
                classify::refusal(Service::Generic, status, body)
            });
        }
        if body.is_empty() {
            return Err(Fault::new(FaultKind::Interrupted, RequestProblem::BlankReply));
        }
        if stream::is_stream(body) {
            return if is_dify {
                dify::join(body)
            } else {
                Err(ApplicationProblem::IsAStream.into_fault(MISDESCRIBED))
            };
        }
        let Ok(document) = serde_json::from_str(body) else {
            return Err(
                ApplicationProblem::NotJson.quoting(excerpt(body, SHOWN_OF_A_GARBLED_REPLY), FaultKind::Garbled)
            );
        };
        if is_dify {
            dify::check_event(&document)?;
        }
        Ok(document)
    }

    fn id_of_the_session(&self, document: &Value, session: Option<&Session>, sent_id: Value) -> Result<Value, Fault> {
        let Some(pointer) = &self.description.pointers.session else { return Ok(sent_id) };
        let given_id = reply::session_id(document, pointer);
        if session.is_some() {
            // Some servers answer in a new session, without a word, once they have forgotten the old one.
            if given_id.is_some_and(|id| *id != sent_id) {
                return Err(ApplicationProblem::AnsweredInAnotherSession.into_fault(FaultKind::Busy));
            }
            return Ok(sent_id);
        }
        let Some(id) = given_id else { return Err(reply::nothing_at("session", pointer, document)) };
        let is_new = self.opened_sessions.lock().insert(id.to_string());
        if !is_new {
            return Err(ApplicationProblem::SessionIsNotNew.into_fault(MISDESCRIBED));
        }
        Ok(id.clone())
    }
}
