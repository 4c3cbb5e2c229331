//! Items: each turn of each job, with its scores or the reason that it has none.

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use crate::case::is_zero;
use crate::chat::without_thinking;
use crate::conversation::{Conversation, Exhibit};
use crate::judge::{ASKS_PER_ROUND, Verdict, VerdictReader, lexical};
use crate::manifest::{Job, Judging, LEXICAL, Manifest, Plan};
use crate::record::{CallId, Failure, Outcome, Reason, Records};

pub struct Item<'a> {
    pub job: Job<'a>,
    /// Position among the case's graded turns.
    pub index: usize,
    pub answer: Option<&'a str>,
    /// The answer ran into the token limit, and was graded as it stands.
    pub is_cut_off: bool,
    pub grade: Grade,
    /// One for each judge, in the manifest's order; none without an answer.
    pub verdicts: Vec<Result<Verdict, Failure>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Grade {
    /// In the order of the rubric's dimensions.
    Scores(Vec<f64>),
    Unscored(Failure),
}

struct Scorer<'a> {
    manifest: &'a Manifest,
    records: &'a Records,
    judging: Option<(&'a Judging, VerdictReader)>,
}

pub fn items<'a>(plan: &'a Plan, records: &'a Records) -> Vec<Item<'a>> {
    let judging = plan.manifest.judging.as_ref().map(|judging| (judging, VerdictReader::new(&judging.rubric)));
    let scorer = Scorer { manifest: &plan.manifest, records, judging };
    (0..plan.job_count())
        .into_par_iter()
        .with_min_len(512)
        .flat_map_iter(|index| scorer.items_of(plan.job(index)))
        .collect()
}

impl<'a> Scorer<'a> {
    fn items_of(&self, job: Job<'a>) -> Vec<Item<'a>> {
        let mut conversation = Conversation::new(job, self.manifest.history);
        let mut lost_answer: Option<Failure> = None;
        let item = |index: usize| {
            let answered = lost_answer.clone().map_or_else(|| self.answer(job, index, &conversation), Err);
            let (raw, is_cut_off) = match answered {
                Ok(answered) => answered,
                Err(failure) => {
                    if conversation.needs_every_answer() && lost_answer.is_none() {
                        let message = format!("turn {} has no answer to go on from", job.case.turn_number(index));
                        lost_answer = Some(Failure::new(failure.reason, message));
                    }
                    conversation.advance(None);
                    return Item {
                        job,
                        index,
                        answer: None,
                        is_cut_off: false,
                        grade: Grade::Unscored(failure),
                        verdicts: Vec::new(),
                    };
                }
            };
            let answer = without_thinking(raw);
            let verdicts = self.verdicts(&conversation, raw, &conversation.exhibit(answer));
            conversation.advance(Some((raw, answer)));
            Item { job, index, answer: Some(answer), is_cut_off, grade: combined(&verdicts), verdicts }
        };
        (0..job.case.turns.len()).map(item).collect()
    }

    /// The raw reply, and whether it was cut off.
    fn answer(&self, job: Job<'a>, index: usize, conversation: &Conversation) -> Result<(&'a str, bool), Failure> {
        let (raw, is_cut_off) = match job.supplied {
            Some(answers) => (
                answers[index].as_deref().ok_or_else(|| Failure::new(Reason::Missing, "no answer was supplied"))?,
                false,
            ),
            None => match self.records.get(&conversation.answer_call()).map(|record| &record.outcome) {
                Some(Outcome::Reply(reply)) => (reply.raw(), reply.is_cut_off()),
                Some(Outcome::Failure(failure)) => return Err(failure.clone()),
                None => return Err(Failure::new(Reason::NotRun, "the candidate has not been asked yet")),
            },
        };
        match (without_thinking(raw).is_empty(), is_cut_off) {
            (true, true) => {
                Err(Failure::new(Reason::Truncated, "the tokens ran out before the answer began; raise max_tokens"))
            }
            (true, false) => Err(Failure::new(Reason::Empty, "the answer is empty")),
            (false, _) => Ok((raw, is_cut_off)),
        }
    }

    fn verdicts(&self, conversation: &Conversation, raw: &str, exhibit: &Exhibit) -> Vec<Result<Verdict, Failure>> {
        let Some((judging, reader)) = &self.judging else { return Vec::new() };
        let verdict = |judge: &String| match judge.as_str() {
            LEXICAL => lexical::judge(&judging.rubric, exhibit)
                .ok_or_else(|| Failure::new(Reason::NoReference, "the lexical judge needs a reference answer")),
            _ => self
                .verdict(reader, conversation.verdict_call(judge, raw), exhibit)
                .map_err(|failure| Failure { message: format!("judge {judge}: {}", failure.message), ..failure }),
        };
        judging.judges.iter().map(verdict).collect()
    }

    /// The first verdict that can be read.
    fn verdict(&self, reader: &VerdictReader, mut call: CallId, exhibit: &Exhibit) -> Result<Verdict, Failure> {
        let mut failure = Failure::new(Reason::NotRun, "it has not given its verdict yet");
        while let Some(record) = self.records.get(&call) {
            call.ask += 1;
            match &record.outcome {
                Outcome::Failure(failed) => {
                    (failure, call.ask) = (failed.clone(), call.ask.next_multiple_of(ASKS_PER_ROUND))
                }
                Outcome::Reply(reply) => match reader.read(reply, exhibit) {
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

/// The judges' mean. If one fails the item is unscored, because the mean of the others would be on another scale.
fn combined(verdicts: &[Result<Verdict, Failure>]) -> Grade {
    let mut sums: Vec<f64> = Vec::new();
    for verdict in verdicts {
        match verdict {
            Err(failure) => return Grade::Unscored(failure.clone()),
            Ok(verdict) => {
                sums.resize(verdict.scores.len(), 0.0);
                sums.iter_mut().zip(&verdict.scores).for_each(|(sum, score)| *sum += score);
            }
        }
    }
    Grade::Scores(sums.into_iter().map(|sum| sum / verdicts.len() as f64).collect())
}

/// A line of `items.jsonl`.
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
    judged: Judged<'a>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    judges: IndexMap<&'a str, Judged<'a>>,
    protocol: &'a str,
}

#[derive(Serialize)]
struct Judged<'a> {
    scores: Option<IndexMap<&'a str, serde_json::Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

impl<'a> Item<'a> {
    pub fn turn(&self) -> u32 {
        self.job.case.turn_number(self.index)
    }

    /// What pairs it with the same item of another model.
    pub fn key(&self) -> (&'a str, usize, u32) {
        (&self.job.case.id, self.index, self.job.repeat)
    }

    pub fn scores(&self) -> Option<&[f64]> {
        match &self.grade {
            Grade::Scores(scores) => Some(scores),
            Grade::Unscored(_) => None,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.grade {
            Grade::Unscored(failure) => Some(failure),
            Grade::Scores(_) => None,
        }
    }

    pub fn status(&self) -> &'static str {
        self.failure().map_or("scored", |failure| failure.reason.as_str())
    }

    pub fn line<'b>(&'b self, manifest: &'b Manifest, protocol: &'b str) -> Line<'b> {
        let judging = manifest.judging.as_ref();
        let judged = |scores: Option<&[f64]>, verdict: Option<&'b Verdict>, failure: Option<&'b Failure>| Judged {
            scores: scores.zip(judging).map(|(scores, judging)| {
                let names = judging.rubric.dimensions.iter().map(|dimension| dimension.name.as_str());
                names
                    .zip(scores)
                    .map(|(name, &it)| (name, if it.fract() == 0.0 { (it as i64).into() } else { it.into() }))
                    .collect()
            }),
            reason: verdict.and_then(|verdict| verdict.reason.as_deref()),
            error: failure.map(|failure| failure.message.as_str()),
        };
        let is_jury = self.verdicts.len() > 1;
        let each = judging.iter().flat_map(|judging| &judging.judges).zip(&self.verdicts).filter(|_| is_jury);
        let each = each.map(|(judge, it)| {
            (judge.as_str(), judged(it.as_ref().ok().map(|it| &*it.scores), it.as_ref().ok(), it.as_ref().err()))
        });
        let only = self.verdicts.first().filter(|_| !is_jury).and_then(|verdict| verdict.as_ref().ok());
        Line {
            task: self.job.task,
            model: self.job.model,
            case: &self.job.case.id,
            turn: self.turn(),
            repeat: self.job.repeat,
            status: self.status(),
            answer: self.answer,
            cut_off: self.is_cut_off,
            judged: judged(self.scores(), only, self.failure()),
            judges: each.collect(),
            protocol,
        }
    }
}
