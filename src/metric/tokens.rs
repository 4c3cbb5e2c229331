//! Cuts text into the units that a metric counts.

/// Every character but white space.
pub fn characters(text: &str) -> Vec<char> {
    text.chars().filter(|c| !c.is_whitespace()).collect()
}
