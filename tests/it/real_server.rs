//! The wire, against a real llama-server with SmolLM2-135M. The model is far too small to say anything about medicine.

use serde_json::{Value, json};

use crate::support::json::{assert_lacks, list, object, text};
use crate::support::project::{Project, shared_json};

/// `.ci/run` starts the server, with a context of 4,096 tokens.
pub fn llama_project() -> Project {
    let url = std::env::var("CLINJUDGE_LLAMA_URL").expect("set CLINJUDGE_LLAMA_URL; see docs/testing.md");
    let project = Project::empty();
    let config = format!(
        "endpoints.llama = {{ base_url = '{url}', concurrency = 1, timeout_s = 600 }}
         models.smol = {{ endpoint = 'llama', max_tokens = 24, temperature = 0 }}
         models.streamed = {{ endpoint = 'llama', max_tokens = 24, temperature = 0, stream = true }}
         models.long = {{ endpoint = 'llama', max_tokens = 400, temperature = 0 }}
         models.judge = {{ endpoint = 'llama', max_tokens = 96, temperature = 0 }}"
    );
    project.write("clinjudge.toml", config);
    project
}

#[test]
#[ignore = "needs llama-server and ../shared/data"]
fn two_real_cases_are_answered_and_judged_and_an_over_long_one_is_too_long() {
    let project = llama_project();
    let mut cases = list(&shared_json("data/cmb-clin/cases.json")).to_vec();
    cases.sort_by_key(|case| case.to_string().len());
    let mut long = cases.pop().unwrap();
    long["description"] = json!(text(&long["description"]).repeat(4));
    let turns = |case: &Value| list(&case["QA_pairs"]).len();
    let expected = [vec!["scored"; turns(&cases[0]) + turns(&cases[1])], vec!["too_long"; turns(&long)]].concat();
    project.write("cases.json", json!([cases[0], cases[1], long]).to_string());

    let summary =
        project.run("run cmb-clin --data cases.json --model smol --judge judge --out run --json").exits(3).json();
    assert_eq!(project.column("status"), expected);
    assert_eq!(summary["results"][0]["usage"]["judge"]["estimated"], 0);
    assert!(project.read("run/journal.jsonl").contains(r#""response_format":"json_schema""#));

    let streamed = project.json("run cmb-clin --data cases.json --model streamed --judge lexical --limit 1 --json");
    assert_eq!(streamed["results"][0]["usage"]["candidate"]["estimated"], 0);
}

#[test]
#[ignore = "needs llama-server and ../shared/data"]
fn a_few_questions_of_each_exam_are_answered_and_marked() {
    let project = llama_project();
    for (task, data) in [("cmb-exam", "cmb-exam/questions.json"), ("cmexam", "cmexam/test-sample.csv")] {
        project.link("data", &format!("data/{data}"));
        let summary = project.json(&format!("run {task} --data data --model smol --limit 3 --json"));
        assert_eq!(summary["results"][0]["counts"]["scored"], 3);
        assert_eq!(summary["calls"]["sent"], 3);
    }
}

#[test]
#[ignore = "needs llama-server"]
fn key_points_and_a_jury_come_through_however_poor_the_replies() {
    let project = llama_project();
    project.write("c.csv", "id,question,answer\n1,How is a cold treated?,Rest. Drink water. No antibiotics.");
    for flags in ["--rubric key-points", "--by-probability"] {
        let output = project.run(&format!(
            "run cmb-clin --data c.csv --model smol --judge judge --judge smol {flags} --max-unscored 1 --json"
        ));
        let result = &output.exits(0).json()["results"][0];
        let counts = &result["counts"];
        assert_eq!(counts["total"], 1);
        assert!(counts["scored"] == 1 || counts["unscored"] == json!({"judge_failed": 1}), "{counts}");
        assert_eq!(object(&result["jury"]["judges"]).len(), 2);
    }
    let weighted = project.json("run cmb-clin --data c.csv --model smol --judge long --by-probability --json");
    assert_eq!(weighted["results"][0]["counts"]["scored"], 1);
    assert_lacks(&weighted["results"][0]["counts"], "without_probabilities");
}

#[test]
#[ignore = "needs llama-server"]
fn a_consultation_comes_through_with_the_same_small_model_in_every_part() {
    let project = llama_project();
    project
        .write("c.csv", "id,complaint,history,tests,diagnosis\n1,I cough.,I have a fever.,X-ray: A shadow.,Pneumonia");
    let command = "run consultation --data c.csv --model smol --patient streamed --judge judge --max-turns 2";
    let summary = project.json(&format!("{command} --max-unscored 1 --out run --json"));
    let counts = &summary["results"][0]["counts"];
    assert!(counts["scored"] == 1 || counts["unscored"] == json!({"judge_failed": 1}), "{counts}");
    let transcript = &project.column("transcript")[0];
    let speakers: Vec<&str> = list(transcript).iter().map(|message| text(&message["role"])).collect();
    assert!(speakers.starts_with(&["patient", "doctor"]) && speakers.ends_with(&["doctor"]), "{transcript}");
}

#[test]
#[ignore = "needs llama-server"]
fn the_servers_own_route_answers_as_an_application() {
    let project = llama_project();
    let url = std::env::var("CLINJUDGE_LLAMA_URL").unwrap().replace("/v1", "/completion");
    let config = format!(
        r#"models.own-route.endpoint = "llama"
        [endpoints.llama]
        api = "http"
        base_url = "{url}"
        body = {{ prompt = "{{{{ messages }}}}\n\nAssistant:", n_predict = 12, temperature = 0, ignore_eos = true }}
        answer = "/reply"
        concurrency = 1"#
    );
    project.write("clinjudge.toml", config);
    project.run("doctor").exits(2).says(r#""/content" string"#);
    project.edit("clinjudge.toml", "/reply", "/content");

    let questions = ["How is a \"cold\" treated?", "And a fever?"];
    let pairs = questions.map(|question| json!({"question": question, "answer": "Rest."}));
    project.write("cases.json", json!([{"id": 1, "description": "", "QA_pairs": pairs}]).to_string());
    let command = "run cmb-clin --data cases.json --model own-route --judge lexical --out run --json";
    assert_eq!(project.json(command)["calls"]["sent"], 2);
    assert_eq!(project.column("status"), ["scored", "scored"]);

    // The server repeats the prompt that it was given, so this shows what reached it.
    project.edit("clinjudge.toml", "/content", "/prompt");
    project.json(&command.replace("--out run", "--out echoed"));
    let echoed = project.lines("echoed/items.jsonl");
    let last_prompt = text(&echoed[1]["answer"]);
    assert!(questions.iter().all(|question| last_prompt.contains(question)), "{last_prompt}");
}
