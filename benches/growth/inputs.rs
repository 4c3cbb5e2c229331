//! Made-up cases, answers and ratings of any size.

use std::fmt::Write;

use serde_json::{Value, json};

use super::models::candidates;
use crate::harness::Project;
use crate::harness::json::{list, whole_number};

const SENTENCES: [&str; 7] = [
    "建议先查血常规和尿常规",
    "注意休息并且多喝温水",
    "近来夜间咳嗽较前加重",
    "饭后上腹隐痛伴有反酸",
    "每日两次监测血压变化",
    "如果发热不退应及时复诊",
    "暂时不需要使用抗生素",
];
const DIMENSIONS: [&str; 4] = ["fluency", "relevance", "completeness", "proficiency"];

#[derive(Clone, Copy)]
pub struct Size {
    pub cases: usize,
    pub turns: usize,
    pub models: usize,
    pub raters: usize,
}

/// Another `seed` gives another text. A sentence has some 45 bytes.
pub fn prose(seed: usize, sentences: usize) -> String {
    let sentence =
        |place: usize| format!("第{}天{}。", seed + place, SENTENCES[(seed + place * place) % SENTENCES.len()]);
    (0..sentences).map(sentence).collect()
}

/// Each number gives another name.
pub fn name(number: usize) -> String {
    let character = |offset: usize| char::from_u32(0x6c00 + offset as u32).unwrap();
    format!("{}{}{}", ["张", "王", "李", "赵"][number % 4], character(number / 4 % 200), character(number / 800))
}

fn description(id: usize) -> String {
    format!("患者{}，电话138{id:08}。{}", name(id), prose(id, 10))
}

/// Writes `cases.json`, `answers.jsonl`, `human.csv` and `judged.csv`.
pub fn write_cases_with_ratings(project: &Project, size: Size) {
    let case = |id: usize| {
        let pair = |turn| json!({"question": format!("第{id}例第{turn}问：该怎么办？"), "answer": prose(id + turn, 5)});
        json!({"id": id, "description": description(id), "QA_pairs": (1..=size.turns).map(pair).collect::<Value>()})
    };
    project.write("cases.json", (0..size.cases).map(case).collect::<Value>().to_string());

    let mut answers = Vec::new();
    let mut human = format!("case,turn,model,rater,{}\n", DIMENSIONS.join(","));
    let mut judged = format!("case,turn,model,{}\n", DIMENSIONS.join(","));
    for model in candidates(size.models) {
        for id in 0..size.cases {
            for turn in 1..=size.turns {
                let seed = answers.len();
                answers.push(json!({"id": id, "turn": turn, "model": model, "answer": prose(seed, 8)}));
                writeln!(judged, "{id},{turn},{model},{}", scores(seed, 0)).unwrap();
                for rater in 1..=size.raters {
                    writeln!(human, "{id},{turn},{model},r{rater},{}", scores(seed, rater)).unwrap();
                }
            }
        }
    }
    project.write_lines("answers.jsonl", answers);
    project.write("human.csv", human);
    project.write("judged.csv", judged);
}

/// Raters differ on an answer by at most one point.
fn scores(answer: usize, rater: usize) -> String {
    let hash = blake3::hash(format!("{answer} {rater}").as_bytes());
    let score =
        |dimension: usize| (1 + (answer + dimension) % 4 + usize::from(hash.as_bytes()[dimension] % 2)).to_string();
    [0, 1, 2, 3].map(score).join(",")
}

/// Every rater of the study in `folder` rates all of their answers.
pub fn rate_the_study(project: &Project, folder: &str) {
    let study = project.read_json(&format!("{folder}/study.json"));
    let mut lines = Vec::new();
    for (position, rater) in list(&study["raters"]).iter().enumerate() {
        for answer in list(&rater["order"]).iter().map(whole_number) {
            let scores: Value = DIMENSIONS.iter().map(|name| (name.to_string(), json!(1 + answer % 5))).collect();
            lines.push(json!({
                "rater": position, "answer": answer, "at": 1_700_000_000,
                "scores": scores, "harm": false, "wrong_reference": false, "comment": "",
            }));
        }
    }
    project.write_lines(&format!("{folder}/ratings.jsonl"), lines);
}

/// Writes `exam.jsonl`, and `letters.jsonl` with answers that are found by their prompts.
pub fn write_exam(project: &Project, questions: usize) {
    let question = |id: usize| format!("第{id}题：{}应当怎样处理？", prose(id, 2));
    let row = |id: usize| {
        let option = |place: usize| SENTENCES[(id + place) % SENTENCES.len()];
        let options = json!({"A": option(0), "B": option(1), "C": option(2), "D": option(3)});
        let key = ["A", "B", "C", "D"][id % 4];
        json!({"id": id, "question": question(id), "options": options, "answer": key, "ward": format!("科室{}", id % 20)})
    };
    project.write_lines("exam.jsonl", (0..questions).map(row));
    let answer = |id: usize| json!({"prompt": question(id), "predict": (["A", "B", "C"][id % 3])});
    project.write_lines("letters.jsonl", (0..questions).rev().map(answer));
}

/// Writes `logs.jsonl`.
pub fn write_logs(project: &Project, dialogues: usize, turns: usize) {
    let dialogue = |id: usize| {
        let mut messages = Vec::new();
        for turn in 0..turns {
            let asked = if turn == 0 { description(id) } else { prose(id + turn, 2) };
            messages.push(json!({"role": "user", "content": asked}));
            messages.push(json!({"role": "assistant", "content": prose(id * turns + turn, 6)}));
        }
        json!({"id": id, "model": "bot", "messages": messages})
    };
    project.write_lines("logs.jsonl", (0..dialogues).map(dialogue));
}

/// Writes `consultations.jsonl`.
pub fn write_consultations(project: &Project, cases: usize) {
    let case = |id: usize| {
        json!({
            "id": id, "complaint": format!("肚子疼了{id}天。"), "history": prose(id, 8),
            "findings": "血常规：白细胞升高。", "diagnosis": "急性阑尾炎", "facts": "疼痛转移到右下腹",
        })
    };
    project.write_lines("consultations.jsonl", (0..cases).map(case));
}
