//! Every line of ../shared/faults/files/index.jsonl, held against its own `expected`.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::json::text;
use crate::support::project::{Output, Project, json_lines, shared};
use crate::support::server::{Server, verdict};

const FOLDER: &str = "faults/files";

/// What one command left behind.
struct Outcome {
    output: Output,
    document: Value,
    items: Vec<Value>,
    references: Vec<Value>,
    judge_prompts: Vec<String>,
}

#[test]
#[ignore = "needs ../shared/faults"]
fn every_fault_file_gives_its_expected_result() {
    let mut failures = Vec::new();
    for line in json_lines(&shared(&format!("{FOLDER}/index.jsonl"))) {
        let (file, expected) = (text(&line["file"]), text(&line["expected"]));
        let outcome = carry_out(file, text(&line["command"]));
        let comparisons = comparisons(file, expected, &outcome);
        assert!(!comparisons.is_empty(), "nothing of `{expected}` is checked");
        for (actual, wanted) in comparisons.into_iter().filter(|(actual, wanted)| actual != wanted) {
            let error = outcome.output.stderr.lines().find(|line| line.starts_with("error")).unwrap_or_default();
            failures.push(format!("{file}: {actual} is not {wanted} {error}"));
        }
    }
    assert!(failures.is_empty(), "{} checks failed:\n{}", failures.len(), failures.join("\n"));
}

/// The judge does what the folder's `mock_judge.py` does: it gives a row's `judge_reply`, or else 3 throughout.
fn carry_out(file: &str, command: &str) -> Outcome {
    let path = shared(&format!("{FOLDER}/{file}"));
    let scripted = if file.starts_with("verdicts") { json_lines(&path) } else { Vec::new() };
    let server = Server::start(move |request| {
        let row = scripted.iter().find(|row| request.text().contains(text(&row["messages"][0]["content"])));
        request.say(&row.map_or_else(|| verdict([3; 4]), |row| text(&row["judge_reply"]).to_owned()))
    });
    let project = Project::empty();
    project.configure(&server, "", "");
    let arguments = command.trim_start_matches("clinjudge ").trim_start_matches("python3 mock_judge.py ");
    for name in arguments.split(' ').filter(|word| shared(FOLDER).join(word).is_file()) {
        project.link(name, &format!("{FOLDER}/{name}"));
    }
    let output = project.run(&format!("{arguments} --out run --json"));
    let lines = |name| if project.path(name).exists() { project.lines(name) } else { Vec::new() };
    let turns = lines("run/cases.jsonl").into_iter().flat_map(|case| case["turns"].as_array().cloned().unwrap());
    Outcome {
        document: serde_json::from_str(&output.stdout).unwrap_or_default(),
        items: lines("run/items.jsonl"),
        references: turns.map(|turn| turn["reference"].clone()).collect(),
        judge_prompts: server.requests().iter().map(|request| request.text()).collect(),
        output,
    }
}

/// Each thing that `expected` states, beside what came out.
fn comparisons(file: &str, expected: &str, outcome: &Outcome) -> Vec<(Value, Value)> {
    let stated = |pattern: &str| Some(Regex::new(pattern).unwrap().captures(expected)?[1].to_owned());
    let stated_json = |pattern: &str| stated(pattern).map(|found| parsed(&found.replace('\'', "\"")));
    let column = |field: &str| -> Value { outcome.items.iter().map(|item| item[field].clone()).collect() };
    let for_every_item = |value: Value| json!(vec![value; outcome.items.len().max(1)]);
    let results = outcome.document["results"].as_array().cloned().unwrap_or_default();
    let first = results.first().cloned().unwrap_or_default();
    let accuracies: Value = results.iter().map(|result| result["metrics"]["accuracy"]["value"].clone()).collect();

    let mut pairs = Vec::new();
    let mut compare = |actual: Value, wanted: Option<Value>| pairs.extend(wanted.map(|wanted| (actual, wanted)));
    compare(json!(outcome.output.code), stated_json(r"^exit (\d)"));
    compare(json!(outcome.items.len()), stated_json(r"(\d+) items?\b"));
    compare(column("status"), stated(r"items?,? (all scored|scored)").map(|_| for_every_item(json!("scored"))));
    compare(column("parsed"), stated_json(r"parsed (\[.*?\])"));
    compare(column("gold"), stated_json(r"gold (\[.*?\])").or(stated(r"^gold (\w)").map(|letter| json!([letter]))));
    compare(column("answer"), stated_json(r"answers (?:are )?(\[.*?\])"));
    compare(column("answer"), stated_json(r"answer (?:is )?(?:exactly )?('.*?')").map(for_every_item));
    compare(json!(outcome.references), stated_json(r"(?:references|references are|reference:) (\[.*?\])"));
    compare(first["model"].clone(), stated(r"; model (\w+);").map(Value::from));
    let two_accuracies = stated(r"accuracy ([\d.]+ and [\d.]+)").map(|both| both.replace(" and", ","));
    compare(accuracies, two_accuracies.or(stated(r"accuracy ([\d.]+)")).map(|list| parsed(&format!("[{list}]"))));

    let scores_of = |item: &Value| item["scores"].as_object().map(|scores| scores.values().cloned().collect::<Value>());
    compare(json!(outcome.items.iter().map(scores_of).collect::<Vec<_>>()), stated_json(r"scores (\[.*\])"));
    if let Some(thinking) = stated(r"(?:never sees|without) (\p{Han}+)") {
        let is_seen = outcome.judge_prompts.iter().any(|prompt| prompt.contains(&thinking));
        compare(json!({"the judge saw the thinking": is_seen}), Some(json!({"the judge saw the thinking": false})));
    }
    if file == "alpaca-history.json" {
        let has_both_pairs = |prompt: &&String| {
            ["先复测几天再说。", "少吃盐，戒酒。", "多久复查？"].iter().all(|part| prompt.contains(part))
        };
        compare(json!(outcome.judge_prompts.iter().filter(has_both_pairs).count()), Some(json!(1)));
    }

    let fluency = results.iter().find(|result| result["dimension"] == "fluency").cloned().unwrap_or_default();
    compare(fluency["n"].clone(), stated_json(r"fluency: n (\d+)"));
    compare(outcome.document["humans"][0]["raters"].clone(), stated_json(r"(\d+) raters"));
    let spearman = fluency["item"]["spearman"]["value"].as_f64().map(|value| format!("{value:.6}"));
    compare(json!(spearman), stated(r"item\.spearman ([\d.]+)").map(Value::from));
    pairs
}

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|_| panic!("`{json}` is not JSON"))
}
