//! What goes wrong with a whole start of a run.

use std::fs::{self, File};
use std::io::Write;
use std::process::Child;
use std::time::Duration;

use super::journal::{JOURNAL, completed_calls, failed_calls};
use super::lab::Lab;
use crate::batches::{Step, Trap};
use crate::support::project::Output;
use crate::support::server::Outage;
use crate::support::service::{Process, Service, eventually};

const STORE: &str = ".clinjudge/cache/format-1";
const CACHE: &str = ".clinjudge/cache/format-1/db";

/// This outlasts a call's three attempts.
const LENGTH_OF_AN_OUTAGE: Duration = Duration::from_millis(2500);
/// Mishaps alone can use up the attempts of a few calls. An outage that did so would fail all eight in flight.
const MOST_FAILURES_BY_CHANCE: usize = 3;

/// Under all but a full disk, the run is also killed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    TornJournal,
    FullDisk,
    TwoRunsInOneFolder,
    Outage,
    DamagedCache,
    /// A process that does not share the cache has its lock.
    LockedCache,
    /// The same run in another folder shares the cache, and is killed first.
    Neighbour,
    /// A service holds the cache, and is killed first.
    DyingHolder,
}

pub const FAULTS: [Fault; 8] = [
    Fault::TornJournal,
    Fault::FullDisk,
    Fault::TwoRunsInOneFolder,
    Fault::Outage,
    Fault::DamagedCache,
    Fault::LockedCache,
    Fault::Neighbour,
    Fault::DyingHolder,
];

pub struct DisturbedStart<'a> {
    pub lab: &'a Lab,
    pub command: &'a str,
    /// A number from 0 to 255, which decides the details.
    pub luck: usize,
}

impl DisturbedStart<'_> {
    /// Returns when the run has ended in any way.
    pub fn suffer(&self, fault: Fault) {
        let project = &self.lab.project;
        match fault {
            Fault::TornJournal => {
                self.tear_the_journal();
                self.kill_soon(vec![self.spawn()]);
            }
            Fault::FullDisk => self.run_on_a_full_disk(),
            Fault::TwoRunsInOneFolder => _ = self.kill_soon(vec![self.spawn(), self.spawn()]),
            Fault::Outage => self.run_through_an_outage(),
            Fault::DamagedCache => {
                self.damage_the_cache();
                self.kill_soon(vec![self.spawn()]);
            }
            Fault::LockedCache => {
                let _lock = self.lock_the_cache();
                self.kill_soon(vec![self.spawn()]);
            }
            Fault::Neighbour => self.outlive(Process(project.spawn(&self.lab.neighbours_command()))),
            Fault::DyingHolder => self.outlive(Service::start(project, "").process),
        }
    }

    fn spawn(&self) -> Child {
        self.lab.project.spawn(self.command)
    }

    /// Returns early if all the runs end.
    fn wait_until(&self, runs: &mut [Child], is_time: impl Fn() -> bool) {
        eventually("the next moment", || is_time() || runs.iter_mut().all(|run| run.try_wait().unwrap().is_some()));
    }

    fn let_some_requests_pass(&self, runs: &mut [Child]) {
        let enough = self.lab.traffic() + 1 + self.luck % 16;
        self.wait_until(runs, || self.lab.traffic() >= enough);
    }

    fn kill_soon(&self, mut runs: Vec<Child>) -> Vec<Output> {
        self.let_some_requests_pass(&mut runs);
        for run in &mut runs {
            _ = run.kill();
        }
        runs.into_iter().map(ending_of).collect()
    }

    fn outlive(&self, other: Process) {
        let mut runs = vec![self.spawn()];
        self.let_some_requests_pass(&mut runs);
        drop(other);
        for output in self.kill_soon(runs) {
            assert!(!output.stderr.contains("in use by another process"), "{}", output.stderr);
        }
    }

    fn run_through_an_outage(&self) {
        let project = &self.lab.project;
        let (completed_before, failed_before) = (completed_calls(project).len(), failed_calls(project));
        let mut runs = vec![self.spawn()];
        if let Some(batches) = &self.lab.batches {
            for _ in 0..4 {
                batches.set_trap(Step::Poll, 0, Trap::Refuse(503));
            }
        }
        // A server that has never answered is taken for a wrong address.
        self.wait_until(&mut runs, || completed_calls(project).len() > completed_before);
        if self.lab.batches.is_none() {
            let outages = [Outage::Refusing, Outage::BadGateway, Outage::Loading, Outage::Hanging];
            self.lab.candidates_server().go_down_for(outages[self.luck / 64], LENGTH_OF_AN_OUTAGE);
        }
        let output = self.kill_soon(runs).remove(0);
        if output.code.is_some() {
            let stopped = &output.json()["stopped"];
            assert!(stopped.is_null() || stopped.to_string().contains("budget"), "an outage stopped it: {stopped}");
        }
        // A session's turn that is cut off is recorded as failed, and its conversation starts again.
        if self.lab.application.is_none() {
            let failed = failed_calls(project) - failed_before;
            assert!(failed <= MOST_FAILURES_BY_CHANCE, "an outage failed {failed} calls: {}", output.stderr);
        }
    }

    /// A limit on the size of files lets the journal grow only a little. The manifest needs some room too.
    fn run_on_a_full_disk(&self) {
        let journal_bytes = self.lab.project.path(JOURNAL).metadata().map_or(0, |metadata| metadata.len());
        let blocks = (journal_bytes as usize / 512).max(20) + self.luck / 8;
        let mut command = self.lab.project.command_under_limit(&format!("-f {blocks}"), self.command);
        let mut runs = [command.spawn().unwrap()];
        self.wait_until(&mut runs, || false);
        let [run] = runs;
        ending_of(run);
    }

    fn lock_the_cache(&self) -> File {
        fs::create_dir_all(self.lab.project.path(STORE)).unwrap();
        let cache = File::options().create(true).append(true).open(self.lab.project.path(CACHE)).unwrap();
        cache.lock().unwrap();
        cache
    }

    // A first start finds no journal and no cache, and then these two do nothing.

    fn tear_the_journal(&self) {
        let Ok(mut journal) = File::options().append(true).open(self.lab.project.path(JOURNAL)) else { return };
        journal.write_all(b"{\"call\":{\"task\":\"cmb-cl").unwrap();
    }

    fn damage_the_cache(&self) {
        let Ok(mut bytes) = fs::read(self.lab.project.path(CACHE)) else { return };
        bytes.truncate(bytes.len() * self.luck / 255);
        for byte in bytes.iter_mut().skip(self.luck).step_by(997) {
            *byte ^= 1;
        }
        self.lab.project.write(CACHE, bytes);
    }
}

/// A run may be killed, complete, refused or incomplete, and nothing else.
fn ending_of(run: Child) -> Output {
    let output = Output::of(run);
    assert!(matches!(output.code, None | Some(0 | 2 | 3)), "it exited with {:?}: {}", output.code, output.stderr);
    output
}
