//! Grades as many replies as CMB-Exam has questions, against a Python script that only applies a regular expression.

mod harness;

use harness::project::{json_lines, shared};
use harness::{Project, python, seconds};
use serde_json::{Value, json};

fn main() {
    let project = Project::empty();
    harness::write_whole_exam(&project);
    let recorded: Vec<Value> =
        json_lines(&shared("data/exam-replies/recorded.jsonl")).iter().map(|row| row["reply"].clone()).collect();
    let short = ["答案：A", "答案是B。", "C", "正确答案为D", "答案：B、E"].map(Value::from).to_vec();
    for (kind, replies) in [("short", short), ("recorded", recorded)] {
        let numbered = (1..=harness::WHOLE_EXAM).zip(replies.iter().cycle());
        project.write_lines("replies.jsonl", numbered.map(|(id, reply)| json!({"id": id, "answer": reply})));
        let command =
            |round| format!("grade cmb-exam --data questions.json --answers replies.jsonl --out {kind}{round}");
        let ours = seconds(|round| project.run(&command(round)).exits(0));
        let peer = seconds(|_| python(&project, "regex_exam.py", "questions.json replies.jsonl"));
        println!("{kind} replies: {ours:.2} s against Python's {peer:.2} s, {:.2} times as fast", peer / ours);
    }
}
