//! An OpenAI-compatible model server on loopback that can misbehave in every way that real ones do.

use std::collections::HashMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio_rustls::TlsAcceptor;

#[derive(Clone)]
pub struct Request {
    /// How many requests came before it.
    pub number: usize,
    pub at: Instant,
    pub target: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub enum Response {
    Http { status: u16, headers: Vec<(&'static str, String)>, body: String, delay: Duration },
    Bytes(Vec<u8>),
    Reset,
    Stall,
    Endless,
}

type Handler = dyn Fn(&Request) -> Response + Send + Sync;

#[derive(Default)]
struct Log {
    requests: Mutex<Vec<Request>>,
    count: AtomicUsize,
    is_forgetful: AtomicBool,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
}

pub struct Server {
    pub address: String,
    log: Arc<Log>,
    runtime: Option<tokio::runtime::Runtime>,
}

impl Request {
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap()
    }

    pub fn is_for_judge(&self) -> bool {
        self.model().starts_with("judge")
    }

    pub fn messages(&self) -> Vec<&str> {
        self.body["messages"].as_array().unwrap().iter().map(|it| it["content"].as_str().unwrap()).collect()
    }

    pub fn text(&self) -> String {
        self.messages().join("\n")
    }

    pub fn hash(&self) -> blake3::Hash {
        blake3::hash(format!("{}\n{}", self.model(), self.text()).as_bytes())
    }

    /// The same for the same request and different for any other. It does not name the model.
    pub fn answer(&self) -> String {
        format!("回答{}", &self.hash().to_hex()[..16])
    }

    /// What a well-behaved model would say.
    pub fn usual_text(&self) -> String {
        let score = |at: usize| 1 + self.hash().as_bytes()[at] % 5;
        if self.is_for_judge() { verdict([score(0), score(1), score(2), score(3)]) } else { self.answer() }
    }

    /// What stands in the first message between the last `<tag…>` and its closing tag.
    pub fn tagged(&self, tag: &str) -> &str {
        let before_end = self.messages()[0].rsplit_once(&format!("\n</{tag}")).map_or("", |(before, _)| before);
        before_end
            .rsplit_once(&format!("<{tag}"))
            .and_then(|(_, rest)| rest.split_once(">\n"))
            .map_or("", |(_, text)| text)
    }

    /// This server's tokens are characters.
    pub fn prompt_tokens(&self) -> usize {
        self.text().chars().count()
    }

    pub fn usual(&self) -> Response {
        self.say(&self.usual_text())
    }

    pub fn say(&self, content: &str) -> Response {
        self.finish(json!({"content": content}), "stop")
    }

    pub fn finish(&self, message: Value, reason: &str) -> Response {
        let written = message["content"].as_str().unwrap_or_default().chars().count();
        let usage = json!({"prompt_tokens": self.prompt_tokens(), "completion_tokens": written});
        Response::raw(
            200,
            &json!({"choices": [{"message": message, "finish_reason": reason}], "usage": usage}).to_string(),
        )
    }
}

pub fn verdict([fluency, relevance, completeness, proficiency]: [u8; 4]) -> String {
    json!({"reason": "理由", "fluency": fluency, "relevance": relevance, "completeness": completeness, "proficiency": proficiency})
        .to_string()
}

impl Response {
    pub fn raw(status: u16, body: &str) -> Self {
        Self::Http { status, headers: Vec::new(), body: body.to_owned(), delay: Duration::ZERO }
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::raw(status, &json!({"error": {"code": code, "message": message}}).to_string())
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        if let Self::Http { headers, .. } = &mut self {
            headers.push((name, value.to_owned()));
        }
        self
    }

    pub fn after_ms(mut self, millis: u64) -> Self {
        if let Self::Http { delay, .. } = &mut self {
            *delay = Duration::from_millis(millis);
        }
        self
    }
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::start_with(None, handler)
    }

    pub fn start_with(
        tls: Option<TlsAcceptor>,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(async {
            let socket = tokio::net::TcpSocket::new_v4()?;
            socket.bind(([127, 0, 0, 1], 0).into())?;
            socket.listen(4096)
        });
        let listener = listener.unwrap();
        let address = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let (log, handler): (Arc<Log>, Arc<Handler>) = (Arc::default(), Arc::new(handler));
        let shared = log.clone();
        runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                _ = socket.set_nodelay(true);
                let (tls, log, handler) = (tls.clone(), shared.clone(), handler.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => serve(tls.accept(socket).await?, &log, &*handler).await,
                        None => serve(socket, &log, &*handler).await,
                    }
                });
            }
        });
        Self { address, log, runtime: Some(runtime) }
    }

    /// Only counts its requests.
    #[allow(dead_code, reason = "only benchmarks send too many to keep")]
    pub fn forgetful(self) -> Self {
        self.log.is_forgetful.store(true, SeqCst);
        self
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.requests.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.log.count.load(SeqCst)
    }

    pub fn most_in_flight(&self) -> usize {
        self.log.most_in_flight.load(SeqCst)
    }

    pub fn wait_for(&self, count: usize) {
        let start = Instant::now();
        while self.count() < count {
            assert!(start.elapsed() < Duration::from_secs(120), "only {} of {count} requests came", self.count());
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

async fn serve(socket: impl AsyncRead + AsyncWrite + Unpin, log: &Log, handler: &Handler) -> std::io::Result<()> {
    let mut socket = BufReader::new(socket);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if socket.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, _> = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        socket.read_exact(&mut body).await?;
        let (target, body) =
            (head.split(' ').nth(1).unwrap().to_owned(), serde_json::from_slice(&body).unwrap_or_default());
        let response = {
            let mut requests = log.requests.lock().unwrap();
            let request = Request { number: log.count.load(SeqCst), at: Instant::now(), target, headers, body };
            let response = handler(&request);
            requests.extend((!log.is_forgetful.load(SeqCst)).then_some(request));
            log.count.fetch_add(1, SeqCst);
            response
        };
        match response {
            Response::Http { status, headers, body, delay } => {
                log.most_in_flight.fetch_max(log.in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
                if !delay.is_zero() {
                    tokio::time::sleep(delay).await;
                }
                log.in_flight.fetch_sub(1, SeqCst);
                let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
                let reply = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n{headers}\r\n{body}", body.len());
                socket.write_all(reply.as_bytes()).await?;
                socket.flush().await?;
            }
            Response::Bytes(body) => {
                socket
                    .write_all(
                        &[format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", body.len()).into_bytes(), body]
                            .concat(),
                    )
                    .await?;
            }
            Response::Reset => return socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{\"cho").await,
            Response::Stall | Response::Endless => {
                socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
                let (filler, pause) = if matches!(response, Response::Stall) { (1, 20) } else { (1 << 16, 0) };
                loop {
                    socket.write_all(&vec![b'\n'; filler]).await?;
                    tokio::time::sleep(Duration::from_millis(pause)).await;
                }
            }
        }
    }
}
