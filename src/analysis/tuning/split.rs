//! Splits the rated cases into the part that chooses a judge and the part that tests it.

use rand::Rng;
use rustc_hash::FxHashSet;

use crate::stats::seeded_by;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Fit,
    HeldOut,
}

/// What people gave one answer. A list of these is sorted by case.
#[derive(Debug, Clone, Copy)]
pub struct Rating {
    pub case: usize,
    pub part: Part,
    /// The raters' mean.
    pub human: f64,
}

/// Gives each case its part; half are held out. A case draws its lot by its own fingerprint, so the order of the data
/// changes nothing, and further ratings move only the cases nearest the middle.
///
/// The `used` cases chose the current judge, and so cannot test it. They go to the fit part, even beyond its half.
pub fn split(fingerprints: &[&str], used: &FxHashSet<usize>, seed: u64) -> Vec<Part> {
    let mut by_lot: Vec<usize> = (0..fingerprints.len()).collect();
    by_lot.sort_by_cached_key(|&case| (!used.contains(&case), seeded_by(seed, fingerprints[case]).next_u64()));
    let mut parts = vec![Part::HeldOut; fingerprints.len()];
    for &case in &by_lot[..used.len().max(fingerprints.len() / 2)] {
        parts[case] = Part::Fit;
    }
    parts
}

/// One answer that both a judge and people scored.
#[derive(Clone, Copy)]
pub struct Matched {
    pub case: usize,
    pub judge: f64,
    pub human: f64,
}

/// `scores` has a place for each rating.
pub fn matched_in(part: Part, ratings: &[Rating], scores: &[Option<f64>]) -> Vec<Matched> {
    let mut matched = Vec::new();
    for (rating, score) in ratings.iter().zip(scores) {
        if let Some(judge) = *score
            && rating.part == part
        {
            matched.push(Matched { case: rating.case, judge, human: rating.human });
        }
    }
    matched
}

pub fn as_pairs<'a>(matched: impl IntoIterator<Item = &'a Matched>) -> Vec<(f64, f64)> {
    matched.into_iter().map(|answer| (answer.judge, answer.human)).collect()
}
