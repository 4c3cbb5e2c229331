//! What was read from a reply, a prediction or a gold.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::instance::Instance;
use super::tree::Node;
use crate::domain::key::Letters;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Parsed {
    /// No answer could be read. It counts as wrong.
    #[default]
    Nothing,
    Choice(Letters),
    Label(String),
    /// They are sorted, and each stands once.
    Instances(Vec<Instance>),
    /// One text, or for the gold of an excerpt, every accepted one.
    Texts(Vec<String>),
    /// Each section has a name and a text.
    Sections(Vec<(String, String)>),
    Tree(Vec<Node>),
}

impl Parsed {
    pub(super) fn instances(mut instances: Vec<Instance>) -> Self {
        instances.sort_unstable();
        instances.dedup();
        Self::Instances(instances)
    }

    pub(super) fn text(text: &str) -> Self {
        Self::Texts(vec![text.to_owned()])
    }

    pub fn as_instances(&self) -> &[Instance] {
        match self {
            Self::Instances(instances) => instances,
            _ => &[],
        }
    }

    /// The class, for metrics over classes.
    pub fn class(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Choice(letters) => Some(letters.to_string().into()),
            Self::Label(label) => Some(label.into()),
            _ => None,
        }
    }
}

impl Serialize for Parsed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Nothing => serializer.serialize_none(),
            Self::Choice(letters) => serializer.collect_str(letters),
            Self::Label(label) => label.serialize(serializer),
            Self::Instances(instances) => instances.serialize(serializer),
            Self::Texts(texts) if texts.len() == 1 => texts[0].serialize(serializer),
            Self::Texts(texts) => texts.serialize(serializer),
            Self::Sections(sections) => serializer.collect_map(sections.iter().map(|(name, text)| (name, text))),
            Self::Tree(nodes) => nodes.serialize(serializer),
        }
    }
}
