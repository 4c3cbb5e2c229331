//! Makes file names from outside text.

/// A name from outside that cannot name a path.
pub fn safe_for_a_file(name: &str) -> String {
    let safe: String =
        name.chars().take(60).map(|c| if c.is_alphanumeric() || "-.".contains(c) { c } else { '_' }).collect();
    if safe.starts_with('.') || safe.is_empty() { format!("_{safe}") } else { safe }
}
