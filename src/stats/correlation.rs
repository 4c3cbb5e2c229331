//! Spearman's, Pearson's and Kendall's correlations, with weights.
//!
//! The values are sorted once. A resample then only adds up weights per distinct pair of values, of which scores
//! have few, and never sorts again.

use super::bootstrap::Figure;
use super::settle;

pub const TOO_FEW: &str = "fewer than three pairs of scores";
pub const FIRST_IS_CONSTANT: &str = "the scores being checked are all the same";
pub const SECOND_IS_CONSTANT: &str = "the scores checked against are all the same";

/// Distinct values in order, and each value's position among them.
pub struct Levels {
    pub values: Vec<f64>,
    pub of_row: Vec<usize>,
}

impl Levels {
    pub fn new(values: impl Iterator<Item = f64>) -> Self {
        // Adding zero turns -0 into 0.
        let settled: Vec<f64> = values.map(|value| settle(value) + 0.0).collect();
        let mut values = settled.clone();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        Self { of_row: settled.iter().map(|value| values.partition_point(|level| level < value)).collect(), values }
    }
}

/// Turns each level's weight into the average of the ranks that it covers.
pub fn midranks(weights: &[f64]) -> Vec<f64> {
    let mut below = 0.0;
    let midrank = |weight: &f64| {
        below += weight;
        below - (weight - 1.0) / 2.0
    };
    weights.iter().map(midrank).collect()
}

pub struct Paired {
    x: Vec<f64>,
    y: Vec<f64>,
    /// The distinct pairs of levels, by x and then y.
    cells: Vec<(usize, usize)>,
    /// Each row's cell and case.
    rows: Vec<(u32, u32)>,
}

/// The pairs under one set of weights.
pub struct Table<'a> {
    paired: &'a Paired,
    cells: Vec<f64>,
    x: Vec<f64>,
    y: Vec<f64>,
    total: f64,
}

impl Paired {
    pub fn new(pairs: &[(f64, f64)], case_of_row: &[usize]) -> Self {
        let (x, y) = (Levels::new(pairs.iter().map(|pair| pair.0)), Levels::new(pairs.iter().map(|pair| pair.1)));
        let of_row: Vec<(usize, usize)> = x.of_row.into_iter().zip(y.of_row).collect();
        let mut cells = of_row.clone();
        cells.sort_unstable();
        cells.dedup();
        let rows = of_row
            .iter()
            .zip(case_of_row)
            .map(|(cell, &case)| (cells.partition_point(|it| it < cell) as u32, case as u32));
        Self { x: x.values, y: y.values, rows: rows.collect(), cells }
    }

    pub fn weighted(&self, case_weights: &[f64]) -> Table<'_> {
        // Four tallies, because most rows fall in one cell and each addition would wait for the one before.
        let mut lanes = vec![[0.0; 4]; self.cells.len()];
        for (row, &(cell, case)) in self.rows.iter().enumerate() {
            lanes[cell as usize][row % 4] += case_weights[case as usize];
        }
        let cells: Vec<f64> = lanes.iter().map(|lanes| lanes.iter().sum()).collect();
        let (mut x, mut y) = (vec![0.0; self.x.len()], vec![0.0; self.y.len()]);
        for (&(at_x, at_y), weight) in self.cells.iter().zip(&cells) {
            x[at_x] += weight;
            y[at_y] += weight;
        }
        Table { paired: self, total: x.iter().sum(), cells, x, y }
    }
}

/// Spearman, Pearson and Kendall of plain pairs.
pub fn correlations(pairs: &[(f64, f64)], fewest: usize) -> [Figure; 3] {
    Paired::new(pairs, &vec![0; pairs.len()]).weighted(&[1.0]).all(fewest)
}

impl Table<'_> {
    pub fn all(&self, fewest: usize) -> [Figure; 3] {
        match self.check(fewest) {
            Ok(()) => {
                [self.rank_correlation(), self.product_moment(&self.paired.x, &self.paired.y), self.kendall()].map(Ok)
            }
            Err(reason) => [Err(reason); 3],
        }
    }

    pub fn spearman(&self) -> Figure {
        self.check(3).map(|()| self.rank_correlation())
    }

    fn check(&self, fewest: usize) -> Result<(), &'static str> {
        let is_constant = |weights: &[f64]| weights.contains(&self.total);
        match () {
            () if self.total < fewest as f64 => Err(TOO_FEW),
            () if is_constant(&self.y) => Err(SECOND_IS_CONSTANT),
            () if is_constant(&self.x) => Err(FIRST_IS_CONSTANT),
            () => Ok(()),
        }
    }

    fn rank_correlation(&self) -> f64 {
        self.product_moment(&midranks(&self.x), &midranks(&self.y))
    }

    fn product_moment(&self, x: &[f64], y: &[f64]) -> f64 {
        let moments = |values: &[f64], weights: &[f64]| {
            let mean = values.iter().zip(weights).map(|(value, weight)| value * weight).sum::<f64>() / self.total;
            (mean, values.iter().zip(weights).map(|(value, weight)| weight * (value - mean).powi(2)).sum::<f64>())
        };
        let ((mean_x, squares_x), (mean_y, squares_y)) = (moments(x, &self.x), moments(y, &self.y));
        let cells = self.paired.cells.iter().zip(&self.cells);
        let products: f64 = cells.map(|(&(at_x, at_y), weight)| weight * (x[at_x] - mean_x) * (y[at_y] - mean_y)).sum();
        (products / (squares_x * squares_y).sqrt()).clamp(-1.0, 1.0)
    }

    /// Tau-b (Kendall 1945), counting with a Fenwick tree over y as x rises.
    fn kendall(&self) -> f64 {
        let mut tree = vec![0.0; self.y.len() + 1];
        let below = |tree: &[f64], level: usize| -> f64 {
            std::iter::successors(Some(level), |at| Some(at & at.wrapping_sub(1)))
                .take_while(|&at| at > 0)
                .map(|at| tree[at])
                .sum()
        };
        let (mut lead, mut seen, mut start) = (0.0, 0.0, 0);
        for same_x in self.paired.cells.chunk_by(|a, b| a.0 == b.0) {
            let cells = || same_x.iter().map(|cell| cell.1).zip(&self.cells[start..]);
            lead += cells().map(|(y, weight)| weight * (below(&tree, y) - (seen - below(&tree, y + 1)))).sum::<f64>();
            for (y, weight) in cells() {
                seen += weight;
                let mut at = y + 1;
                while at < tree.len() {
                    tree[at] += weight;
                    at += at & at.wrapping_neg();
                }
            }
            start += same_x.len();
        }
        let untied = |weights: &[f64]| (self.total * self.total - weights.iter().map(|it| it * it).sum::<f64>()) / 2.0;
        (lead / (untied(&self.x) * untied(&self.y)).sqrt()).clamp(-1.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn tied_values_match_the_examples_in_scipys_manual() {
        let pairs = |x: [f64; 5], y: [f64; 5]| x.into_iter().zip(y).collect::<Vec<_>>();
        let [spearman, ..] = correlations(&pairs([1.0, 2.0, 3.0, 4.0, 5.0], [5.0, 6.0, 7.0, 8.0, 7.0]), 3);
        assert!((spearman.unwrap() - 0.820_782_681_668_123_3).abs() < 1e-12);
        let [.., kendall] = correlations(&pairs([12.0, 2.0, 1.0, 12.0, 2.0], [1.0, 4.0, 7.0, 1.0, 0.0]), 3);
        assert!((kendall.unwrap() + 0.471_404_520_791_031_7).abs() < 1e-12);
    }

    #[test]
    fn means_that_differ_only_by_rounding_tie() {
        assert_eq!(correlations(&[(0.1 + 0.2, 1.0), (0.3, 2.0), (0.3, 3.0)], 3)[0], Err(FIRST_IS_CONSTANT));
    }

    fn assert_same(a: Figure, b: Figure) {
        assert!(a.is_ok_and(|a| b.is_ok_and(|b| (a - b).abs() < 1e-9)) || a == b, "{a:?} is not {b:?}");
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(500))]

        #[test]
        fn a_weight_is_the_same_as_repeating_the_row(rows in prop::collection::vec((1..6u8, 1..9u8, 0..4usize), 0..30)) {
            let pair = |&(x, y, _): &(u8, u8, usize)| (f64::from(x), f64::from(y));
            let repeated: Vec<_> = rows.iter().flat_map(|row| vec![pair(row); row.2]).collect();
            let paired = Paired::new(&rows.iter().map(pair).collect::<Vec<_>>(), &(0..rows.len()).collect::<Vec<_>>());
            let weighted = paired.weighted(&rows.iter().map(|row| row.2 as f64).collect::<Vec<_>>()).all(3);
            weighted.into_iter().zip(correlations(&repeated, 3)).for_each(|(a, b)| assert_same(a, b));
        }

        #[test]
        fn rank_correlations_ignore_monotone_rescaling(rows in prop::collection::vec((1..6u8, 1..6u8), 0..30)) {
            let with = |rescale: fn(f64) -> f64| {
                correlations(&rows.iter().map(|&(x, y)| (rescale(x.into()), y.into())).collect::<Vec<_>>(), 3)
            };
            let (plain, rescaled) = (with(|x| x), with(|x| x.exp() - 40.0));
            assert_same(plain[0], rescaled[0]);
            assert_same(plain[2], rescaled[2]);
        }
    }
}
