//! Carries out a job on a keyed case: the votes, the extractor's reading of them, and a verdict on the explanation.

use futures_util::future::try_join_all;

use super::executor::Executor;
use super::forecast::Forecaster;
use crate::domain::chat::Reply;
use crate::domain::key::Key;
use crate::domain::notice::Result;
use crate::domain::plan::Job;
use crate::domain::record::Outcome;
use crate::grading::answer::Reading;
use crate::grading::conversation::{Answered, Conversation};
use crate::grading::extraction::{self, ExtractorInput, MOST_FRESH_ASKS, VotePlace};
use crate::grading::quiz::{self, Arrangement};
use crate::grading::votes::CandidateReply;

impl Executor {
    /// Asks every vote under every order of the options, and for a verdict on the first reply's explanation.
    pub(super) async fn quiz(&self, job: Job<'_>, key: &Key) -> Result<()> {
        let asking = self.plan.manifest.asking;
        let place_of = |number: u32| VotePlace { order: number / asking.votes, vote: number % asking.votes };
        let places = || (0..asking.calls_per_case()).map(place_of);

        let mut called = Vec::new();
        if job.supplied.is_none() {
            called = try_join_all(places().map(|place| self.vote(job, place))).await?;
        }
        if self.extractor_prompt.is_none() && self.judge_count() == 0 {
            return Ok(());
        }
        let replies: Vec<CandidateReply> = match job.supplied {
            Some(_) => vec![CandidateReply::supplied(job, 0).unwrap_or_default()],
            None => called.iter().map(|reply| CandidateReply::called(job, reply)).collect(),
        };
        let mut extractions = Vec::new();
        for (place, &reply) in places().zip(&replies) {
            extractions.push(self.extract_if_unread(job, key, reply, place));
        }
        try_join_all(extractions).await?;

        let CandidateReply { raw, answer, passages, .. } = replies[0];
        if answer.is_empty() {
            self.count_steps_not_taken(self.judge_count());
        } else {
            let conversation = Conversation::new(job, self.plan.manifest.history);
            try_join_all(self.verdicts(&conversation, Answered { raw, answer }, passages)).await?;
        }
        Ok(())
    }

    /// The reply is empty if the call failed or the run stopped.
    async fn vote(&self, job: Job<'_>, VotePlace { order, vote }: VotePlace) -> Result<Reply> {
        let asking = self.plan.manifest.asking;
        let messages = || quiz::messages(&self.plan, job, self.system_prompt(job), &self.prompts[job.case.task], order);
        let stand_in = || {
            if asking.cot || asking.explain {
                return Forecaster::answer_like(None);
            }
            Forecaster::short_answer_like(job.case.key.as_ref().and_then(|key| key.gold.as_deref()))
        };
        let obtained = self.obtain(quiz::call(job, order, vote), messages, None, stand_in).await?;
        Ok(self.take_answer(obtained).unwrap_or_default())
    }

    async fn extract_if_unread(
        &self,
        job: Job<'_>,
        key: &Key,
        reply: CandidateReply<'_>,
        place: VotePlace,
    ) -> Result<()> {
        let manifest = &self.plan.manifest;
        let (Some(extraction), Some(prompt)) = (&manifest.extraction, &self.extractor_prompt) else { return Ok(()) };
        let options = Arrangement::new(job.case, &key.options, place.order, manifest.seed).options;
        let shown = Key { options, ..key.clone() };
        let reading = Reading::new(&manifest.tasks[job.case.task].task, job.case, &shown);
        let Some(input) = ExtractorInput::of_unread(reading, reply, &reply.read(reading)) else {
            self.count_steps_not_taken(1);
            return Ok(());
        };

        let mut call = input.first_call(extraction, job, place);
        let thinking = manifest.thinking_of(call.callee());
        // Unusable replies from the journal or the cache are passed over, so that resuming gives fresh tries.
        let mut fresh_asks = 0;
        while fresh_asks < MOST_FRESH_ASKS {
            let messages = || input.messages(prompt, &call);
            let stand_in = || extraction::STAND_IN.to_owned();
            let Some(obtained) = self.obtain(call.clone(), messages, None, stand_in).await? else { break };
            if obtained.is_fresh {
                fresh_asks += 1;
            }
            match obtained.outcome {
                Outcome::Reply(report) if input.read(&report, thinking).is_none() => call.ask += 1,
                Outcome::Reply(_) | Outcome::Failure(_) => break,
            }
        }
        self.count_step(fresh_asks > 0);
        Ok(())
    }
}
