//! A gateway or a slow list must not have a batch paid for twice.

use super::Lab;
use super::server::{Step, Trap};
use crate::support::server::Request;

const ANSWERS_ONLY: &str = "run cmb-clin --data cases.json --model a --judge lexical --out run --json --batch";

#[test]
fn a_download_that_stays_damaged_stops_the_run_and_is_fetched_again() {
    for trap in [Trap::Answer("<html>gateway maintenance</html>"), Trap::Answer(""), Trap::CutShort] {
        let lab = Lab::new(Request::usual, 7, 1);
        lab.batches.set_trap(Step::Download, 0, trap);
        lab.batches.set_trap(Step::Download, 0, trap);
        lab.project.run(ANSWERS_ONLY).exits(3).says("its download is damaged");
        assert_eq!(lab.batches.provider().files.len(), 2);

        assert_eq!(lab.project.json(ANSWERS_ONLY)["results"][0]["counts"]["scored"], 7);
        assert_eq!(lab.project.lines("run/journal.jsonl").len(), 7);
        lab.assert_paid_once_for(7);
        lab.assert_nothing_is_left();
    }
}

#[test]
fn a_result_that_the_provider_garbled_is_asked_again_and_counts_as_paid() {
    let lab = Lab::new(Request::usual, 3, 1);
    lab.configure("", "max_tokens = 200\nprice_input = 0\nprice_output = 1000");
    lab.kill_at(ANSWERS_ONLY, Step::Download, 0, Trap::HangBefore);
    lab.batches.provider().files[1].content.insert(0, '#');
    let spent = |summary: serde_json::Value| summary["calls"]["spent"].as_f64().unwrap();
    let in_batches = spent(lab.project.run(ANSWERS_ONLY).exits(0).says("lack or garble").json());
    assert_eq!(lab.batch_sizes(), [3, 1]);
    // The worst case of the garbled line is 200 tokens at 0.001 each, and all is at half the price.
    assert!((in_batches - (spent(lab.made_live(ANSWERS_ONLY)) + 0.2) / 2.0).abs() < 1e-9);
}

#[test]
fn a_batch_is_looked_for_as_long_as_the_list_may_lag_however_often_it_is_polled() {
    let lab = Lab::new(Request::usual, 2, 1);
    lab.project.edit("clinjudge.toml", "batch_search_s = 0.01", "");
    lab.batches.set_trap(Step::Create, 0, Trap::LoseTheReply);
    // The first listing only checks that the API is there.
    for passes in [1, 0, 0, 0] {
        lab.batches.set_trap(Step::List, passes, Trap::Answer(r#"{"data": [], "has_more": false}"#));
    }
    lab.project.json(ANSWERS_ONLY);
    assert_eq!(lab.batch_sizes(), [2]);
}
