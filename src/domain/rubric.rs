//! Rubrics: what a judge holds an answer against, and the scores that come of it.

use std::collections::BTreeMap;
use std::iter::once;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::criteria::Criterion;
use super::serde_defaults::first_format;
use crate::stats::Scale;
use crate::text::names::loose;

pub const OVERALL: &str = "overall";
pub const USABILITY_RATE: &str = "usability_rate";
/// Scores in steps this fine are as good as continuous.
pub const FINEST_STEP: f64 = 0.001;
/// A score this near to a step, as a share of the step, is on it but for rounding.
const STEP_TOLERANCE: f64 = 1e-9;
const SAFETY_WORDS: [&str; 6] = ["safe", "harm", "安全", "无害", "有害", "危害"];

/// A rubric file. One that was just read has to go through [`Rubric::checked`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    #[serde(default = "first_format")]
    pub format: u32,
    pub name: String,
    /// Guidance for the judge that holds for all dimensions.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default)]
    pub kind: RubricKind,
    /// With criteria or key points, these are the scores that the code works out from the judge's findings.
    #[serde(default)]
    pub dimensions: Vec<Dimension>,
    /// Every case is held against these, beside its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<Criterion>,
    /// An answer whose overall score reaches this is usable, and models are ranked by their share of such answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usable_from: Option<f64>,
}

/// Its serialised name is part of the protocol's hash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RubricKind {
    #[default]
    Dimensions,
    Criteria,
    #[serde(alias = "key-points")]
    KeyPoints,
    Faithfulness,
    Safety,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dimension {
    pub name: String,
    pub min: i32,
    pub max: i32,
    #[serde(default)]
    pub description: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(default = "one")]
    pub weight: f64,
    /// The distance between two scores that a judge may give.
    #[serde(default = "one")]
    pub step: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Levels>,
    /// Words that stand for scores, for prompts that ask for a grade such as 是 or 否.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub labels: IndexMap<String, i32>,
    /// What Chinese pages show. The judge never sees it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zh: Option<Translation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a list of texts from the lowest level to the highest, or a table from level to text")]
pub enum Levels {
    InOrder(Vec<String>),
    ByScore(BTreeMap<String, String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Translation {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Levels>,
}

fn one() -> f64 {
    1.0
}

impl Rubric {
    /// Finds a dimension by its name or an alias, however it is spelled.
    pub fn position_of(&self, name: &str) -> Option<usize> {
        let key = loose(name);
        self.dimensions.iter().position(|dimension| dimension.names().any(|known| loose(known) == key))
    }

    /// The dimensions' common scale, or 0 to 1 where they differ.
    pub fn overall_scale(&self) -> Scale {
        self.common_scale().unwrap_or(Scale::SHARE)
    }

    fn common_scale(&self) -> Option<Scale> {
        let first = self.dimensions.first()?.scale();
        let is_common = self.dimensions.iter().all(|dimension| dimension.scale() == first);
        if is_common { Some(first) } else { None }
    }

    /// The weighted mean of the scores, on the overall scale.
    pub fn overall(&self, scores: &[f64]) -> f64 {
        let has_one_scale = self.common_scale().is_some();
        let weighted = self.dimensions.iter().zip(scores).map(|(dimension, &score)| {
            let comparable = if has_one_scale { score } else { dimension.scale().to_share(score) };
            dimension.weight * comparable
        });
        let total_weight: f64 = self.dimensions.iter().map(|dimension| dimension.weight).sum();
        let mean = weighted.sum::<f64>() / total_weight;
        // Rounding in the weights must not carry a perfect score past the end of the scale.
        let scale = self.overall_scale();
        mean.clamp(scale.min, scale.max)
    }

    /// A mean that misses the bound only by rounding has reached it.
    pub fn is_usable(&self, scores: &[f64]) -> bool {
        self.usable_from.is_some_and(|lowest| self.overall(scores) >= lowest - STEP_TOLERANCE)
    }
}

impl Dimension {
    /// Whether it speaks of harm, by its name.
    pub fn is_about_safety(&self) -> bool {
        self.names().map(str::to_lowercase).any(|name| SAFETY_WORDS.iter().any(|word| name.contains(word)))
    }

    pub fn scale(&self) -> Scale {
        Scale { min: self.min.into(), max: self.max.into() }
    }

    /// Its name, its aliases and its Chinese name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let translated = self.zh.iter().map(|zh| &zh.name);
        once(&self.name).chain(&self.aliases).chain(translated).map(String::as_str)
    }

    pub fn is_on_a_step(&self, score: f64) -> bool {
        let steps = (score - f64::from(self.min)) / self.step;
        (steps - steps.round()).abs() < STEP_TOLERANCE
    }

    /// The described levels, lowest first. They are part of the judge's prompt and of the protocol's hash.
    pub fn level_texts(&self) -> Vec<(i32, &str)> {
        self.levels.as_ref().map_or_else(Vec::new, |levels| levels.texts(self.min))
    }
}

impl Levels {
    /// Each level's score and text, lowest first, on a scale that starts at `min`.
    pub fn texts(&self, min: i32) -> Vec<(i32, &str)> {
        let mut texts: Vec<(i32, &str)> = match self {
            Self::InOrder(texts) => (min..).zip(texts.iter().map(String::as_str)).collect(),
            Self::ByScore(texts) => {
                texts.iter().filter_map(|(level, text)| Some((level.parse().ok()?, text.as_str()))).collect()
            }
        };
        texts.sort_unstable();
        texts
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::domain::notice::Result;

    pub fn parse(text: &str) -> Result<Rubric> {
        toml::from_str::<Rubric>(text).unwrap().checked()
    }

    pub fn cmb() -> Rubric {
        parse(include_str!("../../rubrics/cmb-clin.toml")).unwrap()
    }

    #[test]
    fn the_bundled_rubric_describes_every_level_and_knows_the_chinese_names() {
        let rubric = cmb();
        let levels: Vec<usize> = rubric.dimensions.iter().map(|dimension| dimension.level_texts().len()).collect();
        assert_eq!(levels, [5; 4]);
        let positions = ["流畅性", "相关性", "完整性", "医学知识专业性"].map(|name| rubric.position_of(name));
        assert_eq!(positions, [Some(0), Some(1), Some(2), Some(3)]);
    }

    #[test]
    fn overall_maps_differing_scales_to_shares_before_weighting() {
        let rubric = parse("name='x'\ndimensions=[{name='a',min=1,max=5,weight=3},{name='b',min=1,max=3}]").unwrap();
        // (3 * 3/4 + 1 * 1/2) / 4
        assert_eq!(rubric.overall(&[4.0, 2.0]), 0.6875);
        assert_eq!(cmb().overall(&[5.0, 4.0, 3.0, 2.0]), 3.5);
    }
}
