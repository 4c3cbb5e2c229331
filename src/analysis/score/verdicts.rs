//! Each judge's verdict on an answer, read from the records, and the jury's scores.

use std::borrow::Cow;

use crate::domain::call_id::CallId;
use crate::domain::chat::Reply;
use crate::domain::criteria::{Criterion, HARM_RATE};
use crate::domain::manifest::{Judging, Jury, LEXICAL};
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::{Failure, Reason, Records};
use crate::domain::rubric::{Rubric, RubricKind};
use crate::grading::conversation::JudgeInput;
use crate::grading::judge::{self, Ask, Rounds, Standard, Step, Verdict, VerdictReader, lexical, probability};

pub struct RecordedVerdicts<'a> {
    pub judging: &'a Judging,
    reader: VerdictReader,
    records: &'a Records,
}

impl<'a> RecordedVerdicts<'a> {
    pub fn new(judging: &'a Judging, records: &'a Records) -> Self {
        Self { judging, reader: VerdictReader::new(&judging.rubric), records }
    }

    /// `call` is the judge's first on the answer.
    pub fn verdict(&self, call: &CallId, input: &JudgeInput) -> Result<Verdict, Failure> {
        let rubric = &self.judging.rubric;
        if call.callee() == LEXICAL {
            let verdict = lexical::judge(rubric, input);
            return verdict.ok_or_else(|| Failure::new(Reason::NoReference, MissingVerdict::LexicalNeedsReference));
        }
        let standard = self.standard(call, input)?;
        let mut samples = self.samples(call, input, &standard).map_err(|Failure { reason, message }| {
            Failure::new(reason, MissingVerdict::JudgeFailed { judge: call.callee().to_owned(), cause: message })
        })?;

        let scores = combined_scores(rubric, Jury::Mean, samples.iter());
        let lacks_probabilities = samples.iter().any(|sample| sample.lacks_probabilities);
        // The sample that is shown must not hide a harm that another found.
        let shows_harm = |sample: &Verdict| sample.harms.iter().any(|harm| !harm.evidence.invented);
        let shown = samples.iter().position(shows_harm).unwrap_or(0);
        Ok(Verdict { scores, lacks_probabilities, ..samples.swap_remove(shown) })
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
        match self.first_readable(split_call, Ask::Split, input) {
            Ok(split) => Ok(split.key_points.into()),
            Err(Failure { reason, message }) => {
                Err(Failure::new(reason, MissingVerdict::SplittingFailed { cause: message }))
            }
        }
    }

    /// A verdict for each time that the judge was asked. One verdict can take several calls.
    fn samples(&self, call: &CallId, input: &JudgeInput, standard: &[Criterion]) -> Result<Vec<Verdict>, Failure> {
        let mut samples = Vec::new();
        for calls_of_sample in judge::calls(self.judging, call, standard) {
            let parts = calls_of_sample.into_iter().map(|(call, ask)| self.first_readable(call, ask, input));
            let parts = parts.collect::<Result<_, Failure>>()?;
            samples.push(judge::joined(self.judging.rubric.kind, parts));
        }
        Ok(samples)
    }

    fn first_readable(&self, first_call: CallId, ask: Ask, input: &JudgeInput) -> Result<Verdict, Failure> {
        let mut rounds = Rounds::new(first_call);
        while let Some(record) = self.records.get(rounds.next_call()) {
            let step = rounds.take(&record.outcome, |reply| ask.read(&self.reader, reply, input));
            if let Step::Readable { mut verdict, reply } = step {
                if self.judging.options.by_probability {
                    self.weigh_by_probability(&mut verdict, reply);
                }
                return Ok(verdict);
            }
        }
        Err(rounds.into_failure())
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

fn combined_scores<'a>(rubric: &Rubric, jury: Jury, verdicts: impl Iterator<Item = &'a Verdict> + Clone) -> Vec<f64> {
    let mut combined = Vec::with_capacity(rubric.dimensions.len());
    for (position, dimension) in rubric.dimensions.iter().enumerate() {
        let scores = verdicts.clone().map(|verdict| verdict.scores[position]);
        // A harm that one verdict has shown in the answer's own words is not outvoted.
        if rubric.kind == RubricKind::KeyPoints && dimension.name == HARM_RATE {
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
        JudgeFailed { judge: String, cause: Notice } => {
            en: "judge {judge}: {cause}",
            zh: "评审 {judge}：{cause}",
        }
    }
}
