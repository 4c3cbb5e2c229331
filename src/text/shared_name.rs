//! A name that stands in very many records, such as a model's, and takes the room of one pointer in each.

use std::borrow::Cow;
use std::ops::Deref;

use arcstr::ArcStr;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// It is hashed and serialised as its text is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct SharedName(ArcStr);

/// Makes equal names share their text.
#[derive(Debug, Default)]
pub struct NamePool(FxHashSet<SharedName>);

impl SharedName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl NamePool {
    pub fn share(&mut self, name: &mut SharedName) {
        match self.0.get(name) {
            Some(known) => *name = known.clone(),
            None => _ = self.0.insert(name.clone()),
        }
    }
}

impl Deref for SharedName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for SharedName {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl PartialEq<str> for SharedName {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl Serialize for SharedName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for SharedName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::from(&*Cow::<str>::deserialize(deserializer)?))
    }
}
