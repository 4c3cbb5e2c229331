//! Runs commands in a project, and keeps what each cost.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::models;
use crate::harness::project::binary;
use crate::harness::server::Server;
use crate::harness::{Cost, Project, cost};

/// 2 GiB, in the unit of `ulimit -v`.
const CAP_KIB: usize = 2 << 20;
/// A run that has unscored items exits with this.
const INCOMPLETE: i32 = 3;
const MOST_CANDIDATES: usize = 30;

pub struct Finished {
    pub cost: Cost,
    pub code: i32,
    pub stderr: String,
}

pub fn under_the_cap(project: &Project, arguments: &str) -> Finished {
    let mut command = project.program("sh");
    let script = format!("ulimit -v {CAP_KIB}; \"$0\" {arguments} 2>stderr.txt; echo $? >code.txt");
    command.args(["-c", &script]).arg(binary());
    let cost = cost(project, command);
    Finished { cost, code: project.read("code.txt").trim().parse().unwrap(), stderr: project.read("stderr.txt") }
}

pub struct Step {
    pub name: String,
    pub cost: Cost,
    pub work: Work,
}

/// The part of a job that by its nature grows faster than its input.
#[derive(Clone, Copy)]
pub struct Work {
    pub amount: usize,
    pub of_what: &'static str,
}

pub struct Bench {
    pub project: Project,
    pub steps: Vec<Step>,
    bytes_sent: Arc<AtomicUsize>,
    _server: Server,
}

impl Bench {
    pub fn new() -> Self {
        let bytes_sent = Arc::new(AtomicUsize::new(0));
        let counter = bytes_sent.clone();
        let server = Server::start(move |request| {
            counter.fetch_add(request.messages().iter().map(|message| message.len()).sum(), SeqCst);
            models::reply(request)
        });
        let mut config = format!("[endpoints.lab]\nbase_url = '{}/v1'\nconcurrency = 32\n", server.address);
        let others = models::OTHERS.map(str::to_owned);
        for name in models::candidates(MOST_CANDIDATES).iter().chain(&others) {
            config += &format!("[models.{name}]\nendpoint = 'lab'\nmodel = '{name}'\n");
        }
        let project = Project::empty();
        project.write("clinjudge.toml", config);
        Self { project, steps: Vec::new(), bytes_sent, _server: server.forgetful() }
    }

    /// Runs a command that only prepares for others.
    pub fn prepare(&self, arguments: &str) {
        self.project.run(arguments).exits(0);
    }

    pub fn measure(&mut self, name: &str, arguments: &str) {
        self.measure_with_codes(name, arguments, &[0]);
    }

    /// Measures a run whose replies may be unusable.
    pub fn measure_unscored(&mut self, name: &str, arguments: &str) {
        self.measure_with_codes(name, arguments, &[0, INCOMPLETE]);
    }

    /// Measures a command that works out the same requests as the earlier step `twin` sent, and sends none.
    pub fn measure_like(&mut self, twin: &str, name: &str, arguments: &str) {
        let work = self.steps.iter().find(|step| step.name == twin).unwrap().work;
        self.measure(name, arguments);
        self.steps.last_mut().unwrap().work = work;
    }

    /// Measures a command that tests every pair of so many `models`.
    pub fn measure_pairs(&mut self, models: usize, name: &str, arguments: &str) {
        self.measure(name, arguments);
        self.steps.last_mut().unwrap().work = Work { amount: models * (models - 1) / 2, of_what: "pairs" };
    }

    fn measure_with_codes(&mut self, name: &str, arguments: &str, codes: &[i32]) {
        self.bytes_sent.store(0, SeqCst);
        let Finished { cost, code, stderr } = under_the_cap(&self.project, arguments);
        assert!(codes.contains(&code), "`{arguments}` exited with {code}: {stderr}");
        // Every request repeats the earlier turns.
        let work = Work { amount: self.bytes_sent.load(SeqCst), of_what: "text in requests" };
        self.steps.push(Step { name: name.to_owned(), cost, work });
    }
}
