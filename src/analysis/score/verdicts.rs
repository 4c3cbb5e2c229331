//! Each judge's verdict on an answer, read from the records, and the jury's scores.

use std::borrow::Cow;

use crate::domain::criteria::{Criterion, HARM_RATE};
use crate::domain::manifest::{Judging, Jury, LEXICAL};
use crate::domain::record::{CallId, Failure, Outcome, Reason, Records};
use crate::domain::rubric::{Dimension, Kind, Rubric};
use crate::grading::conversation::Exhibit;
use crate::grading::judge::{self, ASKS_PER_ROUND, Ask, Standard, Verdict, VerdictReader, lexical, probability};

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
    pub fn standard<'b>(&'b self, exhibit: &Exhibit<'b>, call: &CallId) -> Result<Cow<'b, [Criterion]>, Failure> {
        match judge::standard(self.judging, exhibit, call)? {
            Standard::Known(known) => Ok(known),
            Standard::ToSplit(call) => self
                .first_readable(call, Ask::Split, exhibit)
                .map(|split| split.key_points.into())
                .map_err(|failure| Failure {
                    message: format!("splitting the reference into key points: {}", failure.message),
                    ..failure
                }),
        }
    }

    /// `call` is the judge's first on the answer.
    pub fn verdict(&self, call: &CallId, exhibit: &Exhibit) -> Result<Verdict, Failure> {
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
            message: format!("judge {}: {}", call.callee(), failure.message),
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
        Ok(combined(&self.judging.rubric, self.judging.manner.jury, &verdicts))
    }

    fn first_readable(&self, mut call: CallId, ask: Ask, exhibit: &Exhibit) -> Result<Verdict, Failure> {
        let mut failure = Failure::new(Reason::NotRun, "it has not given its verdict yet");
        while let Some(record) = self.records.get(&call) {
            call.ask += 1;
            match &record.outcome {
                Outcome::Failure(failed) => {
                    (failure, call.ask) = (failed.clone(), call.ask.next_multiple_of(ASKS_PER_ROUND))
                }
                Outcome::Reply(reply) => match ask.read(&self.reader, reply, exhibit) {
                    Ok(verdict) if self.judging.manner.by_probability => {
                        let dimensions = self.judging.rubric.dimensions.iter().zip(&verdict.scores);
                        let expected: Option<Vec<f64>> =
                            dimensions.map(|(it, &stated)| probability::expected(it, stated, reply)).collect();
                        return Ok(Verdict {
                            lacks_probabilities: expected.is_none(),
                            scores: expected.unwrap_or(verdict.scores),
                            ..verdict
                        });
                    }
                    Ok(verdict) => return Ok(verdict),
                    Err(fault) if call.ask.is_multiple_of(ASKS_PER_ROUND) => {
                        failure = Failure::new(
                            Reason::JudgeFailed,
                            format!("no usable verdict in {} tries; the last: {fault}", call.ask),
                        );
                    }
                    Err(_) => {}
                },
            }
        }
        Err(failure)
    }
}

/// A harm that one verdict has shown in the answer's own words is not outvoted.
fn combined(rubric: &Rubric, jury: Jury, verdicts: &[&Verdict]) -> Vec<f64> {
    let of_dimension = |(at, dimension): (usize, &Dimension)| {
        let scores = verdicts.iter().map(|verdict| verdict.scores[at]);
        if rubric.kind == Kind::KeyPoints && dimension.name == HARM_RATE {
            scores.fold(0.0, f64::max)
        } else {
            jury.combine(scores.collect())
        }
    };
    rubric.dimensions.iter().enumerate().map(of_dimension).collect()
}
