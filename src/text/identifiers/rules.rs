//! Applies every rule to a folded text.

use super::found::Found;
use super::{chinese_addresses, chinese_names, english_addresses, english_names, labelled, shapes};

/// The findings are in no order, and may overlap. A label tells the kind better than a shape does, so it comes first.
pub fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    labelled::find(text, &mut found);
    shapes::find(text, &mut found);
    if !text.is_ascii() {
        chinese_addresses::find(text, &mut found);
        chinese_names::find(text, &mut found);
    }
    if text.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        english_addresses::find(text, &mut found);
        english_names::find(text, &mut found);
    }
    found
}
