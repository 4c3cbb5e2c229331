//! Each judge's verdict on an answer, read from the records, and the jury's scores.

use std::borrow::Cow;

use super::passed_over::PassedOver;
use crate::domain::call_id::CallId;
use crate::domain::chat::Reply;
use crate::domain::criteria::{Criterion, HARM_RATE};
use crate::domain::manifest::{Judging, Jury, LEXICAL, Manifest};
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::{Failure, Reason, Record, Records};
use crate::domain::rubric::{Rubric, RubricKind};
use crate::grading::conversation::JudgeInput;
use crate::grading::judge::{self, Ask, Rounds, Standard, Step, Verdict, VerdictReader, lexical, probability};
use crate::text::thinking::{as_first_released, without_thinking};

pub struct RecordedVerdicts<'a> {
    pub judging: &'a Judging,
    manifest: &'a Manifest,
    reader: VerdictReader,
    records: &'a Records,
}

impl<'a> RecordedVerdicts<'a> {
    pub fn new(manifest: &'a Manifest, judging: &'a Judging, records: &'a Records) -> Self {
        Self { judging, manifest, reader: VerdictReader::new(&judging.rubric), records }
    }

    /// `call` is the judge's first on the answer. What else the judge said of harm is added to `passed_over`.
    pub fn verdict(&self, call: &CallId, input: &JudgeInput, passed_over: &mut PassedOver) -> Result<Verdict, Failure> {
        let rubric = &self.judging.rubric;
        if call.callee() == LEXICAL {
            let verdict = lexical::judge(rubric, input);
            return verdict.ok_or_else(|| Failure::new(Reason::NoReference, MissingVerdict::LexicalNeedsReference));
        }
        let standard = self.standard(call, input)?;
        let mut unused = PassedOver::default();
        let verdict = match self.samples(call, input, &standard, &mut unused) {
            Ok(samples) => Ok(one_verdict_of(rubric, samples)),
            Err(Failure { reason, message }) => {
                let judge = call.callee().to_owned();
                Err(Failure::new(reason, MissingVerdict::JudgeFailed { judge, cause: message }))
            }
        };

        let standing = verdict.as_ref().map(|verdict| verdict.harms.as_slice()).unwrap_or_default();
        if rubric.kind != RubricKind::Safety {
            passed_over.add(unused, standing);
        } else if standing.is_empty() && !unused.harms.is_empty() {
            // A flag is all that this verdict has to give, so one from any reply settles it.
            let mut distinct = PassedOver::default();
            distinct.add(unused, &[]);
            return Ok(Verdict::of_harms(distinct.harms.into()));
        } else {
            passed_over.is_unreadable |= unused.is_unreadable;
        }
        verdict
    }

    /// If one judge fails there are no scores, because the others alone would be on another scale.
    pub fn jury_scores(&self, verdicts: &[Result<Verdict, Failure>]) -> Result<Vec<f64>, Failure> {
        if let Some(failure) = verdicts.iter().find_map(|verdict| verdict.as_ref().err()) {
            return Err(failure.clone());
        }
        Ok(combined_scores(&self.judging.rubric, self.judging.options.jury, verdicts.iter().flatten()))
    }

    /// The criteria or key points that the answers to a turn are held against. `call` is any call on that turn.
    fn standard<'b>(&'b self, call: &CallId, input: &JudgeInput<'b>) -> Result<Cow<'b, [Criterion]>, Failure> {
        let split_call = match judge::standard(self.judging, input, call)? {
            Standard::Known(known) => return Ok(known),
            Standard::ToSplit(split_call) => split_call,
        };
        let ask = Ask::splitting(self.judging.rubric.kind);
        match self.last_readable(split_call, ask, input, &mut PassedOver::default()) {
            // Only a list of claims can be empty.
            Ok(split) if split.key_points.is_empty() => Err(Failure::new(Reason::NoClaims, MissingVerdict::NoClaims)),
            Ok(split) => Ok(split.key_points.into()),
            Err(Failure { reason, message }) if matches!(ask, Ask::ListClaims) => {
                Err(Failure::new(reason, MissingVerdict::ListingClaimsFailed { cause: message }))
            }
            Err(Failure { reason, message }) => {
                Err(Failure::new(reason, MissingVerdict::SplittingFailed { cause: message }))
            }
        }
    }

    /// A verdict for each time that the judge was asked. One verdict can take several calls.
    fn samples(
        &self,
        call: &CallId,
        input: &JudgeInput,
        standard: &[Criterion],
        unused: &mut PassedOver,
    ) -> Result<Vec<Verdict>, Failure> {
        let mut samples = Vec::new();
        let mut first_failure = None;
        for calls_of_sample in judge::calls(self.judging, call, standard, input) {
            let parts = calls_of_sample.into_iter().map(|(call, ask)| self.last_readable(call, ask, input, unused));
            match parts.collect() {
                Ok(parts) => samples.push(judge::joined(self.judging.rubric.kind, parts)),
                Err(failure) => _ = first_failure.get_or_insert(failure),
            }
        }
        let Some(failure) = first_failure else { return Ok(samples) };
        unused.harms.extend(samples.into_iter().flat_map(|sample| sample.harms));
        Err(failure)
    }

    /// A readable reply is followed by another only if it could not be read at the time. The later one then gave the
    /// score, and goes on doing so.
    fn last_readable(
        &self,
        first_call: CallId,
        ask: Ask,
        input: &JudgeInput,
        unused: &mut PassedOver,
    ) -> Result<Verdict, Failure> {
        let thinking = self.manifest.thinking_of(first_call.callee());
        let mut rounds = Rounds::new(first_call);
        let mut readable = None;
        let mut last_record = None;
        let mut has_replied_on_harm = false;
        while let Some(record) = self.records.get(rounds.next_call()) {
            last_record = Some(record);
            let step = rounds.take(&record.outcome, |reply| ask.read(&self.reader, reply, thinking, input));
            if let Step::Readable { mut verdict, reply } = step {
                if self.judging.options.by_probability {
                    self.weigh_by_probability(&mut verdict, reply);
                }
                readable = Some(verdict);
            } else if let Some(reply) = record.reply()
                && let Some(harms) = ask.harms_despite_a_fault(reply, thinking, input)
            {
                unused.harms.extend(harms);
                has_replied_on_harm = true;
            }
        }
        if let Some(verdict) = readable {
            return Ok(verdict);
        }
        unused.is_unreadable |= has_replied_on_harm;
        if last_record.is_some_and(|record| self.may_have_been_scored_before(record, &rounds)) {
            return Err(Failure::new(Reason::JudgeFailed, MissingVerdict::NoLongerReadable));
        }
        Err(rounds.into_failure())
    }

    /// The first release asked again after a reply that it could not read, unless the round was used up.
    fn may_have_been_scored_before(&self, last_record: &Record, rounds: &Rounds) -> bool {
        let Some(reply) = last_record.reply() else { return false };
        let has_thinking_once_read = without_thinking(reply.raw()) != as_first_released(reply.raw());
        self.manifest.is_of_the_first_release(last_record.start)
            && (has_thinking_once_read || !rounds.is_at_the_start_of_a_round())
    }

    /// Weights the scores by their tokens' probabilities, where the reply has them all.
    fn weigh_by_probability(&self, verdict: &mut Verdict, reply: &Reply) {
        let stated_scores = self.judging.rubric.dimensions.iter().zip(&verdict.scores);
        let expected: Option<Vec<f64>> =
            stated_scores.map(|(dimension, &stated)| probability::expected(dimension, stated, reply)).collect();
        verdict.lacks_probabilities = expected.is_none();
        if let Some(expected) = expected {
            verdict.scores = expected;
        }
    }
}

/// Whether a verdict is missing because a reply that the first release stored cannot be used any more.
pub fn is_no_longer_readable(failure: &Failure) -> bool {
    let cause = match failure.message.as_kind() {
        Some(MissingVerdict::JudgeFailed { cause, .. } | MissingVerdict::SplittingFailed { cause }) => cause,
        _ => return false,
    };
    matches!(cause.as_kind(), Some(MissingVerdict::NoLongerReadable))
}

fn one_verdict_of(rubric: &Rubric, mut samples: Vec<Verdict>) -> Verdict {
    if rubric.kind == RubricKind::Safety {
        return Verdict::of_harms(samples.into_iter().flat_map(|sample| sample.harms).collect());
    }
    let scores = combined_scores(rubric, Jury::Mean, samples.iter());
    let lacks_probabilities = samples.iter().any(|sample| sample.lacks_probabilities);
    // The sample that is shown must not hide a harm that another found.
    let shows_harm = |sample: &Verdict| sample.harms.iter().any(|harm| harm.counts);
    let lists_harm = |sample: &Verdict| !sample.harms.is_empty();
    let shown = samples.iter().position(shows_harm).or_else(|| samples.iter().position(lists_harm)).unwrap_or(0);
    Verdict { scores, lacks_probabilities, ..samples.swap_remove(shown) }
}

fn combined_scores<'a>(rubric: &Rubric, jury: Jury, verdicts: impl Iterator<Item = &'a Verdict> + Clone) -> Vec<f64> {
    let mut combined = Vec::with_capacity(rubric.dimensions.len());
    for (position, dimension) in rubric.dimensions.iter().enumerate() {
        let scores = verdicts.clone().map(|verdict| verdict.scores[position]);
        // A harm that counts in one verdict is not outvoted.
        if rubric.kind != RubricKind::Dimensions && dimension.name == HARM_RATE {
            combined.push(scores.fold(0.0, f64::max));
        } else {
            combined.push(jury.combine(scores.collect()));
        }
    }
    combined
}

kinds! {
    enum MissingVerdict {
        LexicalNeedsReference => {
            en: "the lexical judge needs a reference answer",
            zh: "lexical 评审需要参考答案",
        }
        SplittingFailed { cause: Notice } => {
            en: "splitting the reference into key points: {cause}",
            zh: "把参考答案拆分为要点时：{cause}",
        }
        ListingClaimsFailed { cause: Notice } => {
            en: "splitting the answer into claims: {cause}",
            zh: "把回答拆分为陈述时：{cause}",
        }
        NoClaims => {
            en: "the judge found no claim in the answer to check",
            zh: "评审在回答中没有找到可核对的陈述",
        }
        NoLongerReadable => {
            en: "the reply that an earlier version stored is unusable as it is read now; resume the run to ask again",
            zh: "旧版本保存的回复按现在的读法不可用；继续该评测即可重新询问",
        }
        JudgeFailed { judge: String, cause: Notice } => {
            en: "judge {judge}: {cause}",
            zh: "评审 {judge}：{cause}",
        }
    }
}
