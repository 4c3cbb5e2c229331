//! A large file of JSON lines is read in stretches, and gives what it would give if it were read whole.

use serde_json::json;

use crate::support::project::Project;

const GRADE: &str = "grade dialogue --data chats.jsonl --judge lexical --json";
const DIALOGUES: usize = 500;

/// They take 5 MB. No reader parses the padding, which keeps the test quick.
fn lines() -> Vec<String> {
    let line = |id: usize| {
        let row = json!({"id": id, "question": format!("问题{id}"), "answer": "肺炎", "reference": "肺炎球菌肺炎"});
        format!("{row}{}\r\n", " ".repeat(10_000))
    };
    (0..DIALOGUES).map(line).collect()
}

#[test]
fn its_cases_and_its_hash_are_those_of_the_whole_file() {
    let project = Project::empty();
    let text = lines().concat();
    project.write("chats.jsonl", &text);
    project.json(&format!("{GRADE} --out streamed"));
    // A file with a byte-order mark is read whole.
    project.write("chats.jsonl", format!("\u{feff}{text}"));
    project.json(&format!("{GRADE} --out whole"));

    assert_eq!(project.lines("streamed/cases.jsonl").len(), DIALOGUES);
    assert_eq!(project.read("streamed/items.jsonl"), project.read("whole/items.jsonl"));
    let sources = &project.read_json("streamed/manifest.json")["sources"];
    assert_eq!(sources[0]["blake3"], blake3::hash(text.as_bytes()).to_string());
}

#[test]
fn a_fault_far_down_is_told_with_its_line() {
    let project = Project::empty();
    let mut lines = lines();
    lines[449] = "{\"id\": 449, \"question\": }\n".to_owned();
    project.write("chats.jsonl", lines.concat());
    project.run(GRADE).exits(2).says("chats.jsonl: line 450");
}
