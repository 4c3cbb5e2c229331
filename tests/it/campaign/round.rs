//! One round: a run is disturbed at several starts and then left to finish, and all that must hold is checked.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::dice::Dice;
use super::faults::{DisturbedStart, Fault};
use super::journal::{CompletedCall, completed_calls};
use super::lab::{CASES, Lab, TURNS, Workload, stamp_of, stamp_of_body};
use crate::sessions::assert_histories;
use crate::support::json::number;
use crate::support::project::{Output, assert_close, scores};

/// Each start asks again for the calls that failed in the one before.
const MOST_UNDISTURBED_STARTS: usize = 8;
/// The budget is this share of what a clean run costs, so the run meets it.
const SHARE_IN_THE_BUDGET: f64 = 0.9;

#[derive(Debug)]
pub struct Round {
    pub workload: Workload,
    /// Each disturbs one start.
    pub faults: Vec<Fault>,
    pub has_a_budget: bool,
    pub dice: Dice,
}

/// What a workload comes to when nothing goes wrong.
pub struct CleanRun {
    scores: Vec<Value>,
    /// These are sorted.
    calls: Vec<CompletedCall>,
    bill: f64,
}

/// Follows the journal from start to start.
struct Watch<'a> {
    lab: &'a Lab,
    clean: &'a CleanRun,
    completed: Vec<CompletedCall>,
    times_sent: HashMap<String, usize>,
}

impl CleanRun {
    pub fn of(workload: Workload) -> Self {
        let lab = Lab::new(workload, None);
        let summary = lab.project.json(&lab.command);
        assert_close(&summary["calls"]["spent"], lab.bill(), 1e-9);
        let mut calls = completed_calls(&lab.project);
        calls.sort();
        Self { scores: scores(&summary), calls, bill: lab.bill() }
    }

    /// Consultations make equal calls in several places, and without the cache each place pays for its own.
    fn has_in_several_places(&self, stamp: &String) -> bool {
        self.calls.iter().filter(|call| call.stamp.as_ref() == Some(stamp)).count() > 1
    }
}

impl Round {
    pub fn play(&self, clean: &CleanRun) {
        let lab = Lab::new(self.workload, Some(self.dice));
        let mut watch = Watch { lab: &lab, clean, completed: Vec::new(), times_sent: HashMap::new() };
        let budget = (SHARE_IN_THE_BUDGET * clean.bill).floor();
        let command =
            if self.has_a_budget { format!("{} --budget {budget}", lab.command) } else { lab.command.clone() };

        for (start, fault) in self.faults.iter().enumerate() {
            DisturbedStart { lab: &lab, command: &command, luck: self.dice.roll("luck", start) }.suffer(*fault);
            watch.check();
        }
        if self.has_a_budget {
            assert_the_bill_is_accounted_for(&lab, &lab.project.run(&command));
            assert!(lab.bill() <= budget, "{} was billed under a budget of {budget}", lab.bill());
            watch.check();
        }

        let last_start = watch.run_to_the_end();
        assert_the_bill_is_accounted_for(&lab, &last_start);
        assert_every_request_has_its_reply_in_the_journal(&lab);
        assert_the_journal_gives_the_requests_that_were_sent(&lab);
        if self.workload == Workload::Sessions {
            assert_scored_on_the_recorded_histories(&lab, &last_start.json());
            return;
        }
        watch.completed.sort();
        assert!(watch.completed == clean.calls, "the journal does not have each call of a clean run once");
        assert_eq!(scores(&last_start.json()), clean.scores);
        assert_no_line_of_a_batch_was_billed_twice(&lab);
        assert_the_cache_has_every_call(&lab, &last_start);
    }
}

impl Watch<'_> {
    /// No call that was complete before the latest start has been lost or sent again.
    fn check(&mut self) {
        let times_sent = self.lab.times_sent();
        for CompletedCall { place_in_the_run, stamp } in &self.completed {
            if let Some(stamp) = stamp
                && !self.clean.has_in_several_places(stamp)
            {
                assert_eq!(times_sent.get(stamp), self.times_sent.get(stamp), "{place_in_the_run} was sent again");
            }
        }
        let completed = completed_calls(&self.lab.project);
        assert!(completed.starts_with(&self.completed), "a completed call was lost");
        self.completed = completed;
        self.times_sent = times_sent;
    }

    fn run_to_the_end(&mut self) -> Output {
        let mut last_words = String::new();
        for _ in 0..MOST_UNDISTURBED_STARTS {
            let output = self.lab.project.run(&format!("{} --max-unscored 0", self.lab.command));
            self.check();
            if output.code == Some(0) {
                return output;
            }
            last_words = output.exits(3).stderr;
        }
        panic!("no start completes the run: {last_words}");
    }
}

fn assert_the_bill_is_accounted_for(lab: &Lab, start: &Output) {
    assert!(matches!(start.code, Some(0 | 3)), "{}", start.stderr);
    let calls = &start.json()["calls"];
    let spent = number(&calls["spent"]);
    let at_risk = calls["at_risk"].as_f64().unwrap_or_default();
    assert!((spent..=spent + at_risk).contains(&lab.bill()), "{} was billed, and it says {calls}", lab.bill());
}

fn stamps_in_the_journal(lab: &Lab) -> HashSet<String> {
    completed_calls(&lab.project).into_iter().filter_map(|call| call.stamp).collect()
}

fn assert_every_request_has_its_reply_in_the_journal(lab: &Lab) {
    let in_the_journal = stamps_in_the_journal(lab);
    let strays = lab.times_sent().into_keys().filter(|stamp| !in_the_journal.contains(stamp)).count();
    assert!(strays == 0, "{strays} requests were of no use to the run");
}

fn assert_the_journal_gives_the_requests_that_were_sent(lab: &Lab) {
    for call in lab.project.calls("run") {
        if let Some(stamp) = call["outcome"]["reply"]["reasoning"].as_str() {
            assert_eq!(stamp_of_body(&call["request"]), stamp, "the request of {} is not what was sent", call["call"]);
        }
    }
}

/// No two answers of an application are alike, so the scores are held against the judge's own.
fn assert_scored_on_the_recorded_histories(lab: &Lab, summary: &Value) {
    assert_histories(&lab.project, &[lab.application.as_ref().unwrap()], CASES * TURNS);
    let mut unseen = stamps_in_the_journal(lab);
    assert_eq!(unseen.len(), CASES * TURNS, "each answer has one verdict");
    let verdicts = lab.models.requests().into_iter().filter(|request| unseen.remove(&stamp_of(request)));
    let total: f64 = verdicts.map(|request| f64::from(request.usual_scores()[0])).sum();
    assert_close(&summary["results"][0]["metrics"]["fluency"]["value"], total / (CASES * TURNS) as f64, 1e-12);
}

fn assert_no_line_of_a_batch_was_billed_twice(lab: &Lab) {
    let Some(batches) = &lab.batches else { return };
    let billed: Vec<String> = batches.provider().billed.iter().map(stamp_of).collect();
    assert_eq!(billed.iter().collect::<HashSet<_>>().len(), billed.len(), "a line was billed twice");
}

/// A resumed run puts back what the cache has lost, unless it finds the damage only as it goes.
fn assert_the_cache_has_every_call(lab: &Lab, last_start: &Output) {
    if !last_start.stderr.contains("went on without it") {
        let forecast = lab.project.json(&format!("{} --dry-run", lab.command.replace("--out run", "--out new")));
        assert_eq!(forecast["calls"]["planned"], 0, "the cache lacks calls");
    }
}
