//! What the case explorer keeps and in which order, models' colours, and explanations of terms.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde_json::{Value, json};

use crate::support::json::{list, text};
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Server, verdict};

#[track_caller]
pub fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = page.split_once(start).unwrap_or_else(|| panic!("no `{start}` in the page"));
    let (inside, _) = rest.split_once(end).unwrap();
    inside
}

pub fn explorer_data(page: &str) -> Value {
    serde_json::from_str(between(page, "id=\"data\">", "</script>")).unwrap()
}

fn listed_ids(data: &Value) -> Vec<usize> {
    list(&data["cases"]).iter().map(|card| text(&card["id"]).parse().unwrap()).collect()
}

/// Grades one answer to each case against a reference that is the same for all.
fn graded(answers: Vec<String>) -> Project {
    let project = Project::empty();
    let case = |id| json!({"id": id, "question": "问", "answer": "低盐饮食"});
    project.write_lines("cases.jsonl", (0..answers.len()).map(case));
    let answer = |(id, answer)| json!({"id": id, "model": "m", "answer": answer});
    project.write_lines("answers.jsonl", answers.into_iter().enumerate().map(answer));
    project.run("grade cmb-clin --data cases.jsonl --answers answers.jsonl --judge lexical --lang en --out run");
    project
}

#[test]
fn neither_good_answers_nor_failures_crowd_out_the_lowest_scores() {
    let mut answers = vec![String::new(); 15_100];
    answers.extend(vec!["低盐饮食".to_owned(); 100]);
    answers.extend(vec!["多喝水".to_owned(); 60]);
    let data = explorer_data(&graded(answers).read("run/report.html"));

    let ids = listed_ids(&data);
    assert_eq!(ids[..60], Vec::from_iter(15_200..15_260));
    let sentence = text(&data["left_out"]);
    assert!(sentence.starts_with("Only 15,000 of 15,260 items"), "{sentence}");
    assert!(sentence.contains("could not be scored: 14,840 of 15,100 are listed"), "{sentence}");
    assert!(!sentence.contains("The worst answer left out"), "{sentence}");
}

#[test]
fn a_run_of_too_much_text_keeps_its_worst_answers_and_names_the_worst_score_left_out() {
    let long = |id: usize, words: &str| format!("{words}{id}{}", "-".repeat(1 << 20));
    let project = graded((0..16).map(|id| long(id, if id < 11 { "低盐饮食" } else { "多喝水" })).collect());
    let data = explorer_data(&project.read("run/report.html"));

    let ids = listed_ids(&data);
    assert_eq!(ids[..5], [11, 12, 13, 14, 15]);
    let mut lowest_left_out = f64::MAX;
    for (id, scores) in project.column("scores").iter().enumerate() {
        if !ids.contains(&id) {
            let sum: f64 = scores.as_object().unwrap().values().map(|score| score.as_f64().unwrap()).sum();
            lowest_left_out = lowest_left_out.min(sum / 4.0);
        }
    }
    let sentence = text(&data["left_out"]);
    assert!(sentence.starts_with(&format!("Only {} of 16 items", ids.len())), "{sentence}");
    assert!(sentence.contains(&format!("scores {lowest_left_out:.2} in Overall (1–5)")), "{sentence}");
}

#[test]
fn the_questions_that_most_models_get_wrong_come_first() {
    let project = Project::empty();
    let question = |id| json!({"id": id, "question": "问", "option": {"A": "甲", "B": "乙"}, "answer": "A"});
    project.write_lines("q.jsonl", (0..3).map(question));
    let replies = [(0, "a", "A"), (0, "b", "A"), (1, "a", "A"), (1, "b", "B"), (2, "a", "B"), (2, "b", "B")];
    project
        .write_lines("a.jsonl", replies.map(|(id, model, answer)| json!({"id": id, "model": model, "answer": answer})));
    project.json("grade cmb-exam --data q.jsonl --answers a.jsonl --out run --json");

    let data = explorer_data(&project.read("run/report.html"));
    assert_eq!(listed_ids(&data), [2, 1, 0]);
    assert_eq!(data["left_out"], Value::Null);
}

#[test]
fn a_model_has_one_colour_and_letter_whatever_its_rank() {
    // The first judge puts b ahead, and the second puts a ahead.
    let server = Server::start(|request: &Request| {
        if !request.is_for_judge() {
            return request.say(&format!("回答{}", request.model()));
        }
        let is_favoured = request.text().contains("回答cand-b") == (request.model() == "judge");
        request.say(&verdict([if is_favoured { 5 } else { 2 }; 4]))
    });
    let project = Project::new(&server, 3, 2);
    project.json(&format!("{RUN} --model b"));
    project.json("run cmb-clin --data cases.json --model a --model b --judge judge2 --out other --json");

    let swatch = Regex::new(r#"<li><svg><circle class="badge (c\d)".*?>(\w+)</text></svg>([^<]+)</li>"#).unwrap();
    let mut looks: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for run in ["run", "other"] {
        for found in swatch.captures_iter(&project.read(&format!("{run}/report.html"))) {
            looks.entry(found[3].to_owned()).or_default().insert(format!("{} {}", &found[1], &found[2]));
        }
    }
    assert_eq!(json!(looks), json!({"a": ["c0 A"], "b": ["c1 B"]}));
}

#[test]
fn the_terms_that_a_report_uses_are_explained_and_no_others() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 4, 1);
    project.json(&format!("{RUN} --model b --lang en"));
    let glossary = || between(&project.read("run/report.html"), "<section id=\"glossary\">", "</section>").to_owned();
    assert!(glossary().contains("p-value") && !glossary().contains("Spearman") && !glossary().contains("ROUGE"));

    let rating =
        |item: &Value| json!({"case": item["case"], "model": item["model"], "rater": "r", "scores": item["scores"]});
    project.write_lines("human.jsonl", project.lines("run/items.jsonl").iter().map(rating));
    project.json("agree --human human.jsonl --run run --resamples 100 --lang en --json");
    assert!(glossary().contains("From −1 to 1: whether two sets of scores"));
}
