//! How figures are written. Only a share is ever a percentage.

use crate::stats::{Estimate, rounded, settle, telling_digits};

pub const NO_FIGURE: &str = "–";
const SMALLEST_P_SHOWN: f64 = 0.001;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FigureUnit {
    /// Points on a scale, or a correlation.
    Plain,
    Percent,
}

impl FigureUnit {
    fn factor(self) -> f64 {
        match self {
            Self::Plain => 1.0,
            Self::Percent => 100.0,
        }
    }

    fn digits(self) -> usize {
        match self {
            Self::Plain => 2,
            Self::Percent => 1,
        }
    }

    fn symbol(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Percent => "%",
        }
    }

    pub fn value(self, value: Option<f64>) -> String {
        let Some(value) = value else { return NO_FIGURE.to_owned() };
        // A percentage has two of the share's decimals before its point.
        let shift = if self == Self::Percent { 2 } else { 0 };
        let digits = telling_digits(value, self.digits() + shift) - shift;
        with_true_minus(&rounded(value * self.factor(), digits)) + self.symbol()
    }

    /// A difference of shares is in percentage points, and so has no percent sign.
    pub fn difference(self, value: Option<f64>) -> String {
        match value {
            Some(value) if value > 0.0 => format!("+{}", self.without_symbol(value)),
            Some(value) => self.without_symbol(value),
            None => NO_FIGURE.to_owned(),
        }
    }

    pub fn without_symbol(self, value: f64) -> String {
        with_true_minus(&rounded(value * self.factor(), self.digits()))
    }

    pub fn interval(self, estimate: &Estimate) -> String {
        let ci = estimate.ci.map(|ends| ends.map(|end| end * self.factor()));
        let scaled = Estimate { ci, ..Estimate::default() };
        match scaled.interval_text(self.digits()) {
            Some([low, high]) if low.starts_with('-') => with_true_minus(&format!("{low} ~ {high}")),
            Some([low, high]) => format!("{low}–{high}"),
            None => String::new(),
        }
    }

    /// Writes no more digits than the value needs.
    pub fn tick(self, value: f64) -> String {
        // Adding zero turns −0 into 0.
        let scaled = settle(value * self.factor()) + 0.0;
        with_true_minus(&scaled.to_string()) + self.symbol()
    }
}

fn with_true_minus(number: &str) -> String {
    number.replace('-', "−")
}

pub fn to_hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

/// Its spaces do not break.
pub fn p_value(p_value: Option<f64>) -> String {
    match p_value {
        Some(p_value) if p_value < SMALLEST_P_SHOWN => format!("p\u{a0}<\u{a0}{SMALLEST_P_SHOWN}"),
        Some(p_value) => format!("p\u{a0}=\u{a0}{}", rounded(p_value, 3)),
        None => NO_FIGURE.to_owned(),
    }
}

/// Puts commas between the thousands.
pub fn count(number: impl TryInto<u64>) -> String {
    let digits = number.try_into().unwrap_or(u64::MAX).to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn count_out_of(part: usize, total: usize) -> String {
    format!("{}/{}", count(part), count(total))
}

pub fn sample_size(size: usize) -> String {
    format!("n = {}", count(size))
}

/// The day is that of UTC.
pub fn date(seconds: u64) -> String {
    time_as("%Y-%m-%d", seconds)
}

/// The pattern is one of `strftime`, and the time is that of UTC.
pub fn time_as(pattern: &str, seconds: u64) -> String {
    let time = i64::try_from(seconds).ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    match time {
        Some(time) => time.strftime(pattern).to_string(),
        None => NO_FIGURE.to_owned(),
    }
}

/// Gives the first and the last day.
pub fn period(times: impl Iterator<Item = u64> + Clone) -> String {
    let first = times.clone().min().map(date);
    let last = times.max().map(date);
    match (first, last) {
        (Some(first), Some(last)) if first != last => format!("{first} – {last}"),
        (Some(only), _) => only,
        (None, _) => NO_FIGURE.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_written_in_their_unit() {
        assert_eq!(FigureUnit::Plain.value(Some(4.201)), "4.20");
        assert_eq!(FigureUnit::Percent.value(Some(0.4201)), "42.0%");
        assert_eq!(FigureUnit::Percent.difference(Some(-0.0312)), "−3.1");
        assert_eq!(FigureUnit::Plain.interval(&Estimate::new(0.0, Some([-0.126, 0.314]))), "−0.13 ~ 0.31");
        assert_eq!(FigureUnit::Plain.interval(&Estimate::new(5.0, Some([4.999, 5.0]))), "4.99–5.00");
        assert_eq!(count(280_839), "280,839");
        assert_eq!(date(86_400 * 365), "1971-01-01");
    }
}
