//! Keeps keys and passwords out of what is stored or shown.

const SECRET_WORDS: [&str; 7] = ["key", "token", "auth", "secret", "sig", "pass", "code"];

/// Whether a header, a query parameter or a field of this name is likely to hold a key.
pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

/// An address without the user and password in it.
pub fn without_login(text: &str) -> String {
    if let Some((scheme, rest)) = text.split_once("://")
        && let Some((_login, host)) = rest.rsplit_once('@')
    {
        return format!("{scheme}://{host}");
    }
    text.to_owned()
}
