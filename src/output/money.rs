//! A sum of money, as people write it.

/// A sum below 1 gets more digits.
pub fn in_words(sum: f64, currency: Option<&str>) -> String {
    let digits = if sum >= 1.0 || sum == 0.0 { 2 } else { 4 };
    format!("{sum:.digits$} {}", currency.unwrap_or_default()).trim_end().to_owned()
}
