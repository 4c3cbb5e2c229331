//! `--batch`, against an imitation of the Batch API. The cases are model-written, but for those of CMB-Clin.

mod choices;
mod interruptions;
mod lost_results;
mod money;
mod provider;
mod real_peers;
mod server;
mod waves;

use std::collections::HashSet;

use provider::Fate;
use serde_json::Value;
pub use server::{BatchServer, Step, Trap};

use crate::support::project::{Output, Project, RUN};
use crate::support::server::{Request, Response, Server};

const BATCH: &str = "run cmb-clin --data cases.json --model a --judge judge --out run --json --batch";

/// A project whose config names a Batch server, and a live server with the same model to compare it with.
pub struct Lab {
    pub project: Project,
    pub batches: BatchServer,
    pub live: Server,
}

impl Lab {
    pub fn new(model: fn(&Request) -> Response, cases: usize, turns: usize) -> Self {
        let live = Server::start(model);
        let lab = Self { project: Project::new(&live, cases, turns), batches: BatchServer::start(model), live };
        lab.configure("", "");
        lab
    }

    pub fn configure(&self, endpoint: &str, model: &str) {
        self.project.configure(&self.live, &format!("batch_poll_s = 0.01\nbatch_search_s = 0.01\n{endpoint}"), model);
        self.project.write("live.toml", self.project.read("clinjudge.toml"));
        self.project.edit("clinjudge.toml", &self.live.address, &self.batches.address);
    }

    /// The summary of the same run made live, in a folder of its own.
    #[track_caller]
    pub fn made_live(&self, command: &str) -> Value {
        let command = command.replace("--batch", "").replace("--out run", "");
        self.project.json(&format!("{command} --config live.toml --no-cache --out live"))
    }

    fn live_summary(&self) -> Value {
        self.made_live(RUN)
    }

    fn batch_sizes(&self) -> Vec<usize> {
        self.batches.provider().submitted().iter().map(Vec::len).collect()
    }

    /// The provider has answered this many requests, in batches or live, and none of them twice.
    #[track_caller]
    fn assert_paid_once_for(&self, calls: usize) {
        let provider = self.batches.provider();
        let paid: Vec<&Request> = provider.billed.iter().chain(&provider.live_calls).collect();
        let different: HashSet<blake3::Hash> = paid.iter().map(|request| request.hash()).collect();
        assert_eq!((paid.len(), different.len()), (calls, calls));
    }

    #[track_caller]
    fn assert_nothing_is_left(&self) {
        assert_eq!(self.batches.provider().files.keys().collect::<Vec<_>>(), [""; 0]);
        assert!(!self.project.path("run/open-batches").exists());
    }

    fn kill_at(&self, command: &str, step: Step, passes: usize, trap: Trap) {
        self.batches.set_trap(step, passes, trap);
        let mut child = self.project.spawn(command);
        self.batches.wait_until_a_request_hangs();
        child.kill().unwrap();
        assert_eq!(Output::of(child).code, None, "the run ended before it could be killed at {step:?}");
    }

    /// Kills the run before and after the provider acts on each kind of request. Returns the number of kills.
    fn kill_at_each_step(&self, command: &str) -> usize {
        let mut kills = 0;
        for step in [Step::List, Step::Upload, Step::Create, Step::Poll, Step::Download, Step::Delete] {
            for trap in [Trap::HangBefore, Trap::HangAfter] {
                self.kill_at(command, step, 0, trap);
                kills += 1;
            }
        }
        kills
    }
}

/// A quarter of the lines go wrong at first, in four ways, and a sixteenth of all go wrong twice.
pub fn unreliable(line: &Request, earlier_tries: usize) -> Fate {
    let hash = line.hash();
    let goes_wrong = earlier_tries < 2 && hash.as_bytes()[10..=10 + earlier_tries].iter().all(|byte| byte % 4 == 0);
    if !goes_wrong {
        return Fate::Run;
    }
    [Fate::Fail(500), Fate::Fail(429), Fate::Expire, Fate::Vanish][usize::from(hash.as_bytes()[20] % 4)]
}
