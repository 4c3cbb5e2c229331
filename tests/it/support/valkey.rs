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
        valkey.restart(false);
        valkey
    }

    /// After `kill -9`.
    pub fn restart(&mut self, is_wiped: bool) {
        self.process = None;
        if is_wiped {
            self.folder = Project::empty();
        }
        self.folder.write("conf", &self.settings);
        let program = std::env::var("CLINJUDGE_VALKEY")
            .expect("set CLINJUDGE_VALKEY to valkey-server or redis-server; see docs/testing.md");
        self.process = Some(Process(
            Command::new(program)
                .arg("./conf")
                .current_dir(self.folder.path(""))
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        ));
        eventually("the queue", || std::net::TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }

    pub fn ask<T: redis::FromRedisValue>(&self, words: &[&str]) -> T {
        redis::cmd(words[0])
            .arg(&words[1..])
            .query(&mut redis::Client::open(&*self.url).unwrap().get_connection().unwrap())
            .unwrap()
    }

    /// The entries of all streams, which are what holds case text.
    pub fn entries(&self) -> usize {
        let streams = self
            .ask::<Vec<String>>(&["KEYS", "*"])
            .into_iter()
            .filter(|key| self.ask::<String>(&["TYPE", key]) == "stream");
        streams.map(|key| self.ask::<usize>(&["XLEN", &key])).sum()
    }

    /// What it says goes to `workers.log`.
    pub fn worker(&self, project: &Project, flags: &str) -> Process {
        let log = std::fs::File::options().create(true).append(true).open(project.path("workers.log")).unwrap();
        let started = || project.read("workers.log").matches(" serves ").count();
        let before = started();
        let process =
            Process(project.command(&format!("worker --queue {} {flags}", self.url)).stderr(log).spawn().unwrap());
        eventually("a worker", || {
            (
                assert!(!project.read("workers.log").contains("error: "), "{}", project.read("workers.log")),
                started() > before,
            )
                .1
        });
        process
    }
}
