//! `tune` on LLMEval-2's medical questions, with GPT-4's recorded verdicts among judges of pure noise.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use crate::support::json::{list, number, text};
use crate::support::project::{Project, json_lines, shared, shared_json};
use crate::support::server::Server;

const SET: &str = "data/ratings/llmeval2-medicine";
const NOISY_JUDGES: usize = 20;
const RUBRIC: &str = "name = 'llmeval2'
dimensions = [
  { name = 'accuracy', min = 1, max = 5 }, { name = 'informativeness', min = 1, max = 3 },
  { name = 'fluency', min = 1, max = 3 }, { name = 'logicality', min = 1, max = 3 },
]";
const PROMPT: &str = "JSON\n<question>\n{{ question }}\n</question>\n<answer>\n{{ answer }}\n</answer>";

fn key_of(question: &str, answer: &str) -> String {
    format!("{question}{answer}").split_whitespace().collect()
}

/// GPT-4's verdicts by the question and the answer.
fn recorded_verdicts() -> HashMap<String, String> {
    let mut scores: HashMap<(String, String), Map<String, Value>> = HashMap::new();
    for row in csv::Reader::from_path(shared(&format!("{SET}/judge.csv"))).unwrap().records() {
        let row = row.unwrap();
        let of_the_answer = scores.entry((row[0].to_owned(), row[1].to_owned())).or_default();
        of_the_answer.insert(row[3].to_owned(), json!(row[4].parse::<u8>().unwrap()));
    }
    let cases = shared_json(&format!("{SET}/cases.json"));
    let mut verdicts = HashMap::new();
    for answer in json_lines(&shared(&format!("{SET}/answers.jsonl"))) {
        let case = list(&cases).iter().find(|case| case["id"] == answer["id"]).unwrap();
        let verdict = &scores[&(text(&answer["id"]).to_owned(), text(&answer["model"]).to_owned())];
        let key = key_of(text(&case["QA_pairs"][0]["question"]), text(&answer["answer"]));
        verdicts.insert(key, json!(verdict).to_string());
    }
    verdicts
}

#[test]
#[ignore = "needs ../shared/data"]
fn gpt_4_is_picked_from_among_twenty_judges_of_noise() {
    let verdicts = recorded_verdicts();
    let server = Server::start(move |request| {
        if request.model() == "gpt-4" {
            return request.say(&verdicts[&key_of(request.tagged("question"), request.tagged("answer"))]);
        }
        let [accuracy, informativeness, fluency, logicality] = request.usual_scores();
        let [informativeness, fluency, logicality] = [informativeness, fluency, logicality].map(|score| 1 + score % 3);
        let noise = json!({
            "accuracy": accuracy,
            "informativeness": informativeness,
            "fluency": fluency,
            "logicality": logicality,
        });
        request.say(&noise.to_string())
    });

    let project = Project::empty();
    let mut judges: Vec<String> = (0..NOISY_JUDGES).map(|number| format!("noise-{number}")).collect();
    judges.insert(NOISY_JUDGES / 2, "gpt-4".to_owned());
    let mut config = format!("[endpoints.lab]\nbase_url = '{}/v1'\n", server.address);
    for judge in &judges {
        config += &format!("[models.{judge}]\nendpoint = 'lab'\n");
    }
    project.write("clinjudge.toml", config);
    project.write("rubric.toml", RUBRIC);
    project.write("prompt.txt", PROMPT);
    project.link("set", SET);
    let files = "--data set/cases.json --answers set/answers.jsonl --rubric rubric.toml --judge-prompt prompt.txt";
    project.json(&format!("grade cmb-clin {files} --judge noise-0 --out run --no-cache --json"));

    let result =
        project.json(&format!("tune --run run --human set/human.csv --judge {} --no-cache --json", judges.join(" ")));
    println!("{} against {}", result["chosen"], result["current"]);
    assert_eq!((&result["chosen"]["judges"], &result["improved"]), (&json!(["gpt-4"]), &json!(true)));
    let [low, high] = [0, 1].map(|end| number(&result["current"]["held_out"]["spearman"]["ci"][end]));
    assert!(low < 0.0 && high > 0.0, "noise has {low} to {high}");
}
