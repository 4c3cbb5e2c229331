//! The bootstrap over cases. A resample is a weight for each case, so no data is copied.

use statrs::distribution::{ContinuousCDF, Normal};

use super::interval::without_spread;
use super::{Estimate, Scale, draw, quantile, seeded, settle, t_975};

/// The range of a correlation or a coefficient of agreement.
pub const SIGNED_UNIT: Scale = Scale { min: -1.0, max: 1.0 };

#[derive(Debug, Clone, Copy)]
pub struct Bootstrap {
    pub resamples: usize,
    pub seed: u64,
}

/// A figure, or why it is undefined.
pub type Figure = Result<f64, &'static str>;

/// One figure on the data and on each resample where it is defined.
pub struct Draws {
    value: Figure,
    resampled: Vec<f64>,
    cases: usize,
    resamples: usize,
}

/// Numbers the cases of some rows from 0. The rows must be sorted by case.
pub struct Cases {
    pub of_row: Vec<usize>,
    pub count: usize,
}

impl Cases {
    pub fn new<T: PartialEq>(cases: impl IntoIterator<Item = T>) -> Self {
        let (mut count, mut previous) = (0, None);
        let number = |case: T| {
            count += usize::from(previous.as_ref() != Some(&case));
            previous = Some(case);
            count - 1
        };
        Self { of_row: cases.into_iter().map(number).collect(), count }
    }
}

impl Bootstrap {
    /// 2,000 resamples, and fewer for very many rows, where the interval is narrow and each resample slow.
    pub fn for_rows(rows: usize, seed: u64) -> Self {
        Self { resamples: (20_000_000 / rows.max(1)).clamp(200, 2000), seed }
    }

    /// `figures` gets how often each case was drawn, and must always return equally many.
    pub fn run<F: AsRef<[Figure]>>(self, cases: usize, mut figures: impl FnMut(&[f64]) -> F) -> Vec<Draws> {
        let mut weights = vec![1.0; cases];
        let start = |&value: &Figure| Draws { value, resampled: Vec::new(), cases, resamples: self.resamples };
        let mut all: Vec<Draws> = figures(&weights).as_ref().iter().map(start).collect();
        if cases < 2 || all.iter().all(|draws| draws.value.is_err()) {
            return all;
        }
        let mut random = seeded(self.seed);
        for _ in 0..self.resamples {
            weights.fill(0.0);
            (0..cases).for_each(|_| weights[draw(&mut random, cases)] += 1.0);
            all.iter_mut()
                .zip(figures(&weights).as_ref())
                .for_each(|(draws, figure)| draws.resampled.extend(figure.ok()));
        }
        all
    }

    pub fn estimates<const N: usize>(
        self,
        cases: usize,
        range: Scale,
        figures: impl FnMut(&[f64]) -> [Figure; N],
    ) -> [Estimate; N] {
        let mut all = self.run(cases, figures);
        std::array::from_fn(|at| all[at].estimate(range))
    }
}

impl Draws {
    /// With the expanded percentile interval (Hesterberg 2015), which makes up for having few cases.
    pub fn estimate(&mut self, range: Scale) -> Estimate {
        let value = match self.value {
            Ok(value) => value,
            Err(reason) => return Estimate::undefined(reason),
        };
        if !self.is_enough() {
            return Estimate { reason: Some("too few cases for an interval".to_owned()), ..Estimate::new(value, None) };
        }
        let cases = self.cases as f64;
        let tail = Normal::standard().cdf(-(cases / (cases - 1.0)).sqrt() * t_975(self.cases));
        let (low, high) =
            (quantile(&mut self.resampled, tail).min(value), quantile(&mut self.resampled, 1.0 - tail).max(value));
        Estimate::new(
            value,
            Some(if settle(high - low) == 0.0 { without_spread(value, range, self.cases) } else { [low, high] }),
        )
    }

    /// Two-sided, for the figure being 0, from its bootstrap standard error.
    pub fn p_value(&self) -> Option<f64> {
        let value = self.value.ok().filter(|_| self.is_enough())?;
        let count = self.resampled.len() as f64;
        let mean = self.resampled.iter().sum::<f64>() / count;
        let variance = self.resampled.iter().map(|draw| (draw - mean).powi(2)).sum::<f64>() / count;
        let cases = self.cases as f64;
        Some(super::significance::two_sided(value, variance * cases / (cases - 1.0), self.cases, self.cases))
    }

    fn is_enough(&self) -> bool {
        self.resampled.len() * 2 > self.resamples
    }
}
