//! The range that scores lie in.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub min: f64,
    pub max: f64,
}

impl Scale {
    pub const SHARE: Self = Self { min: 0.0, max: 1.0 };

    pub fn contains(self, score: f64) -> bool {
        (self.min..=self.max).contains(&score)
    }

    /// Where a score lies on the scale, from 0 to 1.
    pub fn to_share(self, score: f64) -> f64 {
        (score - self.min) / (self.max - self.min)
    }

    /// Whether two scores differ by more than a quarter of the scale, which is one point on a scale of 1 to 5.
    pub fn are_far_apart(self, a: f64, b: f64) -> bool {
        (a - b).abs() > (0.25 + 1e-9) * (self.max - self.min)
    }

    /// The range that the difference of two scores lies in.
    pub fn of_differences(self) -> Self {
        Self { min: self.min - self.max, max: self.max - self.min }
    }

    /// The inverse of [`Self::to_share`].
    pub fn at_share(self, share: f64) -> f64 {
        self.min + share * (self.max - self.min)
    }
}
