//! Forms juries of the judges that were tried, and chooses one variant by the fit part alone.

use indexmap::IndexMap;

use super::held_out::{PartFigures, compare};
use super::split::{Part, Rating, as_pairs, matched_in};
use crate::stats::bootstrap::{Bootstrap, Figure};
use crate::stats::correlation::Paired;
use crate::stats::{Estimate, settle};

const LARGEST_JURY: usize = 5;

/// A judge's scores on the rated answers.
pub struct Entry {
    /// Entries with the same number share their prompt and examples, and so can sit on one jury.
    pub bench: Option<usize>,
    pub scores: Vec<Option<f64>>,
}

#[derive(Clone, Copy)]
pub struct SelectionOptions {
    /// A variant with a larger share of unscored answers is not chosen, since failing on hard ones could lift it.
    pub max_unscored: f64,
    pub bootstrap: Bootstrap,
}

/// One entry, or the mean of several.
pub struct Variant {
    /// These are positions among the entries.
    pub members: Vec<usize>,
    pub scores: Vec<Option<f64>>,
    /// It has no interval, which would not hold for the best of many.
    pub fit: PartFigures,
    pub unscored: usize,
    pub is_complete: bool,
}

pub struct Selection {
    /// The entries come first, in their order, and then the juries.
    pub variants: Vec<Variant>,
    pub chosen: usize,
}

/// The first entry is the current judge, which stands unless another does better.
pub fn select(ratings: &[Rating], entries: &[Entry], options: SelectionOptions) -> Selection {
    let variant_of = |members| Variant::new(members, entries, ratings, options.max_unscored);
    let mut variants: Vec<Variant> = (0..entries.len()).map(|entry| variant_of(vec![entry])).collect();
    let singles = best_first(&variants, 0..entries.len());
    variants.extend(juries(&singles, entries).into_iter().map(variant_of));

    let mut chosen = singles.first().copied().unwrap_or(0);
    // A current judge that is incomplete or flat has no rank, but still has to be beaten where both have scored.
    if chosen != 0 && !singles.contains(&0) {
        let lead = compare(Part::Fit, ratings, &variants[chosen].scores, &variants[0].scores, options.bootstrap);
        if lead.difference.value.is_some_and(|lead| settle(lead) <= 0.0) {
            chosen = 0;
        }
    }
    // A jury costs a call for each member, and among many one is ahead by luck.
    if let Some(&jury) = best_first(&variants, entries.len()..variants.len()).first() {
        let lead = compare(Part::Fit, ratings, &variants[jury].scores, &variants[chosen].scores, options.bootstrap);
        if lead.leads_by_a_standard_error() {
            chosen = jury;
        }
    }
    Selection { variants, chosen }
}

/// Those that can be chosen. Of equals the earlier comes first, which is the plainer.
fn best_first(variants: &[Variant], positions: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut ranked = Vec::new();
    for position in positions {
        if let Some(spearman) = variants[position].fit.spearman.value
            && variants[position].is_complete
        {
            ranked.push((position, settle(spearman)));
        }
    }
    ranked.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    ranked.into_iter().map(|(position, _)| position).collect()
}

/// The best two of each bench, the best three, and so on. Trying every set would fit the noise.
fn juries(best_first: &[usize], entries: &[Entry]) -> Vec<Vec<usize>> {
    let mut benches: IndexMap<usize, Vec<usize>> = IndexMap::new();
    for &entry in best_first {
        if let Some(bench) = entries[entry].bench {
            benches.entry(bench).or_default().push(entry);
        }
    }
    benches.sort_keys();
    let mut juries = Vec::new();
    for judges in benches.values() {
        for size in 2..=judges.len().min(LARGEST_JURY) {
            let mut members = judges[..size].to_vec();
            members.sort_unstable();
            juries.push(members);
        }
    }
    juries
}

impl Variant {
    fn new(members: Vec<usize>, entries: &[Entry], ratings: &[Rating], max_unscored: f64) -> Self {
        // As in a run, a jury has no score where one of its members has none.
        let mean_score = |answer: usize| {
            let sum: Option<f64> = members.iter().map(|&member| entries[member].scores[answer]).sum();
            Some(sum? / members.len() as f64)
        };
        let scores: Vec<Option<f64>> = (0..ratings.len()).map(mean_score).collect();
        let matched = matched_in(Part::Fit, ratings, &scores);
        let spearman = match spearman_of(&as_pairs(&matched)) {
            Ok(value) => Estimate::new(value, None),
            Err(reason) => Estimate::undefined(reason),
        };
        let total = ratings.iter().filter(|rating| rating.part == Part::Fit).count();
        let unscored = scores.iter().filter(|score| score.is_none()).count();
        let is_complete = settle(unscored as f64 / ratings.len() as f64) <= max_unscored;
        Self { members, scores, fit: PartFigures { spearman, scored: matched.len(), total }, unscored, is_complete }
    }
}

fn spearman_of(pairs: &[(f64, f64)]) -> Figure {
    let all_in_one_case = vec![0; pairs.len()];
    Paired::new(pairs, &all_in_one_case).weighted(&[1.0]).spearman()
}
