//! One HTTP exchange, under async-openai or with an application: it keeps status and headers, and caps the reply's size.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use http::StatusCode;

use super::fault::{Fault, FaultKind, Misconfiguration, RequestProblem};
use super::retry_after::retry_after;
use super::surrogates::without_lone_surrogates;
use super::{classify, stream};
use crate::domain::notice::{Notice, SystemError, Verbatim};
use crate::settings::endpoint::Service;

/// Shorter values are placeholders such as `EMPTY`, which an honest answer may contain.
pub const SHORTEST_KEY_IN_A_REPLY: usize = 12;

#[derive(Clone)]
pub struct Transport {
    pub http: reqwest::Client,
    pub service: Service,
    pub largest_reply: usize,
    pub secrets: Arc<[String]>,
}

/// A whole reply of any status, without the keys that it may have echoed.
pub struct Received {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
    pub body: String,
}

impl Transport {
    pub async fn exchange(self, request: HttpRequestFactory) -> Result<reqwest::Response, OpenAIError> {
        let request = request.build().await?;
        match self.completion(request).await {
            Ok(completion) => Ok(http::Response::new(completion).into()),
            Err(fault) => Err(OpenAIError::Boxed(fault.into())),
        }
    }

    /// The body of a successful reply as one JSON document, whether or not it was streamed.
    async fn completion(&self, request: reqwest::Request) -> Result<String, Fault> {
        let Received { status, retry_after, body } = self.receive(request).await?;
        if !status.is_success() {
            return Err(Fault { retry_after, ..classify::refusal(self.service, status.as_u16(), &body) });
        }
        if stream::is_stream(&body) { stream::join(self.service, &body) } else { Ok(body) }
    }

    pub async fn receive(&self, request: reqwest::Request) -> Result<Received, Fault> {
        let mut response = self.http.execute(request).await.map_err(network_fault)?;
        let body = read_body(&mut response, self.largest_reply).await?;
        // Keys go before any excerpt is cut, which could leave half of one.
        let body = redact(body, &self.secrets, SHORTEST_KEY_IN_A_REPLY);
        let body = without_lone_surrogates(body);
        Ok(Received { status: response.status(), retry_after: retry_after(response.headers()), body })
    }
}

pub async fn read_body(response: &mut reqwest::Response, largest: usize) -> Result<String, Fault> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(network_fault)? {
        if bytes.len() + chunk.len() > largest {
            return Err(Fault::new(FaultKind::Interrupted, RequestProblem::ReplyTooLarge));
        }
        bytes.extend_from_slice(&chunk);
        // Some servers leave the connection open after a stream's last event.
        if stream::has_ended(&bytes) {
            break;
        }
    }
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// Replaces each secret that has at least `shortest` bytes.
pub fn redact(mut text: String, secrets: &[String], shortest: usize) -> String {
    for secret in secrets {
        if secret.len() >= shortest && text.contains(secret) {
            text = text.replace(secret, "[key]");
        }
    }
    text
}

pub fn network_fault(error: reqwest::Error) -> Fault {
    // The URL's query can hold a key.
    let error = error.without_url();
    let root_cause = causes(&error).last().unwrap_or(&error);
    let cause: Notice = match root_cause.downcast_ref::<io::Error>() {
        Some(system_error) if system_error.raw_os_error().is_some() => SystemError::of(system_error).into(),
        _ => Verbatim(root_cause.to_string()).into(),
    };
    if error.is_connect() {
        return Fault::new(kind_of_failed_connection(root_cause), RequestProblem::CannotConnect { cause });
    }
    let kind = if is_not_http(&error) { FaultKind::Garbled } else { FaultKind::Interrupted };
    Fault::new(kind, RequestProblem::ConnectionBroke { cause })
}

/// The error itself, and then each of its sources.
fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// Only the text tells these apart: hyper-util keeps the type of a tunnel's error private, and reqwest does not export
/// the type of a TLS error.
fn kind_of_failed_connection(root_cause: &dyn Error) -> FaultKind {
    let text = root_cause.to_string().to_lowercase();
    if text.contains("certificate") {
        FaultKind::Misconfigured(Misconfiguration::Certificate)
    } else if text.contains("proxy authorization") {
        FaultKind::Misconfigured(Misconfiguration::Proxy)
    } else {
        FaultKind::Unreachable
    }
}

/// A head that is merely too large is still HTTP.
fn is_not_http(error: &reqwest::Error) -> bool {
    causes(error)
        .filter_map(|cause| cause.downcast_ref::<hyper::Error>())
        .any(|cause| cause.is_parse() && !cause.is_parse_too_large())
}
