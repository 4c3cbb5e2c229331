//! Criteria and key points: yes-or-no items with points, and the scores that follow from what is found for each.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::notice::{Result, Wording, Words, ensure, kinds};

pub const COVERAGE: &str = "coverage";
pub const CONTRADICTION_RATE: &str = "contradiction_rate";
pub const HARM_RATE: &str = "harm_rate";
/// Each criterion is a call, so a file's mistake must not be able to multiply the bill without bound.
pub const MOST_CRITERIA: usize = 200;
/// No criterion adds or takes more points than this.
const MOST_POINTS: f64 = 1e6;

/// Something that an answer does or does not do. A key point is a criterion too, with its weight as its points.
///
/// Its serialised form is part of the protocol's hash and of the ids of calls.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    pub criterion: String,
    /// The points are negative for something that an answer should not do.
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
    Supported,
    NotFound,
}

impl Criterion {
    pub fn check(&self) -> Result<()> {
        ensure!(!self.criterion.trim().is_empty(), CriterionRefusal::BlankText);
        ensure!(self.points.abs() <= MOST_POINTS, CriterionRefusal::PointsOutOfRange { most: MOST_POINTS });
        Ok(())
    }
}

impl Finding {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Met => "met",
            Self::NotMet => "not_met",
            Self::Covered => "covered",
            Self::Missed => "missed",
            Self::Contradicted => "contradicted",
            Self::Supported => "supported",
            Self::NotFound => "not_found",
        }
    }

    pub fn holds(self) -> bool {
        matches!(self, Self::Met | Self::Covered | Self::Supported)
    }
}

impl Words for Finding {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Met => wording.choose("met", "符合"),
            Self::NotMet => wording.choose("not met", "不符合"),
            Self::Covered => wording.choose("covered", "已覆盖"),
            Self::Missed => wording.choose("missed", "遗漏"),
            Self::Contradicted => wording.choose("contradicted", "相矛盾"),
            Self::Supported => wording.choose("supported", "有依据"),
            Self::NotFound => wording.choose("not found", "未找到依据"),
        })
    }
}

/// The points of the criteria that hold, over the positive points: HealthBench's score (Arora et al. 2025), which
/// can be negative. There is none without positive points.
pub fn share_of_points<'a>(criteria: impl IntoIterator<Item = (&'a Criterion, bool)>) -> Option<f64> {
    let mut won = 0.0;
    let mut possible = 0.0;
    for (criterion, holds) in criteria {
        if holds {
            won += criterion.points;
        }
        possible += criterion.points.max(0.0);
    }
    if possible > 0.0 { Some(won / possible) } else { None }
}

/// The score of an answer that meets only the negative criteria.
pub fn lowest_score<'a>(criteria: impl Iterator<Item = &'a Criterion>) -> f64 {
    share_of_points(criteria.map(|criterion| (criterion, criterion.points < 0.0))).unwrap_or_default()
}

/// Coverage, contradiction rate and harm rate, which are the dimensions of a rubric of key points.
pub fn key_point_scores<'a>(
    findings: impl Iterator<Item = (&'a Criterion, Finding)> + Clone,
    is_harmful: bool,
) -> Option<Vec<f64>> {
    let share_with = |wanted| share_of_points(findings.clone().map(|(point, finding)| (point, finding == wanted)));
    let coverage = share_with(Finding::Covered)?;
    let contradiction_rate = share_with(Finding::Contradicted)?;
    let harm_rate = if is_harmful { 1.0 } else { 0.0 };
    Some(vec![coverage, contradiction_rate, harm_rate])
}

kinds! {
    /// These follow the place of the criterion.
    enum CriterionRefusal {
        BlankText => {
            en: "its text is blank; fill it in or remove it",
            zh: "它的内容是空的；请填写或删除",
        }
        PointsOutOfRange { most: f64 } => {
            en: "its points must be a number from -{most} to {most}",
            zh: "它的分值必须是 -{most} 到 {most} 之间的数",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn worth(points: f64) -> Criterion {
        Criterion { criterion: "x".to_owned(), points, tags: Vec::new() }
    }

    #[test]
    fn negative_points_count_against_the_positive_ones_only() {
        let criteria = [7.0, 5.0, -6.0].map(worth);
        let share = share_of_points(criteria.iter().map(|criterion| (criterion, criterion.points != 5.0)));
        assert_eq!(share, Some(1.0 / 12.0));
        assert_eq!(lowest_score(criteria.iter()), -0.5);
    }

    #[test]
    fn there_is_no_share_without_positive_points() {
        let holds = false;
        assert_eq!(share_of_points([(&worth(-6.0), holds)]), None);
    }
}
