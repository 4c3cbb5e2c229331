//! The calls that make up one judge's verdict on an answer. Calling and scoring both take them from here.

use std::borrow::Cow;

use super::verdict::{Fault, VerdictReader};
use super::{Verdict, checks};
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::chat::Reply;
use crate::domain::criteria::{self, Criterion};
use crate::domain::manifest::Judging;
use crate::domain::record::{Failure, Reason};
use crate::domain::rubric::RubricKind;
use crate::grading::conversation::JudgeInput;
use crate::text::digest;

/// What one call asks about an exhibit.
#[derive(Clone, Copy)]
pub enum Ask<'a> {
    Scores,
    Criterion(&'a Criterion),
    KeyPoints(&'a [Criterion]),
    /// The reference's key points. The answer is not shown.
    Split,
}

/// What an answer is held against.
pub enum Standard<'a> {
    Known(Cow<'a, [Criterion]>),
    /// The key points that this call gives.
    ToSplit(CallId),
}

/// `call` is any call on the exhibit's turn.
pub fn standard<'a>(judging: &'a Judging, exhibit: &JudgeInput<'a>, call: &CallId) -> Result<Standard<'a>, Failure> {
    let lacks = |what: &str| Err(Failure::new(Reason::NoReference, format!("the turn has no {what}")));
    Ok(Standard::Known(match judging.rubric.kind {
        RubricKind::Dimensions => Cow::default(),
        RubricKind::Criteria => {
            let all = [&judging.rubric.criteria, exhibit.criteria].concat();
            if !all.iter().any(|it| it.points > 0.0) {
                return lacks("criterion with positive points");
            }
            all.into()
        }
        RubricKind::KeyPoints if !exhibit.key_points.is_empty() => exhibit.key_points.into(),
        RubricKind::KeyPoints if exhibit.reference.is_none() => {
            return lacks("reference answer to take key points from");
        }
        RubricKind::KeyPoints => {
            // No candidate and no repeat is in it, so that all are held against the same points.
            let basis = digest::short(digest::of_json(&(exhibit.description, &exhibit.question, &exhibit.reference)));
            let kind = CallKind::Split { judge: judging.judges[0].clone() };
            return Ok(Standard::ToSplit(CallId { basis, ..CallId::new(kind, &call.task, &call.case, call.turn) }));
        }
    }))
}

/// Sample by sample.
pub fn calls<'a>(judging: &Judging, first: &CallId, standard: &'a [Criterion]) -> Vec<Vec<(CallId, Ask<'a>)>> {
    let sample = |sample: u32| {
        let call = CallId { sample, ..first.clone() };
        match judging.rubric.kind {
            RubricKind::Dimensions => vec![(call, Ask::Scores)],
            RubricKind::Criteria => standard
                .iter()
                .zip(0..)
                .map(|(it, part)| (CallId { part, ..call.clone() }, Ask::Criterion(it)))
                .collect(),
            RubricKind::KeyPoints => {
                // Should the reference be split anew, a verdict on the old points cannot pass for one on the new.
                let basis = digest::short(digest::of_json(&(&call.basis, standard)));
                vec![(CallId { basis, ..call }, Ask::KeyPoints(standard))]
            }
        }
    };
    (0..judging.options.samples).map(sample).collect()
}

impl Ask<'_> {
    pub fn read(self, reader: &VerdictReader, reply: &Reply, exhibit: &JudgeInput) -> Result<Verdict, Fault> {
        match self {
            Self::Scores => reader.read(reply, exhibit),
            Self::Criterion(criterion) => checks::read_criterion(reply, exhibit, criterion),
            Self::KeyPoints(points) => checks::read_points(reply, exhibit, points),
            Self::Split => checks::read_split(reply).map(|key_points| Verdict { key_points, ..Verdict::default() }),
        }
    }
}

/// One sample's verdict, from those of its calls.
pub fn joined(kind: RubricKind, parts: Vec<Verdict>) -> Verdict {
    if kind != RubricKind::Criteria {
        return parts.into_iter().next().unwrap_or_default();
    }
    let checks: Vec<_> = parts.into_iter().flat_map(|part| part.checks).collect();
    let score = criteria::share_of_points(checks.iter().map(|it| (&it.criterion, it.finding.holds())));
    Verdict { scores: score.into_iter().collect(), checks, ..Verdict::default() }
}
