//! A map from a judge's scores to the raters' scale.

use serde::{Deserialize, Serialize};

use super::rubric::{OVERALL, Rubric};
use crate::stats::{Scale, isotonic};

/// It knows no candidate, so one score maps to the same value whoever wrote the answer. Its serialised form is part of
/// the protocol's hash.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// The map is of the weighted mean of these, which are the ones that people rated.
    pub dimensions: Vec<String>,
    /// Each is a score of the judge's, and what it stands for on the raters' scale.
    pub points: Vec<[f64; 2]>,
}

impl Calibration {
    /// `scores` are in the order of the rubric's dimensions.
    pub fn of(&self, rubric: &Rubric, scores: &[f64]) -> Option<f64> {
        isotonic::value_at(&self.points, rubric.mean_over(&self.dimensions, scores)?)
    }

    pub fn is_monotone(&self) -> bool {
        let rises = |&[[x, y], [next_x, next_y]]: &[[f64; 2]; 2]| x < next_x && y <= next_y;
        !self.points.is_empty()
            && self.points.as_flattened().iter().all(|score| score.is_finite())
            && self.points.array_windows().all(rises)
    }
}

impl Rubric {
    /// What `overall` would be if the rubric had only these dimensions. Returns `None` if it lacks one of them, or
    /// none of them has weight.
    pub fn mean_over(&self, names: &[String], scores: &[f64]) -> Option<f64> {
        let positions: Vec<usize> = names.iter().map(|name| self.position_of(name)).collect::<Option<_>>()?;
        if let [only] = positions[..] {
            return Some(scores[only]);
        }
        let first_scale = self.dimensions[*positions.first()?].scale();
        let has_one_scale = positions.iter().all(|&position| self.dimensions[position].scale() == first_scale);
        let mut sum = 0.0;
        let mut total_weight = 0.0;
        for position in positions {
            let (dimension, score) = (&self.dimensions[position], scores[position]);
            sum += dimension.weight * if has_one_scale { score } else { dimension.scale().to_share(score) };
            total_weight += dimension.weight;
        }
        if total_weight > 0.0 { Some(sum / total_weight) } else { None }
    }

    /// The scale of that mean.
    pub fn scale_of_the_mean_over(&self, names: &[String]) -> Scale {
        let mut scales = names.iter().filter_map(|name| Some(self.dimensions[self.position_of(name)?].scale()));
        let first = scales.next().unwrap_or(Scale::SHARE);
        if scales.all(|scale| scale == first) { first } else { Scale::SHARE }
    }

    /// What that mean is called.
    pub fn name_of_the_mean_over(&self, names: &[String]) -> String {
        if names.len() > 1 && names.len() == self.dimensions.len() { OVERALL.to_owned() } else { names.join("+") }
    }
}
