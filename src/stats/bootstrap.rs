//! The bootstrap over cases. A resample is a weight for each case, so no data is copied.

use statrs::distribution::{ContinuousCDF, Normal};

use super::estimate::Estimate;
use super::interval::interval_without_spread;
use super::quantiles::{quantile, t_975};
use super::random::{draw, seeded};
use super::rounding::settle;
use super::scale::Scale;
use super::significance::Contrast;

/// The range of a correlation or a coefficient of agreement.
pub const SIGNED_UNIT: Scale = Scale { min: -1.0, max: 1.0 };

const MOST_RESAMPLES: usize = 2000;
const FEWEST_RESAMPLES: usize = 200;

/// About how many rows all the resamples together may read.
const ROW_BUDGET: usize = 20_000_000;

/// A figure, or why it is undefined.
pub type Figure = Result<f64, &'static str>;

/// The cases of some rows, numbered from 0.
pub struct Cases {
    /// The number of each row's case.
    pub of_row: Vec<usize>,
    pub count: usize,
}

impl Cases {
    /// Takes each row's case. The rows must be sorted by case.
    pub fn new<T: PartialEq>(cases: impl IntoIterator<Item = T>) -> Self {
        let cases = cases.into_iter();
        let (known_rows, _) = cases.size_hint();
        let mut case_of_row = Vec::with_capacity(known_rows);
        let mut count = 0;
        let mut previous = None;
        for case in cases {
            if previous.as_ref() != Some(&case) {
                count += 1;
            }
            case_of_row.push(count - 1);
            previous = Some(case);
        }
        Self { of_row: case_of_row, count }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Bootstrap {
    pub resamples: usize,
    pub seed: u64,
}

impl Bootstrap {
    /// Takes fewer resamples of very many rows, where the interval is narrow and each resample slow.
    pub fn for_rows(rows: usize, seed: u64) -> Self {
        Self { resamples: (ROW_BUDGET / rows.max(1)).clamp(FEWEST_RESAMPLES, MOST_RESAMPLES), seed }
    }

    /// Computes some figures on the data and on each resample. `figures` gets how often each case was drawn, and must
    /// always return equally many figures.
    pub fn run<F: AsRef<[Figure]>>(self, cases: usize, mut figures: impl FnMut(&[f64]) -> F) -> Vec<Draws> {
        let mut weights = vec![1.0; cases];
        let mut draws_by_figure = Vec::new();
        for &value in figures(&weights).as_ref() {
            draws_by_figure.push(Draws { value, resampled: Vec::new(), cases, resamples: self.resamples });
        }
        if cases < 2 || draws_by_figure.iter().all(|draws| draws.value.is_err()) {
            return draws_by_figure;
        }

        let mut random = seeded(self.seed);
        for _ in 0..self.resamples {
            weights.fill(0.0);
            for _ in 0..cases {
                weights[draw(&mut random, cases)] += 1.0;
            }
            for (draws, figure) in draws_by_figure.iter_mut().zip(figures(&weights).as_ref()) {
                if let Ok(value) = figure {
                    draws.resampled.push(*value);
                }
            }
        }
        draws_by_figure
    }

    /// Like [`Self::run`], but goes on to each figure's interval. All the figures lie in `range`.
    pub fn estimates<const N: usize>(
        self,
        cases: usize,
        range: Scale,
        figures: impl FnMut(&[f64]) -> [Figure; N],
    ) -> [Estimate; N] {
        let mut draws_by_figure = self.run(cases, figures);
        std::array::from_fn(|figure| draws_by_figure[figure].estimate(range))
    }
}

/// One figure on the data and on each resample where it is defined.
pub struct Draws {
    value: Figure,
    resampled: Vec<f64>,
    cases: usize,
    resamples: usize,
}

impl Draws {
    /// The figure with its expanded percentile interval (Hesterberg 2015), which makes up for having few cases.
    pub fn estimate(&mut self, range: Scale) -> Estimate {
        let value = match self.value {
            Ok(value) => value,
            Err(reason) => return Estimate::undefined(reason),
        };
        if !self.is_defined_on_most_resamples() {
            return Estimate { value: Some(value), ci: None, reason: Some("too few cases for an interval".to_owned()) };
        }
        let cases = self.cases as f64;
        let tail = Normal::standard().cdf(-(cases / (cases - 1.0)).sqrt() * t_975(self.cases));
        let low = quantile(&mut self.resampled, tail).min(value);
        let high = quantile(&mut self.resampled, 1.0 - tail).max(value);
        if settle(high - low) == 0.0 {
            return Estimate::new(value, Some(interval_without_spread(value, range, self.cases)));
        }
        Estimate::new(value, Some([low, high]))
    }

    /// The two-sided p-value for the figure being 0, from its bootstrap standard error.
    pub fn p_value(&self) -> Option<f64> {
        self.contrast().map(Contrast::p_value)
    }

    /// The figure as a difference to be tested, with its bootstrap variance.
    pub fn contrast(&self) -> Option<Contrast> {
        let value = self.value.ok()?;
        if !self.is_defined_on_most_resamples() {
            return None;
        }
        let count = self.resampled.len() as f64;
        let mean = self.resampled.iter().sum::<f64>() / count;
        let variance = self.resampled.iter().map(|figure| (figure - mean).powi(2)).sum::<f64>() / count;
        let cases = self.cases as f64;
        let variance = variance * cases / (cases - 1.0);
        Some(Contrast { value, variance, cases: self.cases, differing_cases: self.cases })
    }

    fn is_defined_on_most_resamples(&self) -> bool {
        self.resampled.len() * 2 > self.resamples
    }
}
