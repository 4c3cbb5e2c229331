//! One worker against four where each one's concurrency is the limit, and the most that the queue carries.

mod harness;

use harness::server::Server;
use harness::valkey::Valkey;
use harness::{Project, cost};

fn run(workers: usize, concurrency: usize, delay_ms: u64, cases: usize) -> f64 {
    let (server, valkey) =
        (Server::start(move |request| request.usual().after_ms(delay_ms)).forgetful(), Valkey::start(""));
    let project = Project::new(&server, cases, 2);
    project.configure(&server, &format!("concurrency = {concurrency}"), "");
    let _workers: Vec<_> = (0..workers).map(|_| valkey.worker(&project, "")).collect();
    let queue = if workers > 0 { format!("--queue {}", valkey.url) } else { String::new() };
    let cost =
        cost(&project, project.command(&format!("run cmb-clin --data cases.json --model a --judge judge {queue}")));
    let info: String = valkey.ask(&["INFO"]);
    let field = |name: &str| info.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<f64>().ok()).unwrap();
    let (calls, server_cpu) = (server.count() as f64, field("used_cpu_sys:") + field("used_cpu_user:"));
    println!(
        "{workers} workers of {concurrency}, {delay_ms} ms a call: {:.0} calls a second; calls per CPU second: the run {:.0}, the queue {:.0}; the queue's peak {:.1} MiB",
        calls / cost.seconds,
        calls / cost.cpu_seconds,
        calls / server_cpu,
        field("used_memory_peak:") / f64::from(1 << 20)
    );
    cost.seconds
}

fn main() {
    println!("four workers are {:.2} times as fast as one", run(1, 4, 100, 300) / run(4, 4, 100, 300));
    run(2, 64, 0, 5000);
    run(0, 128, 0, 5000);
}
