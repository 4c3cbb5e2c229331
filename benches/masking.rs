//! Grades 100,000 logged dialogues with and without masking, and compares the CPU that the two take.

mod harness;

use harness::json::{list, text};
use harness::project::{json_lines, shared};
use harness::server::{Request, Server};
use harness::{Cost, Project, cost};
use serde_json::{Value, json};

const DIALOGUES: usize = 100_000;
const MOST_ADDED: f64 = 0.5;

/// Each opens with a paragraph that holds seven identifiers or so, and has one of CMB-Clin's references as its answer.
fn dialogues() -> Vec<Value> {
    let paragraphs = json_lines(&shared("data/pii-zh/multipriv.jsonl"));
    let cases = harness::project::shared_json("data/cmb-clin/cases.json");
    let pairs: Vec<&Value> = list(&cases).iter().flat_map(|case| list(&case["QA_pairs"])).collect();
    let dialogue = |id: usize| {
        let pair = pairs[id % pairs.len()];
        // The number makes every request differ, masked or not, so that none shares another's call.
        let question =
            format!("第{id}问。{}{}", text(&paragraphs[id % paragraphs.len()]["text"]), text(&pair["question"]));
        let messages = json!([{"role": "user", "content": question}, {"role": "assistant", "content": pair["answer"]}]);
        json!({"id": id, "messages": messages, "reference": pairs[(id + 1) % pairs.len()]["answer"]})
    };
    (0..DIALOGUES).map(dialogue).collect()
}

fn main() {
    let server = Server::start(Request::usual).forgetful();
    let project = Project::empty();
    project.write_lines("chats.jsonl", dialogues());
    project.configure(&server, "concurrency = 64", "");
    let [plain, masked] = [("plain", ""), ("masked", "--mask-identifiers")].map(|(name, flag)| {
        let grade =
            format!("grade dialogue --data chats.jsonl --judge judge --out {name}/run --cache {name}/cache {flag}");
        let Cost { seconds, cpu_seconds, peak_mib } = cost(&project, project.command(&grade));
        println!(
            "{name}: {cpu_seconds:.1} s of CPU, {seconds:.1} s, {peak_mib:.0} MiB, {} calls so far",
            server.count()
        );
        std::fs::remove_dir_all(project.path(name)).unwrap();
        cpu_seconds
    });
    let added = masked / plain - 1.0;
    println!("masking adds {:.0}% to the CPU; the limit is {:.0}%", 100.0 * added, 100.0 * MOST_ADDED);
}
