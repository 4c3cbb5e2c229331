//! A sum of money, as people write it.

const ONE_CENT: f64 = 0.01;

/// A sum below 1 gets more digits.
pub fn in_words(sum: f64, currency: Option<&str>) -> String {
    let digits = if sum >= 1.0 || sum == 0.0 { 2 } else { 4 };
    with_digits(sum, digits, currency)
}

/// Gives whole cents, where they show anything.
pub fn in_brief(sum: f64, currency: Option<&str>) -> String {
    if sum < ONE_CENT { in_words(sum, currency) } else { with_digits(sum, 2, currency) }
}

fn with_digits(sum: f64, digits: usize, currency: Option<&str>) -> String {
    format!("{sum:.digits$} {}", currency.unwrap_or_default()).trim_end().to_owned()
}
