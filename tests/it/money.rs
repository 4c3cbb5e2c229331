//! `--dry-run`, `--budget` and the costs in a summary.

use serde_json::{Value, json};

use crate::support::json::{find, list, number};
use crate::support::project::{Project, RUN, assert_close};
use crate::support::server::{Request, Server};

const PRICED: &str = "max_tokens = 200\nprice_input = 1000\nprice_output = 2000";

fn price(prompt_tokens: f64, completion_tokens: f64) -> f64 {
    prompt_tokens * 0.001 + completion_tokens * 0.002
}

/// What the server would bill at those prices.
fn bill(server: &Server) -> f64 {
    let cost = |request: &Request| price(request.prompt_tokens() as f64, request.usual_text().chars().count() as f64);
    server.requests().iter().map(cost).sum()
}

/// A run goes on while the dearest call still fits, and here that is a verdict for under 6.
#[track_caller]
fn assert_nearly_used_up(budget: f64, server: &Server) {
    assert!((budget - 6.0..=budget).contains(&bill(server)), "{} of {budget}", bill(server));
}

#[test]
fn a_dry_run_calls_nothing_needs_no_key_and_is_net_of_the_cache() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 10, 3);
    project.configure(&server, "rpm = 30\napi_key_env = 'CLINJUDGE_UNSET_KEY'", PRICED);
    let forecast = project.json(&format!("{RUN} --dry-run"));
    assert_eq!(server.count(), 0);
    assert!(!project.path("run").exists());
    assert_eq!(forecast["calls"]["planned"], 60);
    assert_close(&forecast["seconds_under_limits"], 120.0, 6.0);
    // An answer is assumed to be longer than `max_tokens` allows here.
    assert_eq!(find(&forecast["models"], "model", "a")["completion_tokens"], 30 * 200);
    let cost = |model: &Value| price(number(&model["prompt_tokens"]), number(&model["completion_tokens"]));
    assert_close(&forecast["cost"], list(&forecast["models"]).iter().map(cost).sum(), 1e-9);

    project.configure(&server, "", PRICED);
    project.json(&RUN.replace("--out run", "--limit 4"));
    let forecast = project.json(&format!("{RUN} --dry-run"));
    assert_eq!(forecast["calls"]["planned"], 36);
    assert_eq!(forecast["calls"]["cached"], 24);
    assert_eq!(project.json(RUN)["calls"]["sent"], 36);
}

#[test]
fn a_budget_is_never_passed_across_starts_and_can_be_raised() {
    let server = Server::start(|request| request.usual().after_ms(5));
    let project = Project::new(&server, 30, 2);
    project.configure(&server, "", PRICED);
    for budget in [40.0, 40.0, 90.0] {
        let summary = project.run(&format!("{RUN} --budget {budget}")).exits(3).says("budget").json();
        assert_nearly_used_up(budget, &server);
        assert_close(&summary["calls"]["spent"], bill(&server), 1e-9);
    }
    project.json(&format!("{RUN} --budget 1000"));
    assert_eq!(server.count(), 120);
}

#[test]
fn a_budget_that_could_not_be_kept_is_refused() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.run(&format!("{RUN} --budget 5")).exits(2).says("price_input");
    project.configure(&server, "", "price_input = 1\nprice_output = 1");
    project.run(&format!("{RUN} --budget 5")).exits(2).says("max_tokens");
    assert_eq!(server.count(), 0);
}

#[test]
fn attempts_that_failed_and_were_billed_count_in_every_later_start() {
    let failing =
        |request: &Request| request.finish(json!({"content": request.usual_text()}), "insufficient_system_resource");
    let server = Server::start(move |request| if request.number % 2 == 0 { failing(request) } else { request.usual() });
    let project = Project::new(&server, 10, 1);
    project.configure(&server, "", PRICED);
    for _ in 0..3 {
        let summary = project.run(&format!("{RUN} --budget 12")).exits(3).json();
        assert_nearly_used_up(12.0, &server);
        assert_close(&summary["calls"]["spent"], bill(&server), 1e-9);
    }
}
