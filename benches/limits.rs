//! Runs CMB-Clin under limits that the server enforces, and compares the time taken with the time that they demand.

mod harness;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use harness::Project;
use harness::server::{Request, Response, Server};

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);

struct Limit {
    name: &'static str,
    declared: &'static str,
    per_minute: f64,
    window: Duration,
    counts: fn(&Request) -> usize,
}

fn main() {
    let limits = [
        Limit {
            name: "600 requests in any minute",
            declared: "rpm = 600",
            per_minute: 600.0,
            window: MINUTE,
            counts: |_| 1,
        },
        Limit {
            name: "10 requests in any second",
            declared: "rpm = 600",
            per_minute: 600.0,
            window: SECOND,
            counts: |_| 1,
        },
        Limit {
            name: "1.5M tokens in any minute",
            declared: "tpm = 1500000",
            per_minute: 1.5e6,
            window: MINUTE,
            counts: Request::usual_tokens,
        },
        Limit {
            name: "5 requests in any second, undeclared",
            declared: "",
            per_minute: 300.0,
            window: SECOND,
            counts: |_| 1,
        },
        Limit {
            name: "300 requests in any minute, undeclared",
            declared: "",
            per_minute: 300.0,
            window: MINUTE,
            counts: |_| 1,
        },
    ];
    // The runs mostly wait, so they can share the machine.
    std::thread::scope(|scope| {
        for limit in limits {
            scope.spawn(move || measure(limit));
        }
    });
}

fn measure(limit: Limit) {
    let Limit { name, declared, per_minute, window, counts } = limit;
    let accepted: &Mutex<Vec<(Instant, usize)>> = Box::leak(Box::default());
    let allowed_in_a_window = per_minute * window.as_secs_f64() / 60.0;
    let server = Server::start(move |request| {
        let mut accepted = accepted.lock().unwrap();
        let recent: Vec<_> = accepted.iter().rev().take_while(|(at, _)| request.at - *at < window).collect();
        let used: usize = recent.iter().map(|(_, amount)| amount).sum();
        if (used + counts(request)) as f64 > allowed_in_a_window {
            let (oldest, _) = recent.last().unwrap();
            let wait = *oldest + window - request.at;
            return Response::error(429, "rate_limit_exceeded", "")
                .header("retry-after", &wait.as_secs_f64().ceil().to_string());
        }
        accepted.push((request.at, counts(request)));
        request.usual().after_ms(50)
    });
    let project = Project::empty();
    project.link("cases.json", "data/cmb-clin/cases.json");
    project.configure(&server, &format!("concurrency = 16\n{declared}"), "max_tokens = 1024");

    let start = Instant::now();
    project.json("run cmb-clin --data cases.json --model a --model b --model c --judge judge --json");
    let seconds = start.elapsed().as_secs_f64();
    let accepted = accepted.lock().unwrap();
    assert_eq!(accepted.len(), 1248);
    let refused = server.count() - accepted.len();
    let used: usize = accepted.iter().map(|(_, amount)| amount).sum();
    let demanded = used as f64 * 60.0 / per_minute;
    println!("{name}: {refused} 429s, {seconds:.1} s for {demanded:.1} s demanded, ratio {:.3}", seconds / demanded);
}
