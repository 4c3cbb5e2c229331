//! Cached grades against `/healthz` under wrk, and the server's memory under a stream of new dialogues.

mod harness;

use std::process::Command;

use harness::Project;
use harness::server::{Request, Server};
use harness::service::{Service, TOKEN};
use serde_json::{Value, json};

const CLIENTS: usize = 200;
const DIALOGUES_PER_CLIENT: usize = 50;

fn dialogue(number: usize) -> Value {
    json!({
        "judge": "judge",
        "reference": "参考。".repeat(50),
        "messages": [
            {"role": "user", "content": "病情。".repeat(100)},
            {"role": "assistant", "content": format!("{number}{}", "回答。".repeat(100))},
        ],
    })
}

fn grade_new_dialogues(service: &Service, first: usize) {
    for number in first..first + DIALOGUES_PER_CLIENT {
        service.post("/v1/grade", &dialogue(number)).is(200);
    }
}

fn rate(project: &Project, url: &str, script: &[&str]) -> f64 {
    let output = Command::new("wrk")
        .args(["-t1", &format!("-c{CLIENTS}"), "-d5s"])
        .args(script)
        .arg(url)
        .current_dir(project.path(""))
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(!text.contains("Non-2xx"), "{text}");
    text.split("Requests/sec:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

fn main() {
    let server = Server::start(Request::usual).forgetful();
    let project = Project::new(&server, 0, 0);
    let service = Service::start(&project, "");
    service.post("/v1/grade", &dialogue(0)).is(200);
    project.write(
        "post.lua",
        format!("wrk.method = 'POST'\nwrk.headers['Authorization'] = 'Bearer {TOKEN}'\nwrk.body = [[{}]]", dialogue(0)),
    );
    let health = rate(&project, &format!("{}/healthz", service.address), &[]);
    let cached = rate(&project, &format!("{}/v1/grade", service.address), &["-s", "post.lua"]);
    println!(
        "/healthz {health:.0} a second, cached grades {cached:.0} a second, ratio {:.2}; {} call",
        cached / health,
        server.count()
    );

    for wave in 0..8 {
        std::thread::scope(|scope| {
            for client in 0..CLIENTS {
                let service = &service;
                let first = 1 + DIALOGUES_PER_CLIENT * (wave * CLIENTS + client);
                scope.spawn(move || grade_new_dialogues(service, first));
            }
        });
        let status = std::fs::read_to_string(format!("/proc/{}/status", service.process.0.id())).unwrap();
        println!(
            "after {} new dialogues: {}",
            server.count() - 1,
            status.lines().find(|line| line.starts_with("VmRSS")).unwrap()
        );
    }
}
