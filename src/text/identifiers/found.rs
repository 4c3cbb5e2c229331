//! The kinds of identifier, and the place where one was found.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IdentifierKind {
    Name,
    /// The number of an ID card, a passport or a driving licence.
    Id,
    Phone,
    Email,
    Address,
    /// The number of a record, a visit, a specimen or an account.
    Record,
    Bed,
    Insurance,
    BirthDate,
}

impl IdentifierKind {
    pub const ALL: [Self; 9] = [
        Self::Name,
        Self::Id,
        Self::Phone,
        Self::Email,
        Self::Address,
        Self::Record,
        Self::Bed,
        Self::Insurance,
        Self::BirthDate,
    ];
}

#[derive(Debug, Clone)]
pub struct Found {
    /// Its bytes in the folded text.
    pub range: Range<usize>,
    pub kind: IdentifierKind,
    /// This keeps a doctor who is called by a surname apart from a patient who has the same one.
    pub is_staff: bool,
}

impl Found {
    pub fn new(range: Range<usize>, kind: IdentifierKind) -> Self {
        Self { range, kind, is_staff: false }
    }
}

/// Puts the findings in order, and joins those that overlap. The one that begins first, or else the longer, gives the
/// kind.
pub fn joined(mut all: Vec<Found>) -> Vec<Found> {
    all.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end)));
    let mut apart: Vec<Found> = Vec::with_capacity(all.len());
    for found in all {
        match apart.last_mut() {
            Some(last) if found.range.start < last.range.end => {
                last.range.end = last.range.end.max(found.range.end);
                last.is_staff |= found.is_staff;
            }
            _ => apart.push(found),
        }
    }
    apart
}
