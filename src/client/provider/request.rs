//! Sends one request to one server, once.

use std::sync::Arc;
use std::time::Duration;

use async_openai::Client;
use async_openai::config::Config;
use async_openai::error::OpenAIError;
use serde_json::{Map, Value};

use super::application::ApplicationWire;
use super::connection::{Connection, http_client};
use super::fault::{Fault, FaultKind, RequestProblem, ServerWords, Timeout};
use super::transport::{Transport, redact};
use super::{classify, completion};
use crate::domain::application::Session;
use crate::domain::chat::Reply;
use crate::domain::notice::Result;
use crate::settings::application::Description;
use crate::settings::endpoint::{Endpoint, Service};

/// A fault's message is not graded, so even a short key can be taken out of it.
pub const SHORTEST_KEY_IN_A_FAULT: usize = 4;

pub struct Provider {
    wire: Wire,
    secrets: Arc<[String]>,
}

enum Wire {
    Chat { client: Box<Client<Connection>>, service: Service },
    Application(Box<ApplicationWire>),
}

impl Provider {
    /// Reads the key and the CA file, and makes no call.
    pub fn new(name: &str, endpoint: &Endpoint) -> Result<Self> {
        let connection = Connection::new(endpoint)?;
        let secrets: Arc<[String]> = connection.secrets.clone().into();
        let http = http_client(endpoint)?;
        let service = service_of(name, endpoint);
        let transport = Transport {
            http: http.clone(),
            service,
            largest_reply: endpoint.largest_reply(),
            secrets: secrets.clone(),
        };
        if let Some(description) = Description::of(endpoint)? {
            let application = ApplicationWire::new(description, transport, connection.headers());
            return Ok(Self { wire: Wire::Application(Box::new(application)), secrets });
        }
        // async-openai's own service retries below our limits and drops status and headers.
        let one_attempt = tower::service_fn(move |request| transport.clone().exchange(request));
        let client = Client::build(http, connection).with_http_service(one_attempt);
        Ok(Self { wire: Wire::Chat { client: Box::new(client), service }, secrets })
    }

    pub fn holds(&self, session: &Session) -> bool {
        matches!(&self.wire, Wire::Application(application) if application.holds(session))
    }

    /// Where an application's replies were searched for passages in vain, this shows the shape of one.
    pub fn unfound_passages(&self) -> Option<&RequestProblem> {
        match &self.wire {
            Wire::Application(application) => application.unfound_passages(),
            Wire::Chat { .. } => None,
        }
    }

    /// `session` is the one that an application is to go on with.
    pub async fn send(
        &self,
        body: &Map<String, Value>,
        session: Option<&Session>,
        timeout: Duration,
    ) -> Result<Reply, Fault> {
        let mut result = match tokio::time::timeout(timeout, self.wire.send(body, session)).await {
            Ok(result) => result,
            Err(_) => Err(Fault::new(FaultKind::Interrupted, RequestProblem::TimedOut { timeout: Timeout(timeout) })),
        };
        if let Err(fault) = &mut result {
            fault.problem.edit_quotation(|quoted| redact(quoted.to_owned(), &self.secrets, SHORTEST_KEY_IN_A_FAULT));
        }
        result
    }
}

impl Wire {
    async fn send(&self, body: &Map<String, Value>, session: Option<&Session>) -> Result<Reply, Fault> {
        match self {
            Self::Chat { client, service } => {
                let completion: Value = client.chat().create_byot(body).await.map_err(as_fault)?;
                completion::read(*service, &completion)
            }
            Self::Application(application) => application.send(body, session).await,
        }
    }
}

/// Behind a gateway the host tells nothing, but the user's name for the endpoint may.
pub fn service_of(name: &str, endpoint: &Endpoint) -> Service {
    let name = name.to_lowercase();
    match endpoint.service() {
        Service::Generic if name.contains("dashscope") => Service::Dashscope,
        Service::Generic if name.contains("openrouter") => Service::Openrouter,
        service => service,
    }
}

fn as_fault(error: OpenAIError) -> Fault {
    let busy = |text: String| Fault::new(FaultKind::Busy, RequestProblem::Quoted { quoted: ServerWords(text) });
    match error {
        OpenAIError::Boxed(boxed) => match boxed.downcast::<Fault>() {
            Ok(fault) => *fault,
            Err(other) => busy(other.to_string()),
        },
        OpenAIError::JSONDeserialize(_, body) => classify::garbled(&body),
        other => busy(other.to_string()),
    }
}
