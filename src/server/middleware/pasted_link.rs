//! A rater's link as it comes out of a message: with a slash, a full stop or the next words stuck to its end.

use std::sync::LazyLock;

use axum::http::Uri;
use regex::Regex;

use crate::rating::study::LINK_PREFIX;

static LINK_WITH_A_TAIL: LazyLock<Regex> = LazyLock::new(|| {
    let link = format!("{LINK_PREFIX}[0-9A-Za-z]+(?:/[0-9]+)?");
    // What is not ASCII arrives with percent signs. A further part of a path is no such tail.
    let stuck_text = "/*[^/0-9A-Za-z][^/]*/*";
    Regex::new(&format!("^({link})(?:/+|{stuck_text})$")).expect("the pattern is valid")
});

/// The path without its tail, if it has one.
pub fn without_its_tail(uri: &Uri) -> Option<&str> {
    Some(LINK_WITH_A_TAIL.captures(uri.path())?.get(1)?.as_str())
}
