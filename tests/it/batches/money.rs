//! The batch rate in `--dry-run`, `--budget` and the summary.

use super::server::{Step, Trap};
use super::{BATCH, Lab};
use crate::support::json::number;
use crate::support::project::{RUN, assert_close};
use crate::support::server::Request;

const PRICED: &str = "max_tokens = 200\nprice_input = 1000\nprice_output = 2000";

/// What the provider bills at those prices, with lines at half of them.
fn bill(lab: &Lab) -> f64 {
    let price = |request: &Request| {
        request.prompt_tokens() as f64 * 0.001 + request.usual_text().chars().count() as f64 * 0.002
    };
    let provider = lab.batches.provider();
    provider.billed.iter().map(price).sum::<f64>() / 2.0 + provider.live_calls.iter().map(price).sum::<f64>()
}

#[test]
fn a_dry_run_asks_nothing_and_prices_at_the_providers_rate_or_the_configs() {
    let lab = Lab::new(Request::usual, 5, 2);
    for (endpoint, rate) in [("", 0.5), ("provider = 'moonshot'", 0.6), ("batch_rate = 0.8", 0.8)] {
        lab.configure(endpoint, PRICED);
        let [live, batched] = [RUN, BATCH].map(|command| lab.project.json(&format!("{command} --dry-run")));
        for cost in ["cost", "cost_at_max_tokens"] {
            assert_close(&batched[cost], rate * number(&live[cost]), 1e-9);
        }
        assert_eq!(batched["calls"]["batched"], 20);
    }
    let in_words = lab.project.run(&BATCH.replace("--json", "--dry-run")).exits(0).stdout;
    assert!(in_words.contains("Time: up to the provider"), "{in_words}");
    assert!(lab.batches.visits().is_empty());
}

#[test]
fn the_budget_holds_with_a_batch_in_flight_and_the_summary_is_the_bill() {
    let lab = Lab::new(Request::usual, 20, 1);
    lab.configure("", PRICED);
    let within = |budget: f64| format!("{BATCH} --budget {budget}");
    lab.kill_at(&within(10.0), Step::Poll, 2, Trap::HangBefore);
    for budget in [10.0, 10.0, 14.0] {
        let summary = lab.project.run(&within(budget)).exits(3).says("budget").json();
        assert!(bill(&lab) <= budget, "{} of {budget}", bill(&lab));
        assert_close(&summary["calls"]["spent"], bill(&lab), 1e-9);
    }
    lab.project.json(&within(1000.0));
    lab.assert_paid_once_for(40);

    // A reply from the cache counts at what it first cost.
    let summary = lab.project.json(&RUN.replace("--out run", "--out other"));
    let usage = &summary["results"][0]["usage"];
    assert_close(&usage["judge"]["cost"], bill(&lab) - number(&usage["candidate"]["cost"]), 1e-9);
}

#[test]
fn a_batch_that_is_never_collected_counts_at_its_worst_case() {
    let lab = Lab::new(Request::usual, 4, 1);
    // At half the price, the worst case of a line is 1.
    lab.configure("", "max_tokens = 200\nprice_input = 0\nprice_output = 10000");
    let command = "run cmb-clin --data cases.json --model a --judge lexical --out run --json --batch --budget 4.5";
    lab.kill_at(command, Step::Poll, 0, Trap::HangBefore);
    std::fs::remove_dir_all(lab.project.path("run/open-batches")).unwrap();
    let summary = lab.project.run(command).exits(3).says("budget").json();
    assert_close(&summary["calls"]["at_risk"], 4.0, 1e-9);
    assert_eq!(lab.batch_sizes(), [4]);
}

#[test]
fn a_tight_budget_cuts_one_wave_and_then_names_the_sum_that_would_do() {
    let lab = Lab::new(Request::usual, 30, 1);
    // At half the price, the worst case of a line is 1.
    lab.configure("", "max_tokens = 200\nprice_input = 0\nprice_output = 10000");
    let command = "run cmb-clin --data cases.json --model a --judge lexical --out run --batch --budget";
    lab.project.run(&format!("{command} 5.5")).exits(3).says("--budget of 30.00 would cover all").says("calls (25)");
    assert_eq!(lab.batch_sizes(), [5]);

    lab.kill_at(&format!("{command} 31"), Step::Poll, 0, Trap::HangBefore);
    lab.project.run(&format!("{command} 0.01")).exits(0).says("past the budget of 0.01");
    assert_eq!(lab.batch_sizes(), [5, 25]);
}
