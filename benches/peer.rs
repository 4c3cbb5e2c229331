//! The main job, side by side with EvalScope, and then at ten times its size.

mod harness;

use std::process::Command;

use harness::json::{list, text};
use harness::project::{shared, shared_json};
use harness::server::{Request, Response, Server};
use harness::{Cost, Project, median_cost};
use serde_json::{Value, json};

const JOB: &str = "run cmb-clin --data cases.json --model a --model b --model c --judge judge --json";
const CALLS: f64 = 1248.0;
const DEMANDED_SECONDS: f64 = CALLS * 0.05 / 16.0;

/// The answers have some 300 characters, and all differ. A reply has every field that the peer's client asks for.
fn model(request: &Request) -> Response {
    let content = if request.is_for_judge() {
        let completeness = 1 + request.hash().as_bytes()[0] % 5;
        json!({"fluency": 4, "relevance": 4, "completeness": completeness, "proficiency": 4}).to_string()
    } else {
        request.answer() + &"结合病史、查体和辅助检查，考虑上述诊断，建议进一步完善检查。".repeat(10)
    };
    let prompt_tokens = request.prompt_tokens();
    let reply = json!({
        "id": "x",
        "object": "chat.completion",
        "created": 0,
        "model": request.model(),
        "choices": [{"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 300, "total_tokens": prompt_tokens + 300},
    });
    Response::raw(200, &reply.to_string()).header("content-type", "application/json").after_ms(50)
}

fn show(name: &str, Cost { seconds, cpu_seconds, peak_mib }: Cost, calls: f64) {
    let per_thousand = 1000.0 * cpu_seconds / calls;
    let over_demand = seconds / (DEMANDED_SECONDS * calls / CALLS);
    println!(
        "{name}: {cpu_seconds:.3} CPU s ({per_thousand:.3} per 1,000 calls), \
         {seconds:.2} s ({over_demand:.3} times the demand), {peak_mib:.1} MiB"
    );
}

fn main() {
    let server = Server::start(model);
    let project = Project::empty();
    project.link("cases.json", "data/cmb-clin/cases.json");
    project.configure(&server, "concurrency = 16", "max_tokens = 1024");
    let ours = median_cost(&project, |round| project.command(&format!("{JOB} --out run{round} --cache cache{round}")));
    let cached =
        median_cost(&project, |round| project.command(&format!("{JOB} --out again{round} --cache cache{round}")));
    assert_eq!(server.count(), 3 * 1248);

    // EvalScope's own cache is its work folder, which a rerun is told to use.
    let script = std::fs::read_to_string(shared("peers/evalscope_clin.py")).unwrap();
    project.write("first.py", &script);
    project.write("again.py", script.replace("no_timestamp=True", "no_timestamp=True, use_cache=str(OUT / model)"));
    let evalscope = |script: &str, round: usize| {
        let mut command = Command::new(Project::python_path());
        command
            .args([script, "cases.json", &format!("{}/v1", server.address), &format!("peer{round}")])
            .env("no_proxy", "127.0.0.1");
        command
    };
    let peer = median_cost(&project, |round| evalscope("first.py", round));
    assert_eq!(server.count(), 6 * 1248);
    let peer_cached = median_cost(&project, |round| evalscope("again.py", round));
    assert_eq!(server.count(), 6 * 1248);
    for (name, cost) in
        [("clinjudge", ours), ("EvalScope", peer), ("clinjudge, cached", cached), ("EvalScope, cached", peer_cached)]
    {
        show(name, cost, CALLS);
    }
    let ratios = [
        peer.cpu_seconds / ours.cpu_seconds,
        peer.peak_mib / ours.peak_mib,
        peer_cached.cpu_seconds / cached.cpu_seconds,
    ];
    println!("EvalScope over clinjudge in CPU, memory and cached CPU: {ratios:.1?}");

    let cases = shared_json("data/cmb-clin/cases.json");
    let copy = |(id, case): (usize, &Value)| {
        let description = format!("{id}\n{}", text(&case["description"]));
        json!({"id": id, "description": description, "QA_pairs": case["QA_pairs"]})
    };
    let copies: Value = (0..740).zip(list(&cases).iter().cycle()).map(copy).collect();
    project.write("ten.json", copies.to_string());
    let tenfold = harness::cost(&project, project.command(&JOB.replace("cases.json", "ten.json")));
    assert_eq!(server.count(), (6 + 10) * 1248);
    show("ten times the job", tenfold, 10.0 * CALLS);
}
