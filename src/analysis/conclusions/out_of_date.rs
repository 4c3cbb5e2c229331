//! Whether a stored agreement still describes its run.
//!
//! Its corrected scores hold how many of each model's answers a judge had scored, and their mean. Every release stored
//! those, so they serve as a fingerprint of the run's verdicts.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::agreement::{FINDING, JudgeResult, MET, OffScale, SavedAgreement};
use crate::analysis::score::{Item, Scored};
use crate::domain::claims;
use crate::domain::manifest::Judging;
use crate::stats::Cluster;

/// Two sums of the same scores differ only by the order of adding.
const SAME_MEAN_WITHIN: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum OutOfDate {
    /// The run has verdicts that the agreement has not seen. The counts are of the judge's scores in one dimension.
    OtherScores { then: usize, now: usize },
    /// The folder's run was made anew with another judge, rubric or prompt.
    OtherProtocol,
    /// The run's rating studies have ratings of further answers.
    MoreRatings,
}

/// The scores of one judge in one dimension, by model.
struct Fingerprints<'a> {
    stored: BTreeMap<&'a str, Cluster>,
    current: BTreeMap<&'a str, Cluster>,
}

impl OutOfDate {
    /// `study` is the one in the run's folder. One that was made from files alone is of no run.
    pub fn of(study: &SavedAgreement, run: &Scored) -> Option<Self> {
        let protocol = study.agreement.protocol.as_ref()?;
        if run.summary.results.iter().all(|result| result.protocol != *protocol) {
            return Some(Self::OtherProtocol);
        }
        if let Some(changed) = fingerprints(study, run).find(|fingerprints| !fingerprints.are_equal()) {
            return Some(Self::OtherScores { then: count(&changed.stored), now: count(&changed.current) });
        }
        if study.lacks_newer_ratings { Some(Self::MoreRatings) } else { None }
    }
}

/// Whether the study was made from the scores that the run has now.
pub fn rests_on(study: &SavedAgreement, run: &Scored) -> bool {
    let mut fingerprints = fingerprints(study, run).peekable();
    fingerprints.peek().is_some() && fingerprints.all(|fingerprints| fingerprints.are_equal())
}

fn count(by_model: &BTreeMap<&str, Cluster>) -> usize {
    by_model.values().map(|scores| scores.count as usize).sum()
}

fn fingerprints<'a>(study: &'a SavedAgreement, run: &'a Scored) -> impl Iterator<Item = Fingerprints<'a>> {
    study.agreement.results.iter().filter_map(move |result| Fingerprints::new(study, result, run))
}

impl<'a> Fingerprints<'a> {
    /// Returns `None` for a judge from a file, and for a mean of dimensions that the agreement worked out itself.
    fn new(study: &'a SavedAgreement, result: &JudgeResult, run: &'a Scored) -> Option<Self> {
        let source = ScoreSource::of(result, run.plan.manifest.judging.as_ref()?)?;
        let keeps_all = study.agreement.ratings.off_scale_handling == OffScale::Keep;
        let mut current: BTreeMap<&str, Cluster> = BTreeMap::new();
        for item in &run.items {
            for score in source.scores(item) {
                if keeps_all || result.scale.contains(score) {
                    current.entry(item.job.model).or_default().add(score);
                }
            }
        }

        let mut stored = BTreeMap::new();
        for corrected in &study.agreement.corrected {
            if corrected.judge == result.judge && corrected.dimension == result.dimension {
                let count = corrected.total as f64;
                let model = corrected.model.as_deref().unwrap_or_default();
                stored.insert(model, Cluster { sum: corrected.judge_mean * count, count });
            }
        }
        if study.agreement.is_of_several_runs {
            stored.retain(|model, _| current.contains_key(model));
        }
        Some(Self { stored, current })
    }

    fn are_equal(&self) -> bool {
        self.stored.keys().eq(self.current.keys())
            && self.stored.values().zip(self.current.values()).all(|(stored, current)| {
                stored.count == current.count && (stored.sum - current.sum).abs() <= SAME_MEAN_WITHIN * stored.count
            })
    }
}

/// Where in an item the scores of one of the study's results stand.
enum ScoreSource {
    Jury { dimension: usize },
    Judge { judge: usize, dimension: usize },
    Checks { judge: usize },
    Claims { judge: usize },
}

impl ScoreSource {
    fn of(result: &JudgeResult, judging: &Judging) -> Option<Self> {
        let judge = judging.judges.iter().position(|judge| *judge == result.judge);
        match (judge, judging.rubric.position_of(&result.dimension)) {
            (Some(judge), Some(dimension)) => Some(Self::Judge { judge, dimension }),
            (Some(judge), None) if result.dimension == MET => Some(Self::Checks { judge }),
            (Some(judge), None) if result.dimension == FINDING => Some(Self::Claims { judge }),
            (None, Some(dimension)) if result.judge == judging.judges.join("+") => Some(Self::Jury { dimension }),
            _ => None,
        }
    }

    fn scores(&self, item: &Item) -> Vec<f64> {
        let verdict_of = |judge: usize| item.verdicts.get(judge).into_iter().flatten();
        match *self {
            Self::Jury { dimension } => item.scores.iter().map(|scores| scores[dimension]).collect(),
            Self::Judge { judge, dimension } => verdict_of(judge).map(|verdict| verdict.scores[dimension]).collect(),
            Self::Checks { judge } => {
                let checks = verdict_of(judge).flat_map(|verdict| &verdict.checks);
                checks.map(|check| if check.finding.holds() { 1.0 } else { 0.0 }).collect()
            }
            Self::Claims { judge } => {
                let checks = verdict_of(judge).flat_map(|verdict| &verdict.checks);
                checks.map(|check| claims::score_of(check.finding)).collect()
            }
        }
    }
}
