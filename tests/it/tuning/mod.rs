//! `tune`, the profile that it writes, and what `agree` says to do next.

mod advice;
mod choosing;
mod poor_judges;
mod profiles;
mod real_verdicts;

use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::server::{Request, Response, Server, verdict};

const CASES: usize = 20;
const MODELS: [&str; 3] = ["x", "y", "z"];
const GRADE: &str = "grade cmb-clin --data cases.json --answers answers.jsonl --json";
const TUNE: &str = "tune --run run --human human.csv --out tuned --json";
const PRICES: &str = "price_input = 1000\nprice_output = 0\nmax_tokens = 100";

/// From 1 to 4. It is what the raters give, and the first character of the answer.
fn quality(case: usize, model: usize) -> usize {
    1 + (case + model) % 4
}

fn quality_in(request: &Request) -> u8 {
    request.tagged("answer")[..1].parse().unwrap()
}

/// `judge` is noise. `judge2` is always one point above the raters.
fn one_good_judge(request: &Request) -> Response {
    if request.model() == "judge-2" { request.say(&verdict([quality_in(request) + 1; 4])) } else { request.usual() }
}

/// The judge is noise until it is shown examples.
fn learns_from_examples(request: &Request) -> Response {
    if request.text().contains("<example-") { request.say(&verdict([quality_in(request); 4])) } else { request.usual() }
}

/// Only the last turn of each conversation is rated.
fn write_answers_and_ratings(project: &Project, turns: usize) {
    let mut answers = Vec::new();
    let mut ratings = "case,turn,model,rater,fluency,relevance,completeness,proficiency,备注\n".to_owned();
    for case in 0..CASES {
        for (position, model) in MODELS.into_iter().enumerate() {
            let score = quality(case, position);
            for turn in 1..=turns {
                let answer = format!("{score}等：第{case}例回答{turn}，之{position}。");
                answers.push(json!({"id": case, "turn": turn, "model": model, "answer": answer}));
            }
            ratings += &format!("{case},{turns},{model},王医生,{score},{score},{score},{score},意见{case}{model}\n");
        }
    }
    project.write_lines("answers.jsonl", answers);
    project.write("human.csv", ratings);
}

/// The folder `run` is graded by `judge`.
fn rated_run(server: &Server, turns: usize) -> Project {
    let project = Project::new(server, CASES, turns);
    project.configure(server, "", PRICES);
    write_answers_and_ratings(&project, turns);
    project.json(&format!("{GRADE} --judge judge --out run"));
    project
}

fn tune(project: &Project, flags: &str) -> Value {
    project.json(&format!("{TUNE} {flags}"))
}
