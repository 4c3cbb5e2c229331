//! Coefficients of agreement between raters. Each takes a weight per item, for the bootstrap.

use super::bootstrap::Figure;
use super::correlation::midranks;

const NO_OVERLAP: &str = "fewer than two answers were rated by two raters";
const NO_FULL_OVERLAP: &str = "fewer than two answers were rated by all of two or more raters";
const NO_SPREAD: &str = "every score is the same";

/// A smaller spread is only the rounding error of equal scores.
const LEAST_SPREAD: f64 = 1e-12;

/// One item's scores, as positions among the levels, and its weight.
pub type WeightedItem<'a> = (&'a [usize], f64);

/// Krippendorff's alpha (2004, chapter 11), by two measures of distance.
pub struct Alphas {
    pub ordinal: Figure,
    pub interval: Figure,
}

/// The ordinal distance between two levels is the distance between their midranks, so one formula serves both alphas.
pub fn krippendorff_alphas<'a>(items: impl Iterator<Item = WeightedItem<'a>> + Clone, levels: &[f64]) -> Alphas {
    let pairable = items.filter(|(scores, _)| scores.len() >= 2);
    if total_weight(pairable.clone()) < 2.0 {
        return Alphas { ordinal: Err(NO_OVERLAP), interval: Err(NO_OVERLAP) };
    }
    let mut level_counts = vec![0.0; levels.len()];
    for (scores, weight) in pairable.clone() {
        for &level in scores {
            level_counts[level] += weight;
        }
    }
    let ordinal = alpha(pairable.clone(), &midranks(&level_counts), &level_counts);
    let interval = alpha(pairable, levels, &level_counts);
    Alphas { ordinal, interval }
}

/// Alpha where the distance between two levels is the squared difference of their `values`.
fn alpha<'a>(pairable: impl Iterator<Item = WeightedItem<'a>>, values: &[f64], level_counts: &[f64]) -> Figure {
    let overall = sum_of_squares(values.iter().copied().zip(level_counts.iter().copied()));
    if overall < LEAST_SPREAD {
        return Err(NO_SPREAD);
    }
    let mut within_items = 0.0;
    for (scores, weight) in pairable {
        let raters = scores.len() as f64;
        let item_squares = sum_of_squares(scores.iter().map(|&level| (values[level], 1.0)));
        within_items += weight * raters / (raters - 1.0) * item_squares;
    }
    let total: f64 = level_counts.iter().sum();
    Ok(1.0 - (total - 1.0) * within_items / (total * overall))
}

/// Fleiss' kappa (1971), for labels without an order. Each item needs two or more raters, but not the same number.
pub fn fleiss_kappa<'a>(items: impl Iterator<Item = WeightedItem<'a>> + Clone, labels: usize) -> Figure {
    let item_count = total_weight(items.clone());
    if item_count < 2.0 {
        return Err(NO_OVERLAP);
    }
    let mut shares = vec![0.0; labels];
    let mut agreement = 0.0;
    for (given, weight) in items {
        let raters = given.len() as f64;
        let part_of_each = weight / item_count / raters;
        for &label in given {
            let others_alike = given.iter().filter(|&&other| other == label).count() - 1;
            shares[label] += part_of_each;
            agreement += part_of_each * others_alike as f64 / (raters - 1.0);
        }
    }
    let by_chance: f64 = shares.iter().map(|share| share * share).sum();
    if 1.0 - by_chance < LEAST_SPREAD { Err(NO_SPREAD) } else { Ok((agreement - by_chance) / (1.0 - by_chance)) }
}

/// The intraclass correlations of a single rater (McGraw and Wong 1996).
pub struct Intraclass {
    /// ICC(A,1) counts a rater's leniency as disagreement.
    pub agreement: Figure,
    /// ICC(C,1) does not.
    pub consistency: Figure,
}

/// Every item must have a score from every rater, in one order.
pub fn intraclass_correlations<'a>(
    items: impl Iterator<Item = WeightedItem<'a>> + Clone,
    levels: &[f64],
    raters: usize,
) -> Intraclass {
    let item_count = total_weight(items.clone());
    let rater_count = raters as f64;
    if item_count < 2.0 || raters < 2 {
        return Intraclass { agreement: Err(NO_FULL_OVERLAP), consistency: Err(NO_FULL_OVERLAP) };
    }
    let mut rater_means = vec![0.0; raters];
    for (scores, weight) in items.clone() {
        for (mean, &level) in rater_means.iter_mut().zip(scores) {
            *mean += weight * levels[level] / item_count;
        }
    }
    let all_scores =
        items.clone().flat_map(|(scores, weight)| scores.iter().map(move |&level| (levels[level], weight)));
    let item_means = items.map(|(scores, weight)| {
        let sum: f64 = scores.iter().map(|&level| levels[level]).sum();
        (sum / rater_count, weight)
    });

    // This is a two-way analysis of variance, by items and by raters.
    let total_squares = sum_of_squares(all_scores);
    let item_squares = rater_count * sum_of_squares(item_means);
    let rater_squares = item_count * sum_of_squares(rater_means.iter().map(|&mean| (mean, 1.0)));
    let error_squares = (total_squares - item_squares - rater_squares).max(0.0);
    let item_mean_square = item_squares / (item_count - 1.0);
    let rater_mean_square = rater_squares / (rater_count - 1.0);
    let error_mean_square = error_squares / ((item_count - 1.0) * (rater_count - 1.0));

    let consistency_spread = item_mean_square + (rater_count - 1.0) * error_mean_square;
    let agreement_spread = consistency_spread + rater_count * (rater_mean_square - error_mean_square) / item_count;
    let share_of = |spread: f64| {
        if spread < LEAST_SPREAD { Err(NO_SPREAD) } else { Ok((item_mean_square - error_mean_square) / spread) }
    };
    Intraclass { agreement: share_of(agreement_spread), consistency: share_of(consistency_spread) }
}

/// Gwet's AC2 with quadratic weights (Gwet 2014, chapter 3). `levels` must hold every level of the scale.
pub fn ac2<'a>(items: impl Iterator<Item = WeightedItem<'a>>, levels: &[f64]) -> Figure {
    let [lowest, .., highest] = levels else { return Err(NO_SPREAD) };
    let range = highest - lowest;
    let likeness = |a: usize, b: usize| 1.0 - ((levels[a] - levels[b]) / range).powi(2);

    let mut items_at_level = vec![0.0; levels.len()];
    let mut item_count = 0.0;
    let mut pairable_items = 0.0;
    let mut agreement = 0.0;
    for (scores, weight) in items {
        let raters = scores.len() as f64;
        item_count += weight;
        for &level in scores {
            items_at_level[level] += weight / raters;
        }
        if scores.len() < 2 {
            continue;
        }
        let mut likeness_of_all_pairs = 0.0;
        for &a in scores {
            for &b in scores {
                likeness_of_all_pairs += likeness(a, b);
            }
        }
        pairable_items += weight;
        // Each rater was also paired with themselves, which added 1.
        agreement += weight * (likeness_of_all_pairs - raters) / (raters * (raters - 1.0));
    }
    if pairable_items < 2.0 {
        return Err(NO_OVERLAP);
    }
    let shares = items_at_level.iter().map(|count| count / item_count);
    let by_chance = ac2_chance_agreement(levels, range, shares);
    Ok((agreement / pairable_items - by_chance) / (1.0 - by_chance))
}

/// `shares` says how much of the rating fell on each level.
fn ac2_chance_agreement(levels: &[f64], range: f64, shares: impl Iterator<Item = f64>) -> f64 {
    let count = levels.len() as f64;
    let level_squares = sum_of_squares(levels.iter().map(|&level| (level, 1.0)));
    // This closed form sums the likeness of every pair of levels.
    let likeness_of_all_pairs = count * count - 2.0 * count * level_squares / range.powi(2);
    likeness_of_all_pairs / (count * (count - 1.0)) * shares.map(|share| share * (1.0 - share)).sum::<f64>()
}

/// The sums from which Cohen's quadratic kappa (1968) follows. Its weights go by the scores' values, so levels that
/// nobody used change nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct KappaSums {
    pairs: f64,
    first_scores: f64,
    second_scores: f64,
    squared_scores: f64,
    squared_differences: f64,
}

impl KappaSums {
    pub fn add(&mut self, first: f64, second: f64) {
        self.pairs += 1.0;
        self.first_scores += first;
        self.second_scores += second;
        self.squared_scores += first * first + second * second;
        self.squared_differences += (first - second).powi(2);
    }

    pub fn merge(&mut self, other: Self, weight: f64) {
        self.pairs += weight * other.pairs;
        self.first_scores += weight * other.first_scores;
        self.second_scores += weight * other.second_scores;
        self.squared_scores += weight * other.squared_scores;
        self.squared_differences += weight * other.squared_differences;
    }

    pub fn kappa(self) -> Figure {
        if self.pairs < 2.0 {
            return Err("fewer than two pairs of scores");
        }
        let differences_by_chance = self.squared_scores - 2.0 * self.first_scores * self.second_scores / self.pairs;
        if differences_by_chance <= LEAST_SPREAD * self.squared_scores {
            return Err(NO_SPREAD);
        }
        Ok(1.0 - self.squared_differences / differences_by_chance)
    }
}

fn total_weight<'a>(items: impl Iterator<Item = WeightedItem<'a>>) -> f64 {
    items.map(|(_, weight)| weight).sum()
}

/// The sum of squares around the mean, of values that each come with a weight.
fn sum_of_squares(weighted_values: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let mut sum = 0.0;
    let mut weights = 0.0;
    for (value, weight) in weighted_values.clone() {
        sum += value * weight;
        weights += weight;
    }
    let mean = sum / weights;
    weighted_values.map(|(value, weight)| weight * (value - mean).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scores as positions among levels that start at 1.
    fn positions(items: &[&[usize]]) -> Vec<Vec<usize>> {
        items.iter().map(|scores| scores.iter().map(|score| score - 1).collect()).collect()
    }

    fn unweighted(items: &[Vec<usize>]) -> impl Iterator<Item = WeightedItem<'_>> + Clone {
        items.iter().map(|scores| (scores.as_slice(), 1.0))
    }

    fn levels(count: u8) -> Vec<f64> {
        (1..=count).map(f64::from).collect()
    }

    fn assert_printed<const N: usize>(figures: [Figure; N], printed: [f64; N], tolerance: f64) {
        for (figure, printed) in figures.iter().zip(printed) {
            assert!((figure.unwrap() - printed).abs() < tolerance, "{figures:?}");
        }
    }

    #[test]
    fn alpha_matches_krippendorffs_example_with_missing_ratings() {
        let items = positions(&[
            &[1, 1, 1],
            &[2, 2, 3, 2],
            &[3, 3, 3, 3],
            &[3, 3, 3, 3],
            &[2, 2, 2, 2],
            &[1, 2, 3, 4],
            &[4, 4, 4, 4],
            &[1, 1, 2, 1],
            &[2, 2, 2, 2],
            &[5, 5, 5],
            &[1, 1],
            &[3],
        ]);
        let Alphas { ordinal, interval } = krippendorff_alphas(unweighted(&items), &levels(5));
        assert_printed([ordinal, interval], [0.815, 0.849], 5e-4);
    }

    #[test]
    fn icc_matches_shrout_and_fleiss() {
        let items =
            positions(&[&[9, 2, 5, 8], &[6, 1, 3, 2], &[8, 4, 6, 8], &[7, 1, 2, 6], &[10, 5, 6, 9], &[6, 2, 4, 7]]);
        let Intraclass { agreement, consistency } = intraclass_correlations(unweighted(&items), &levels(10), 4);
        assert_printed([agreement, consistency], [0.29, 0.71], 5e-3);
    }

    #[test]
    fn ac2_and_kappa_match_sums_done_by_hand() {
        // The agreement is (1 + 3/4) / 2. The shares are 1/2, 1/4 and 1/4, so chance gives 6/6 * 5/8.
        let items = positions(&[&[1, 1], &[2, 3]]);
        assert_printed([ac2(unweighted(&items), &levels(3))], [2.0 / 3.0], 1e-12);
        // The squared disagreement is 4/3 observed, and (0+4+16)*2/9 + (16+4+0)/9 = 60/9 by chance.
        let mut sums = KappaSums::default();
        sums.add(1.0, 1.0);
        sums.add(1.0, 3.0);
        sums.add(5.0, 5.0);
        assert_printed([sums.kappa()], [0.8], 1e-12);
    }
}
