//! Talks to one OpenAI-compatible endpoint: one attempt per request, and every failure sorted by what to do next.

mod classify;
mod connection;
mod transport;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use async_openai::Client;
use async_openai::error::OpenAIError;
use connection::Connection;
use serde_json::{Map, Value};

use crate::domain::chat::{Reply, Usage};
use crate::domain::notice::Result;
use crate::domain::record::Reason;
use crate::settings::config::{Endpoint, Service};

/// A request that brought no usable reply.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub kind: FaultKind,
    /// Free of keys, and fit to show.
    pub message: String,
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    /// What the provider says that it billed.
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// Wait, and go more slowly.
    Throttled,
    /// The server failed for now. Retry.
    Busy,
    /// The reply broke off, stalled or never ended, and may have been billed. Retry.
    Interrupted,
    /// No connection. Retry, unless there never was one.
    Unreachable,
    /// The reply is not a chat completion. Retry, unless there never was one.
    Garbled,
    /// The endpoint does not take this `response_format`, or these `stream_options`. Ask without.
    FormatRefused,
    StreamOptionsRefused,
    /// This request will never do; others may.
    Rejected(Reason),
    /// No request will do until the user mends what is named.
    Misconfigured(Setting),
    OutOfCredit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Address,
    Key,
    ModelName,
    Parameter,
    Certificate,
    Proxy,
}

impl Fault {
    fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, retry_after: None, usage: None }
    }
}

pub struct Provider {
    client: Client<Connection>,
    service: Service,
    secrets: Arc<[String]>,
}

impl Provider {
    /// Reads the key and the CA file, and makes no call.
    pub fn new(name: &str, endpoint: &Endpoint) -> Result<Self> {
        let connection = Connection::new(endpoint)?;
        let secrets: Arc<[String]> = connection.secrets.clone().into();
        let http = connection::http_client(endpoint)?;
        let service = match endpoint.service() {
            // Behind a gateway the host tells nothing, but the user's name for the endpoint may.
            Service::Generic if name.to_lowercase().contains("dashscope") => Service::Dashscope,
            Service::Generic if name.to_lowercase().contains("openrouter") => Service::Openrouter,
            service => service,
        };
        let transport = transport::Transport {
            http: http.clone(),
            service,
            largest_reply: endpoint.largest_reply(),
            secrets: secrets.clone(),
        };
        // async-openai's own service retries below our limits and drops status and headers.
        let one_attempt = tower::service_fn(move |request| transport.clone().exchange(request));
        Ok(Self { client: Client::build(http, connection).with_http_service(one_attempt), service, secrets })
    }

    pub async fn send(&self, body: &Map<String, Value>, timeout: Duration) -> Result<Reply, Fault> {
        let outcome = match tokio::time::timeout(timeout, self.client.chat().create_byot::<_, Value>(body)).await {
            Ok(Ok(completion)) => wire::reply(self.service, &completion),
            Ok(Err(OpenAIError::Boxed(error))) => Err(match error.downcast::<Fault>() {
                Ok(fault) => *fault,
                Err(other) => Fault::new(FaultKind::Busy, other.to_string()),
            }),
            Ok(Err(OpenAIError::JSONDeserialize(_, body))) => Err(classify::garbled(&body)),
            Ok(Err(other)) => Err(Fault::new(FaultKind::Busy, other.to_string())),
            Err(_) => {
                Err(Fault::new(FaultKind::Interrupted, format!("no whole reply within {timeout:.1?} (timeout_s)")))
            }
        };
        outcome.map_err(|fault| Fault { message: transport::redact(fault.message, &self.secrets, 4), ..fault })
    }
}
