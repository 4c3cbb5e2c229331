//! Kills, Ctrl-C, cancelling and coming back: no line that succeeded is submitted twice.

use std::fs;

use serde_json::json;

use super::server::{Step, Trap};
use super::{BATCH, Lab, unreliable};
use crate::serving::submission;
use crate::support::json::text;
use crate::support::project::{Output, RUN, scores};
use crate::support::server::Request;
use crate::support::service::{Service, eventually, send_signal};

impl Lab {
    /// Starts the run, and presses Ctrl-C while its first batch is running.
    fn leave_a_batch_open(&self, command: &str) -> Output {
        self.batches.pause();
        let child = self.project.spawn(command);
        eventually("a poll", || self.batches.visits().iter().any(|visit| visit.path.contains("batch_1")));
        send_signal(&child, "INT");
        Output::of(child).exits(3)
    }
}

#[test]
fn a_kill_at_each_step_has_no_line_paid_for_twice() {
    let lab = Lab::new(Request::usual, 10, 3);
    lab.batches.provider().fates = unreliable;
    lab.kill_at_each_step(BATCH);
    assert_eq!(scores(&lab.project.json(BATCH)), scores(&lab.live_summary()));
    lab.assert_paid_once_for(60);
    lab.assert_nothing_is_left();
}

#[test]
fn a_kill_while_results_are_journalled_counts_each_once() {
    let lab = Lab::new(Request::usual, 6, 1);
    let command = format!("{BATCH} --no-cache");
    lab.kill_at(&command, Step::Download, 0, Trap::HangBefore);
    let open = fs::read_dir(lab.project.path("run/open-batches")).unwrap().map(|entry| entry.unwrap().path());
    let before_the_download: Vec<_> = open.map(|path| (fs::read(&path).unwrap(), path)).collect();
    lab.kill_at(&command, Step::Delete, 0, Trap::HangBefore);

    // This is the folder as a kill in the middle of the fourth record leaves it.
    for (content, path) in before_the_download {
        fs::write(path, content).unwrap();
    }
    let journal = lab.project.read("run/journal.jsonl");
    let three_records: String = journal.split_inclusive('\n').take(3).collect();
    lab.project.write("run/journal.jsonl", three_records + "{\"call\":");

    assert_eq!(scores(&lab.project.json(&command)), scores(&lab.live_summary()));
    assert_eq!(lab.project.lines("run/journal.jsonl").len(), 12);
    lab.assert_paid_once_for(12);
}

#[test]
fn an_outage_of_the_batch_api_is_waited_out_and_reported() {
    for step in [Step::Upload, Step::Poll] {
        let lab = Lab::new(Request::usual, 3, 1);
        lab.configure("max_attempts = 1", "");
        for _ in 0..3 {
            lab.batches.set_trap(step, 0, Trap::Refuse(503));
        }
        lab.project.run(BATCH).exits(0).says("did not answer calls to a").says("is back after");
        lab.assert_paid_once_for(6);
    }
}

#[test]
fn a_batch_that_may_exist_is_not_sent_again_until_the_provider_can_tell() {
    let lab = Lab::new(Request::usual, 3, 1);
    lab.kill_at(BATCH, Step::Create, 0, Trap::HangAfter);
    lab.batches.set_trap(Step::List, 1, Trap::Refuse(403));
    lab.project.run(BATCH).exits(3).says("may have been created");
    lab.batches.set_trap(Step::Poll, 0, Trap::Refuse(404));
    lab.project.run(BATCH).exits(3).says("the key is of the account that submitted it");
    assert_eq!(lab.batch_sizes(), [3]);
    lab.project.json(BATCH);
    lab.assert_paid_once_for(6);
}

#[test]
fn ctrl_c_leaves_the_batch_running_and_only_the_same_run_in_batches_goes_on() {
    let lab = Lab::new(Request::usual, 4, 1);
    let command = BATCH.replace("--out run", "");
    lab.leave_a_batch_open(&command).says("4 calls are left in batches");
    lab.batches.go_on();

    lab.project.run(&command.replace("--batch", "")).exits(2).says("would be paid for twice");
    lab.project.run(&format!("{command} --dry-run")).exits(0).says("open batches (4)");
    lab.project.edit("clinjudge.toml", "/v1'", "/v1?deployment=2'");
    lab.project.run(&command).exits(2).says("has an open batch for a");
    lab.configure("", "");
    assert_eq!(scores(&lab.project.json(&command)), scores(&lab.live_summary()));
    lab.assert_paid_once_for(8);
}

#[test]
fn cancelling_keeps_the_finished_lines_and_the_rest_can_be_asked_live() {
    let lab = Lab::new(Request::usual, 4, 1);
    lab.leave_a_batch_open(BATCH);
    let cancel = format!("{BATCH} --cancel-batches");
    lab.project.run(&cancel).exits(3).says("2 of 4 answered").says("give the command without it");
    lab.assert_nothing_is_left();
    lab.project.run(&cancel).exits(2).says("has no open batch");

    assert_eq!(scores(&lab.project.json(RUN)), scores(&lab.live_summary()));
    assert_eq!(lab.batch_sizes(), [4]);
    lab.assert_paid_once_for(8);
}

#[test]
fn the_service_leaves_its_batches_when_it_ends_and_ends_them_when_a_run_is_cancelled() {
    let lab = Lab::new(Request::usual, 4, 1);
    lab.batches.pause();
    let mut service = Service::start(&lab.project, "");
    assert!(service.get("/?lang=zh").text().contains("批量调用"));
    let mut submitted = submission(&lab.project);
    submitted["batch"] = json!(true);
    let run = service.post("/v1/runs", &submitted).is(202).header("location");
    let is_waiting = |service: &Service| service.get(&run).json()["message"].to_string().contains("0 of 4 done");
    eventually("the wait", || is_waiting(&service));
    assert_eq!(service.process.drain(), Some(0));

    let service = Service::start(&lab.project, "");
    eventually("the wait after the restart", || is_waiting(&service));
    service.post(&format!("{run}/cancel"), &json!({})).is(200);
    let cancelled = service.finished(&run);
    assert_eq!(json!([cancelled["status"], cancelled["done"], cancelled["total"]]), json!(["cancelled", 2, 8]));
    lab.assert_nothing_is_left();

    lab.batches.go_on();
    service.post(&format!("{run}/resume"), &json!({})).is(200);
    let done = service.finished(&run);
    assert_eq!(done["status"], "done");
    lab.assert_paid_once_for(8);
    let manifest = lab.project.read_json(&format!("runs/{}/manifest.json", text(&done["id"])));
    assert!(text(&manifest["starts"][0]["command"]).contains("--batch"));
}

#[test]
fn runs_that_wait_for_batches_keep_no_other_run_waiting() {
    let lab = Lab::new(Request::usual, 1, 1);
    lab.batches.pause();
    let service = Service::start(&lab.project, "");
    let live = submission(&lab.project);
    let mut batched = live.clone();
    batched["batch"] = json!(true);
    // The service has four places.
    for _ in 0..4 {
        service.post("/v1/runs", &batched).is(202);
    }
    let run = service.post("/v1/runs", &live).is(202).header("location");
    eventually("the live run", || service.get(&run).json()["status"] == "done");
    eventually("four batches", || lab.batch_sizes() == [1; 4]);
}
