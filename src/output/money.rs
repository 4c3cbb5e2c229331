//! A sum of money, as people write it.

use crate::domain::money::Money;
use crate::domain::notice::Words;

const ONE_CENT: f64 = 0.01;

pub fn in_words(sum: f64, currency: Option<&str>) -> String {
    Money::new(sum, currency).english()
}

/// Gives whole cents, where they show anything.
pub fn in_brief(sum: f64, currency: Option<&str>) -> String {
    if sum < ONE_CENT { in_words(sum, currency) } else { Money::new(sum, currency).with_digits(2) }
}
