//! `--dry-run`, `--budget` and the costs in a summary.

use crate::support::project::{Project, RUN, assert_close};
use crate::support::server::{Request, Server};

const PRICED: &str = "max_tokens = 200\nprice_input = 1000\nprice_output = 2000";

/// What the server would bill at those prices.
fn bill(server: &Server) -> f64 {
    let cost = |it: &Request| it.prompt_tokens() as f64 * 0.001 + it.usual_text().chars().count() as f64 * 0.002;
    server.requests().iter().map(cost).sum()
}

#[test]
fn a_dry_run_calls_nothing_needs_no_key_and_is_net_of_the_cache() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 10, 3);
    project.configure(&server, "rpm = 30\napi_key_env = 'CLINJUDGE_UNSET_KEY'", PRICED);
    let forecast = project.json(&format!("{RUN} --dry-run"));
    assert_eq!((server.count(), project.path("run").exists()), (0, false));
    assert_eq!(forecast["calls"]["planned"], 60);
    assert_close(&forecast["seconds_under_limits"], 120.0, 6.0);
    assert!(forecast["cost"].as_f64() > Some(0.0));

    project.configure(&server, "", PRICED);
    project.json(&RUN.replace("--out run", "--limit 4"));
    let forecast = project.json(&format!("{RUN} --dry-run"));
    assert_eq!([&forecast["calls"]["planned"], &forecast["calls"]["cached"]], [36, 24]);
    assert_eq!(project.json(RUN)["calls"]["sent"], 36);
}

#[test]
fn a_budget_is_never_passed_across_starts_and_can_be_raised() {
    let server = Server::start(|request| request.usual().after_ms(5));
    let project = Project::new(&server, 30, 2);
    project.configure(&server, "", PRICED);
    for budget in [40.0, 40.0, 90.0] {
        let summary = project.run(&format!("{RUN} --budget {budget}")).exits(3).says("budget").json();
        // The most that one verdict could cost here is under 6.
        assert!((budget - 6.0..=budget).contains(&bill(&server)), "{} of {budget}", bill(&server));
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
    let failing = |request: &Request| {
        request.finish(serde_json::json!({"content": request.usual_text()}), "insufficient_system_resource")
    };
    let server = Server::start(move |request| if request.number % 2 == 0 { failing(request) } else { request.usual() });
    let project = Project::new(&server, 10, 1);
    project.configure(&server, "", PRICED);
    for _ in 0..3 {
        let summary = project.run(&format!("{RUN} --budget 12")).exits(3).json();
        assert!(bill(&server) <= 12.0);
        assert_close(&summary["calls"]["spent"], bill(&server), 1e-9);
    }
}
