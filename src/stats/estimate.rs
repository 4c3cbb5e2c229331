//! A figure with its interval.

use serde::{Deserialize, Serialize};

use super::rounding::{rounded, settle};

/// The end of the reason of a clipped mean. Stored results hold these words, so they must not change.
const CLIPPED: &str = "is clipped to 0";

/// A figure with its 95% interval, or the reason that it has no value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: Option<f64>,
    pub ci: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Estimate {
    pub fn new(value: f64, ci: Option<[f64; 2]>) -> Self {
        Self { value: Some(value), ci, reason: None }
    }

    pub fn undefined(reason: impl Into<String>) -> Self {
        Self { value: None, ci: None, reason: Some(reason.into()) }
    }

    /// A negative mean, which is reported as 0.
    pub(super) fn clipped(mean: f64, ci: [f64; 2]) -> Self {
        Self { value: Some(0.0), ci: Some(ci), reason: Some(format!("the mean is {mean:.4}, and {CLIPPED}")) }
    }

    /// The ends of the interval as text. They are rounded outwards where plain rounding would make them equal.
    pub fn interval_text(&self, digits: usize) -> Option<[String; 2]> {
        let [low, high] = self.ci?;
        let low_text = rounded(low, digits);
        let high_text = rounded(high, digits);
        if low_text != high_text {
            return Some([low_text, high_text]);
        }
        let factor = 10f64.powi(digits as i32);
        let rounded_down = settle(low * factor).floor() / factor;
        let rounded_up = settle(high * factor).ceil() / factor;
        Some([rounded(rounded_down, digits), rounded(rounded_up, digits)])
    }

    /// Whether the value is a negative mean that is reported as 0. A stored estimate says so only in its reason.
    pub fn is_clipped(&self) -> bool {
        self.value.is_some() && self.reason.as_ref().is_some_and(|reason| reason.ends_with(CLIPPED))
    }
}
