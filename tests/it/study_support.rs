//! Runs to be rated, ratings without a browser, and the cells of a workbook.

use calamine::Reader;
use serde_json::{Value, json};

use crate::support::json::{list, text, whole_number};
use crate::support::project::Project;

pub const DIMENSIONS: [&str; 4] = ["fluency", "relevance", "completeness", "proficiency"];

/// Each case has one turn, and 180 Chinese characters in all. The ids count from 0.
pub fn write_cases(project: &Project, name: &str, count: u32) {
    let case = |id: u32| {
        let mark = char::from_u32(0x4e00 + id).unwrap();
        let pair = json!({"question": "问".repeat(20), "answer": "参".repeat(60)});
        json!({"id": id, "description": format!("{mark}{}", "病".repeat(99)), "QA_pairs": [pair]})
    };
    project.write(name, (0..count).map(case).collect::<Value>().to_string());
}

/// An answer has 120 Chinese characters. `share` of them, in fifths, are the reference's, which the lexical judge sees.
pub fn answer(model: &str, case: u32, share: usize) -> Value {
    let mark = char::from_u32(0x5000 + u32::from(model.as_bytes()[0])).unwrap();
    let text = format!("{mark}{}{}", "参".repeat(12 * share), "答".repeat(119 - 12 * share));
    json!({"id": case, "model": model, "answer": text})
}

pub fn usual_answers(models: &[&str], cases: u32) -> Vec<Value> {
    let of_model = |model: &&str| (0..cases).map(|case| answer(model, case, case as usize % 5)).collect::<Vec<_>>();
    models.iter().flat_map(of_model).collect()
}

/// Grades the answers to `cases.json` into `runs/NAME`.
pub fn grade(project: &Project, name: &str, answers: Vec<Value>, flags: &str) {
    project.write_lines("answers.jsonl", answers);
    let files = "--data cases.json --answers answers.jsonl";
    project.json(&format!("grade cmb-clin {files} --judge lexical --out runs/{name} --json {flags}"));
}

/// Every rater gives each of their answers 1 + its case's id modulo 5, in every dimension.
pub fn rate_all(project: &Project, study_folder: &str) {
    let study = project.read_json(&format!("{study_folder}/study.json"));
    let mut lines = Vec::new();
    for (position, rater) in list(&study["raters"]).iter().enumerate() {
        for answer in list(&rater["order"]).iter().map(whole_number) {
            let id: usize = text(&study["answers"][answer]["case"]).rsplit('/').next().unwrap().parse().unwrap();
            let scores: Value = DIMENSIONS.iter().map(|name| (name.to_string(), json!(1 + id % 5))).collect();
            lines.push(json!({
                "rater": position, "answer": answer, "at": 1_700_000_000,
                "scores": scores, "harm": answer == 0, "wrong_reference": false, "comment": "",
            }));
        }
    }
    project.write_lines(&format!("{study_folder}/ratings.jsonl"), lines);
}

pub fn cells_of_sheet(project: &Project, name: &str, position: usize) -> Vec<Vec<String>> {
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(project.path(name)).unwrap();
    let sheet = workbook.worksheet_range_at(position).unwrap().unwrap();
    sheet.rows().map(|row| row.iter().map(ToString::to_string).collect()).collect()
}
