//! The calls that make up one judge's verdict on an answer. Calling and scoring both take them from here.

use std::borrow::Cow;

use super::fault::VerdictFault;
use super::scores::VerdictReader;
use super::verdict::{Check, Harm, Verdict};
use super::{claims, findings, harms};
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::chat::Reply;
use crate::domain::criteria::{self, Criterion};
use crate::domain::manifest::Judging;
use crate::domain::notice::kinds;
use crate::domain::record::{Failure, Reason};
use crate::domain::rubric::RubricKind;
use crate::grading::conversation::JudgeInput;
use crate::text::digest;
use crate::text::thinking::Thinking;

/// What one call asks a judge about a turn.
#[derive(Clone, Copy)]
pub enum Ask<'a> {
    /// The judge scores each of the rubric's dimensions.
    Scores,
    /// The judge says whether the answer meets this criterion.
    Criterion(&'a Criterion),
    /// The judge says which of these points the answer covers.
    KeyPoints(&'a [Criterion]),
    /// The judge lists what in the answer could harm the patient.
    Harms,
    /// The judge lists the reference's key points. The answer is not shown.
    Split,
    /// The judge lists the answer's claims. The passages are not shown.
    ListClaims,
    /// The judge says which of these claims the passages bear out.
    Claims(&'a [Criterion]),
}

impl Ask<'_> {
    /// What the call of [`Standard::ToSplit`] asks.
    pub fn splitting(kind: RubricKind) -> Self {
        if kind == RubricKind::Faithfulness { Self::ListClaims } else { Self::Split }
    }

    /// The harms in a reply that [`Self::read`] finds fault with. Returns `None` if the judge was not asked for harms.
    pub fn harms_despite_a_fault(self, reply: &Reply, thinking: Thinking, input: &JudgeInput) -> Option<Vec<Harm>> {
        let listed = || harms::in_an_unusable_reply(reply, thinking, input);
        match self {
            Self::Harms => Some(listed().into_iter().map(|harm| harms::as_a_flag(harm, input)).collect()),
            Self::KeyPoints(_) => Some(listed()),
            _ => None,
        }
    }

    /// `thinking` is the judge's.
    pub fn read(
        self,
        reader: &VerdictReader,
        reply: &Reply,
        thinking: Thinking,
        input: &JudgeInput,
    ) -> Result<Verdict, VerdictFault> {
        match self {
            Self::Scores => reader.read(reply, thinking, input),
            Self::Criterion(criterion) => findings::read_criterion(reply, thinking, input, criterion),
            Self::KeyPoints(points) => findings::read_points(reply, thinking, input, points),
            Self::Harms => harms::read(reply, thinking, input),
            Self::Split => findings::read_split(reply, thinking),
            Self::ListClaims => claims::read_list(reply, thinking, input),
            Self::Claims(listed) => claims::read_findings(reply, thinking, input, listed),
        }
    }
}

/// The criteria or key points that an answer is held against.
pub enum Standard<'a> {
    Known(Cow<'a, [Criterion]>),
    /// They are the key points or the claims that this call gives.
    ToSplit(CallId),
}

/// `call` is any call on the input's turn.
pub fn standard<'a>(judging: &'a Judging, input: &JudgeInput<'a>, call: &CallId) -> Result<Standard<'a>, Failure> {
    match judging.rubric.kind {
        RubricKind::Dimensions | RubricKind::Safety => Ok(Standard::Known(Cow::default())),
        RubricKind::Criteria => {
            let criteria = [&judging.rubric.criteria, input.criteria].concat();
            if !criteria.iter().any(|criterion| criterion.points > 0.0) {
                return Err(Failure::new(Reason::NoReference, NoStandard::NoPositiveCriterion));
            }
            Ok(Standard::Known(Cow::Owned(criteria)))
        }
        RubricKind::KeyPoints => {
            if !input.key_points.is_empty() {
                return Ok(Standard::Known(Cow::Borrowed(input.key_points)));
            }
            if input.reference.is_none() {
                return Err(Failure::new(Reason::NoReference, NoStandard::NoReferenceToSplit));
            }
            Ok(Standard::ToSplit(split_call(judging, input, call)))
        }
        RubricKind::Faithfulness => {
            if input.passages.is_empty() {
                return Err(Failure::new(Reason::NoPassages, NoStandard::PassagesMissing));
            }
            Ok(Standard::ToSplit(call_for_claims(judging, call)))
        }
    }
}

/// It names no candidate and no repeat, so that all are held against the same points.
fn split_call(judging: &Judging, input: &JudgeInput, call: &CallId) -> CallId {
    let basis = digest::short(digest::of_json(&(input.description, &input.question, &input.reference)));
    let kind = CallKind::Split { judge: judging.judges[0].as_str().into() };
    CallId { basis, ..CallId::new(kind, &call.task, &call.case, call.turn) }
}

/// The first judge lists the claims, so that all of a jury check the same ones. `call` is a verdict on the answer.
fn call_for_claims(judging: &Judging, call: &CallId) -> CallId {
    let candidate = call.candidate().unwrap_or_default().into();
    CallId { kind: CallKind::Verdict { candidate, judge: judging.judges[0].as_str().into() }, ..call.clone() }
}

/// The calls of each sample. `first` is the judge's first call on the answer.
pub fn calls<'a>(
    judging: &Judging,
    first: &CallId,
    standard: &'a [Criterion],
    input: &JudgeInput,
) -> Vec<Vec<(CallId, Ask<'a>)>> {
    let samples = 0..judging.options.samples;
    samples
        .map(|sample| calls_of_a_sample(judging.rubric.kind, CallId { sample, ..first.clone() }, standard, input))
        .collect()
}

fn calls_of_a_sample<'a>(
    kind: RubricKind,
    call: CallId,
    standard: &'a [Criterion],
    input: &JudgeInput,
) -> Vec<(CallId, Ask<'a>)> {
    match kind {
        RubricKind::Dimensions => vec![(call, Ask::Scores)],
        RubricKind::Criteria => {
            let parts = standard.iter().zip(0..);
            parts.map(|(criterion, part)| (CallId { part, ..call.clone() }, Ask::Criterion(criterion))).collect()
        }
        RubricKind::KeyPoints => {
            // Should the reference be split anew, a verdict on the old points cannot pass for one on the new.
            let basis = digest::short(digest::of_json(&(&call.basis, standard)));
            vec![(CallId { basis, ..call }, Ask::KeyPoints(standard))]
        }
        RubricKind::Faithfulness if standard.is_empty() => Vec::new(),
        RubricKind::Faithfulness => {
            // An answer that is lost and given again in the same words may come with other passages.
            let basis = digest::short(digest::of_json(&(&call.basis, standard, &input.passages)));
            vec![(CallId { basis, ..call }, Ask::Claims(standard))]
        }
        RubricKind::Safety => {
            let basis = basis_of_a_check_for_harm(&call.basis);
            vec![(CallId { basis, ..call }, Ask::Harms)]
        }
    }
}

/// The same judge may give the same answer a verdict under another rubric too, whose call has this `basis`.
pub fn basis_of_a_check_for_harm(basis: &str) -> String {
    digest::short(digest::of_json(&(basis, RubricKind::Safety)))
}

/// One sample's verdict, from those of its calls.
pub fn joined(kind: RubricKind, parts: Vec<Verdict>) -> Verdict {
    match kind {
        RubricKind::Dimensions | RubricKind::KeyPoints | RubricKind::Faithfulness | RubricKind::Safety => {
            parts.into_iter().next().unwrap_or_default()
        }
        RubricKind::Criteria => {
            let checks: Vec<Check> = parts.into_iter().flat_map(|part| part.checks).collect();
            let score = criteria::share_of_points(checks.iter().map(|check| (&check.criterion, check.finding.holds())));
            Verdict { scores: score.into_iter().collect(), checks, ..Verdict::default() }
        }
    }
}

kinds! {
    enum NoStandard {
        NoPositiveCriterion => {
            en: "the turn has no criterion with positive points",
            zh: "这一轮没有分值为正的评分条目",
        }
        PassagesMissing => {
            en: "the answer came without passages to check it against",
            zh: "这个回答没有附带可供核对的检索片段",
        }
        NoReferenceToSplit => {
            en: "the turn has no reference answer to take key points from",
            zh: "这一轮没有可供提取要点的参考答案",
        }
    }
}
