//! Consultations go through batches, a wave for each thing that is said.

use super::{CASES, RUN, case, scripted};
use crate::batches::Lab;
use crate::support::project::scores;

#[test]
fn consultations_in_batches_score_as_live_ones() {
    let lab = Lab::new(scripted, 0, 0);
    lab.project.write_lines("cases.jsonl", (0..CASES.len()).map(case));
    let command = format!("{RUN} --model b --batch");
    assert_eq!(scores(&lab.project.json(&command)), scores(&lab.made_live(&command)));
    let transcripts = |run: &str| {
        let items = lab.project.lines(&format!("{run}/items.jsonl"));
        items.iter().map(|item| item.get("transcript").unwrap().clone()).collect::<Vec<_>>()
    };
    assert_eq!(transcripts("run"), transcripts("live"));
    // Only the judge is sent a schema, and so has a live call.
    assert_eq!(lab.batches.provider().live_calls.len(), 1);
}
