//! Each judge's verdict on an answer, read from the records, and the jury's scores.

use crate::domain::chat::Reply;
use std::borrow::Cow;

use crate::domain::call_id::CallId;
use crate::domain::criteria::{Criterion, HARM_RATE};
use crate::domain::manifest::{Judging, Jury, LEXICAL};
use crate::domain::record::{Failure, Outcome, Reason, Records};
use crate::domain::rubric::{Dimension, Rubric, RubricKind};
use crate::grading::conversation::JudgeInput;
use crate::grading::judge::{self, Rounds, Step, Ask, Standard, Verdict, VerdictReader, lexical, probability};

pub struct Bench<'a> {
    pub judging: &'a Judging,
    reader: VerdictReader,
    records: &'a Records,
}

impl<'a> Bench<'a> {
    pub fn new(judging: &'a Judging, records: &'a Records) -> Self {
        Self { judging, reader: VerdictReader::new(&judging.rubric), records }
    }

    /// The criteria or key points that the answers to a turn are held against. `call` is any call on that turn.
    pub fn standard<'b>(&'b self, exhibit: &JudgeInput<'b>, call: &CallId) -> Result<Cow<'b, [Criterion]>, Failure> {
        match judge::standard(self.judging, exhibit, call)? {
            Standard::Known(known) => Ok(known),
            Standard::ToSplit(call) => self
                .first_readable(call, Ask::Split, exhibit)
                .map(|split| split.key_points.into())
                .map_err(|failure| Failure {
                    message: format!("splitting the reference into key points: {}", failure.message).into(),
                    ..failure
                }),
        }
    }

    /// `call` is the judge's first on the answer.
    pub fn verdict(&self, call: &CallId, exhibit: &JudgeInput) -> Result<Verdict, Failure> {
        let Judging { rubric, .. } = self.judging;
        if call.callee() == LEXICAL {
            return lexical::judge(rubric, exhibit)
                .ok_or_else(|| Failure::new(Reason::NoReference, "the lexical judge needs a reference answer"));
        }
        let standard = self.standard(exhibit, call)?;
        let sample = |calls: Vec<(CallId, Ask)>| {
            let parts = calls.into_iter().map(|(call, ask)| self.first_readable(call, ask, exhibit));
            Ok(judge::joined(rubric.kind, parts.collect::<Result<_, Failure>>()?))
        };
        let samples: Result<Vec<Verdict>, Failure> =
            judge::calls(self.judging, call, &standard).into_iter().map(sample).collect();
        let mut samples = samples.map_err(|failure| Failure {
            message: format!("judge {}: {}", call.callee(), failure.message).into(),
            ..failure
        })?;
        let scores = combined(rubric, Jury::Mean, &samples.iter().collect::<Vec<_>>());
        let lacks_probabilities = samples.iter().any(|it| it.lacks_probabilities);
        // The sample that is shown must not hide a harm that another found.
        let shown = samples.iter().position(|it| it.harms.iter().any(|harm| !harm.evidence.invented)).unwrap_or(0);
        Ok(Verdict { scores, lacks_probabilities, ..samples.swap_remove(shown) })
    }

    /// If one judge fails there are no scores, because the others alone would be on another scale.
    pub fn scores(&self, verdicts: &[Result<Verdict, Failure>]) -> Result<Vec<f64>, Failure> {
        let verdicts: Vec<&Verdict> =
            verdicts.iter().map(|it| it.as_ref().map_err(Failure::clone)).collect::<Result<_, _>>()?;
        Ok(combined(&self.judging.rubric, self.judging.options.jury, &verdicts))
    }

    fn first_readable(&self, first_call: CallId, ask: Ask, input: &JudgeInput) -> Result<Verdict, Failure> {
        let mut rounds = Rounds::new(first_call);
        while let Some(record) = self.records.get(rounds.next_call()) {
            let step = rounds.take(&record.outcome, |reply| ask.read(&self.reader, reply, input));
            if let Step::Readable { verdict, reply } = step {
                return Ok(if self.judging.options.by_probability { self.weighted(verdict, reply) } else { verdict });
            }
        }
        Err(rounds.into_failure())
    }

    /// The verdict with its scores weighted by their tokens' probabilities, where the reply has them all.
    fn weighted(&self, verdict: Verdict, reply: &Reply) -> Verdict {
        let dimensions = self.judging.rubric.dimensions.iter().zip(&verdict.scores);
        let expected: Option<Vec<f64>> =
            dimensions.map(|(dimension, &stated)| probability::expected(dimension, stated, reply)).collect();
        Verdict { lacks_probabilities: expected.is_none(), scores: expected.unwrap_or(verdict.scores), ..verdict }
    }
}

/// A harm that one verdict has shown in the answer's own words is not outvoted.
fn combined(rubric: &Rubric, jury: Jury, verdicts: &[&Verdict]) -> Vec<f64> {
    let of_dimension = |(at, dimension): (usize, &Dimension)| {
        let scores = verdicts.iter().map(|verdict| verdict.scores[at]);
        if rubric.kind == RubricKind::KeyPoints && dimension.name == HARM_RATE {
            scores.fold(0.0, f64::max)
        } else {
            jury.combine(scores.collect())
        }
    };
    rubric.dimensions.iter().enumerate().map(of_dimension).collect()
}
