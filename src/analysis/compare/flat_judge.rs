//! What a judge whose scores hardly vary means for a comparison with the baseline.

use super::entrant::Entrant;
use crate::analysis::score::{FlatScores, Item, Measure};

/// The flat scores in the main metric that keep the comparison of these two from testing anything.
pub fn preventing_a_test<'a>(pair: [&Entrant<'a>; 2], all: &[Entrant]) -> Option<&'a FlatScores> {
    pair.into_iter().find_map(|entrant| {
        let result = entrant.result;
        let flat = result.flat_scores.iter().find(|flat| flat.fails_gates && flat.usual.contains_key(&result.main))?;
        if varies_between_runs(entrant, all) { None } else { Some(flat) }
    })
}

/// A judge that gives one run's model all fives and another's all twos does tell answers apart.
fn varies_between_runs(entrant: &Entrant, all: &[Entrant]) -> bool {
    let is_judged_alike =
        |other: &&Entrant| other.result.task == entrant.result.task && other.result.protocol == entrant.result.protocol;
    let items: Vec<&Item> = all.iter().filter(is_judged_alike).flat_map(|other| &other.items).copied().collect();
    let manifest = &entrant.run.plan.manifest;
    FlatScores::of_combined(manifest, &Measure::all_of(manifest, entrant.task()), &items).is_none()
}
