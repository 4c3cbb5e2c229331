//! One HTTP exchange under async-openai: it keeps status and headers, and caps the reply's size.

use std::sync::Arc;

use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;

use super::{Fault, FaultKind, Setting, classify, wire};
use crate::settings::config::Service;

/// Shorter values are placeholders such as `EMPTY`, which an honest answer may contain.
const SHORTEST_KEY_IN_A_REPLY: usize = 12;

#[derive(Clone)]
pub struct Transport {
    pub http: reqwest::Client,
    pub service: Service,
    pub largest_reply: usize,
    pub secrets: Arc<[String]>,
}

impl Transport {
    pub async fn exchange(self, request: HttpRequestFactory) -> Result<reqwest::Response, OpenAIError> {
        let completion =
            self.completion(request.build().await?).await.map_err(|fault| OpenAIError::Boxed(fault.into()))?;
        Ok(http::Response::new(completion).into())
    }

    /// The body of a successful reply as one JSON document, whether or not it was streamed.
    async fn completion(&self, request: reqwest::Request) -> Result<String, Fault> {
        let mut response = self.http.execute(request).await.map_err(network_fault)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(network_fault)? {
            if bytes.len() + chunk.len() > self.largest_reply {
                return Err(Fault::new(FaultKind::Interrupted, "the reply is larger than max_reply_mb"));
            }
            bytes.extend_from_slice(&chunk);
            // Some servers leave the connection open after a stream's last event.
            if [&b"\ndata: [DONE]"[..], b"\ndata:[DONE]"].iter().any(|end| bytes.trim_ascii_end().ends_with(end)) {
                break;
            }
        }
        let body =
            String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        // Before any excerpt is cut, which could leave half a key.
        let body = wire::without_lone_surrogates(redact(body, &self.secrets, SHORTEST_KEY_IN_A_REPLY));
        if !response.status().is_success() {
            let fault = classify::refusal(self.service, response.status().as_u16(), &body);
            return Err(Fault { retry_after: classify::retry_after(response.headers()), ..fault });
        }
        if wire::is_stream(&body) { wire::join_stream(&body) } else { Ok(body) }
    }
}

pub fn redact(text: String, secrets: &[String], shortest: usize) -> String {
    let present = secrets.iter().filter(|secret| secret.len() >= shortest);
    present.fold(text, |text, secret| if text.contains(secret) { text.replace(secret, "[key]") } else { text })
}

fn network_fault(error: reqwest::Error) -> Fault {
    let could_not_connect = error.is_connect();
    // The URL's query can hold a key.
    let error = error.without_url();
    let sources = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let cause = sources.last().map(ToString::to_string).unwrap_or_default();
    let says = |words: &[&str]| words.iter().any(|word| cause.to_lowercase().contains(word));
    let kind = match could_not_connect {
        true if says(&["certificate"]) => FaultKind::Misconfigured(Setting::Certificate),
        true if says(&["proxy authorization"]) => FaultKind::Misconfigured(Setting::Proxy),
        true => FaultKind::Unreachable,
        false if says(&["invalid http", "invalid header"]) => FaultKind::Garbled,
        false => FaultKind::Interrupted,
    };
    let what = if could_not_connect { "cannot connect" } else { "the connection broke" };
    Fault::new(kind, format!("{what}: {cause}"))
}
