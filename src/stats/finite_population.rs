//! How many members of a population have some trait, from a random sample of each of its groups.
//!
//! The interval inverts the hypergeometric distribution, as Clopper and Pearson's does the binomial. It rests on no
//! approximation, so it holds for a count of zero, and for a sample that is most of its group.

use statrs::function::factorial::ln_binomial;

use super::estimate::Estimate;

/// A 95% interval may miss on each side with this chance.
const TAIL: f64 = 0.025;

/// A group of which a sample was drawn without replacement.
#[derive(Debug, Clone, Copy, Default)]
pub struct SampledGroup {
    pub size: usize,
    /// This is at most `size`.
    pub sampled: usize,
    /// The members of the sample that have the trait.
    pub found: usize,
}

/// The number with the trait in all the groups. It has an interval but no value if a group has no sample.
pub fn number_in(groups: &[SampledGroup]) -> Estimate {
    // The groups that leave room for error share the chance of missing (Bonferroni).
    let uncertain = groups.iter().filter(|group| 0 < group.sampled && group.sampled < group.size).count();
    let tail = TAIL / uncertain.max(1) as f64;
    let fewest: usize = groups.iter().map(|group| group.fewest(tail)).sum();
    let most: usize = groups.iter().map(|group| group.size - group.without_the_trait().fewest(tail)).sum();
    let ci = Some([fewest as f64, most as f64]);
    match groups.iter().map(SampledGroup::scaled_up).sum() {
        Some(value) => Estimate::new(value, ci),
        None => Estimate { ci, ..Estimate::undefined("a group has no sample") },
    }
}

impl SampledGroup {
    fn scaled_up(&self) -> Option<f64> {
        match (self.size, self.sampled) {
            (0, _) => Some(0.0),
            (_, 0) => None,
            (size, sampled) => Some(size as f64 * self.found as f64 / sampled as f64),
        }
    }

    fn without_the_trait(&self) -> Self {
        Self { found: self.sampled - self.found, ..*self }
    }

    /// The smallest number with the trait under which finding as many has a chance above `tail`.
    fn fewest(&self, tail: f64) -> usize {
        let mut low = self.found;
        let mut high = self.size - (self.sampled - self.found);
        while low < high {
            let middle = low.midpoint(high);
            if self.chance_of_finding_as_many(middle) > tail {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        low
    }

    fn chance_of_finding_as_many(&self, with_the_trait: usize) -> f64 {
        // Where more are to be chosen than there are, this is minus infinity, and the chance is 0.
        let ln_ways = |of: usize, chosen: usize| ln_binomial(of as u64, chosen as u64);
        let ln_samples = ln_ways(self.size, self.sampled);
        let chance_of = |found: usize| {
            (ln_ways(with_the_trait, found) + ln_ways(self.size - with_the_trait, self.sampled - found) - ln_samples)
                .exp()
        };
        (self.found..=self.sampled.min(with_the_trait)).map(chance_of).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::random::{sample, seeded};

    const TRIALS: usize = 400;

    fn of_one(size: usize, sampled: usize, found: usize) -> Estimate {
        number_in(&[SampledGroup { size, sampled, found }])
    }

    /// The ends were found by trying every number, with the tails summed in Python's exact integers.
    #[test]
    fn the_ends_are_those_of_the_hypergeometric_tails() {
        assert_eq!(of_one(59_940, 40, 0), Estimate::new(0.0, Some([0.0, 5278.0])));
        assert_eq!(of_one(1000, 100, 3), Estimate::new(30.0, Some([7.0, 82.0])));
        assert_eq!(of_one(60, 50, 45), Estimate::new(54.0, Some([51.0, 55.0])));
    }

    #[test]
    fn a_census_is_exact_and_a_group_without_a_sample_could_hold_any_number() {
        assert_eq!(of_one(60, 60, 7), Estimate::new(7.0, Some([7.0, 7.0])));
        let unseen = number_in(&[
            SampledGroup { size: 9, sampled: 9, found: 2 },
            SampledGroup { size: 5, sampled: 0, found: 0 },
        ]);
        assert_eq!((unseen.value, unseen.ci), (None, Some([2.0, 7.0])));
    }

    /// Each group of a design is its size, the number with the trait, and the size of its sample.
    #[test]
    fn the_interval_covers_the_truth_in_seeded_draws() {
        let designs: [&[[usize; 3]]; 9] = [
            &[[59_940, 0, 40]],
            &[[59_940, 29, 40]],
            &[[19_940, 200, 140]],
            &[[19_940, 600, 140]],
            &[[2000, 200, 100]],
            &[[300, 150, 40]],
            &[[120, 12, 100]],
            &[[50, 10, 50], [5000, 150, 50]],
            &[[50, 20, 25], [400, 40, 100]],
        ];
        let random = &mut seeded(19);
        for design in designs {
            let truth = design.iter().map(|[_, with_the_trait, _]| with_the_trait).sum::<usize>() as f64;
            let mut covered = 0;
            for _ in 0..TRIALS {
                let mut groups = Vec::new();
                for &[size, with_the_trait, sampled] in design {
                    let found = sample(random, size, sampled).into_iter().filter(|&member| member < with_the_trait);
                    groups.push(SampledGroup { size, sampled, found: found.count() });
                }
                let [fewest, most] = number_in(&groups).ci.unwrap();
                covered += usize::from((fewest..=most).contains(&truth));
            }
            println!("{design:?}: {covered} of {TRIALS}");
            assert!(100 * covered >= 93 * TRIALS, "{design:?}: {covered} of {TRIALS}");
        }
    }
}
