//! How figures are written. Only a share is ever a percentage.

use crate::stats::Estimate;

pub const NONE: &str = "–";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Points on a scale, or a correlation.
    Plain,
    Percent,
}

impl Unit {
    fn factor_digits_sign(self) -> (f64, usize, &'static str) {
        match self {
            Self::Plain => (1.0, 2, ""),
            Self::Percent => (100.0, 1, "%"),
        }
    }

    pub fn value(self, value: Option<f64>) -> String {
        let (factor, digits, sign) = self.factor_digits_sign();
        value.map_or_else(|| NONE.to_owned(), |value| minus(&crate::stats::rounded(value * factor, digits)) + sign)
    }

    /// A difference of shares is in percentage points, and so has no sign of its own.
    pub fn difference(self, value: Option<f64>) -> String {
        let text = self.value(value).replace('%', "");
        if value > Some(0.0) { format!("+{text}") } else { text }
    }

    pub fn interval(self, estimate: &Estimate) -> String {
        let (factor, digits, _) = self.factor_digits_sign();
        let scaled = Estimate { ci: estimate.ci.map(|ends| ends.map(|end| end * factor)), ..Estimate::default() };
        match scaled.interval_text(digits) {
            Some([low, high]) if low.starts_with('-') => format!("{} ~ {}", minus(&low), minus(&high)),
            Some([low, high]) => format!("{low}–{high}"),
            None => String::new(),
        }
    }

    /// With no more digits than it needs.
    pub fn tick(self, value: f64) -> String {
        let (factor, _, sign) = self.factor_digits_sign();
        minus(&(crate::stats::settle(value * factor) + 0.0).to_string()) + sign
    }
}

fn minus(number: &str) -> String {
    number.replace('-', "−")
}

pub fn p_value(p: Option<f64>) -> String {
    match p {
        Some(..0.001) => "p\u{a0}<\u{a0}0.001".to_owned(),
        Some(p) => format!("p\u{a0}=\u{a0}{p:.3}"),
        None => NONE.to_owned(),
    }
}

pub fn count(number: impl TryInto<u64>) -> String {
    let digits = number.try_into().unwrap_or(u64::MAX).to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// In UTC.
pub fn date(seconds: u64) -> String {
    let time = i64::try_from(seconds).ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    time.map_or_else(|| NONE.to_owned(), |time| time.strftime("%Y-%m-%d").to_string())
}

/// The first and the last day.
pub fn period(times: impl Iterator<Item = u64> + Clone) -> String {
    match [times.clone().min(), times.max()].map(|time| time.map(date)) {
        [Some(first), Some(last)] if first != last => format!("{first} – {last}"),
        [first, _] => first.unwrap_or_else(|| NONE.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_written_in_their_unit() {
        assert_eq!(Unit::Plain.value(Some(4.201)), "4.20");
        assert_eq!(Unit::Percent.value(Some(0.4201)), "42.0%");
        assert_eq!(Unit::Percent.difference(Some(-0.0312)), "−3.1");
        assert_eq!(Unit::Plain.interval(&Estimate::new(0.0, Some([-0.126, 0.314]))), "−0.13 ~ 0.31");
        assert_eq!(Unit::Plain.interval(&Estimate::new(5.0, Some([4.999, 5.0]))), "4.99–5.00");
        assert_eq!((count(280_839), date(86_400 * 365)), ("280,839".to_owned(), "1971-01-01".to_owned()));
    }
}
