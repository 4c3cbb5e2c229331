//! Compiles the patterns that are written in this folder.

use regex::Regex;

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Of two alternatives that match at the same place, the earlier wins.
pub fn any_of(alternatives: &[&str]) -> Regex {
    pattern(&alternatives.join("|"))
}
