//! `conclusions` in `report --json`, and the sentences that are worded from them. Expectations are worked by hand.

mod best_model;
mod counts;
mod exports;
mod flat_judge;
mod judge_trust;
mod overview;
mod suites;
mod trend;
mod wording;

use serde_json::{Value, json};

use crate::support::json::list;
use crate::support::project::{Output, Project};
use crate::support::server::{Request, Response, Server, verdict};

const CASES: usize = 40;
/// An answer with this score is left out.
const NO_ANSWER: usize = 0;

/// A model's name, and its score on each case.
type Candidate<'a> = (&'a str, &'a dyn Fn(usize) -> usize);

/// Gives every dimension the score that the answer names.
fn obliging(request: &Request) -> Response {
    let text = request.text();
    request.say(&verdict([text.split('§').nth(1).unwrap().parse().unwrap(); 4]))
}

fn obliging_judge() -> Server {
    Server::start(obliging)
}

fn write_answers(project: &Project, candidates: &[Candidate]) {
    let mut rows = Vec::new();
    for (model, score) in candidates {
        for id in (0..CASES).filter(|&id| score(id) != NO_ANSWER) {
            rows.push(json!({"id": id, "model": model, "answer": format!("§{}§第{id}个回答", score(id))}));
        }
    }
    project.write_lines("answers.jsonl", rows);
}

/// `flags` must name the folder.
fn grade(project: &Project, flags: &str, candidates: &[Candidate]) -> Output {
    write_answers(project, candidates);
    project.run(&format!(
        "grade cmb-clin --data cases.json --answers answers.jsonl --judge judge --max-unscored 1 {flags}"
    ))
}

struct Report {
    document: Value,
    page: String,
}

impl Report {
    fn of(project: &Project, folders: &str) -> Self {
        Self::in_language(project, folders, "en")
    }

    fn in_language(project: &Project, folders: &str, language: &str) -> Self {
        let document = project.json(&format!("report {folders} --lang {language} --out page.html --json"));
        Self {
            document,
            page: project.read("page.html").replace("&#39;", "'").replace("&#x27;", "'").replace("&#x2F;", "/"),
        }
    }

    fn conclusions(&self, question: &str) -> Vec<&Value> {
        list(&self.document["conclusions"]).iter().filter(|conclusion| conclusion["question"] == question).collect()
    }

    /// The answer and the models of the first conclusion on the best model, the models in the order of their names.
    fn best(&self) -> Value {
        let best = self.conclusions("best")[0];
        let mut models: Vec<&str> = list(&best["models"]).iter().map(|model| model.as_str().unwrap()).collect();
        models.sort_unstable();
        json!([best["answer"], models])
    }

    fn judge(&self) -> &Value {
        self.conclusions("judge")[0]
    }

    fn first_screen(&self) -> &str {
        let (_, rest) = self.page.split_once("<main>").unwrap();
        rest.split("<section").next().unwrap()
    }

    #[track_caller]
    fn says(&self, sentences: &[&str]) -> &Self {
        for words in sentences {
            assert!(self.first_screen().contains(words), "no `{words}` in {}", self.first_screen());
        }
        self
    }

    #[track_caller]
    fn never_says(&self, sentences: &[&str]) -> &Self {
        for words in sentences {
            assert!(!self.first_screen().contains(words), "`{words}` in {}", self.first_screen());
        }
        self
    }
}
