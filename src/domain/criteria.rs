//! Criteria and key points: yes-or-no items with points, and the scores that follow from what is found for each.

use serde::{Deserialize, Serialize};

use crate::domain::notice::{Result, ensure};

pub const COVERAGE: &str = "coverage";
pub const CONTRADICTION_RATE: &str = "contradiction_rate";
pub const HARM_RATE: &str = "harm_rate";
/// Each criterion is a call, so a file's mistake must not be able to multiply the bill without bound.
pub const MOST_CRITERIA: usize = 200;

/// A key point is one too, with its weight as its points.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    pub criterion: String,
    /// Negative for something that an answer should not do.
    pub points: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Met,
    NotMet,
    Covered,
    Missed,
    Contradicted,
}

impl Criterion {
    pub fn check(&self) -> Result<()> {
        ensure!(!self.criterion.trim().is_empty(), "its text is blank; fill it in or remove it");
        ensure!(self.points.abs() <= 1e6, "its points must be a number from -1000000 to 1000000");
        Ok(())
    }
}

impl Finding {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Met => "met",
            Self::NotMet => "not_met",
            Self::Covered => "covered",
            Self::Missed => "missed",
            Self::Contradicted => "contradicted",
        }
    }

    pub fn holds(self) -> bool {
        matches!(self, Self::Met | Self::Covered)
    }
}

/// The points of the criteria that hold, over the positive points: HealthBench's score (Arora et al. 2025), which
/// can be negative. `None` without positive points.
pub fn share_of_points<'a>(criteria: impl IntoIterator<Item = (&'a Criterion, bool)>) -> Option<f64> {
    let add = |(won, possible): (f64, f64), (it, holds): (&Criterion, bool)| {
        (won + f64::from(holds) * it.points, possible + it.points.max(0.0))
    };
    let (won, possible) = criteria.into_iter().fold((0.0, 0.0), add);
    (possible > 0.0).then(|| won / possible)
}

/// The score of an answer that meets only the negative criteria.
pub fn lowest_score<'a>(criteria: impl Iterator<Item = &'a Criterion>) -> f64 {
    share_of_points(criteria.map(|it| (it, it.points < 0.0))).unwrap_or_default()
}

/// Coverage, contradiction rate and harm rate.
pub fn key_point_scores<'a>(
    findings: impl Iterator<Item = (&'a Criterion, Finding)> + Clone,
    is_harmful: bool,
) -> Option<Vec<f64>> {
    let share = |wanted| share_of_points(findings.clone().map(|(point, finding)| (point, finding == wanted)));
    Some(vec![share(Finding::Covered)?, share(Finding::Contradicted)?, is_harmful.into()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negative_points_count_against_the_positive_ones_only() {
        let all = [7.0, 5.0, -6.0].map(|points| Criterion { criterion: "x".to_owned(), points, tags: Vec::new() });
        assert_eq!(share_of_points(all.iter().zip([true, false, true])), Some(1.0 / 12.0));
        assert_eq!(lowest_score(all.iter()), -0.5);
        assert_eq!(share_of_points(all[2..].iter().zip([false])), None);
    }
}
