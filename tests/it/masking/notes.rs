//! Recall and wrong masks of `scan` on model-written notes, chats and traps, a third of which were held out.

use serde_json::{Value, json};

use crate::support::json::{list, text};
use crate::support::project::Project;

#[derive(Debug, Default)]
struct Measured {
    identifiers: usize,
    /// Those that one mask covers whole.
    masked: usize,
    wrong_masks: usize,
}

fn measure(file: &str) -> Measured {
    let notes: Vec<&str> = file.lines().skip(1).collect();
    let as_a_case = |(id, note): (usize, &&str)| {
        let turns: Value = note.replace(['«', '»'], "").split('¶').map(|text| json!({"question": text})).collect();
        json!({"id": id, "description": "", "QA_pairs": turns})
    };
    let project = Project::empty();
    project.write_lines("notes.jsonl", notes.iter().enumerate().map(as_a_case));
    let scan = project.json("scan --data notes.jsonl --task cmb-clin --json");

    let mut measured = Measured::default();
    for (id, note) in notes.iter().enumerate() {
        let of_the_note = list(&scan["found"]).iter().filter(|found| text(&found["case"]) == id.to_string());
        let mut masks: Vec<&str> = of_the_note.map(|found| text(&found["text"])).collect();
        let marked: Vec<&str> = note.split('«').skip(1).map(|rest| rest.split('»').next().unwrap()).collect();
        let is_right = |mask: &str| marked.iter().any(|marked| marked.contains(mask) || mask.contains(marked));
        measured.wrong_masks += masks.iter().filter(|mask| !is_right(mask)).count();
        for identifier in &marked {
            measured.identifiers += 1;
            if let Some(position) = masks.iter().position(|mask| mask.contains(identifier)) {
                masks.remove(position);
                measured.masked += 1;
            }
        }
    }
    measured
}

/// The floors lie under the measured figures, and catch a rule that stops working.
#[test]
fn most_identifiers_in_notes_and_chats_are_masked_and_little_else() {
    let seen = measure(include_str!("../../fixtures/identifiers/seen.txt"));
    let held_out = measure(include_str!("../../fixtures/identifiers/held_out.txt"));
    println!("seen: {seen:?}, held out: {held_out:?}");
    assert!(100 * seen.masked >= 95 * seen.identifiers && seen.wrong_masks == 0, "{seen:?}");
    assert!(100 * held_out.masked >= 75 * held_out.identifiers && held_out.wrong_masks <= 5, "{held_out:?}");
}
