//! The requests of one endpoint's Batch API, each sent once.

use std::time::Duration;

use async_openai::config::Config;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method};
use reqwest::RequestBuilder;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use url::Url;

use super::status::{BatchStatus, Rejection, id_of, tells_of_a_full_queue, unwrapped};
use crate::client::provider::connection::{Connection, http_client};
use crate::client::provider::fault::{Fault, FaultKind, RequestProblem, ServerWords, Timeout};
use crate::client::provider::request::{SHORTEST_KEY_IN_A_FAULT, service_of};
use crate::client::provider::transport::{Received, Transport, network_fault, redact};
use crate::client::provider::{classify, completion};
use crate::domain::notice::Result;
use crate::settings::batch_terms::{BatchTerms, batch_address};
use crate::settings::endpoint::{Endpoint, Service};
use crate::store::secret::secret;
use crate::text::excerpt::excerpt;

/// Every provider takes this window.
const COMPLETION_WINDOW: &str = "24h";
const ENTRIES_ON_A_PAGE: &str = "100";
/// An upload has `timeout_s`, and the time that its bytes take at this speed.
const SLOWEST_UPLOAD_BYTES_A_SECOND: u64 = 50_000;
const STATES_OF_AN_UNPROCESSED_FILE: [&str; 3] = ["uploaded", "pending", "running"];
const SHOWN_OF_A_STRANGE_REPLY: usize = 120;

pub struct BatchApi {
    pub terms: BatchTerms,
    pub(super) transport: Transport,
    pub(super) base: Url,
    pub(super) headers: HeaderMap,
    pub(super) timeout: Duration,
}

pub enum Creation {
    Created { id: String },
    Rejected(Rejection),
}

impl BatchApi {
    /// Reads the key and the CA file, and makes no call.
    pub fn new(name: &str, endpoint: &Endpoint) -> Result<Self> {
        let connection = Connection::new(endpoint)?;
        let transport = Transport {
            http: http_client(endpoint)?,
            service: service_of(name, endpoint),
            largest_reply: endpoint.largest_reply(),
            secrets: connection.secrets.clone().into(),
        };
        Ok(Self {
            terms: BatchTerms::of(endpoint),
            transport,
            base: batch_address(endpoint)?,
            headers: connection.headers(),
            timeout: endpoint.timeout(),
        })
    }

    /// Listing costs nothing, and is what a batch whose id was lost is found by.
    pub async fn check(&self) -> Result<(), Fault> {
        let mut url = self.url(&["batches"]);
        url.query_pairs_mut().append_pair("limit", "1");
        let page = self.ask(self.request(Method::GET, url)).await?;
        entries_on(&page).map(drop)
    }

    /// Returns the file's id.
    pub async fn upload(&self, upload: &Upload) -> Result<String, Fault> {
        let request = self.request(Method::POST, self.url(&["files"]));
        let request = request.header(CONTENT_TYPE, &upload.content_type).body(upload.body.clone());
        let time_for_the_bytes = Duration::from_secs(upload.body.len() as u64 / SLOWEST_UPLOAD_BYTES_A_SECOND);
        let file = self.read(&self.send(request, self.timeout + time_for_the_bytes).await?)?;
        id_of(&file).map(str::to_owned).ok_or_else(|| strange(&file.to_string()))
    }

    /// Only Azure has to process a file before a batch can be made of it.
    pub async fn is_processed(&self, file: &str) -> Result<bool, Fault> {
        if self.transport.service != Service::Azure {
            return Ok(true);
        }
        let file = self.ask(self.request(Method::GET, self.url(&["files", file]))).await?;
        let state = file["status"].as_str().unwrap_or_default().to_lowercase();
        Ok(!STATES_OF_AN_UNPROCESSED_FILE.contains(&state.as_str()))
    }

    /// After a fault the batch may or may not exist.
    pub async fn create(&self, input_file: &str, name: &str) -> Result<Creation, Fault> {
        let body = json!({
            "input_file_id": input_file,
            "endpoint": self.terms.route,
            "completion_window": COMPLETION_WINDOW,
            "metadata": {"description": name},
        });
        let request = self.request(Method::POST, self.url(&["batches"]));
        let request = request.header(CONTENT_TYPE, "application/json").body(body.to_string());
        let received = self.send(request, self.timeout).await?;
        let is_for_a_full_queue = received.status.is_client_error() && tells_of_a_full_queue(&received.body);
        match self.read(&received) {
            Ok(batch) => match id_of(&batch) {
                Some(id) => Ok(Creation::Created { id: id.to_owned() }),
                None => Err(strange(&received.body)),
            },
            Err(fault) if fault.may_pass() && !is_for_a_full_queue => Err(fault),
            Err(fault) => Ok(Creation::Rejected(Rejection { problem: fault.problem, is_for_a_full_queue })),
        }
    }

    /// The id of the batch that was made of this file or under this name.
    pub async fn find_batch(&self, input_file: &str, name: &str) -> Result<Option<String>, Fault> {
        let is_ours = |batch: &Value| batch["input_file_id"] == input_file || batch["metadata"]["description"] == name;
        self.find(self.url(&["batches"]), is_ours).await
    }

    pub async fn find_upload(&self, file_name: &str) -> Result<Option<String>, Fault> {
        let mut url = self.url(&["files"]);
        url.query_pairs_mut().append_pair("purpose", "batch");
        self.find(url, |file| file["filename"] == file_name).await
    }

    pub async fn status(&self, id: &str) -> Result<BatchStatus, Fault> {
        let batch = self.ask(self.request(Method::GET, self.url(&["batches", id]))).await?;
        let status = BatchStatus::read(&batch).ok_or_else(|| strange(&batch.to_string()))?;
        // Taking these lines for absent would have them paid for again.
        if status.has_ended() && status.succeeded > 0 && status.output.is_none() {
            return Err(Fault::new(FaultKind::Busy, RequestProblem::NoOutputFile));
        }
        Ok(status)
    }

    pub async fn cancel(&self, id: &str) -> Result<(), Fault> {
        let request = self.request(Method::POST, self.url(&["batches", id, "cancel"]));
        self.ask(request.header(CONTENT_TYPE, "application/json").body("{}")).await.map(drop)
    }

    /// A file that is gone counts as deleted.
    pub async fn delete(&self, file: &str) -> Result<(), Fault> {
        let received = self.send(self.request(Method::DELETE, self.url(&["files", file])), self.timeout).await?;
        // SiliconFlow documents no deleting, so its 404 may be about the route.
        let is_gone = received.status == 404 && self.transport.service != Service::Siliconflow;
        if is_gone || (received.status.is_success() && !received.body.contains('{')) {
            return Ok(());
        }
        let reply = self.read(&received)?;
        if reply["deleted"] == false { Err(strange(&received.body)) } else { Ok(()) }
    }

    /// Goes through a list page by page.
    async fn find(&self, list: Url, is_wanted: impl Fn(&Value) -> bool) -> Result<Option<String>, Fault> {
        let mut cursors = FxHashSet::default();
        let mut after: Option<String> = None;
        loop {
            let mut url = list.clone();
            url.query_pairs_mut().append_pair("limit", ENTRIES_ON_A_PAGE);
            if let Some(id) = &after {
                url.query_pairs_mut().append_pair("after", id);
            }
            let page = self.ask(self.request(Method::GET, url)).await?;
            let entries = entries_on(&page)?;
            if let Some(entry) = entries.iter().find(|entry| is_wanted(entry)) {
                return Ok(id_of(entry).map(str::to_owned));
            }
            if unwrapped(&page)["has_more"] != true {
                return Ok(None);
            }
            after = entries.last().and_then(id_of).map(str::to_owned);
            if after.is_none() || !cursors.insert(after.clone()) {
                return Err(Fault::new(FaultKind::Garbled, RequestProblem::ListWithoutEnd));
            }
        }
    }

    pub(super) fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// Only the endpoint's own host is given its key and headers.
    pub(super) fn request(&self, method: Method, url: Url) -> RequestBuilder {
        let headers = if url.origin() == self.base.origin() { self.headers.clone() } else { HeaderMap::new() };
        self.transport.http.request(method, url).headers(headers)
    }

    async fn ask(&self, request: RequestBuilder) -> Result<Value, Fault> {
        self.read(&self.send(request, self.timeout).await?)
    }

    async fn send(&self, request: RequestBuilder, timeout: Duration) -> Result<Received, Fault> {
        let request = request.build().map_err(network_fault)?;
        within(timeout, self.transport.receive(request)).await?
    }

    fn read(&self, received: &Received) -> Result<Value, Fault> {
        if !received.status.is_success() {
            return Err(Fault {
                retry_after: received.retry_after,
                ..self.refusal(received.status.as_u16(), &received.body)
            });
        }
        let reply: Value = serde_json::from_str(&received.body).map_err(|_| strange(&received.body))?;
        if completion::is_real_error(&reply["error"]) && id_of(&reply).is_none() {
            return Err(classify::error_in_a_reply(self.transport.service, &reply["error"]));
        }
        Ok(reply)
    }

    pub(super) fn refusal(&self, status: u16, body: &str) -> Fault {
        let body = redact(body.to_owned(), &self.transport.secrets, SHORTEST_KEY_IN_A_FAULT);
        classify::refusal(self.transport.service, status, &body)
    }
}

/// A file of requests as a multipart form.
pub struct Upload {
    content_type: String,
    body: Bytes,
}

impl Upload {
    pub fn new(file_name: &str, content: &[u8]) -> Self {
        let boundary = secret();
        let field = format!("--{boundary}\r\nContent-Disposition: form-data; name=");
        let purpose = format!("{field}\"purpose\"\r\n\r\nbatch\r\n");
        let head =
            format!("{field}\"file\"; filename=\"{file_name}\"\r\nContent-Type: application/octet-stream\r\n\r\n");
        let end = format!("\r\n--{boundary}--\r\n");
        Self {
            content_type: format!("multipart/form-data; boundary={boundary}"),
            body: [purpose.as_bytes(), head.as_bytes(), content, end.as_bytes()].concat().into(),
        }
    }
}

pub(super) async fn within<T>(timeout: Duration, work: impl Future<Output = T>) -> Result<T, Fault> {
    let timed_out = |_| Fault::new(FaultKind::Interrupted, RequestProblem::TimedOut { timeout: Timeout(timeout) });
    tokio::time::timeout(timeout, work).await.map_err(timed_out)
}

fn entries_on(page: &Value) -> Result<&[Value], Fault> {
    match &unwrapped(page)["data"] {
        Value::Array(entries) => Ok(entries),
        Value::Null if page["object"] == "list" => Ok(&[]),
        _ => Err(strange(&page.to_string())),
    }
}

fn strange(body: &str) -> Fault {
    let quoted = ServerWords(excerpt(body.trim(), SHOWN_OF_A_STRANGE_REPLY));
    Fault::new(FaultKind::Garbled, RequestProblem::NotOfABatchApi { quoted })
}
