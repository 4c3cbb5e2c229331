//! An OpenAI-compatible model server on loopback that can misbehave in every way that real ones do.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpSocket;
use tokio::task::{JoinHandle, JoinSet};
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

/// What callers meet while a server is down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outage {
    /// Nothing listens on its port.
    Refusing,
    /// A proxy answers in its place.
    BadGateway,
    /// It answers as llama-server does while it starts.
    Loading,
    /// It takes requests, and never ends their replies.
    Hanging,
}

type Handler = dyn Fn(&Request) -> Response + Send + Sync;

#[derive(Default)]
struct Log {
    requests: Mutex<Vec<Request>>,
    count: AtomicUsize,
    is_forgetful: AtomicBool,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
    outage: Mutex<Option<Outage>>,
    turned_away: AtomicUsize,
}

enum Port {
    /// The task holds the connections too, so they end with it.
    Listening(JoinHandle<()>),
    /// The socket keeps the port from others, and refuses connections.
    Closed(TcpSocket),
}

pub struct Server {
    pub address: String,
    log: Arc<Log>,
    handler: Arc<Handler>,
    tls: Option<TlsAcceptor>,
    socket_address: SocketAddr,
    port: Mutex<Option<Port>>,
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
        self.body["messages"].as_array().unwrap().iter().map(|message| message["content"].as_str().unwrap()).collect()
    }

    pub fn text(&self) -> String {
        self.messages().join("\n")
    }

    pub fn hash(&self) -> blake3::Hash {
        blake3::hash(format!("{}\n{}", self.model(), self.text()).as_bytes())
    }

    /// The answer is the same for the same request, and different for any other. It does not name the model.
    pub fn answer(&self) -> String {
        format!("回答{}", &self.hash().to_hex()[..16])
    }

    /// What a well-behaved judge would give, in the order of `verdict`.
    pub fn usual_scores(&self) -> [u8; 4] {
        let hash = self.hash();
        [0, 1, 2, 3].map(|dimension| 1 + hash.as_bytes()[dimension] % 5)
    }

    /// What a well-behaved model would say.
    pub fn usual_text(&self) -> String {
        if self.is_for_judge() { verdict(self.usual_scores()) } else { self.answer() }
    }

    /// What stands in the first message between the last `<tag…>` and its closing tag.
    pub fn tagged(&self, tag: &str) -> &str {
        let first_message = self.messages()[0];
        let Some((before_end, _)) = first_message.rsplit_once(&format!("\n</{tag}")) else { return "" };
        let Some((_, from_start)) = before_end.rsplit_once(&format!("<{tag}")) else { return "" };
        let Some((_, inside)) = from_start.split_once(">\n") else { return "" };
        inside
    }

    /// This server's tokens are characters.
    pub fn prompt_tokens(&self) -> usize {
        self.text().chars().count()
    }

    /// The tokens of the prompt and of the usual reply.
    pub fn usual_tokens(&self) -> usize {
        self.prompt_tokens() + self.usual_text().chars().count()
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
        let completion = json!({"choices": [{"message": message, "finish_reason": reason}], "usage": usage});
        Response::raw(200, &completion.to_string())
    }
}

pub fn verdict([fluency, relevance, completeness, proficiency]: [u8; 4]) -> String {
    let verdict = json!({
        "reason": "理由",
        "fluency": fluency,
        "relevance": relevance,
        "completeness": completeness,
        "proficiency": proficiency,
    });
    verdict.to_string()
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
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        // This lets the port be bound again after an outage. Set any earlier, it would let two servers share one.
        socket.set_reuseaddr(true).unwrap();
        let socket_address = socket.local_addr().unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let server = Self {
            address: format!("{scheme}://{socket_address}"),
            log: Arc::default(),
            handler: Arc::new(handler),
            tls,
            socket_address,
            port: Mutex::new(Some(Port::Closed(socket))),
            runtime: Some(runtime),
        };
        server.listen();
        server
    }

    /// Cuts the requests in flight. Those that come until `come_back` reach no handler, and count only as turned away.
    pub fn go_down(&self, outage: Outage) {
        *self.log.outage.lock().unwrap() = Some(outage);
        self.close();
        if outage != Outage::Refusing {
            self.listen();
        }
    }

    /// The server answers again, on the same port.
    pub fn come_back(&self) {
        *self.log.outage.lock().unwrap() = None;
        self.listen();
    }

    /// Returns when the server is back.
    pub fn go_down_for(&self, outage: Outage, time: Duration) {
        self.go_down(outage);
        std::thread::sleep(time);
        self.come_back();
    }

    /// How many requests came while the server was down.
    pub fn turned_away(&self) -> usize {
        self.log.turned_away.load(SeqCst)
    }

    fn listen(&self) {
        let mut port = self.port.lock().unwrap();
        let Some(Port::Closed(socket)) = port.take_if(|port| matches!(port, Port::Closed(_))) else { return };
        let runtime = self.runtime.as_ref().unwrap();
        let _context = runtime.enter();
        let listener = socket.listen(4096).unwrap();
        let (tls, log, handler) = (self.tls.clone(), self.log.clone(), self.handler.clone());
        *port = Some(Port::Listening(runtime.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                _ = socket.set_nodelay(true);
                let (tls, log, handler) = (tls.clone(), log.clone(), handler.clone());
                connections.spawn(async move {
                    match tls {
                        Some(tls) => serve(tls.accept(socket).await?, &log, &*handler).await,
                        None => serve(socket, &log, &*handler).await,
                    }
                });
            }
        })));
    }

    fn close(&self) {
        let mut port = self.port.lock().unwrap();
        let Some(Port::Listening(task)) = port.take_if(|port| matches!(port, Port::Listening(_))) else { return };
        task.abort();
        _ = self.runtime.as_ref().unwrap().block_on(task);
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        // A process that another test is starting holds a copy of the listener for a moment.
        let start = Instant::now();
        while let Err(error) = socket.bind(self.socket_address) {
            assert!(start.elapsed() < Duration::from_secs(10), "the port is lost: {error}");
            std::thread::sleep(Duration::from_millis(1));
        }
        *port = Some(Port::Closed(socket));
    }

    /// A forgetful server only counts its requests.
    pub fn forgetful(self) -> Self {
        self.log.is_forgetful.store(true, SeqCst);
        self
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.requests.lock().unwrap().clone()
    }

    pub fn requests_to_judges(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_for_judge).collect()
    }

    pub fn requests_to_candidates(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| !request.is_for_judge()).collect()
    }

    /// The mean fluency of the usual verdicts on all requests so far, which is what a run of them must report.
    pub fn mean_usual_fluency(&self) -> f64 {
        let requests = self.requests_to_judges();
        let total: f64 = requests.iter().map(|request| f64::from(request.usual_scores()[0])).sum();
        total / requests.len() as f64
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

impl Outage {
    fn response(self) -> Response {
        match self {
            Self::Refusing => Response::Reset,
            Self::BadGateway => Response::raw(502, "<html>Bad Gateway</html>"),
            Self::Loading => {
                Response::raw(503, r#"{"error":{"code":503,"message":"Loading model","type":"unavailable_error"}}"#)
            }
            Self::Hanging => Response::Stall,
        }
    }
}

impl Log {
    /// The handler runs under the lock, so it sees the requests in the order of their numbers.
    fn answer(&self, incoming: Incoming, handler: &Handler) -> Response {
        if let Some(outage) = *self.outage.lock().unwrap() {
            self.turned_away.fetch_add(1, SeqCst);
            return outage.response();
        }
        let Incoming { target, headers, body } = incoming;
        let mut requests = self.requests.lock().unwrap();
        let request = Request { number: self.count.load(SeqCst), at: Instant::now(), target, headers, body };
        let response = handler(&request);
        if !self.is_forgetful.load(SeqCst) {
            requests.push(request);
        }
        self.count.fetch_add(1, SeqCst);
        response
    }

    async fn stay_in_flight(&self, delay: Duration) {
        let in_flight = self.in_flight.fetch_add(1, SeqCst) + 1;
        self.most_in_flight.fetch_max(in_flight, SeqCst);
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        self.in_flight.fetch_sub(1, SeqCst);
    }
}

/// A request that has no number yet.
struct Incoming {
    target: String,
    headers: HashMap<String, String>,
    body: Value,
}

/// Gives `None` when the client has hung up.
async fn read_request(socket: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Incoming>> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if socket.read_line(&mut head).await? == 0 {
            return Ok(None);
        }
    }
    let target = head.split(' ').nth(1).unwrap().to_owned();
    let mut headers = HashMap::new();
    for (name, value) in head.lines().filter_map(|line| line.split_once(": ")) {
        headers.insert(name.to_lowercase(), value.to_owned());
    }
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    let mut body = vec![0; length];
    socket.read_exact(&mut body).await?;
    Ok(Some(Incoming { target, headers, body: serde_json::from_slice(&body).unwrap_or_default() }))
}

async fn serve(socket: impl AsyncRead + AsyncWrite + Unpin, log: &Log, handler: &Handler) -> io::Result<()> {
    let mut socket = BufReader::new(socket);
    while let Some(incoming) = read_request(&mut socket).await? {
        match log.answer(incoming, handler) {
            Response::Http { status, headers, body, delay } => {
                log.stay_in_flight(delay).await;
                let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
                let reply = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n{headers}\r\n{body}", body.len());
                socket.write_all(reply.as_bytes()).await?;
                socket.flush().await?;
            }
            Response::Bytes(body) => {
                let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", body.len());
                socket.write_all(&[head.into_bytes(), body].concat()).await?;
            }
            Response::Reset => return socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{\"cho").await,
            Response::Stall => return write_without_end(&mut socket, 1, Duration::from_millis(20)).await,
            Response::Endless => return write_without_end(&mut socket, 1 << 16, Duration::ZERO).await,
        }
    }
    Ok(())
}

/// Writes blank lines until the client hangs up.
async fn write_without_end(socket: &mut (impl AsyncWrite + Unpin), chunk: usize, pause: Duration) -> io::Result<()> {
    socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    loop {
        socket.write_all(&vec![b'\n'; chunk]).await?;
        tokio::time::sleep(pause).await;
    }
}
