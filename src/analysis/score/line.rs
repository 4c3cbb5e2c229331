//! An item as a line of `items.jsonl`.

use crate::domain::notice::Notice;
use indexmap::IndexMap;
use serde::Serialize;

use super::Item;
use super::marks::Mark;
use crate::domain::case::is_zero;
use crate::domain::manifest::Manifest;
use crate::domain::record::Failure;
use crate::grading::answer::{Instance, Parsed};
use crate::grading::judge::{Check, Harm, Verdict};

#[derive(Serialize)]
pub struct Line<'a> {
    task: &'a str,
    model: &'a str,
    case: &'a str,
    turn: u32,
    #[serde(skip_serializing_if = "is_zero")]
    repeat: u32,
    status: &'static str,
    answer: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cut_off: bool,
    #[serde(flatten)]
    marked: Option<Marked<'a>>,
    #[serde(flatten)]
    judged: Option<Judged<'a>>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    judges: IndexMap<&'a str, Judged<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    split: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Notice>,
    protocol: &'a str,
}

#[derive(Serialize)]
struct Judged<'a> {
    scores: Option<IndexMap<&'a str, serde_json::Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    judge_error: Option<&'a Notice>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    checks: &'a [Check],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    harms: &'a [Harm],
}

#[derive(Serialize)]
struct Marked<'a> {
    parsed: &'a Parsed,
    gold: Option<&'a Parsed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    correct: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    official: Option<&'a Parsed>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    official_differs: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    missed: Vec<&'a Instance>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    spurious: Vec<&'a Instance>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    shuffled: &'a [Parsed],
}

impl Item<'_> {
    /// Whether the publisher's scorer and we disagree on how right the answer is.
    pub fn official_differs(&self) -> bool {
        let Some(Mark { own, official: Some(official), .. }) = self.mark.as_ref().filter(|_| self.failure.is_none())
        else {
            return false;
        };
        match own.gold {
            Some(Parsed::Choice(_) | Parsed::Label(_)) => own.is_right() != official.is_right(),
            Some(Parsed::Instances(_)) => own.hits() != official.hits(),
            _ => false,
        }
    }

    pub fn line<'a>(&'a self, manifest: &'a Manifest, protocol: &'a str) -> Line<'a> {
        let judging = manifest.judging.as_ref();
        let judged = |scores: Option<&[f64]>, verdict: Option<&'a Verdict>, failure: Option<&'a Failure>| Judged {
            scores: scores.zip(judging).map(|(scores, judging)| {
                let names = judging.rubric.dimensions.iter().map(|dimension| dimension.name.as_str());
                names
                    .zip(scores)
                    .map(|(name, &it)| (name, if it.fract() == 0.0 { (it as i64).into() } else { it.into() }))
                    .collect()
            }),
            reason: verdict.and_then(|verdict| verdict.reason.as_deref()),
            checks: verdict.map_or(&[], |verdict| &verdict.checks),
            harms: verdict.map_or(&[], |verdict| &verdict.harms),
            judge_error: failure
                .filter(|failure| self.failure.as_ref() != Some(failure))
                .map(|failure| &failure.message),
        };
        let is_jury = self.verdicts.len() > 1;
        let each = judging.iter().flat_map(|judging| &judging.judges).zip(&self.verdicts).filter(|_| is_jury);
        let each = each.map(|(judge, it)| {
            (judge.as_str(), judged(it.as_ref().ok().map(|it| &*it.scores), it.as_ref().ok(), it.as_ref().err()))
        });
        let only = self.verdicts.first().filter(|_| !is_jury);
        let is_scored = self.failure.is_none();
        Line {
            task: self.job.task,
            model: self.job.model,
            case: &self.job.case.id,
            turn: self.turn(),
            repeat: self.job.repeat,
            status: self.status(),
            answer: self.answer,
            cut_off: self.is_cut_off,
            marked: self.mark.as_ref().map(|Mark { own, official, shuffled }| Marked {
                parsed: &own.parsed,
                gold: own.gold.as_ref(),
                correct: (is_scored && matches!(own.gold, Some(Parsed::Choice(_) | Parsed::Label(_))))
                    .then(|| own.is_right()),
                official: official.as_ref().filter(|_| self.answer.is_some()).map(|official| &official.parsed),
                official_differs: self.official_differs(),
                missed: own.missed().filter(|_| is_scored).collect(),
                spurious: own.spurious().filter(|_| is_scored).collect(),
                shuffled,
            }),
            judged: judging.map(|_| {
                judged(
                    self.scores.as_deref(),
                    only.and_then(|it| it.as_ref().ok()),
                    only.and_then(|it| it.as_ref().err()),
                )
            }),
            judges: each.collect(),
            split: judging.is_some_and(|judging| self.is_split(&judging.rubric)),
            error: self.failure.as_ref().map(|failure| &failure.message),
            protocol,
        }
    }
}
