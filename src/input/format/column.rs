//! A column that a reader looks for, with all its usual spellings.

/// The names that one column goes by, in loose form. Messages use the first; an earlier name wins over a later one.
pub struct Column(pub &'static [&'static str]);

/// The names of each column that a reader looks for.
pub type KnownColumns<'a> = &'a [&'a [&'a str]];

impl Column {
    pub fn name(&self) -> &'static str {
        self.names()[0]
    }

    pub fn names(&self) -> &'static [&'static str] {
        self.0
    }

    pub fn goes_by(&self, key: &str) -> bool {
        self.names().contains(&key)
    }
}
