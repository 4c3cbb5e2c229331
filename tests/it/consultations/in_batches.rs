//! Consultations go through batches, a wave for each thing that is said.

use super::{CASES, RUN, case, scripted};
use crate::batches::Lab;
use crate::support::dify::{Conduct, Dify};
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

#[test]
fn a_doctor_in_a_session_consults_live_and_only_once() {
    let lab = Lab::new(scripted, 0, 0);
    lab.project.write_lines("cases.jsonl", (0..CASES.len()).map(case));
    let dify = Dify::start(|_| Conduct::Answer);
    dify.add_to(&lab.project, "batch = false");
    let command = format!("{} --max-turns 2 --max-unscored 1", RUN.replace("--model a", "--model app"));
    lab.project.run(&format!("{command} --batch")).exits(0).says("its patient and examiner are called live");
    let lines = lab.batches.provider().submitted().concat();
    assert!(!lines.is_empty() && lines.iter().all(|line| line.is_for_judge()));

    let turns_with_batches = dify.server.count();
    lab.project.run(&command.replace("--out run", "--out live --no-cache")).exits(0);
    assert_eq!(dify.server.count(), 2 * turns_with_batches);
}
