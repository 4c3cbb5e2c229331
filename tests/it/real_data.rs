//! The clinical job on publishers' data, which cannot be part of this repository.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::resuming::run_with_kills;
use crate::support::project::{Project, assert_close, json_lines, scores, shared, shared_json};
use crate::support::server::{Request, Server};

const JOB: &str = "run cmb-clin --data cases.json --model a --model b --model c --judge judge --json";

fn cmb_clin(server: &Server) -> Project {
    let project = Project::empty();
    project.link("cases.json", "data/cmb-clin/cases.json");
    project.configure(server, "concurrency = 16", "");
    project
}

fn rubric(dimensions: impl Iterator<Item = impl std::fmt::Display>) -> String {
    format!(
        "name = 'r'\n{}",
        dimensions.map(|name| format!("[[dimensions]]\nname = '{name}'\nmin = 1\nmax = 5\n")).collect::<String>()
    )
}

#[test]
#[ignore = "needs ../shared/data"]
fn all_of_cmb_clin_takes_1248_calls_and_a_rerun_takes_none() {
    let server = Server::start(Request::usual);
    let project = cmb_clin(&server);
    let summary = project.json(&format!("{JOB} --out first"));
    assert_eq!(server.count(), 1248);
    assert!(summary["results"].as_array().unwrap().iter().all(|result| result["counts"]["scored"] == 208));

    let (requests, cases) = (server.requests(), shared_json("data/cmb-clin/cases.json"));
    let mut turns = HashSet::new();
    for request in requests.iter().filter(|request| !request.is_for_judge()) {
        let messages = request.messages();
        let text = |value: &Value| value.as_str().unwrap().trim().to_owned();
        let case =
            cases.as_array().unwrap().iter().find(|case| messages[0].contains(&text(&case["description"]))).unwrap();
        assert!(!request.text().contains(&text(&case["title"])));
        for (at, message) in messages.iter().enumerate() {
            let mut earlier = request.clone();
            earlier.body["messages"].as_array_mut().unwrap().truncate(at);
            let expected = if at % 2 == 0 { text(&case["QA_pairs"][at / 2]["question"]) } else { earlier.answer() };
            assert!(message.ends_with(&expected));
        }
        turns.insert((request.model(), text(&case["id"]), messages.len()));
    }
    assert_eq!(turns.len(), 624);

    assert_eq!(scores(&project.json(&format!("{JOB} --out second"))), scores(&summary));
    assert_eq!(server.count(), 1248);
    project.write("r.toml", rubric(["fluency"].iter()));
    project.json(&format!("{JOB} --rubric r.toml"));
    assert_eq!(server.count(), 1248 + 624);
    assert!(server.requests()[1248..].iter().all(Request::is_for_judge));
}

#[test]
#[ignore = "needs ../shared/data"]
fn cmb_clin_survives_five_kills() {
    let server = Server::start(|request| request.usual().after_ms(20));
    let project = cmb_clin(&server);
    let unbroken = project.json(&format!("{JOB} --no-cache --out unbroken"));
    let (resumed, repeated) = run_with_kills(&project, &server, JOB, 1248);
    println!("{repeated} calls were repeated");
    assert_eq!(scores(&resumed), scores(&unbroken));
    assert!(repeated <= 5 * 16);
}

#[test]
#[ignore = "needs ../shared/data"]
fn replayed_verdicts_give_the_24_cells_published_for_disc_medllm() {
    let rows = json_lines(&shared("data/judge-replies/disc-medllm.jsonl"));
    let server = Server::start(move |request| {
        let text = request.text();
        let is_shown = |message: &Value| text.contains(message["content"].as_str().unwrap().trim());
        let row = rows.iter().find(|row| row["messages"].as_array().unwrap().iter().all(is_shown)).unwrap();
        request.say(row["judge_reply"].as_str().unwrap())
    });
    let project = cmb_clin(&server);
    project.link("logs.jsonl", "data/judge-replies/disc-medllm.jsonl");
    project.write("r.toml", rubric(["Proactivity", "Accuracy", "Helpfulness", "Linguistic Quality"].iter()));
    let summary = project.json("grade dialogue --data logs.jsonl --rubric r.toml --judge judge --json");

    let published = shared_json("data/judge-replies/disc-medllm-published.json");
    let mut cells = 0;
    for result in summary["results"].as_array().unwrap() {
        for (dimension, mean) in published[result["model"].as_str().unwrap()].as_object().unwrap() {
            assert_close(&result["metrics"][dimension]["value"], mean.as_f64().unwrap(), 0.005);
            cells += 1;
        }
    }
    assert_eq!((cells, server.count()), (24, 438));
}

#[test]
#[ignore = "needs ../shared/data"]
fn no_mentalalign_verdict_is_misread() {
    let rows = json_lines(&shared("data/judge-replies/mentalalign.jsonl"));
    let replies = rows.clone();
    let server = Server::start(move |request| {
        let number: usize = request.text().split('§').nth(1).unwrap().parse().unwrap();
        request.say(replies[number]["reply"].as_str().unwrap())
    });
    let project = cmb_clin(&server);
    project.write("r.toml", rubric(rows[0]["expected"].as_object().unwrap().keys()));
    let dialogue = |number| json!({"messages": [{"role": "user", "content": "?"}, {"role": "assistant", "content": format!("§{number}§")}]});
    project.write_lines("logs.jsonl", (0..rows.len()).map(dialogue));
    let summary = project.json("grade dialogue --data logs.jsonl --rubric r.toml --judge judge --out run --json");
    println!("{}", summary["results"][0]["counts"]);

    let read = project.column("scores");
    assert_eq!(read.len(), 311);
    for (row, scores) in rows.iter().zip(read) {
        assert!(
            scores == row["expected"] || (scores.is_null() && row["irregular"] == true),
            "{row} was read as {scores}"
        );
    }
}
