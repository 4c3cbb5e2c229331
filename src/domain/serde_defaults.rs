//! What serde fills in where a stored field is absent, and what it leaves out.

/// A file that does not state its format has the first.
pub fn first_format() -> u32 {
    1
}

pub fn is_zero<T: Default + PartialEq>(number: &T) -> bool {
    *number == T::default()
}
