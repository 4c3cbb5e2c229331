//! Keeps keys and passwords out of what is stored or shown.

/// Whether a header, a query parameter or a field of this name is likely to hold a key.
pub fn names_a_secret(name: &str) -> bool {
    ["key", "token", "auth", "secret", "sig", "pass", "code"].iter().any(|word| name.to_lowercase().contains(word))
}

/// An address without the user and password in it.
pub fn without_login(text: &str) -> String {
    let parts = text.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)));
    parts.map_or_else(|| text.to_owned(), |(scheme, host)| format!("{scheme}://{host}"))
}
