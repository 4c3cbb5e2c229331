//! `--extractor`: a model reads the exam replies that the rules cannot.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::{Value, json};

use crate::support::project::{Output, Project, scores};
use crate::support::server::{Request, Response, Server, verdict};
use crate::support::service::Service;
use crate::support::valkey::Valkey;

const GRADE: &str = "grade cmb-exam --data exam.json --answers answers.jsonl --out run --json";
const RUN: &str = "run cmb-exam --data exam.json --model a --extractor c --out run --json";

/// No rule can tell that this means 硫酸亚铁.
const IN_OTHER_WORDS: &str = "补铁就行。";
const UNDECIDED: &str = "这得问血液科。";

fn exam(server: &Server, questions: usize, key: &str) -> Project {
    let project = Project::new(server, 1, 1);
    let question = |id: usize| {
        json!({
            "id": id, "question_type": "单项选择题", "question": format!("第{id}题"), "answer": key,
            "option": {"A": "叶酸", "B": "硫酸亚铁", "C": "泼尼松", "D": "输血"}, "explanation": "缺铁的解析",
        })
    };
    project.write_lines("exam.json", (0..questions).map(question));
    project
}

fn supply(project: &Project, replies: &[&str]) {
    let rows = replies.iter().enumerate().map(|(id, reply)| json!({"id": id, "response": reply}));
    project.write_lines("answers.jsonl", rows);
}

fn is_for_the_extractor(request: &Request) -> bool {
    request.model() == "cand-c"
}

/// The candidate answers in other words, and the extractor finds the letter in the options that it is shown.
fn well_behaved(request: &Request) -> Response {
    if !is_for_the_extractor(request) {
        return request.say(IN_OTHER_WORDS);
    }
    let letter = request.tagged("options").lines().find_map(|line| line.strip_suffix(". 硫酸亚铁")).unwrap();
    request.say(&format!("Answer: {}", if request.tagged("reply") == IN_OTHER_WORDS { letter } else { "NONE" }))
}

fn value(summary: &Value, metric: &str) -> Value {
    summary["results"][0]["metrics"][metric]["value"].clone()
}

#[test]
fn it_reads_only_what_the_rules_cannot_and_leaves_the_official_figure_alone() {
    let server = Server::start(well_behaved);
    let project = exam(&server, 4, "B");
    supply(&project, &["答案：B", &format!("<think>选叶酸</think>{IN_OTHER_WORDS}"), UNDECIDED, "<think>叶酸"]);
    let by_rules = project.json(GRADE);
    assert_eq!(value(&by_rules, "accuracy"), 0.25);

    let command = format!("{GRADE} --extractor c");
    assert_eq!(project.json(&format!("{command} --dry-run"))["calls"]["planned"], 2);
    let summary = project.run(&command).exits(0).says("in 1 item the rules found no answer").json();
    let result = &summary["results"][0];
    assert_eq!(project.column("parsed"), [json!("B"), json!("B"), json!(null), json!(null)]);
    assert_eq!(project.column("extracted"), [json!(null), json!(true), json!(null), json!(null)]);
    assert_eq!([value(&summary, "accuracy"), value(&summary, "no_answer_rate")], [0.5, 0.5]);
    assert_eq!([&result["counts"]["extracted"], &result["usage"]["extractor"]["calls"]], [1, 2]);
    assert_eq!(result["official"]["metrics"], by_rules["results"][0]["official"]["metrics"]);
    assert_ne!(result["protocol"], by_rules["results"][0]["protocol"]);
    assert!(project.read("run/report.html").contains("有 1 个条目的回复按规则读不出答案"));

    // The journal answers a second start, and the cache a new folder, even under another key.
    assert_eq!(scores(&project.json(&format!("{command} --no-cache"))), scores(&summary));
    project.edit("exam.json", r#""answer":"B""#, r#""answer":"D""#);
    assert_eq!(value(&project.json(&command.replace("--out run", "--out rekeyed")), "accuracy"), 0.0);
    assert_eq!(server.count(), 2);
    assert!(
        server.requests().iter().all(|request| !request.text().contains("解析") && !request.text().contains("选叶酸"))
    );
}

#[test]
fn a_failed_extraction_is_no_score_and_is_tried_again_on_resuming() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let mended = is_mended.clone();
    let server = Server::start(move |request| match request.text() {
        text if mended.load(SeqCst) || text.contains("第0题") => well_behaved(request),
        text if text.contains("第1题") => request.say("也许是硫酸亚铁，说不好。"),
        text if text.contains("第2题") => request.say("Answer: H"),
        _ => Response::error(400, "context_length_exceeded", "maximum context length exceeded"),
    });
    let project = exam(&server, 4, "B");
    project.configure(&server, "concurrency = 1", "");
    supply(&project, &[IN_OTHER_WORDS; 4]);
    let command = format!("{GRADE} --extractor c");
    let failed = project.run(&command).exits(3).json();
    assert_eq!(project.column("status"), ["scored", "extraction_failed", "extraction_failed", "extraction_failed"]);
    assert_eq!([value(&failed, "accuracy"), value(&failed, "no_answer_rate")], [1.0, 0.0]);
    assert_eq!(failed["results"][0]["official"]["metrics"]["accuracy"]["scored"], 4);
    assert_eq!(server.count(), 1 + 2 + 2 + 1);

    is_mended.store(true, SeqCst);
    assert_eq!(project.json(&command)["calls"]["sent"], 3);
    assert_eq!(project.column("parsed"), ["B"; 4]);
    project.run(GRADE).exits(2).says("--extractor was c");
}

#[test]
fn each_vote_is_read_under_the_order_that_it_was_shown() {
    let server = Server::start(well_behaved);
    let project = exam(&server, 2, "B");
    project.configure(&server, "", "temperature = 1");
    let command = format!("{RUN} --votes 3 --shuffle-options=1");
    let forecast = project.json(&format!("{command} --dry-run"));
    assert_eq!([&forecast["models"][0]["calls"], &forecast["models"][1]["calls"]], [12, 12]);

    let summary = project.json(&command);
    assert_eq!(["accuracy", "shuffled_accuracy"].map(|metric| value(&summary, metric)), [1.0, 1.0]);
    // The three votes under one order are the same text, and are read once.
    assert_eq!(server.requests().iter().filter(|request| is_for_the_extractor(request)).count(), 4);
}

#[test]
fn it_works_beside_a_judge_of_explanations() {
    let server =
        Server::start(
            |request| if request.is_for_judge() { request.say(&verdict([4; 4])) } else { well_behaved(request) },
        );
    let project = exam(&server, 1, "B");
    let summary = project.json(&format!("{RUN} --explain --judge judge"));
    assert_eq!([value(&summary, "accuracy"), value(&summary, "overall")], [1.0, 4.0]);
    let usage = &summary["results"][0]["usage"];
    assert_eq!(["candidate", "judge", "extractor"].map(|role| usage[role]["calls"].clone()), [1, 1, 1]);
}

#[test]
fn its_calls_count_against_the_budget() {
    let server = Server::start(well_behaved);
    let project = exam(&server, 3, "B");
    supply(&project, &[IN_OTHER_WORDS; 3]);
    let command = format!("{GRADE} --extractor c");
    project.run(&format!("{command} --budget 1")).exits(2).says("[models.c]");

    project.configure(&server, "", "price_input = 0\nprice_output = 1000000\nmax_tokens = 9");
    // A reply of nine characters costs 9.
    let summary = project.run(&format!("{command} --budget 20")).exits(3).json();
    assert_eq!((&summary["calls"]["spent"], server.count()), (&json!(18.0), 2));
    assert_eq!(summary["results"][0]["counts"]["unscored"], json!({"extraction_failed": 1}));
}

#[test]
fn it_is_refused_where_it_cannot_apply() {
    let server = Server::start(well_behaved);
    let project = exam(&server, 1, "B");
    let judged = "run cmb-clin --data cases.json --model a --judge judge --extractor c";
    project.run(judged).exits(2).says("--extractor does not apply to cmb-clin");
    project.run(&RUN.replace("--extractor c", "--extractor nobody")).exits(2).says("[models.nobody]");
    project.write("prompts/extractor/choice.txt", "{{ gold }} {{ reply }}");
    project.run(RUN).exits(2).says("prompts/extractor/choice.txt");
    assert_eq!(server.count(), 0);
}

#[test]
fn a_submission_to_the_service_can_name_one() {
    let server = Server::start(well_behaved);
    let project = exam(&server, 2, "B");
    let service = Service::start(&project, "");
    let data = project.read("exam.json");
    let submission = |extractor| json!({"task": "cmb-exam", "data": data, "models": "a", "extractor": extractor});
    service.post("/v1/runs", &submission("nobody")).is(400);
    let run = service.post("/v1/runs", &submission("c")).is(202).header("location");
    assert_eq!(service.finished(&run)["summary"]["results"][0]["counts"]["extracted"], 2);
}

#[test]
#[ignore = "needs Valkey"]
fn workers_make_its_calls() {
    let (server, valkey) = (Server::start(well_behaved), Valkey::start(""));
    let project = exam(&server, 3, "B");
    let _workers = ["--model a", "--model c"].map(|models| valkey.worker(&project, models));
    let run = project.command(&format!("{RUN} --queue {}", valkey.url)).spawn().unwrap();
    assert_eq!(Output::of(run).exits(0).json()["results"][0]["counts"]["extracted"], 3);
}
