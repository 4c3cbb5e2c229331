//! `clinjudge serve` as a process, and a client for it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::project::Project;

pub const TOKEN: &str = "a-long-secret-for-tests";
const SERVE: &str = "serve --listen 127.0.0.1:0";

static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

/// The process is killed when it is dropped, so that a failed test leaves nothing running.
pub struct Process(pub Child);

pub struct Service {
    pub address: String,
    pub process: Process,
    client: reqwest::Client,
}

pub struct Reply {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub bytes: Vec<u8>,
}

pub fn send_signal(child: &Child, name: &str) {
    let status = Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap();
    assert!(status.success(), "the signal {name} could not be sent");
}

impl Process {
    pub fn signal(&self, name: &str) {
        send_signal(&self.0, name);
    }

    /// Sends SIGTERM, and returns the exit code.
    pub fn drain(&mut self) -> Option<i32> {
        self.signal("TERM");
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Service {
    /// The service has the token, and listens on a free port. Its log goes to `log.jsonl`.
    pub fn start(project: &Project, flags: &str) -> Self {
        Self::start_with(project, flags, TOKEN)
    }

    pub fn start_with(project: &Project, flags: &str, token: &str) -> Self {
        Self::spawn(project, project.command(&format!("{SERVE} {flags}")), token)
    }

    /// `limit` is what the shell's `ulimit` takes.
    pub fn start_under_limit(project: &Project, limit: &str) -> Self {
        Self::spawn(project, project.command_under_limit(limit, SERVE), TOKEN)
    }

    fn spawn(project: &Project, mut command: Command, token: &str) -> Self {
        let log = std::fs::File::options().create(true).append(true).open(project.path("log.jsonl")).unwrap();
        let mut process = Process(command.env("CLINJUDGE_TOKEN", token).stderr(log).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let Some(Ok(line)) = lines.next() else { panic!("the service did not start: {}", project.read("log.jsonl")) };
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        Self { address: line.strip_prefix("Listening on ").unwrap().to_owned(), process, client }
    }

    /// Gives `None` if the server is gone. `line` is a method and a path.
    pub fn try_send(&self, line: &str, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Option<Reply> {
        let (method, path) = line.split_once(' ').unwrap();
        let mut request = self.client.request(method.parse().unwrap(), format!("{}{path}", self.address));
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        let request = request.body(body.into());
        RUNTIME.block_on(async {
            let response = request.send().await.ok()?;
            Some(Reply {
                status: response.status().as_u16(),
                headers: response.headers().clone(),
                bytes: response.bytes().await.ok()?.into(),
            })
        })
    }

    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Reply {
        self.try_send(line, headers, body).unwrap()
    }

    pub fn try_post(&self, path: &str, body: &Value) -> Option<Reply> {
        self.try_send(&format!("POST {path}"), &[("authorization", &format!("Bearer {TOKEN}"))], body.to_string())
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.try_post(path, body).unwrap()
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[("authorization", &format!("Bearer {TOKEN}"))], "")
    }

    /// Follows the run's events to their end, and returns the run.
    pub fn finished(&self, run: &str) -> Value {
        assert!(self.get(&format!("{run}/events")).text().contains("event: end"));
        self.get(run).is(200).json()
    }
}

impl Reply {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap()
    }

    pub fn header(&self, name: &str) -> String {
        self.headers[name].to_str().unwrap().to_owned()
    }
}
