//! The clinical job on publishers' data, which cannot be part of this repository.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::resuming::run_with_kills;
use crate::support::json::{keys, list, metric, number, object, text};
use crate::support::project::{Project, assert_close, json_lines, scores, shared, shared_json};
use crate::support::server::{Request, Server};

const JOB: &str = "run cmb-clin --data cases.json --model a --model b --model c --judge judge --json";

fn cmb_clin(server: &Server) -> Project {
    let project = Project::empty();
    project.link("cases.json", "data/cmb-clin/cases.json");
    project.configure(server, "concurrency = 16", "");
    project
}

fn rubric<'a>(dimensions: impl IntoIterator<Item = &'a str>) -> String {
    let mut rubric = "name = 'r'\n".to_owned();
    for name in dimensions {
        rubric += &format!("[[dimensions]]\nname = '{name}'\nmin = 1\nmax = 5\n");
    }
    rubric
}

/// The questions of the case alternate with the model's own answers, and the title is never shown.
fn assert_follows_the_case(request: &Request, case: &Value) {
    assert!(!request.text().contains(text(&case["title"]).trim()), "case {}", case["id"]);
    for (position, message) in request.messages().into_iter().enumerate() {
        let expected = if position.is_multiple_of(2) {
            text(&case["QA_pairs"][position / 2]["question"]).trim().to_owned()
        } else {
            let mut earlier_request = request.clone();
            earlier_request.body["messages"].as_array_mut().unwrap().truncate(position);
            earlier_request.answer()
        };
        assert!(message.ends_with(&expected), "case {}, message {position}", case["id"]);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn all_of_cmb_clin_takes_1248_calls_and_a_rerun_takes_none() {
    let server = Server::start(Request::usual);
    let project = cmb_clin(&server);
    let summary = project.json(&format!("{JOB} --out first"));
    assert_eq!(server.count(), 1248);
    let scored: Vec<&Value> = list(&summary["results"]).iter().map(|result| &result["counts"]["scored"]).collect();
    assert_eq!(scored, [208; 3]);
    // The models have equally many turns, so the mean of their means is that of all verdicts.
    let fluencies = list(&summary["results"]).iter().map(|result| metric(result, "fluency"));
    assert_close(&json!(fluencies.sum::<f64>() / 3.0), server.mean_usual_fluency(), 1e-12);

    let cases = shared_json("data/cmb-clin/cases.json");
    let mut turns = HashSet::new();
    for request in server.requests_to_candidates() {
        let messages = request.messages();
        let case = list(&cases).iter().find(|case| messages[0].contains(text(&case["description"]).trim())).unwrap();
        assert_follows_the_case(&request, case);
        turns.insert((request.model().to_owned(), text(&case["id"]), messages.len()));
    }
    assert_eq!(turns.len(), 624);

    assert_eq!(scores(&project.json(&format!("{JOB} --out second"))), scores(&summary));
    assert_eq!(server.count(), 1248);
    project.write("r.toml", rubric(["fluency"]));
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
    let killed = run_with_kills(&project, &server, JOB, 1248);
    println!("{} calls were repeated", killed.repeated_calls);
    assert_eq!(scores(&killed.summary), scores(&unbroken));
    assert!(killed.repeated_calls <= 5 * 16);
}

#[test]
#[ignore = "needs ../shared/data"]
fn replayed_verdicts_give_the_24_cells_published_for_disc_medllm() {
    let rows = json_lines(&shared("data/judge-replies/disc-medllm.jsonl"));
    let server = Server::start(move |request| {
        let prompt = request.text();
        let is_shown = |message: &Value| prompt.contains(text(&message["content"]).trim());
        let row = rows.iter().find(|row| list(&row["messages"]).iter().all(is_shown)).unwrap();
        request.say(text(&row["judge_reply"]))
    });
    let project = cmb_clin(&server);
    project.link("logs.jsonl", "data/judge-replies/disc-medllm.jsonl");
    project.write("r.toml", rubric(["Proactivity", "Accuracy", "Helpfulness", "Linguistic Quality"]));
    let summary = project.json("grade dialogue --data logs.jsonl --rubric r.toml --judge judge --json");

    let published = shared_json("data/judge-replies/disc-medllm-published.json");
    let mut cells = 0;
    for result in list(&summary["results"]) {
        for (dimension, mean) in object(&published[text(&result["model"])]) {
            assert_close(&result["metrics"][dimension]["value"], number(mean), 0.005);
            cells += 1;
        }
    }
    assert_eq!(cells, 24);
    assert_eq!(server.count(), 438);
}

#[test]
#[ignore = "needs ../shared/data"]
fn no_mentalalign_verdict_is_misread() {
    let rows = json_lines(&shared("data/judge-replies/mentalalign.jsonl"));
    let replies = rows.clone();
    let server = Server::start(move |request| {
        let position: usize = request.text().split('§').nth(1).unwrap().parse().unwrap();
        request.say(text(&replies[position]["reply"]))
    });
    let project = cmb_clin(&server);
    project.write("r.toml", rubric(keys(&rows[0]["expected"])));
    let dialogue = |position: usize| {
        let answer = format!("§{position}§");
        json!({"messages": [{"role": "user", "content": "?"}, {"role": "assistant", "content": answer}]})
    };
    project.write_lines("logs.jsonl", (0..rows.len()).map(dialogue));
    project.json("grade dialogue --data logs.jsonl --rubric r.toml --judge judge --out run --json");

    let items = project.lines("run/items.jsonl");
    assert_eq!(rows.len(), 311);
    assert_eq!(items.len(), 311);
    let mut refused = 0;
    for (row, item) in rows.iter().zip(&items) {
        if item["status"] == "scored" {
            assert_eq!(object(&item["scores"]), object(&row["expected"]), "{row}");
        } else {
            assert_eq!(item["status"], "judge_failed");
            assert_eq!(row["irregular"], true, "{row} was refused");
            refused += 1;
        }
    }
    // Of the 11 irregular replies, one has no scores, two never close their JSON, and three have bare quotes in it.
    assert!(refused <= 1 + 2 + 3, "{refused} replies were refused");
}
