//! Limits as a server sees them. The limiter's own tests cover whole minutes, on a simulated clock.

use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Response, Server};

#[test]
fn candidates_judges_and_retries_share_the_request_limit() {
    let server =
        Server::start(|request| if request.number % 10 == 5 { Response::error(500, "", "") } else { request.usual() });
    let project = Project::new(&server, 10, 2);
    project.configure(&server, "rpm = 1200", "");
    project.json(RUN);
    // Load can only delay a request, so none may come earlier than its place in the pace allows.
    let requests = server.requests();
    assert_eq!(requests.len(), 44);
    assert!((requests[43].at - requests[0].at).as_secs_f64() >= 40.0 * 0.05);
}

#[test]
fn the_token_limit_counts_real_usage_or_max_tokens_as_configured() {
    for (setting, reply_tokens) in [("", 0), ("charges_max_tokens = true", 3000)] {
        let server = Server::start(Request::usual);
        let project = Project::new(&server, 12, 1);
        project.configure(&server, &format!("tpm = 1800000\n{setting}"), "max_tokens = 3000");
        project.json(RUN);
        let requests = server.requests();
        assert_eq!(requests.len(), 24);
        let tokens: usize = requests[..20].iter().map(|request| request.prompt_tokens() + reply_tokens).sum();
        assert!((requests[23].at - requests[0].at).as_secs_f64() >= tokens as f64 / 30_000.0);
    }
}

#[test]
fn a_large_run_keeps_to_its_concurrency_and_completes() {
    let server = Server::start(|request| request.usual().after_ms(if request.number < 100 { 50 } else { 0 }));
    let project = Project::new(&server, 30_000, 1);
    let summary = project.json("run cmb-clin --data cases.json --model a --judge lexical --no-cache --json");
    assert_eq!(summary["results"][0]["counts"]["scored"], 30_000);
    assert_eq!(server.most_in_flight(), 8);
}
