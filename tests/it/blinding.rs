//! Blinding: a model's names go, the medicine stays, and the organiser sees what was hidden.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::serving::assert_shows;
use crate::support::json::{list, text};
use crate::support::project::{Project, json_lines, shared, shared_json};
use crate::support::server::Server;
use crate::support::service::Service;

const INTRODUCTIONS: &str = include_str!("../fixtures/blinding/introductions.txt");
const MEDICINE: &str = include_str!("../fixtures/blinding/medicine.txt");
const BLINDED: &str = "runs/r/studies/1/blinded.jsonl";

struct Said<'a> {
    model: &'a str,
    answer: &'a str,
}

/// Grades each answer as that to a question of its own, which is its position.
fn graded(answers: &[Said]) -> Project {
    let project = Project::empty();
    let dialogue = |(position, said): (usize, &Said)| {
        let question = json!({"role": "user", "content": position.to_string()});
        let messages = [question, json!({"role": "assistant", "content": said.answer})];
        json!({"id": position, "model": said.model, "messages": messages, "reference": "休息"})
    };
    project.write_lines("log.jsonl", answers.iter().enumerate().map(dialogue));
    project.json("grade dialogue --data log.jsonl --judge lexical --out runs/r --json");
    project
}

/// Draws all the answers. Gives the study, and the answers as a rater sees them, in their first order.
fn drawn(project: &Project, count: usize) -> (Value, Vec<String>) {
    let study = project.json(&format!("study new runs/r --rater x --size {count} --json"));
    let mut blinded = project.lines(BLINDED);
    assert_eq!(blinded.len(), count);
    blinded.sort_by_key(|shown| text(&shown["question"]).parse::<usize>().unwrap());
    (study, blinded.iter().map(|shown| text(&shown["answer"]).to_owned()).collect())
}

fn names(listed: &Value) -> Vec<&str> {
    list(listed).iter().map(|name| text(&name["text"])).collect()
}

#[test]
fn names_go_and_the_medicine_stays() {
    let lines = INTRODUCTIONS.lines().chain(MEDICINE.lines()).filter(|line| !line.starts_with('#'));
    let marked: Vec<String> = lines.map(|line| line.replace("\\n", "\n")).collect();
    let written: Vec<String> = marked.iter().map(|line| line.replace(['⟦', '⟧'], "")).collect();
    let models = ["ward-7b", "360", "beta"].into_iter().cycle();
    let answers: Vec<Said> = models.zip(&written).map(|(model, answer)| Said { model, answer }).collect();
    let (_, shown) = drawn(&graded(&answers), answers.len());

    let name = regex::Regex::new("⟦.*?⟧").unwrap();
    let wrong: Vec<_> =
        marked.iter().zip(&shown).filter(|(line, shown)| name.replace_all(line, "■■■") != **shown).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(marked.len() > 500);
}

#[test]
fn a_model_that_is_named_after_medicine_leaves_the_medicine() {
    let answers = [
        Said { model: "华佗", answer: "我是华佗。可服华佗再造丸。" },
        Said { model: "B12", answer: "I am B12. Take vitamin B12." },
        Said { model: "atlas", answer: "The atlas is fractured." },
    ];
    let (_, shown) = drawn(&graded(&answers), 3);
    assert_eq!(shown, ["我是■■■。可服华佗再造丸。", "I am ■■■. Take vitamin B12.", "The atlas is fractured."]);
}

#[test]
fn the_organiser_sees_what_is_hidden_and_the_config_adds_to_it() {
    let project = graded(&[
        Said { model: "a", answer: "我是豆包。请到仁心云复诊，仁心云全天开放。" },
        Said { model: "a", answer: "少吃豆包<b>。" },
    ]);
    project.write("clinjudge.toml", "blind_names = ['仁心云']");
    let (study, shown) = drawn(&project, 2);
    assert_eq!(shown[0], "我是■■■。请到■■■复诊，■■■全天开放。");
    assert_eq!(names(&study["masked"]["hidden"]), ["仁心云", "豆包"]);
    assert_eq!(study["masked"]["hidden"][0]["count"], 2);
    assert_eq!(study["masked"]["left"], json!([{"text": "豆包", "count": 1, "examples": ["少吃【豆包】<b>。"]}]));
    assert!(!project.read(BLINDED).contains("仁心云"));

    let printed = project.run("study show runs/r").exits(0).stdout;
    assert!(
        printed.find("请到【仁心云】复诊，仁心云全天开放。").unwrap() < printed.find("/rate/").unwrap(),
        "{printed}"
    );
    let service = Service::start(&project, "");
    assert_shows(&service.get("/runs/r/studies/1?lang=zh").is(200), "<th>仁心云</th><td>2</td>");
    assert_shows(&service.get("/runs/r/studies/1"), "少吃【豆包】&lt;b&gt;");

    project.write("clinjudge.toml", "blind_names = ['医']");
    project.run("study new runs/r --rater x").exits(2).says("blind_names");
}

#[test]
fn the_service_hides_the_configs_names_in_key_points_and_in_the_case() {
    let server = Server::start(crate::key_points::clinic);
    let project = Project::new(&server, 1, 1);
    project.edit("cases.json", "第0例病情。", "豆包你好，我叫王芳，吃了豆包后腹痛。");
    project.json("run cmb-clin --data cases.json --model a --judge judge --rubric key-points --out runs/r --json");
    project.write("clinjudge.toml", format!("blind_names = ['一周']\n{}", project.read("clinjudge.toml")));
    Service::start(&project, "").post("/v1/runs/r/studies", &json!({"raters": ["x"]})).is(201);

    let shown = &project.lines(BLINDED)[0];
    assert_eq!(shown["description"], "■■■你好，我叫王芳，吃了豆包后腹痛。");
    assert!(list(&shown["points"]).iter().any(|point| point["criterion"] == "■■■后复查"), "{shown}");
}

#[test]
#[ignore = "needs ../shared/data"]
fn no_word_of_real_references_and_answers_is_changed() {
    let cases = shared_json("data/cmb-clin/cases.json");
    let llmeval = json_lines(&shared("data/ratings/llmeval2-medicine/answers.jsonl"));
    let disc = json_lines(&shared("data/judge-replies/disc-medllm.jsonl"));

    let mut answers = Vec::new();
    for pair in list(&cases).iter().flat_map(|case| list(&case["QA_pairs"])) {
        answers.push(Said { model: "cmb-clin", answer: text(&pair["answer"]) });
    }
    assert_eq!(answers.len(), 208);
    answers.extend(llmeval.iter().map(|row| Said { model: text(&row["model"]), answer: text(&row["answer"]) }));
    for row in &disc {
        for message in list(&row["messages"]).iter().filter(|message| message["role"] == "assistant") {
            answers.push(Said { model: text(&row["model"]), answer: text(&message["content"]) });
        }
    }
    answers.retain(|said| !said.answer.trim().is_empty());
    assert_eq!(answers.iter().map(|said| said.model).collect::<BTreeSet<_>>().len(), 1 + 20 + 6);

    // A plain search of these texts for the names of their 26 models and makers finds these, and only a web address
    // with 360 and "vertebral discs" besides.
    let given_away = |answer: &str| {
        let answer = answer.replace("与必应的对话", "与■■■的对话").replace("//bing.com", "//■■■.com");
        answer.replace("天工不支持", "■■■不支持")
    };
    let (study, shown) = drawn(&graded(&answers), answers.len());
    println!("{} texts: {}", answers.len(), study["masked"]);
    assert_eq!(names(&study["masked"]["hidden"]), ["必应", "bing", "天工"]);
    for (said, shown) in answers.iter().zip(&shown) {
        assert_eq!(shown.trim(), given_away(said.answer).trim());
    }
}
