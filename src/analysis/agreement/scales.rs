//! The names, scales and weights of the rated dimensions.

use crate::domain::rubric::{Dimension, Rubric};
use crate::stats::Scale;
use crate::text::names::loose;

pub struct Scales {
    pub rubric: Option<Rubric>,
    /// This rubric lends its aliases, such as 流畅性, to files that come without one. It does not lend its scales.
    pub fallback_names: Rubric,
    /// The scales from `--scale`, each for the dimension that it names or else for all. A later one wins.
    pub given: Vec<(Option<String>, Scale)>,
}

impl Scales {
    /// The one name of a dimension, in lower case. A remark in brackets, as in `准确性（1-5）`, is no part of it.
    pub fn name_of(&self, spelled: &str) -> String {
        let bare = without_remark(spelled);
        for rubric in self.naming_rubrics() {
            if let Some(dimension) = find(rubric, spelled).or_else(|| find(rubric, bare)) {
                return dimension.name.clone();
            }
        }
        bare.trim().to_lowercase()
    }

    /// Every name of a dimension that has a scale or is in a rubric.
    pub fn known_names(&self) -> Vec<String> {
        let of_rubrics = self.naming_rubrics().flat_map(|rubric| &rubric.dimensions).flat_map(Dimension::names);
        let mut names: Vec<String> = of_rubrics.map(ToOwned::to_owned).collect();
        names.extend(self.given.iter().filter_map(|(name, _)| Some(self.name_of(name.as_ref()?))));
        names
    }

    pub fn scale_of(&self, name: &str) -> Option<Scale> {
        let given = self.given_for(name).or_else(|| self.given_for_all());
        given.or_else(|| self.dimension(name).map(Dimension::scale))
    }

    pub fn dimension(&self, name: &str) -> Option<&Dimension> {
        find(self.rubric.as_ref()?, name)
    }

    fn naming_rubrics(&self) -> impl Iterator<Item = &Rubric> {
        self.rubric.iter().chain([&self.fallback_names])
    }

    fn given_for(&self, name: &str) -> Option<Scale> {
        let is_meant = |spelled: &String| loose(&self.name_of(spelled)) == loose(name);
        let (_, scale) = self.given.iter().rfind(|(dimension, _)| dimension.as_ref().is_some_and(is_meant))?;
        Some(*scale)
    }

    fn given_for_all(&self) -> Option<Scale> {
        let (_, scale) = self.given.iter().rfind(|(dimension, _)| dimension.is_none())?;
        Some(*scale)
    }
}

fn without_remark(spelled: &str) -> &str {
    match spelled.split_once(['(', '（']) {
        Some((before, _)) if !before.trim().is_empty() => before,
        _ => spelled,
    }
}

fn find<'a>(rubric: &'a Rubric, name: &str) -> Option<&'a Dimension> {
    rubric.position_of(name).map(|position| &rubric.dimensions[position])
}
