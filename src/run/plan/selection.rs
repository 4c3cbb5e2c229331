//! Applies `--limit` or `--sample`.

use indexmap::IndexSet;

use crate::domain::case::{Case, Transcript};
use crate::run::request::Selection;
use crate::stats;

/// Keeps the selected cases and their transcripts. It selects by id in each task, so that every model of a log keeps
/// the same cases.
pub fn select(cases: &mut Vec<Case>, transcripts: &mut Vec<Transcript>, selection: Selection, seed: u64) {
    let mut is_kept = Vec::with_capacity(cases.len());
    for of_one_task in cases.chunk_by(|one, next| one.task == next.task) {
        let ids = || -> IndexSet<&str> { of_one_task.iter().map(|case| case.id.as_str()).collect() };
        let chosen: IndexSet<&str> = match selection {
            Selection::All => return,
            Selection::First(count) => ids().into_iter().take(count).collect(),
            Selection::Sample(count) => {
                let ids = ids();
                let drawn = stats::sample(&mut stats::seeded(seed), ids.len(), count);
                drawn.into_iter().map(|position| ids[position]).collect()
            }
        };
        is_kept.extend(of_one_task.iter().map(|case| chosen.contains(case.id.as_str())));
    }

    let mut new_positions = vec![None; cases.len()];
    for (old_position, case) in std::mem::take(cases).into_iter().enumerate() {
        if is_kept[old_position] {
            new_positions[old_position] = Some(cases.len());
            cases.push(case);
        }
    }
    for transcript in std::mem::take(transcripts) {
        if let Some(case) = new_positions[transcript.case] {
            transcripts.push(Transcript { case, ..transcript });
        }
    }
}
