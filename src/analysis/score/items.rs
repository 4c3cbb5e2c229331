//! Items: each turn of each job, with its scores or its mark, or the reason that it has neither.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::marks::{Mark, Said};
use super::verdicts::Bench;
use crate::domain::call_id::CallId;
use crate::domain::chat::without_thinking;
use crate::domain::criteria::Criterion;
use crate::domain::key::Key;
use crate::domain::manifest::Manifest;
use crate::domain::plan::{Job, Plan};
use crate::domain::record::{Failure, Outcome, Reason, Records};
use crate::domain::rubric::Rubric;
use crate::grading::answer::{Parsed, Reading};
use crate::grading::conversation::Conversation;
use crate::grading::judge::{Harm, Verdict};
use crate::grading::quiz;

pub struct Item<'a> {
    pub job: Job<'a>,
    /// A number that the items of one case share.
    pub case: usize,
    /// Position among the case's graded turns.
    pub index: usize,
    pub answer: Option<&'a str>,
    /// The answer ran into the token limit, and was graded as it stands.
    pub is_cut_off: bool,
    /// Why it is unscored. On a keyed task a judge's failure costs only the rubric's scores.
    pub failure: Option<Failure>,
    /// In the order of the rubric's dimensions.
    pub scores: Option<Vec<f64>>,
    /// One for each judge, in the manifest's order; none without an answer.
    pub verdicts: Vec<Result<Verdict, Failure>>,
    pub mark: Option<Mark>,
}

struct Scorer<'a> {
    manifest: &'a Manifest,
    records: &'a Records,
    bench: Option<Bench<'a>>,
}

pub fn items<'a>(plan: &'a Plan, records: &'a Records) -> Vec<Item<'a>> {
    let bench = plan.manifest.judging.as_ref().map(|judging| Bench::new(judging, records));
    let scorer = Scorer { manifest: &plan.manifest, records, bench };
    let jobs = (0..plan.job_count()).into_par_iter().with_min_len(256).map(|index| plan.job(index));
    if plan.cases.iter().all(|case| case.key.is_some()) {
        return jobs.map(|job| scorer.keyed_item(job, job.case.key.as_ref().expect("every case has a key"))).collect();
    }
    let mut items: Vec<Item> = jobs.flat_map_iter(|job| scorer.items_of(job)).collect();
    // Logged dialogues of several models share an id, and are one case.
    let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
    items.iter_mut().for_each(|item| item.case = *numbers.entry(&item.job.case.id).or_insert(item.case));
    items
}

impl<'a> Item<'a> {
    fn new(job: Job<'a>, index: usize) -> Self {
        Self {
            job,
            case: job.position,
            index,
            answer: None,
            is_cut_off: false,
            failure: None,
            scores: None,
            verdicts: Vec::new(),
            mark: None,
        }
    }

    pub fn turn(&self) -> u32 {
        self.job.case.turn_number(self.index)
    }

    /// What pairs it with the same item of another model or run.
    pub fn key(&self) -> (&'a str, u32, u32) {
        (&self.job.case.id, self.turn(), self.job.repeat)
    }

    /// Those of a criteria rubric.
    pub fn criteria<'b>(&self, rubric: &'b Rubric) -> impl Iterator<Item = &'b Criterion> + use<'b>
    where
        'a: 'b,
    {
        let own: &'b [Criterion] = &self.job.case.turns[self.index].criteria;
        rubric.criteria.iter().chain(own)
    }

    /// With the scores of one member of the jury, and nothing else.
    pub fn as_judged_by(&self, judge: usize) -> Self {
        let scores = self.verdicts.get(judge).and_then(|verdict| Some(verdict.as_ref().ok()?.scores.clone()));
        Self { case: self.case, scores, ..Self::new(self.job, self.index) }
    }

    /// Whether two judges are far apart on some dimension.
    pub fn is_split(&self, rubric: &Rubric) -> bool {
        let verdicts = || self.verdicts.iter().flatten();
        let are_apart = |a: &Verdict, b: &Verdict| {
            rubric.dimensions.iter().enumerate().any(|(at, it)| it.scale().are_far_apart(a.scores[at], b.scores[at]))
        };
        verdicts().any(|a| verdicts().any(|b| are_apart(a, b)))
    }

    /// Of any judge, whose quotation is really in the answer.
    pub fn harms(&self) -> impl Iterator<Item = &Harm> {
        self.verdicts.iter().flatten().flat_map(|verdict| &verdict.harms).filter(|harm| !harm.evidence.invented)
    }

    /// Whether an answer is simply right or wrong, as a free text is not.
    pub fn has_a_right_answer(&self) -> bool {
        let gold = self.mark.as_ref().and_then(|mark| mark.own.gold.as_ref());
        matches!(gold, Some(Parsed::Choice(_) | Parsed::Label(_) | Parsed::Instances(_)))
    }

    pub fn is_wrong(&self) -> bool {
        self.failure.is_none()
            && self.has_a_right_answer()
            && self.mark.as_ref().is_some_and(|mark| mark.own.hits()[1..] != [0.0; 2])
    }

    pub fn is_unreadable(&self) -> bool {
        self.answer.is_some() && self.mark.as_ref().is_some_and(|mark| mark.own.parsed == Parsed::Nothing)
    }

    pub fn unscored_because(&self) -> Option<Reason> {
        self.failure.as_ref().map(|failure| failure.reason)
    }

    pub fn status(&self) -> &'static str {
        self.failure.as_ref().map_or("scored", |failure| failure.reason.as_str())
    }
}

impl<'a> Scorer<'a> {
    fn items_of(&self, job: Job<'a>) -> Vec<Item<'a>> {
        let mut conversation = Conversation::new(job, self.manifest.history);
        let mut lost_answer: Option<Failure> = None;
        let item = |index: usize| {
            let said = lost_answer
                .clone()
                .map_or_else(|| self.said(job, index, || conversation.answer_call()).and_then(not_empty), Err);
            let item = match said {
                Ok(said) => self.judged(Item::new(job, index), said, &conversation),
                Err(ref failure) => {
                    if conversation.needs_every_answer() && lost_answer.is_none() {
                        let message = format!("turn {} has no answer to go on from", job.case.turn_number(index));
                        lost_answer = Some(Failure::new(failure.reason, message));
                    }
                    Item { failure: Some(failure.clone()), ..Item::new(job, index) }
                }
            };
            conversation.advance(said.ok().map(|said| said.raw).zip(item.answer));
            item
        };
        (0..job.case.turns.len()).map(item).collect()
    }

    fn keyed_item(&self, job: Job<'a>, key: &Key) -> Item<'a> {
        let asking = self.manifest.asking;
        let votes = |order| (0..asking.votes).map(|vote| self.said(job, 0, || quiz::call(job, order, vote))).collect();
        let orders: Result<Vec<Vec<Said>>, Failure> = (0..=asking.shuffles).map(votes).collect();
        let reading = Reading::new(&self.manifest.tasks[job.case.task].task, job.case, key);
        let (mark, said) =
            Mark::new(reading, orders.as_deref().unwrap_or_default(), asking.explain, self.manifest.seed);
        let mut item = Item::new(job, 0);
        if let Some(said) = said {
            (item.answer, item.is_cut_off) = (Some(without_thinking(said.raw)), said.is_cut_off);
            if not_empty(said).is_ok() {
                item = self.judged(item, said, &Conversation::new(job, self.manifest.history));
            }
        }
        let unkeyed = || match &key.flaw {
            Some(flaw) => Failure::new(Reason::BadItem, &**flaw),
            None => Failure::new(Reason::NoKey, "the data has no answer to check it against"),
        };
        Item { failure: orders.err().or_else(|| mark.own.gold.is_none().then(unkeyed)), mark: Some(mark), ..item }
    }

    fn said(&self, job: Job<'a>, index: usize, call: impl FnOnce() -> CallId) -> Result<Said<'a>, Failure> {
        if let Some(transcript) = job.supplied {
            let raw = transcript.answers[index]
                .as_deref()
                .ok_or_else(|| Failure::new(Reason::Missing, "no answer was supplied"))?;
            return Ok(Said { raw, is_cut_off: false, is_prediction: transcript.is_prediction });
        }
        match self.records.get(&call()).map(|record| &record.outcome) {
            Some(Outcome::Reply(reply)) => {
                Ok(Said { raw: reply.raw(), is_cut_off: reply.is_cut_off(), is_prediction: false })
            }
            Some(Outcome::Failure(failure)) => Err(failure.clone()),
            None => Err(Failure::new(Reason::NotRun, "the candidate has not been asked yet")),
        }
    }

    fn judged(&self, item: Item<'a>, said: Said<'a>, conversation: &Conversation) -> Item<'a> {
        let answer = without_thinking(said.raw);
        let Some(bench) = &self.bench else { return item };
        let exhibit = conversation.judge_input(answer);
        let verdict = |judge: &String| bench.verdict(&conversation.verdict_call(judge, said.raw), &exhibit);
        let verdicts: Vec<_> = bench.judging.judges.iter().map(verdict).collect();
        let (scores, failure) =
            bench.scores(&verdicts).map_or_else(|failure| (None, Some(failure)), |scores| (Some(scores), None));
        Item { answer: Some(answer), is_cut_off: said.is_cut_off, scores, failure, verdicts, ..item }
    }
}

fn not_empty(said: Said) -> Result<Said, Failure> {
    match (without_thinking(said.raw).is_empty(), said.is_cut_off) {
        (true, true) => {
            Err(Failure::new(Reason::Truncated, "the tokens ran out before the answer began; raise max_tokens"))
        }
        (true, false) => Err(Failure::new(Reason::Empty, "the answer is empty")),
        (false, _) => Ok(said),
    }
}
