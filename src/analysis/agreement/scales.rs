//! The names, scales and weights of the dimensions in a study.

use crate::domain::rubric::{Dimension, Rubric};
use crate::stats::Scale;
use crate::text::names::loose;

/// What to do with a score that is off its scale.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OffScale {
    #[default]
    Drop,
    Refuse,
    Keep,
}

pub struct Scales {
    pub rubric: Option<Rubric>,
    /// Lends its aliases, such as 流畅性, to files that come without a rubric. It does not lend its scales.
    pub fallback_names: Rubric,
    /// From `--scale`: for one dimension, or for all.
    pub given: Vec<(Option<String>, Scale)>,
}

impl Scales {
    /// The one name of a dimension, in lower case. A remark in brackets, as in `准确性（1-5）`, is no part of it.
    pub fn name_of(&self, spelled: &str) -> String {
        let bare = spelled.split(['(', '（']).next().filter(|bare| !bare.trim().is_empty()).unwrap_or(spelled);
        let mut rubrics = self.rubric.iter().chain([&self.fallback_names]);
        let known = rubrics.find_map(|rubric| find(rubric, spelled).or_else(|| find(rubric, bare)));
        known.map_or_else(|| bare.trim().to_lowercase(), |dimension| dimension.name.clone())
    }

    pub fn knows(&self, spelled: &str) -> bool {
        let name = self.name_of(spelled);
        self.given_for(&name).is_some()
            || self.rubric.iter().chain([&self.fallback_names]).any(|it| find(it, &name).is_some())
    }

    pub fn scale_of(&self, name: &str) -> Option<Scale> {
        let for_all = || self.given.iter().rfind(|(dimension, _)| dimension.is_none()).map(|(_, scale)| *scale);
        self.given_for(name).or_else(for_all).or_else(|| self.dimension(name).map(Dimension::scale))
    }

    pub fn dimension(&self, name: &str) -> Option<&Dimension> {
        find(self.rubric.as_ref()?, name)
    }

    fn given_for(&self, name: &str) -> Option<Scale> {
        let is_for_it = |dimension: &String| loose(&self.name_of(dimension)) == loose(name);
        self.given.iter().rfind(|(dimension, _)| dimension.as_ref().is_some_and(is_for_it)).map(|(_, scale)| *scale)
    }
}

fn find<'a>(rubric: &'a Rubric, name: &str) -> Option<&'a Dimension> {
    rubric.position_of(name).map(|position| &rubric.dimensions[position])
}
