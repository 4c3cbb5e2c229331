//! Finds a rubric's dimensions by the names that a judge writes for them.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::domain::rubric::Dimension;
use crate::text::names::loose;

pub const SCORE_WORDS: [&str; 6] = ["score", "rating", "value", "分数", "得分", "评分"];

/// A name can end in one of these, as `fluency_score` does.
const SCORE_SUFFIXES: [&str; 3] = ["_score", "得分", "评分"];

/// Where a rubric has one dimension, a score for the whole answer is a score for it.
const NAMES_OF_THE_WHOLE: [&str; 11] = [
    "overall",
    "overall_score",
    "overall_rating",
    "total_score",
    "total_rating",
    "final_score",
    "final_rating",
    "总分",
    "综合",
    "总体",
    "最终",
];

pub struct DimensionNames {
    pub dimensions: Vec<Dimension>,
    /// Each name in its loose form, with the position of its dimension.
    positions: FxHashMap<String, usize>,
}

impl DimensionNames {
    pub fn new(dimensions: &[Dimension]) -> Self {
        let mut positions = FxHashMap::default();
        // Where there is one dimension, a word such as "score" can mean no other.
        if dimensions.len() == 1 {
            positions.extend(SCORE_WORDS.map(|word| (word.to_owned(), 0)));
        }
        for (position, dimension) in dimensions.iter().enumerate() {
            positions.extend(dimension.names().map(|name| (loose(name).into_owned(), position)));
        }
        Self { dimensions: dimensions.to_vec(), positions }
    }

    /// As [`Self::new`], with the names for the whole answer where they can mean only one dimension.
    pub fn widened(dimensions: &[Dimension]) -> Self {
        let mut names = Self::new(dimensions);
        if dimensions.len() == 1 {
            names.positions.extend(NAMES_OF_THE_WHOLE.map(|name| (name.to_owned(), 0)));
        }
        names
    }

    /// Also finds names such as `流畅性（Fluency）` and `fluency_score`.
    pub fn position_of(&self, name: &str) -> Option<usize> {
        if let Some(&position) = self.positions.get(&*loose(name)) {
            return Some(position);
        }
        let before_brackets = loose(name.split(['(', '（']).next()?);
        let without_suffix = SCORE_SUFFIXES.iter().find_map(|suffix| before_brackets.strip_suffix(suffix));
        self.positions.get(without_suffix.unwrap_or(&before_brackets)).copied()
    }

    /// Each name in its loose form, with the position of its dimension.
    pub fn iter(&self) -> impl Iterator<Item = (&str, usize)> {
        self.positions.iter().map(|(name, &position)| (name.as_str(), position))
    }

    /// This differs between readers that could find different scores in one text.
    pub fn fingerprint(&self) -> u64 {
        let scales: Vec<_> = self.dimensions.iter().map(|dimension| (dimension.min, dimension.max)).collect();
        FxBuildHasher.hash_one((self.iter().collect::<Vec<_>>(), scales))
    }

    pub fn any_occurs_in(&self, text: &str) -> bool {
        let text = loose(text);
        self.positions.keys().any(|name| text.contains(name))
    }
}
