//! Puts a name into the path of an address.

/// A form's encoding has `+` for a space, which a path does not know.
pub fn as_path_segment(name: &str) -> String {
    url::form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20")
}
