//! PromptCBLUE, CBLUE and CLUE on publishers' rows, against their scorers and scikit-learn.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::support::json::{assert_lacks, field, find, list, main_metric, number, object, text};
use crate::support::project::{Project, assert_close, shared_json};
use crate::support::server::Server;

fn grade(arguments: &str) -> Value {
    let project = Project::empty();
    project.link("d", "data");
    project.json(&format!("grade {arguments} --json"))
}

/// Compares the metrics at `pointer` in each task's result with an expected file, and returns how many there were.
fn compare(summary: &Value, pointer: &str, expected: &Value) -> usize {
    let mut compared = 0;
    for (task, scores) in object(expected) {
        let result = find(&summary["results"], "task", task.as_str());
        let metrics = result.pointer(pointer).unwrap();
        for (name, score) in object(scores) {
            println!("{task} {name}: ours {}", result["metrics"][name]["value"]);
            assert_close(&metrics[name]["value"], number(score), 1e-6);
            compared += 1;
        }
    }
    compared
}

/// Our own figures forgive more of a reply's form, and so have no expected values.
#[test]
#[ignore = "needs ../shared/data"]
fn every_official_score_of_promptcblue_is_matched() {
    let summary = grade("promptcblue --data d/promptcblue/gold.jsonl --answers d/promptcblue/answers.jsonl");
    let expected = shared_json("data/promptcblue/expected-official.json");
    assert_eq!(object(&expected).len(), 16);
    assert_eq!(compare(&summary, "/official/metrics", &expected), 34);
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_expected_score_of_cblue_and_clue_is_matched() {
    for (suite, flags, tasks) in [("cblue", "", 8), ("clue", "--max-unscored 1", 6)] {
        let summary = grade(&format!("{suite} --data d/{suite} --answers d/{suite} {flags}"));
        let expected = shared_json(&format!("data/{suite}/expected.json"));
        assert_eq!(object(&expected).len(), tasks);
        assert_eq!(compare(&summary, "/official/metrics", &expected), tasks);
        assert_eq!(compare(&summary, "/metrics", &expected), tasks);
    }
}

/// Gives each row's name and answer. The publisher's lists are sets to its scorer, so they are sorted.
fn sorted_answers(results: &Value) -> Vec<(String, Value)> {
    let mut answers = Vec::new();
    for (task, rows) in object(results) {
        let task = task.replace("CMeIE-V2", "CMeIE");
        for row in rows.as_array().unwrap() {
            let mut answer = field(row, "answer").clone();
            answer.sort_all_objects();
            if let Some(entries) = answer.as_array_mut() {
                entries.sort_by_key(Value::to_string);
                entries.dedup();
            }
            answers.push((format!("{task} {}", field(row, "sample_id")), answer));
        }
    }
    answers.sort_by(|(one, _), (other, _)| one.cmp(other));
    answers
}

#[test]
#[ignore = "needs ../shared/data"]
fn parsing_the_official_way_gives_the_publishers_structured_files() {
    for (replies, structured, rows) in
        [("toy-dev.json", "toy-dev-structured.json", 80), ("baichuan-replies.jsonl", "baichuan-structured.json", 200)]
    {
        let project = Project::empty();
        project.link("d", &format!("data/promptcblue/{replies}"));
        project.json("grade promptcblue --data d --answers d --out run --json");
        let ours = sorted_answers(&project.read_json("run/submissions/d/results.json"));
        let theirs = sorted_answers(&shared_json(&format!("data/promptcblue/{structured}")));
        assert_eq!(ours.len(), rows);
        assert_eq!(theirs.len(), rows);
        for (our_answer, their_answer) in ours.iter().zip(&theirs) {
            assert_eq!(our_answer, their_answer);
        }
    }
}

/// One case of a run, with the prompt that was sent for it.
struct AskedCase {
    task: Value,
    /// This is empty where the data has no gold.
    gold: String,
    prompt: String,
}

impl AskedCase {
    /// The gold as the task's prompt asks for it, worded from the prompt and the data alone.
    fn gold_reply(&self) -> String {
        let Self { task, gold, .. } = self;
        if task["reader"] == "promptcblue" {
            return gold.clone();
        }
        let entries = || serde_json::from_str::<Vec<Value>>(gold).unwrap();
        let mention =
            |span: &Value| format!("{}：{}", text(&task["labels"][text(&span["type"])]), text(&span["entity"]));
        let triple = |triple: &Value| {
            [&triple["subject"], &triple["predicate"], &triple["object"]["@value"]].map(text).join(" | ")
        };
        let lines: Vec<String> = match text(&task["parser"]) {
            "label" => vec![task["labels"][gold].as_str().unwrap_or_default().to_owned()],
            "choice" => vec![format!("答案：{gold}")],
            "excerpt" => vec![text(&entries()[0]).to_owned()],
            "diagnoses" => self.offered_gold_terms().into_iter().map(str::to_owned).collect(),
            "spans" => entries().iter().map(mention).collect(),
            "triples" => entries().iter().map(triple).collect(),
            other => panic!("the parser {other} is unknown"),
        };
        if lines.is_empty() { "无".to_owned() } else { lines.join("\n") }
    }

    /// The prompt has a term on each line, and the diagnosis on its last.
    fn offered_gold_terms(&self) -> BTreeSet<&str> {
        let (offered, _) = self.prompt.rsplit_once('\n').unwrap();
        self.gold.split("##").filter(|term| offered.lines().any(|line| line == *term)).collect()
    }
}

fn asked_cases(project: &Project) -> Vec<AskedCase> {
    let mut prompts = HashMap::new();
    for record in project.calls("run") {
        let task_and_id = format!("{} {}", text(&record["call"]["task"]), text(&record["call"]["case"]));
        prompts.insert(task_and_id, text(&record["request"]["messages"][0]["content"]).to_owned());
    }
    let manifest = project.read_json("run/manifest.json");
    let mut asked = Vec::new();
    for case in project.lines("run/cases.jsonl") {
        // The first task's position is not stored.
        let position = case["task"].as_u64().unwrap_or(0) as usize;
        let task = manifest["tasks"][position]["task"].clone();
        if let Some(prompt) = prompts.remove(&format!("{} {}", text(&task["name"]), text(&case["id"]))) {
            let gold = case["key"]["gold"].as_str().unwrap_or_default().to_owned();
            asked.push(AskedCase { task, gold, prompt });
        }
    }
    assert!(prompts.is_empty(), "{} prompts belong to no case", prompts.len());
    asked
}

/// Some gold mentions stand in their text once more, and five hold the comma that parts a list. Counted with Python,
/// the gold replies name 1,318 spans, of which 1,181 are among the gold's 1,186.
const BEST_F1_ON_CMEEE: f64 = 2.0 * 1181.0 / (1318.0 + 1186.0);

/// This counts a term once in each row, and is from Python too.
const GOLD_TERMS_OF_CHIP_CDN: f64 = 519.0;

/// Checks the share of gold terms that the prompts offer, and returns the F1 of choosing exactly those.
fn best_f1_on_chip_cdn(result: &Value, asked: &[AskedCase]) -> f64 {
    let cases = asked.iter().filter(|case| case.task["name"] == "cblue/chip-cdn");
    let offered = cases.map(|case| case.offered_gold_terms().len()).sum::<usize>() as f64;
    let recall = offered / GOLD_TERMS_OF_CHIP_CDN;
    println!("retrieval offers {recall} of the gold terms");
    assert!(recall >= 0.75);
    assert_close(&result["metrics"]["retrieval_recall"]["value"], recall, 1e-9);
    2.0 * offered / (offered + GOLD_TERMS_OF_CHIP_CDN)
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_gold_in_the_prompts_format_scores_full_marks_or_the_cap_and_a_wrong_answer_does_not() {
    for (suite, data, tasks) in
        [("promptcblue", "promptcblue/gold.jsonl", 16), ("cblue", "cblue", 8), ("clue", "clue", 8)]
    {
        // A first run, with wrong answers, shows which prompt belongs to which case.
        let gold_replies: Arc<OnceLock<HashMap<String, String>>> = Arc::default();
        let known_replies = gold_replies.clone();
        let server = Server::start(move |request| match known_replies.get() {
            Some(replies) => request.say(&replies[&request.text()]),
            None => request.say("不知道"),
        });
        let project = Project::new(&server, 1, 1);
        project.link("d", &format!("data/{data}"));
        let wrong = project.json(&format!("run {suite} --data d --model b --out run --no-cache --json"));
        assert_eq!(list(&wrong["results"]).len(), tasks);
        for result in list(&wrong["results"]) {
            assert!((0.0..0.1).contains(&main_metric(result)), "{} gives {}", result["task"], main_metric(result));
        }

        let asked = asked_cases(&project);
        gold_replies.set(asked.iter().map(|case| (case.prompt.clone(), case.gold_reply())).collect()).unwrap();
        let right = project.json(&format!("run {suite} --data d --model a --no-cache --out right --json"));
        assert_eq!(list(&right["results"]).len(), tasks);
        for result in list(&right["results"]) {
            let task = text(&result["task"]);
            let cap = match task {
                "cblue/cmeee" => Some(BEST_F1_ON_CMEEE),
                "cblue/chip-cdn" => Some(best_f1_on_chip_cdn(result, &asked)),
                _ => None,
            };
            let best = cap.unwrap_or(1.0);
            println!("{task}: {} of {best}", main_metric(result));
            assert!((main_metric(result) - best).abs() <= 1e-9, "{task}");
            match cap {
                Some(cap) => assert_close(&result["metrics"]["micro_f1_cap"]["value"], cap, 1e-9),
                None => assert_lacks(&result["metrics"], "micro_f1_cap"),
            }
        }
    }
}
