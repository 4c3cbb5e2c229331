//! Rubrics: what a judge holds an answer against, and the scores that come of it.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::criteria::{CONTRADICTION_RATE, COVERAGE, Criterion, HARM_RATE, MOST_CRITERIA};
use crate::domain::notice::{Result, bail, ensure};
use crate::stats::Scale;
use crate::text::names::loose;

pub const OVERALL: &str = "overall";
/// Scores in steps this fine are as good as continuous.
pub const FINEST_STEP: f64 = 0.001;
const FORMAT: u32 = 1;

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
    /// For the other kinds, the scores that the code works out from the judge's findings.
    #[serde(default)]
    pub dimensions: Vec<Dimension>,
    /// For every case, beside its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<Criterion>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RubricKind {
    #[default]
    Dimensions,
    Criteria,
    #[serde(alias = "key-points")]
    KeyPoints,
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

pub fn first_format() -> u32 {
    1
}

fn one() -> f64 {
    1.0
}

impl Rubric {
    /// Checks a rubric as read from a file, and writes its dimension names in lower case.
    pub fn checked(mut self) -> Result<Self> {
        ensure!(self.format <= FORMAT, "it has format {}, which is newer than this clinjudge; upgrade", self.format);
        if self.kind != RubricKind::Dimensions || !self.criteria.is_empty() {
            return self.with_computed_dimensions();
        }
        ensure!(!self.dimensions.is_empty(), "it has no dimension; add a [[dimensions]] table");
        for dimension in &mut self.dimensions {
            dimension.name = dimension.name.trim().to_lowercase();
            dimension.check().map_err(|error| error.context(format!("dimension `{}`", dimension.name)))?;
        }
        for (position, dimension) in self.dimensions.iter().enumerate() {
            if let Some(name) = dimension.names().find(|name| self.position_of(name) != Some(position)) {
                bail!("two dimensions go by the name `{name}`; rename one");
            }
        }
        let has_overall = self.dimensions.iter().any(|dimension| dimension.name == OVERALL);
        ensure!(
            !has_overall || self.dimensions.len() == 1,
            "`overall` is the weighted mean of the dimensions; name that dimension `impression` and give it \
             aliases = [\"overall\"]"
        );
        ensure!(self.dimensions.iter().any(|dimension| dimension.weight > 0.0), "every weight is 0; raise one");
        Ok(self)
    }

    fn with_computed_dimensions(mut self) -> Result<Self> {
        let names: &[&str] =
            if self.kind == RubricKind::KeyPoints { &[COVERAGE, CONTRADICTION_RATE, HARM_RATE] } else { &[OVERALL] };
        let computed: Vec<Dimension> = names.iter().map(|name| Dimension::share(name)).collect();
        ensure!(
            self.dimensions.is_empty() || self.dimensions == computed,
            "it has dimensions beside criteria or key points; keep one kind"
        );
        ensure!(
            self.kind != RubricKind::KeyPoints || self.criteria.is_empty(),
            "key points come from the references; remove its criteria"
        );
        ensure!(self.criteria.len() <= MOST_CRITERIA, "it has more than {MOST_CRITERIA} criteria");
        for (criterion, number) in self.criteria.iter().zip(1..) {
            criterion.check().map_err(|error| error.context(format!("criterion {number}")))?;
        }
        (self.dimensions, self.kind) =
            (computed, if self.kind == RubricKind::KeyPoints { self.kind } else { RubricKind::Criteria });
        Ok(self)
    }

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
        self.dimensions.iter().all(|dimension| dimension.scale() == first).then_some(first)
    }

    pub fn overall(&self, scores: &[f64]) -> f64 {
        let same_scale = self.common_scale().is_some();
        let weighted = self.dimensions.iter().zip(scores).map(|(dimension, &score)| {
            dimension.weight * if same_scale { score } else { dimension.scale().to_share(score) }
        });
        let scale = self.overall_scale();
        let mean = weighted.sum::<f64>() / self.dimensions.iter().map(|dimension| dimension.weight).sum::<f64>();
        // Rounding in the weights must not carry a perfect score past the end of the scale.
        mean.clamp(scale.min, scale.max)
    }

    /// All that can change a score, for the protocol hash. Aliases and translations cannot.
    pub fn substance(&self) -> Value {
        let dimensions = self.dimensions.iter().map(|it| {
            json!([it.name, it.min, it.max, it.step, it.weight, it.description, it.level_texts(), it.labels])
        });
        json!([self.description, self.kind, dimensions.collect::<Vec<_>>(), self.criteria])
    }
}

impl Dimension {
    fn share(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            min: 0,
            max: 1,
            description: String::new(),
            aliases: Vec::new(),
            weight: 0.0,
            step: if name == HARM_RATE { 1.0 } else { FINEST_STEP },
            levels: None,
            labels: IndexMap::new(),
            zh: None,
        }
    }

    /// Whether it speaks of harm, by its name.
    pub fn is_about_safety(&self) -> bool {
        self.names().any(|name| {
            ["safe", "harm", "安全", "无害", "有害", "危害"].iter().any(|word| name.to_lowercase().contains(word))
        })
    }

    pub fn scale(&self) -> Scale {
        Scale { min: self.min.into(), max: self.max.into() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let translated = self.zh.iter().map(|zh| &zh.name);
        std::iter::once(&self.name).chain(&self.aliases).chain(translated).map(String::as_str)
    }

    pub fn is_on_a_step(&self, score: f64) -> bool {
        let steps = (score - f64::from(self.min)) / self.step;
        (steps - steps.round()).abs() < 1e-9
    }

    /// The described levels, lowest first.
    pub fn level_texts(&self) -> Vec<(i32, &str)> {
        self.levels.as_ref().map_or_else(Vec::new, |levels| levels.texts(self.min))
    }

    fn check(&self) -> Result<()> {
        ensure!(self.names().all(|name| !loose(name).is_empty()), "a name or alias has no letter or digit in it");
        ensure!(self.name != "reason", "`reason` holds the judge's explanation; choose another name");
        ensure!(self.min < self.max, "min ({}) must be below max ({})", self.min, self.max);
        ensure!(self.min >= -1000 && self.max <= 1000, "the scale must lie between -1000 and 1000");
        ensure!(self.weight.is_finite() && self.weight >= 0.0, "weight must be 0 or more");
        ensure!(
            self.step >= FINEST_STEP
                && self.step <= f64::from(self.max - self.min)
                && self.is_on_a_step(self.max.into()),
            "step must divide the distance from min to max, such as 1 or 0.5"
        );
        let scale = self.min..=self.max;
        ensure!(self.labels.values().all(|score| scale.contains(score)), "a label stands for a score off the scale");
        match &self.levels {
            Some(Levels::InOrder(texts)) if texts.len() != scale.clone().count() => {
                bail!("levels has {} texts but the scale has {} levels", texts.len(), scale.count())
            }
            Some(Levels::ByScore(texts)) => {
                match texts.keys().find(|level| !level.parse().is_ok_and(|level| scale.contains(&level))) {
                    Some(level) => bail!("level `{level}` is not a whole number from {} to {}", self.min, self.max),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }
}

impl Levels {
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

    pub fn parse(text: &str) -> Result<Rubric> {
        toml::from_str::<Rubric>(text)?.checked()
    }

    pub fn cmb() -> Rubric {
        parse(include_str!("../../rubrics/cmb-clin.toml")).unwrap()
    }

    #[test]
    fn the_bundled_rubric_describes_every_level_and_knows_the_chinese_names() {
        let rubric = cmb();
        assert!(rubric.dimensions.iter().all(|dimension| dimension.level_texts().len() == 5));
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

    #[test]
    fn broken_rubrics_are_refused_with_the_cause() {
        for (dimensions, cause) in [
            ("[]", "no dimension"),
            ("[{name='a',min=5,max=1}]", "must be below"),
            ("[{name='a',min=1,max=5},{name='A',min=1,max=5}]", "two dimensions"),
            ("[{name='a',min=1,max=3,levels=['x']}]", "1 texts"),
            ("[{name='a',min=1,max=3,levels={7='x'}}]", "level `7`"),
            ("[{name='a',min=1,max=3,weight=0}]", "every weight"),
            ("[{name='a',min=1,max=3,step=0}]", "step"),
        ] {
            let error = parse(&format!("name='x'\ndimensions={dimensions}")).unwrap_err();
            assert!(format!("{error:#}").contains(cause), "{error:#}");
        }
    }
}
