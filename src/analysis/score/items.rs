//! Makes the items of a run from its plan and its records.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::added_check::AddedCheckReader;
use super::consultation_items::ConsultationScorer;
use super::item::Item;
use super::mark::Mark;
use super::verdicts::RecordedVerdicts;
use super::vote_reader::VoteReader;
use crate::domain::call_id::CallId;
use crate::domain::key::Key;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Verbatim, kinds};
use crate::domain::plan::{Job, Plan};
use crate::domain::record::{Failure, Outcome, Reason, Records};
use crate::grading::answer::Reading;
use crate::grading::consultation::Consultation;
use crate::grading::conversation::{Answered, Conversation};
use crate::grading::first_release::{CallIndex, FirstReleaseCalls};
use crate::grading::quiz;
use crate::grading::votes::CandidateReply;
use crate::text::thinking::Cut;

/// Fewer jobs than this are not worth handing to another thread.
const FEWEST_JOBS_PER_THREAD: usize = 256;
/// Items of an unknown number are held twice while the threads' lists are joined.
const JOBS_AT_A_TIME: usize = 4096;

pub fn items<'a>(plan: &'a Plan, records: &'a Records) -> Vec<Item<'a>> {
    let manifest = &plan.manifest;
    let verdicts = manifest.judging.as_ref().map(|judging| RecordedVerdicts::new(manifest, judging, records));
    let added_check = AddedCheckReader::new(manifest, records);
    let builder = ItemBuilder { manifest, records, verdicts, added_check, first_release_index: CallIndex::default() };
    let jobs_at = |positions: Range<usize>| {
        positions.into_par_iter().with_min_len(FEWEST_JOBS_PER_THREAD).map(|position| plan.job(position))
    };
    let jobs = jobs_at(0..plan.job_count());
    if plan.cases.iter().all(|case| case.key.is_some()) {
        return jobs.map(|job| builder.keyed_item(job, job.case.key.as_ref().expect("every case has a key"))).collect();
    }

    if manifest.consulting.is_some() {
        let scorer = ConsultationScorer::new(manifest, records);
        return jobs.filter_map(|job| Some(scorer.item(Consultation::of(job, manifest)?))).collect();
    }

    let mut items = Vec::with_capacity(plan.jobs().map(|job| job.case.turns.len()).sum());
    for first in (0..plan.job_count()).step_by(JOBS_AT_A_TIME) {
        let end = plan.job_count().min(first + JOBS_AT_A_TIME);
        items.par_extend(jobs_at(first..end).flat_map_iter(|job| builder.judged_items(job)));
    }
    // Logged dialogues of several models share an id, and are one case.
    let mut case_numbers: FxHashMap<&str, usize> = FxHashMap::default();
    for item in &mut items {
        item.case = *case_numbers.entry(&item.job.case.id).or_insert(item.case);
    }
    items
}

struct ItemBuilder<'a> {
    manifest: &'a Manifest,
    records: &'a Records,
    /// This is `None` in a run without a judge.
    verdicts: Option<RecordedVerdicts<'a>>,
    added_check: Option<AddedCheckReader<'a>>,
    first_release_index: CallIndex,
}

impl<'a> ItemBuilder<'a> {
    fn judged_items(&self, job: Job<'a>) -> Vec<Item<'a>> {
        let mut conversation = Conversation::new(job, self.manifest.history);
        // Once the conversation cannot go on, every later turn fails with this.
        let mut broken_off: Option<Failure> = None;
        let mut items = Vec::with_capacity(job.case.turns.len());
        for index in 0..job.case.turns.len() {
            let reply = match &broken_off {
                Some(failure) => Err(failure.clone()),
                None => self.reply(job, index, || conversation.answer_call()),
            };
            let mut item = Item::unanswered(job, index);
            match reply.map(|reply| self.as_it_was_shown(reply, &conversation, &mut item)).and_then(unless_empty) {
                Ok(reply) => {
                    self.add_verdicts(&mut item, reply, &conversation);
                    conversation.advance(item.answer.map(|answer| Answered { raw: reply.raw, answer }));
                }
                Err(failure) => {
                    if conversation.needs_every_answer() && broken_off.is_none() {
                        let turn = job.case.turn_number(index);
                        broken_off = Some(Failure::new(failure.reason, UnscoredItem::EarlierTurnUnanswered { turn }));
                    }
                    item.failure = Some(failure);
                    conversation.advance(None);
                }
            }
            items.push(item);
        }
        if let (Some(reader), Some(first)) = (&self.added_check, items.first_mut()) {
            first.added_check.get_or_insert_default().earlier = reader.earlier(job);
        }
        items
    }

    fn keyed_item(&self, job: Job<'a>, key: &Key) -> Item<'a> {
        let votes_by_order = self.votes_by_order(job);
        let reading = Reading::new(&self.manifest.tasks[job.case.task].task, job.case, key);
        let mut reader = VoteReader::new(job, self.manifest, self.records);
        let votes = votes_by_order.as_deref().unwrap_or_default();
        let (mark, winning_reply) = Mark::new(reading, votes, &mut reader, self.manifest);

        let mut item = Item::unanswered(job, 0);
        if let Some(reply) = winning_reply {
            item.answer = Some(reply.answer);
            item.passages = reply.passages;
            item.cut = reply.cut;
            item.is_cut_off = reply.is_cut_off;
            if self.verdicts.is_some() {
                let conversation = Conversation::new(job, self.manifest.history);
                let reply = self.as_it_was_shown(reply, &conversation, &mut item);
                if !reply.answer.is_empty() {
                    self.add_verdicts(&mut item, reply, &conversation);
                }
            }
        }
        // This replaces a judge's failure, which leaves the mark standing.
        item.failure = match votes_by_order {
            Err(failure) => Some(failure),
            Ok(_) if reader.failure.is_some() && key.flaw.is_none() => reader.failure,
            Ok(_) if mark.own.gold.is_none() => Some(lack_of_gold(key)),
            Ok(_) => None,
        };
        item.mark = Some(mark);
        item
    }

    /// The replies under each order of the options, the data's own first.
    fn votes_by_order(&self, job: Job<'a>) -> Result<Vec<Vec<CandidateReply<'a>>>, Failure> {
        let asking = self.manifest.asking;
        let votes = |order| (0..asking.votes).map(|vote| self.reply(job, 0, || quiz::call(job, order, vote))).collect();
        (0..=asking.shuffles).map(votes).collect()
    }

    /// A supplied answer has no call, so `call` is worked out only where it is needed.
    fn reply(&self, job: Job<'a>, index: usize, call: impl FnOnce() -> CallId) -> Result<CandidateReply<'a>, Failure> {
        if job.supplied.is_some() {
            let supplied = CandidateReply::supplied(job, index);
            return supplied.ok_or_else(|| Failure::new(Reason::Missing, UnscoredItem::NoAnswerSupplied));
        }
        match self.records.get(&call()).map(|record| &record.outcome) {
            Some(Outcome::Reply(reply)) => Ok(CandidateReply::called(job, reply)),
            Some(Outcome::Failure(failure)) => Err(failure.clone()),
            None => Err(Failure::new(Reason::NotRun, UnscoredItem::CandidateNotAsked)),
        }
    }

    /// A verdict is read beside the text that its judge saw, so a run of the first release keeps its scores.
    fn as_it_was_shown(
        &self,
        reply: CandidateReply<'a>,
        conversation: &Conversation,
        item: &mut Item,
    ) -> CandidateReply<'a> {
        let calls =
            FirstReleaseCalls { manifest: self.manifest, records: self.records, index: &self.first_release_index };
        let with_thinking = calls.answer_as_shown(conversation, reply.raw);
        item.cut = if with_thinking.is_some() { Cut::Nothing } else { reply.cut };
        item.rests_on_thinking = with_thinking.is_some() || calls.showed_thinking_in_the_history(conversation);
        CandidateReply { answer: with_thinking.unwrap_or(reply.answer), ..reply }
    }

    /// Gives the item its answer, each judge's verdict, and the scores. It does nothing in a run without a judge.
    fn add_verdicts(&self, item: &mut Item<'a>, reply: CandidateReply<'a>, conversation: &Conversation) {
        let Some(recorded) = &self.verdicts else { return };
        let answer = reply.answer;
        let input = conversation.judge_input(answer).with_passages(reply.passages);
        item.answer = Some(answer);
        item.passages = reply.passages;
        item.is_cut_off = reply.is_cut_off;
        item.verdicts.reserve_exact(recorded.judging.judges.len());
        for judge in &recorded.judging.judges {
            let call = conversation.verdict_call(judge, reply.raw);
            item.verdicts.push(recorded.verdict(&call, &input, &mut item.passed_over));
        }
        if let Some(reader) = &self.added_check {
            let verdicts = reader.verdicts(conversation, Answered { raw: reply.raw, answer }, &mut item.passed_over);
            item.added_check.get_or_insert_default().verdicts = verdicts;
        }
        match recorded.jury_scores(&item.verdicts) {
            Ok(scores) => item.scores = Some(scores),
            Err(failure) => item.failure = Some(failure),
        }
    }
}

fn unless_empty(reply: CandidateReply) -> Result<CandidateReply, Failure> {
    if !reply.answer.is_empty() {
        Ok(reply)
    } else if reply.is_cut_off {
        Err(Failure::new(Reason::Truncated, UnscoredItem::TokensRanOutBeforeAnswer))
    } else {
        Err(Failure::new(Reason::Empty, UnscoredItem::EmptyAnswer))
    }
}

fn lack_of_gold(key: &Key) -> Failure {
    match &key.flaw {
        // The flaw is a sentence that was stored with the case.
        Some(flaw) => Failure::new(Reason::BadItem, Verbatim(flaw.to_string())),
        None => Failure::new(Reason::NoKey, UnscoredItem::DataHasNoAnswer),
    }
}

kinds! {
    enum UnscoredItem {
        EarlierTurnUnanswered { turn: u32 } => {
            en: "turn {turn} has no answer to go on from",
            zh: "第 {turn} 轮没有回答，对话无法继续",
        }
        NoAnswerSupplied => {
            en: "no answer was supplied",
            zh: "没有提供回答",
        }
        CandidateNotAsked => {
            en: "the candidate has not been asked yet",
            zh: "尚未向被测模型提问",
        }
        TokensRanOutBeforeAnswer => {
            en: "the tokens ran out before the answer began; raise max_tokens",
            zh: "回答还没开始，token 就已用完；请调高 max_tokens",
        }
        EmptyAnswer => {
            en: "the answer is empty",
            zh: "回答为空",
        }
        DataHasNoAnswer => {
            en: "the data has no answer to check it against",
            zh: "数据中没有可供比对的标准答案",
        }
    }
}
