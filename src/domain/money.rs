//! A sum of money with its currency.

use std::fmt;

use super::notice::{Wording, Words};

#[derive(Debug, Clone)]
pub struct Money {
    sum: f64,
    currency: Option<String>,
}

impl Money {
    pub fn new(sum: f64, currency: Option<&str>) -> Self {
        Self { sum, currency: currency.map(str::to_owned) }
    }

    pub fn with_digits(&self, digits: usize) -> String {
        format!("{:.digits$} {}", self.sum, self.currency.as_deref().unwrap_or_default()).trim_end().to_owned()
    }
}

impl Words for Money {
    /// A sum below 1 gets more digits.
    fn write(&self, _: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let digits = if self.sum >= 1.0 || self.sum == 0.0 { 2 } else { 4 };
        out.write_str(&self.with_digits(digits))
    }

    fn is_shareable(&self, _: &str) -> bool {
        true
    }
}
