//! Finds names, numbers, addresses and birth dates in Chinese and English text, and puts placeholders in their place.
//!
//! The rules work on `folded` text, and each kind has a file. A `Masker` joins what they find to what is `known`.

mod address_parts;
mod chinese_addresses;
mod chinese_names;
mod chinese_words;
mod english_addresses;
mod english_names;
mod folded;
mod found;
mod headings;
mod known;
mod labelled;
mod masker;
mod patterns;
mod placeholders;
mod rules;
mod same_text;
mod shapes;

pub use found::IdentifierKind;
pub use headings::{are_names, kind_of_heading, may_head_people};
pub use known::{KnownIdentifiers, Listing};
pub use labelled::is_a_label_of_numbers;
pub use masker::{Masker, Passage, Replacement, Search, SharedMasker, replace_in_each, replaced};
pub use same_text::{may_be_the_same_text, may_occur_in};

/// This is part of the protocol and of a masked run's cache keys. It goes up whenever a text can be masked otherwise.
pub const VERSION: u32 = 2;

#[cfg(test)]
mod tests;
