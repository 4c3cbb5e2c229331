//! Spearman's, Pearson's and Kendall's correlations, with weights.
//!
//! The values are sorted once. A resample then only adds up weights per distinct pair of values, of which scores
//! have few, and never sorts again.

use super::bootstrap::Figure;
use super::rounding::settle;

const TOO_FEW: &str = "fewer than three pairs of scores";
pub const FIRST_IS_CONSTANT: &str = "the scores being checked are all the same";
const SECOND_IS_CONSTANT: &str = "the scores checked against are all the same";

/// Two pairs always lie on a line.
const FEWEST_PAIRS: usize = 3;

/// The distinct values of some rows. A level is a position among them.
pub struct Levels {
    /// The distinct values, in rising order.
    pub values: Vec<f64>,
    /// The level of each row.
    pub of_row: Vec<usize>,
}

impl Levels {
    pub fn new(values: impl Iterator<Item = f64>) -> Self {
        // Adding zero turns -0 into 0.
        let settled: Vec<f64> = values.map(|value| settle(value) + 0.0).collect();
        let mut distinct = settled.clone();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let level_of_row = settled.iter().map(|value| distinct.partition_point(|other| other < value)).collect();
        Self { values: distinct, of_row: level_of_row }
    }
}

/// Turns each level's weight into the average of the ranks that it covers.
pub fn midranks(weights: &[f64]) -> Vec<f64> {
    let mut midranks = Vec::with_capacity(weights.len());
    let mut last_rank = 0.0;
    for weight in weights {
        last_rank += weight;
        midranks.push(last_rank - (weight - 1.0) / 2.0);
    }
    midranks
}

#[derive(Debug, Clone, Copy)]
pub struct Correlations {
    pub spearman: Figure,
    pub pearson: Figure,
    pub kendall: Figure,
}

impl Correlations {
    /// Gives every pair the same weight.
    pub fn of(pairs: &[(f64, f64)], fewest_pairs: usize) -> Self {
        let all_in_one_case = vec![0; pairs.len()];
        Paired::new(pairs, &all_in_one_case).weighted(&[1.0]).correlations(fewest_pairs)
    }

    /// Lists them in the order of the fields, for the bootstrap.
    pub fn to_array(self) -> [Figure; 3] {
        [self.spearman, self.pearson, self.kendall]
    }
}

/// Pairs of scores (x, y), laid out as a contingency table that can be weighted many times.
pub struct Paired {
    x_values: Vec<f64>,
    y_values: Vec<f64>,
    /// The cells that hold a pair, sorted by x and then y.
    cells: Vec<LevelPair>,
    rows: Vec<PairedRow>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LevelPair {
    x_level: usize,
    y_level: usize,
}

/// The positions of one pair's cell and case. They are narrow because every resample reads all the rows.
struct PairedRow {
    cell: u32,
    case: u32,
}

impl Paired {
    pub fn new(pairs: &[(f64, f64)], case_of_row: &[usize]) -> Self {
        let x = Levels::new(pairs.iter().map(|&(x, _)| x));
        let y = Levels::new(pairs.iter().map(|&(_, y)| y));
        let cell_of_row: Vec<LevelPair> =
            x.of_row.into_iter().zip(y.of_row).map(|(x_level, y_level)| LevelPair { x_level, y_level }).collect();
        let mut cells = cell_of_row.clone();
        cells.sort_unstable();
        cells.dedup();
        let mut rows = Vec::with_capacity(pairs.len());
        for (cell, &case) in cell_of_row.iter().zip(case_of_row) {
            let position = cells.partition_point(|other| other < cell);
            rows.push(PairedRow { cell: position as u32, case: case as u32 });
        }
        Self { x_values: x.values, y_values: y.values, cells, rows }
    }

    pub fn weighted(&self, case_weights: &[f64]) -> WeightedPairs<'_> {
        // A cell has four tallies, because most rows fall in one cell and each addition would wait for the one before.
        let mut tallies = vec![[0.0; 4]; self.cells.len()];
        for (position, row) in self.rows.iter().enumerate() {
            tallies[row.cell as usize][position % 4] += case_weights[row.case as usize];
        }
        let cell_weights: Vec<f64> = tallies.iter().map(|cell_tallies| cell_tallies.iter().sum()).collect();
        let mut x_weights = vec![0.0; self.x_values.len()];
        let mut y_weights = vec![0.0; self.y_values.len()];
        for (cell, weight) in self.cells.iter().zip(&cell_weights) {
            x_weights[cell.x_level] += weight;
            y_weights[cell.y_level] += weight;
        }
        let total_weight = x_weights.iter().sum();
        WeightedPairs { paired: self, cell_weights, x_weights, y_weights, total_weight }
    }
}

/// The pairs under one set of weights: the weight in each cell, and at each level of x and of y.
pub struct WeightedPairs<'a> {
    paired: &'a Paired,
    cell_weights: Vec<f64>,
    x_weights: Vec<f64>,
    y_weights: Vec<f64>,
    total_weight: f64,
}

impl WeightedPairs<'_> {
    pub fn correlations(&self, fewest_pairs: usize) -> Correlations {
        if let Err(reason) = self.check_defined(fewest_pairs) {
            return Correlations { spearman: Err(reason), pearson: Err(reason), kendall: Err(reason) };
        }
        let pearson = self.product_moment(&self.paired.x_values, &self.paired.y_values);
        Correlations { spearman: Ok(self.rank_correlation()), pearson: Ok(pearson), kendall: Ok(self.kendall()) }
    }

    pub fn spearman(&self) -> Figure {
        self.check_defined(FEWEST_PAIRS)?;
        Ok(self.rank_correlation())
    }

    fn check_defined(&self, fewest_pairs: usize) -> Result<(), &'static str> {
        if self.total_weight < fewest_pairs as f64 {
            return Err(TOO_FEW);
        }
        // A side is constant when one of its levels has all the weight.
        if self.y_weights.contains(&self.total_weight) {
            return Err(SECOND_IS_CONSTANT);
        }
        if self.x_weights.contains(&self.total_weight) {
            return Err(FIRST_IS_CONSTANT);
        }
        Ok(())
    }

    fn rank_correlation(&self) -> f64 {
        self.product_moment(&midranks(&self.x_weights), &midranks(&self.y_weights))
    }

    /// Pearson's formula, with the given value for each level.
    fn product_moment(&self, x_values: &[f64], y_values: &[f64]) -> f64 {
        let x = Moments::new(x_values, &self.x_weights, self.total_weight);
        let y = Moments::new(y_values, &self.y_weights, self.total_weight);
        let weighted_cells = self.paired.cells.iter().zip(&self.cell_weights);
        let products: f64 = weighted_cells
            .map(|(cell, weight)| weight * (x_values[cell.x_level] - x.mean) * (y_values[cell.y_level] - y.mean))
            .sum();
        (products / (x.squares * y.squares).sqrt()).clamp(-1.0, 1.0)
    }

    /// Tau-b (Kendall 1945). As x rises, each cell is compared with all the cells of a lower x at once.
    fn kendall(&self) -> f64 {
        let mut earlier = FenwickTree::new(self.y_weights.len());
        let mut concordant_less_discordant = 0.0;
        let mut remaining_weights = &self.cell_weights[..];
        for same_x in self.paired.cells.chunk_by(|left, right| left.x_level == right.x_level) {
            let (weights, rest) = remaining_weights.split_at(same_x.len());
            remaining_weights = rest;
            let mut balance = 0.0;
            for (cell, weight) in same_x.iter().zip(weights) {
                balance += weight * (earlier.weight_below(cell.y_level) - earlier.weight_above(cell.y_level));
            }
            concordant_less_discordant += balance;
            for (cell, &weight) in same_x.iter().zip(weights) {
                earlier.add(cell.y_level, weight);
            }
        }
        let untied = self.untied_pairs(&self.x_weights) * self.untied_pairs(&self.y_weights);
        (concordant_less_discordant / untied.sqrt()).clamp(-1.0, 1.0)
    }

    /// Counts the ways to choose two rows of different levels.
    fn untied_pairs(&self, level_weights: &[f64]) -> f64 {
        let tied: f64 = level_weights.iter().map(|weight| weight * weight).sum();
        (self.total_weight * self.total_weight - tied) / 2.0
    }
}

struct Moments {
    mean: f64,
    /// The weighted sum of squares around the mean.
    squares: f64,
}

impl Moments {
    fn new(values: &[f64], weights: &[f64], total_weight: f64) -> Self {
        let mean = values.iter().zip(weights).map(|(value, weight)| value * weight).sum::<f64>() / total_weight;
        let squares = values.iter().zip(weights).map(|(value, weight)| weight * (value - mean).powi(2)).sum();
        Self { mean, squares }
    }
}

/// A weight for each level, which can be added to and summed over a range in logarithmic time.
struct FenwickTree {
    /// Node `n` sums the `lowest_bit(n)` levels just below level `n`. Node 0 is unused.
    nodes: Vec<f64>,
    total: f64,
}

impl FenwickTree {
    fn new(levels: usize) -> Self {
        Self { nodes: vec![0.0; levels + 1], total: 0.0 }
    }

    fn add(&mut self, level: usize, weight: f64) {
        self.total += weight;
        let mut node = level + 1;
        while node < self.nodes.len() {
            self.nodes[node] += weight;
            node += lowest_bit(node);
        }
    }

    fn weight_below(&self, level: usize) -> f64 {
        let mut sum = 0.0;
        let mut node = level;
        while node > 0 {
            sum += self.nodes[node];
            node -= lowest_bit(node);
        }
        sum
    }

    fn weight_above(&self, level: usize) -> f64 {
        self.total - self.weight_below(level + 1)
    }
}

fn lowest_bit(number: usize) -> usize {
    number & number.wrapping_neg()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn tied_values_match_the_examples_in_scipys_manual() {
        let pairs = |x: [f64; 5], y: [f64; 5]| x.into_iter().zip(y).collect::<Vec<_>>();
        let Correlations { spearman, .. } =
            Correlations::of(&pairs([1.0, 2.0, 3.0, 4.0, 5.0], [5.0, 6.0, 7.0, 8.0, 7.0]), 3);
        assert!((spearman.unwrap() - 0.820_782_681_668_123_3).abs() < 1e-12);
        let Correlations { kendall, .. } =
            Correlations::of(&pairs([12.0, 2.0, 1.0, 12.0, 2.0], [1.0, 4.0, 7.0, 1.0, 0.0]), 3);
        assert!((kendall.unwrap() + 0.471_404_520_791_031_7).abs() < 1e-12);
    }

    #[test]
    fn means_that_differ_only_by_rounding_tie() {
        let Correlations { spearman, .. } = Correlations::of(&[(0.1 + 0.2, 1.0), (0.3, 2.0), (0.3, 3.0)], 3);
        assert_eq!(spearman, Err(FIRST_IS_CONSTANT));
    }

    fn assert_same(a: Figure, b: Figure) {
        match (a, b) {
            (Ok(a), Ok(b)) => assert!((a - b).abs() < 1e-9, "{a} is not {b}"),
            _ => assert_eq!(a, b),
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(500))]

        #[test]
        fn a_weight_is_the_same_as_repeating_the_row(
            rows in prop::collection::vec((1..6u8, 1..9u8, 0..4usize), 0..30),
        ) {
            let mut pairs = Vec::new();
            let mut weights = Vec::new();
            let mut repeated = Vec::new();
            for (x, y, times) in rows {
                let pair = (f64::from(x), f64::from(y));
                pairs.push(pair);
                weights.push(times as f64);
                repeated.extend(std::iter::repeat_n(pair, times));
            }
            let case_of_row: Vec<usize> = (0..pairs.len()).collect();
            let weighted = Paired::new(&pairs, &case_of_row).weighted(&weights).correlations(3).to_array();
            for (by_weight, by_repeating) in weighted.into_iter().zip(Correlations::of(&repeated, 3).to_array()) {
                assert_same(by_weight, by_repeating);
            }
        }

        #[test]
        fn rank_correlations_ignore_monotone_rescaling(rows in prop::collection::vec((1..6u8, 1..6u8), 0..30)) {
            let plain: Vec<(f64, f64)> = rows.iter().map(|&(x, y)| (x.into(), y.into())).collect();
            let rescaled: Vec<(f64, f64)> = plain.iter().map(|&(x, y)| (x.exp() - 40.0, y)).collect();
            let before = Correlations::of(&plain, 3);
            let after = Correlations::of(&rescaled, 3);
            assert_same(before.spearman, after.spearman);
            assert_same(before.kendall, after.kendall);
        }
    }
}
