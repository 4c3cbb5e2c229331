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
fn a_result_that_the_provider_garbled_is_asked_again_and_counts_against_the_budget() {
    let lab = Lab::new(Request::usual, 3, 1);
    lab.configure("", "max_tokens = 200\nprice_input = 0\nprice_output = 1000");
    lab.kill_at(ANSWERS_ONLY, Step::Download, 0, Trap::HangBefore);
    lab.batches.provider().files[1].content.insert(0, '#');
    // A line's worst case is 0.1 at half the price, so the lost one leaves no room for another.
    let tight = format!("{ANSWERS_ONLY} --budget 0.19");
    lab.project.run(&tight).exits(3).says("lack or garble").says("the next wave's calls (1)");
    lab.project.json(ANSWERS_ONLY);
    assert_eq!(lab.batch_sizes(), [3, 1]);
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
