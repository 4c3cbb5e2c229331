//! Scores 10,000 PromptCBLUE rows, against the publisher's parser and scorer on the same rows.
//!
//! `PROMPTCBLUE_SCRIPTS` names a copy of the publisher's `src/evaluation` folder.

mod harness;

use harness::project::{json_lines, shared};
use harness::{Project, python, seconds};
use serde_json::{Value, json};

const ROWS: usize = 10_000;

fn made_up_row(task: &str, target: &str) -> Value {
    json!({"input": "问", "target": target, "answer_choices": null, "task_type": "", "task_dataset": task})
}

/// Each step gives another order of the same 997 Chinese characters.
fn long_text(step: u32) -> String {
    (0..20_000).filter_map(|position| char::from_u32(0x4e00 + position * step % 997)).collect()
}

fn main() {
    let scripts = std::env::var("PROMPTCBLUE_SCRIPTS").expect("set PROMPTCBLUE_SCRIPTS; see docs/benchmarks.md");
    let project = Project::empty();
    for name in ["gold", "answers"] {
        let mut rows = json_lines(&shared(&format!("data/promptcblue/{name}.jsonl")));
        rows.sort_by_key(|row| (row["sample_id"].to_string(), row["task_dataset"].to_string()));
        // The publisher's scorer insists on all 18 tasks, under their newer names.
        rows.push(made_up_row("Text2DT", "节点0：role=D；logical_rel=null；triples=[['甲', '乙', '丙']]"));
        rows.push(made_up_row("CMedCausal", "因果关系三元组如下：\n头实体：甲；尾实体：乙"));
        let numbered = rows.iter().cycle().zip(0..ROWS).map(|(row, id)| {
            let mut row: Value = serde_json::from_str(&row.to_string().replace("\"CMeIE\"", "\"CMeIE-V2\"")).unwrap();
            row["sample_id"] = json!(format!("s{id}"));
            row
        });
        project.write_lines(&format!("{name}.jsonl"), numbered);
    }
    let command =
        |round| format!("grade promptcblue --data gold.jsonl --answers answers.jsonl --out run{round} --json");
    let ours = seconds(|round| project.run(&command(round)).exits(0));
    let mut theirs = String::new();
    let peer = seconds(|_| {
        theirs = python(&project, "promptcblue_scripts.py", &format!("{scripts} gold.jsonl answers.jsonl"))
    });
    println!("{ours:.3} s against the publisher's {peer:.1} s, {:.0} times as fast", peer / ours);
    println!(
        "official mean: ours {}, theirs {}",
        project.json(&command(0))["suites"][0]["official"]["value"],
        theirs.trim()
    );

    let row = |target| [json!({"input": "问", "target": target, "task_dataset": "MedDG", "sample_id": 1})];
    project.write_lines("gold.jsonl", row(long_text(7)));
    project.write_lines("answers.jsonl", row(long_text(11)));
    let on_long_texts = seconds(|round| project.run(&command(round + 3)).exits(0));
    println!("the whole command on two texts of 20,000 characters: {on_long_texts:.3} s");
}
