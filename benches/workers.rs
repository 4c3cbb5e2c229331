//! One worker against four where each one's concurrency is the limit, and the most that the queue carries.

mod harness;

use harness::server::Server;
use harness::valkey::Valkey;
use harness::{Project, cost};

#[derive(Clone, Copy)]
struct Load {
    /// Without workers the run makes its own calls.
    workers: usize,
    concurrency: usize,
    delay_ms: u64,
    cases: usize,
}

/// Prints the figures of one run, and returns its seconds.
fn measure(Load { workers, concurrency, delay_ms, cases }: Load) -> f64 {
    let server = Server::start(move |request| request.usual().after_ms(delay_ms)).forgetful();
    let valkey = Valkey::start("");
    let project = Project::new(&server, cases, 2);
    project.configure(&server, &format!("concurrency = {concurrency}"), "");
    let _workers: Vec<_> = (0..workers).map(|_| valkey.worker(&project, "")).collect();
    let queue = if workers > 0 { format!("--queue {}", valkey.url) } else { String::new() };
    let command = project.command(&format!("run cmb-clin --data cases.json --model a --judge judge {queue}"));
    let cost = cost(&project, command);

    let info: String = valkey.ask(&["INFO"]);
    let figure = |name: &str| -> f64 {
        let value = info.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        value.trim().parse().unwrap()
    };
    let calls = server.count() as f64;
    let queue_cpu_seconds = figure("used_cpu_sys:") + figure("used_cpu_user:");
    println!(
        "{workers} workers of {concurrency}, {delay_ms} ms a call: {:.0} calls a second; \
         calls per CPU second: the run {:.0}, the queue {:.0}; the queue's peak {:.1} MiB",
        calls / cost.seconds,
        calls / cost.cpu_seconds,
        calls / queue_cpu_seconds,
        figure("used_memory_peak:") / f64::from(1 << 20)
    );
    cost.seconds
}

fn main() {
    let one_worker = Load { workers: 1, concurrency: 4, delay_ms: 100, cases: 300 };
    let seconds_with_one = measure(one_worker);
    let seconds_with_four = measure(Load { workers: 4, ..one_worker });
    println!("four workers are {:.2} times as fast as one", seconds_with_one / seconds_with_four);
    measure(Load { workers: 2, concurrency: 64, delay_ms: 0, cases: 5000 });
    measure(Load { workers: 0, concurrency: 128, delay_ms: 0, cases: 5000 });
}
