//! A real Valkey or Redis on loopback, and workers for it.

use std::process::{Command, Stdio};

use super::project::Project;
use super::service::{Process, eventually};

pub struct Valkey {
    pub url: String,
    port: u16,
    folder: Project,
    settings: String,
    process: Option<Process>,
}

impl Valkey {
    /// `settings` are further lines of its config, in which `PORT` stands for its port.
    pub fn start(settings: &str) -> Self {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let settings = format!("bind 127.0.0.1\nport PORT\nsave \"\"\nappendonly yes\n{settings}")
            .replace("PORT", &port.to_string());
        let mut valkey =
            Self { url: format!("redis://127.0.0.1:{port}"), port, folder: Project::empty(), settings, process: None };
        valkey.restart();
        valkey
    }

    /// Kills the server as `kill -9` does, and starts it again on its files.
    pub fn restart(&mut self) {
        self.process = None;
        self.folder.write("conf", &self.settings);
        let program = std::env::var("CLINJUDGE_VALKEY")
            .expect("set CLINJUDGE_VALKEY to valkey-server or redis-server; see docs/testing.md");
        let mut command = Command::new(program);
        command.arg("./conf").current_dir(self.folder.path("")).stdout(Stdio::null());
        self.process = Some(Process(command.spawn().unwrap()));
        eventually("the queue", || std::net::TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }

    /// Its log on disk, which holds all that was ever written to it.
    pub fn files(&self) -> std::path::PathBuf {
        self.folder.path("")
    }

    pub fn restart_without_its_files(&mut self) {
        self.process = None;
        self.folder = Project::empty();
        self.restart();
    }

    pub fn ask<T: redis::FromRedisValue>(&self, words: &[&str]) -> T {
        let mut connection = redis::Client::open(self.url.as_str()).unwrap().get_connection().unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
    }

    /// The entries of all streams, which are what holds case text.
    pub fn entries(&self) -> usize {
        let keys: Vec<String> = self.ask(&["KEYS", "*"]);
        let streams = keys.iter().filter(|key| self.ask::<String>(&["TYPE", key]) == "stream");
        streams.map(|key| self.ask::<usize>(&["XLEN", key])).sum()
    }

    /// What the worker says goes to `workers.log`.
    pub fn worker(&self, project: &Project, flags: &str) -> Process {
        let log = std::fs::File::options().create(true).append(true).open(project.path("workers.log")).unwrap();
        let started = || project.read("workers.log").matches(" serves ").count();
        let before = started();
        let mut command = project.command(&format!("worker --queue {} {flags}", self.url));
        let process = Process(command.stderr(log).spawn().unwrap());
        eventually("a worker", || {
            let log = project.read("workers.log");
            assert!(!log.contains("error: "), "{log}");
            started() > before
        });
        process
    }
}
