//! The Batch API on loopback, with traps at any of its steps.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Query, State};
use axum::response::IntoResponse;
use http::StatusCode;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

use super::provider::{Dialect, Provider, Reply};
use crate::support::server::{Request, Response};
use crate::support::service::eventually;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    List,
    Upload,
    Create,
    Poll,
    Download,
    Delete,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trap {
    /// The request is never acted on, nor answered.
    HangBefore,
    HangAfter,
    /// The request is acted on, and a gateway answers with a 502.
    LoseTheReply,
    Refuse(u16),
    /// Only the first half of the reply is sent, as if that were all.
    CutShort,
    /// The request is acted on, and these words are sent as the reply.
    Answer(&'static str),
}

struct SetTrap {
    step: Step,
    /// This many requests of its step pass first.
    passes: usize,
    trap: Trap,
}

/// A request, with whether it carried a key.
pub struct Visit {
    pub path: String,
    pub has_a_key: bool,
}

struct Shared {
    provider: Mutex<Provider>,
    traps: Mutex<Vec<SetTrap>>,
    hanging: Mutex<usize>,
    visits: Mutex<Vec<Visit>>,
}

pub struct BatchServer {
    pub address: String,
    shared: Arc<Shared>,
    runtime: Option<Runtime>,
}

impl BatchServer {
    pub fn start(model: impl Fn(&Request) -> Response + Send + 'static) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listeners = [(); 2].map(|()| runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap());
        let [address, storage_address] =
            listeners.each_ref().map(|listener| format!("http://{}", listener.local_addr().unwrap()));
        let shared = Arc::new(Shared {
            provider: Mutex::new(Provider::new(model, storage_address)),
            traps: Mutex::default(),
            hanging: Mutex::default(),
            visits: Mutex::default(),
        });
        let router = Router::new().fallback(handle).layer(DefaultBodyLimit::disable()).with_state(shared.clone());
        for listener in listeners {
            runtime.spawn(axum::serve(listener, router.clone()).into_future());
        }
        Self { address, shared, runtime: Some(runtime) }
    }

    pub fn provider(&self) -> MutexGuard<'_, Provider> {
        self.shared.provider.lock().unwrap()
    }

    pub fn visits(&self) -> MutexGuard<'_, Vec<Visit>> {
        self.shared.visits.lock().unwrap()
    }

    pub fn pause(&self) {
        self.provider().is_paused = true;
    }

    pub fn go_on(&self) {
        let mut provider = self.provider();
        provider.is_paused = false;
        provider.work();
    }

    /// A trap springs once.
    pub fn set_trap(&self, step: Step, passes: usize, trap: Trap) {
        self.shared.traps.lock().unwrap().push(SetTrap { step, passes, trap });
    }

    pub fn has_unsprung_traps(&self) -> bool {
        !self.shared.traps.lock().unwrap().is_empty()
    }

    pub fn wait_until_a_request_hangs(&self) {
        eventually("a request in the trap", || std::mem::take(&mut *self.shared.hanging.lock().unwrap()) > 0);
    }
}

impl Drop for BatchServer {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

impl Shared {
    fn trap_at(&self, step: Step) -> Option<Trap> {
        let mut traps = self.traps.lock().unwrap();
        let position = traps.iter().position(|set| set.step == step)?;
        if traps[position].passes == 0 {
            return Some(traps.remove(position).trap);
        }
        traps[position].passes -= 1;
        None
    }

    async fn hang(&self) {
        *self.hanging.lock().unwrap() += 1;
        std::future::pending().await
    }
}

enum Body {
    Json(Value),
    File { name: String, content: String },
}

async fn body_of(request: axum::extract::Request, step: Step) -> Body {
    if step != Step::Upload {
        let bytes = axum::body::to_bytes(request.into_body(), usize::MAX).await.unwrap_or_default();
        return Body::Json(serde_json::from_slice(&bytes).unwrap_or_default());
    }
    let mut form = Multipart::from_request(request, &()).await.unwrap();
    let (mut purpose, mut file) = (String::new(), Body::Json(Value::Null));
    while let Ok(Some(field)) = form.next_field().await {
        let (field_name, file_name) = (field.name().map(str::to_owned), field.file_name().map(str::to_owned));
        let Ok(content) = field.text().await else { break };
        match (field_name.as_deref(), file_name) {
            (Some("purpose"), None) => purpose = content,
            (Some("file"), Some(name)) if name.ends_with(".jsonl") => file = Body::File { name, content },
            _ => {}
        }
    }
    if purpose == "batch" { file } else { Body::Json(Value::Null) }
}

fn step_of(method: &str, route: &[&str]) -> Step {
    match (method, route) {
        ("GET", ["batches"]) => Step::List,
        ("POST", ["files"]) => Step::Upload,
        ("POST", ["batches"]) => Step::Create,
        ("GET", ["batches", _]) => Step::Poll,
        ("GET", ["files", _, "content"] | ["storage", _]) => Step::Download,
        ("DELETE", ["files", _]) => Step::Delete,
        _ => Step::Other,
    }
}

fn as_text(reply: Reply) -> (u16, String) {
    match reply {
        Ok(object) => (200, object.to_string()),
        Err((status, message)) => (status, json!({"error": {"message": message}}).to_string()),
    }
}

fn act(provider: &mut Provider, method: &str, route: &[&str], after: Option<&str>, body: Body) -> (u16, String) {
    as_text(match (method, route, body) {
        ("POST", [.., "chat", "completions"], Body::Json(body)) => {
            let (status, reply) = provider.chat(body);
            return (status, reply.to_string());
        }
        ("GET", ["files", id, "content"] | ["storage", id], _) => match provider.files.get(*id) {
            Some(file) => return (200, file.content.clone()),
            None => Err((404, "No such file.")),
        },
        ("POST", ["files"], Body::File { name, content }) => Ok(provider.upload(name, content)),
        ("GET", ["files"], _) => Ok(provider.list_files(after)),
        ("GET", ["files", id], _) => provider.look_at_file(id),
        ("DELETE", ["files", id], _) => provider.delete(id),
        ("POST", ["batches"], Body::Json(order)) => provider.create(&order),
        ("GET", ["batches"], _) => Ok(provider.list_batches(after)),
        ("GET", ["batches", id], _) => provider.poll(id),
        ("POST", ["batches", id, "cancel"], _) => provider.cancel(id),
        _ => Err((404, "No such route.")),
    })
}

async fn handle(
    State(shared): State<Arc<Shared>>,
    Query(query): Query<HashMap<String, String>>,
    request: axum::extract::Request,
) -> impl IntoResponse {
    let (method, path) = (request.method().to_string(), request.uri().path().to_owned());
    let dialect = shared.provider.lock().unwrap().dialect;
    let key_header = if dialect == Dialect::Azure { "api-key" } else { "authorization" };
    let visit = Visit { path: path.clone(), has_a_key: request.headers().contains_key(key_header) };
    shared.visits.lock().unwrap().push(visit);

    let under_the_root = path.strip_prefix(dialect.root()).unwrap_or(&path);
    let route: Vec<&str> = under_the_root.split('/').skip(1).collect();
    let step = step_of(&method, &route);
    let body = body_of(request, step).await;
    let trap = shared.trap_at(step);
    if trap == Some(Trap::HangBefore) {
        shared.hang().await;
    }
    let after = query.get("after").map(String::as_str);
    let (mut status, mut reply) = match trap {
        Some(Trap::Refuse(status)) => as_text(Err((status, "Not now."))),
        _ => act(&mut shared.provider.lock().unwrap(), &method, &route, after, body),
    };
    match trap {
        Some(Trap::HangAfter) => shared.hang().await,
        Some(Trap::LoseTheReply) => (status, reply) = (502, "<html>Bad Gateway</html>".to_owned()),
        Some(Trap::CutShort) => reply.truncate(reply.floor_char_boundary(reply.len() / 2)),
        Some(Trap::Answer(words)) => words.clone_into(&mut reply),
        _ => {}
    }
    (StatusCode::from_u16(status).unwrap(), [("content-type", "application/json")], reply)
}
