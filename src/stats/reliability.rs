//! Coefficients of agreement between raters. Each takes a weight per item, for the bootstrap.

use super::bootstrap::Figure;
use super::correlation::midranks;

const NO_OVERLAP: &str = "fewer than two answers were rated by two raters";
const NO_SPREAD: &str = "every score is the same";
const TINY: f64 = 1e-12;

/// One item's scores, as positions among the levels, and its weight.
pub type Unit<'a> = (&'a [usize], f64);

/// Krippendorff's alpha (2004, chapter 11), ordinal and interval. The ordinal distance between two levels is the
/// distance between their midranks, so one formula serves both.
pub fn alphas<'a>(units: impl Iterator<Item = Unit<'a>> + Clone, levels: &[f64]) -> [Figure; 2] {
    let pairable = units.filter(|(scores, _)| scores.len() >= 2);
    if pairable.clone().map(|(_, weight)| weight).sum::<f64>() < 2.0 {
        return [Err(NO_OVERLAP); 2];
    }
    let mut counts = vec![0.0; levels.len()];
    pairable.clone().for_each(|(scores, weight)| scores.iter().for_each(|&level| counts[level] += weight));
    let total: f64 = counts.iter().sum();
    let alpha = |values: &[f64]| {
        let within = pairable.clone().map(|(scores, weight)| {
            let raters = scores.len() as f64;
            weight * raters / (raters - 1.0) * squares(scores.iter().map(|&level| (values[level], 1.0)))
        });
        let overall = squares(values.iter().copied().zip(counts.iter().copied()));
        if overall < TINY { Err(NO_SPREAD) } else { Ok(1.0 - (total - 1.0) * within.sum::<f64>() / (total * overall)) }
    };
    [alpha(&midranks(&counts)), alpha(levels)]
}

/// ICC(A,1) and ICC(C,1) (McGraw and Wong 1996). Every item has a score from every rater, in one order.
pub fn intraclass<'a>(items: impl Iterator<Item = Unit<'a>> + Clone, levels: &[f64], raters: usize) -> [Figure; 2] {
    let (n, k) = (items.clone().map(|(_, weight)| weight).sum::<f64>(), raters as f64);
    if n < 2.0 || raters < 2 {
        return [Err("fewer than two answers were rated by all of two or more raters"); 2];
    }
    let mut rater_means = vec![0.0; raters];
    for (scores, weight) in items.clone() {
        rater_means.iter_mut().zip(scores).for_each(|(mean, &level)| *mean += weight * levels[level] / n);
    }
    let total =
        squares(items.clone().flat_map(|(scores, weight)| scores.iter().map(move |&level| (levels[level], weight))));
    let rows =
        k * squares(items.map(|(scores, weight)| (scores.iter().map(|&level| levels[level]).sum::<f64>() / k, weight)));
    let columns = n * squares(rater_means.iter().map(|&mean| (mean, 1.0)));
    let error = (total - rows - columns).max(0.0) / ((n - 1.0) * (k - 1.0));
    let (rows, columns) = (rows / (n - 1.0), columns / (k - 1.0));
    let over = |spread: f64| if spread < TINY { Err(NO_SPREAD) } else { Ok((rows - error) / spread) };
    [over(rows + (k - 1.0) * error + k * (columns - error) / n), over(rows + (k - 1.0) * error)]
}

/// Gwet's AC2 with quadratic weights (Gwet 2014, chapter 3). `levels` must hold every level of the scale.
pub fn ac2<'a>(units: impl Iterator<Item = Unit<'a>>, levels: &[f64]) -> Figure {
    let [lowest, .., highest] = levels else { return Err(NO_SPREAD) };
    let likeness = |a: usize, b: usize| 1.0 - ((levels[a] - levels[b]) / (highest - lowest)).powi(2);
    let mut shares = vec![0.0; levels.len()];
    let (mut items, mut pairable, mut agreement) = (0.0, 0.0, 0.0);
    for (scores, weight) in units {
        let raters = scores.len() as f64;
        items += weight;
        scores.iter().for_each(|&level| shares[level] += weight / raters);
        if scores.len() >= 2 {
            let all_pairs: f64 = scores.iter().flat_map(|&a| scores.iter().map(move |&b| likeness(a, b))).sum();
            pairable += weight;
            agreement += weight * (all_pairs - raters) / (raters * (raters - 1.0));
        }
    }
    if pairable < 2.0 {
        return Err(NO_OVERLAP);
    }
    let count = levels.len() as f64;
    let all_likeness =
        count * count - 2.0 * count * squares(levels.iter().map(|&level| (level, 1.0))) / (highest - lowest).powi(2);
    let chance =
        all_likeness / (count * (count - 1.0)) * shares.iter().map(|it| it / items * (1.0 - it / items)).sum::<f64>();
    Ok((agreement / pairable - chance) / (1.0 - chance))
}

/// The sums from which Cohen's quadratic kappa (1968) follows. Its weights go by the scores' values, so levels that
/// nobody used change nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct KappaSums([f64; 5]);

impl KappaSums {
    pub fn add(&mut self, a: f64, b: f64) {
        self.merge(Self([1.0, a, b, a * a + b * b, (a - b).powi(2)]), 1.0);
    }

    pub fn merge(&mut self, other: Self, weight: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, term)| *sum += weight * term);
    }

    pub fn kappa(self) -> Figure {
        let [pairs, a, b, squares, disagreement] = self.0;
        if pairs < 2.0 {
            return Err("fewer than two pairs of scores");
        }
        let by_chance = squares - 2.0 * a * b / pairs;
        if by_chance <= TINY * squares { Err(NO_SPREAD) } else { Ok(1.0 - disagreement / by_chance) }
    }
}

/// The weighted sum of squares around the mean.
fn squares(weighted: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let (sum, total) =
        weighted.clone().fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
    weighted.map(|(value, weight)| weight * (value - sum / total).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scores as positions among levels that start at 1.
    fn positions(items: &[&[usize]]) -> Vec<Vec<usize>> {
        items.iter().map(|scores| scores.iter().map(|score| score - 1).collect()).collect()
    }

    fn levels(count: u8) -> Vec<f64> {
        (1..=count).map(f64::from).collect()
    }

    fn assert_printed<const N: usize>(figures: [Figure; N], printed: [f64; N], tolerance: f64) {
        assert!(
            figures.iter().zip(printed).all(|(figure, printed)| (figure.unwrap() - printed).abs() < tolerance),
            "{figures:?}"
        );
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
        assert_printed(alphas(items.iter().map(|scores| (&scores[..], 1.0)), &levels(5)), [0.815, 0.849], 5e-4);
    }

    #[test]
    fn icc_matches_shrout_and_fleiss() {
        let items =
            positions(&[&[9, 2, 5, 8], &[6, 1, 3, 2], &[8, 4, 6, 8], &[7, 1, 2, 6], &[10, 5, 6, 9], &[6, 2, 4, 7]]);
        assert_printed(intraclass(items.iter().map(|scores| (&scores[..], 1.0)), &levels(10), 4), [0.29, 0.71], 5e-3);
    }

    #[test]
    fn ac2_and_kappa_match_sums_done_by_hand() {
        // Agreement (1 + 3/4) / 2; shares 1/2, 1/4, 1/4; chance 6/6 * 5/8.
        let items = positions(&[&[1, 1], &[2, 3]]);
        assert_printed([ac2(items.iter().map(|scores| (&scores[..], 1.0)), &levels(3))], [2.0 / 3.0], 1e-12);
        // Squared disagreement: 4/3 observed, and (0+4+16)*2/9 + (16+4+0)/9 = 60/9 by chance.
        let mut sums = KappaSums::default();
        [(1.0, 1.0), (1.0, 3.0), (5.0, 5.0)].into_iter().for_each(|(a, b)| sums.add(a, b));
        assert_printed([sums.kappa()], [0.8], 1e-12);
    }
}
