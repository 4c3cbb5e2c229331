//! Grades 100,000 logged dialogues with and without masking, and gives the CPU, memory and disk that each takes.

mod harness;

use std::path::Path;

use harness::json::{list, text};
use harness::project::{json_lines, shared};
use harness::server::{Request, Server};
use harness::{Cost, Project, cost};
use serde_json::{Value, json};
use walkdir::WalkDir;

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

/// The size of a file, or of all the files under a folder.
fn megabytes_in(path: &Path) -> f64 {
    let sizes = WalkDir::new(path).into_iter().map(|entry| entry.unwrap().metadata().unwrap());
    sizes.filter(|metadata| metadata.is_file()).map(|file| file.len() as f64 / 1e6).sum()
}

fn main() {
    let server = Server::start(Request::usual).forgetful();
    let project = Project::empty();
    project.write_lines("chats.jsonl", dialogues());
    println!("the dialogues take {:.0} MB", megabytes_in(&project.path("chats.jsonl")));
    project.configure(&server, "concurrency = 64", "");
    let [plain, masked] = [("plain", ""), ("masked", "--mask-identifiers")].map(|(name, flag)| {
        let grade =
            format!("grade dialogue --data chats.jsonl --judge judge --out {name}/run --cache {name}/cache {flag}");
        let Cost { seconds, cpu_seconds, peak_mib } = cost(&project, project.command(&grade));
        let folder = megabytes_in(&project.path(&format!("{name}/run")));
        let journal = megabytes_in(&project.path(&format!("{name}/run/journal.jsonl")));
        println!(
            "{name}: {cpu_seconds:.1} s of CPU, {seconds:.1} s, a peak of {peak_mib:.0} MiB, \
             a run folder of {folder:.0} MB with a journal of {journal:.0} MB, {} calls so far",
            server.count()
        );
        std::fs::remove_dir_all(project.path(name)).unwrap();
        cpu_seconds
    });
    let added = masked / plain - 1.0;
    println!("masking adds {:.0}% to the CPU; the limit is {:.0}%", 100.0 * added, 100.0 * MOST_ADDED);
}
