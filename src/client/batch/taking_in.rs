//! Joins a batch's results to its calls by their ids, and records them like any other outcome.

use super::collector::Collector;
use super::downloading::Absence;
use super::messages::{BatchNews, BatchStop, BatchWarning, blocked};
use super::stored::{Line, StoredBatch};
use crate::client::masking;
use crate::client::provider::{BatchResults, Fault};
use crate::client::retry::{NextStep, learn_from_reply};
use crate::client::route::Route;
use crate::client::sent::SentCall;
use crate::client::stop::StopReason;
use crate::domain::call_id::CallId;
use crate::domain::chat::{Reply, Usage};
use crate::domain::record::{BatchMark, Failure, Outcome, Reason, Records};
use crate::text::identifiers::SharedMasker;

/// What it takes to know of the run in order to record a result.
#[derive(Clone, Copy)]
pub struct RunSoFar<'a> {
    /// What earlier starts recorded.
    pub earlier: &'a Records,
    /// A masker is never stored, so a call has to be given its case's again.
    pub masker_of: &'a (dyn Fn(&CallId) -> Option<SharedMasker> + Sync),
}

enum LineEnd {
    Outcome(Outcome),
    AskAgain,
    Stop(StopReason),
}

impl Collector {
    /// Returns what the results give as a reason to stop. After an error the batch has to be taken in again.
    pub(super) fn take_in(
        &self,
        batch: &StoredBatch,
        id: &str,
        mut results: BatchResults,
        absence: Absence,
        run: RunSoFar,
    ) -> Result<Option<StopReason>, StopReason> {
        let route = self.way_to(&batch.model).route;
        let mark = BatchMark { id: id.to_owned(), rate: batch.rate };
        let lines = self.folder.lines(batch).map_err(blocked)?;
        // The replies are heeded first, since they show that a failure beside them is its own line's.
        route.endpoint.note_answer();
        let mut replies = 0;
        for line in lines.iter().filter(|line| results.has_a_reply_to(&line.custom_id)) {
            learn_from_reply(route, line.tally.format);
            replies += 1;
        }

        let mut reason_to_stop = None;
        let (mut failed, mut again, mut not_downloaded) = (0, 0, 0);
        for mut line in lines {
            if self.has_taken_in(&line, &mark, run) {
                continue;
            }
            let is_absent = !results.has(&line.custom_id);
            if is_absent && absence == Absence::NotDownloaded {
                not_downloaded += 1;
                continue;
            }
            line.call.masker = (run.masker_of)(&line.call.id);
            let mut result = results.take(&line.custom_id);
            masking::mask_result(&line.call, &mut result);
            let mut sent = self.count_the_cost(route, &line, &result, mark.rate);
            if is_absent && absence == Absence::MaybeBilled {
                sent.at_risk = route.most_usage(&line.call);
                self.charge(route, sent.at_risk, mark.rate);
            }
            match end_of(route, &mut line, result) {
                LineEnd::Outcome(outcome) => sent.outcome = outcome,
                LineEnd::AskAgain => self.note_for_the_next_wave(&line, &sent),
                LineEnd::Stop(reason) => _ = reason_to_stop.get_or_insert(reason),
            }
            if sent.is_unfinished() {
                again += 1;
            } else if matches!(sent.outcome, Outcome::Failure(_)) {
                failed += 1;
            }
            let needs_a_record = !sent.is_unfinished() || sent.has_billed_failures();
            if needs_a_record && !self.keep(&line.call, sent, Some(mark.clone())) {
                return Err(blocked(BatchStop::NotJournalled { id: mark.id }));
            }
        }
        if !self.caller.sync() {
            return Err(blocked(BatchStop::NotJournalled { id: mark.id }));
        }
        let (id, model) = (mark.id, batch.model.clone());
        if not_downloaded > 0 {
            let file = self.folder.file_of(batch);
            return Err(blocked(BatchStop::ResultsCannotBeRead { id, model, lines: not_downloaded, file }));
        }
        if let Some(budget) = self.caller.budget.as_ref().filter(|budget| budget.room() < 0.0) {
            let (spent, budget) = (budget.limit - budget.room(), budget.limit);
            self.warn(BatchWarning::CollectedPastTheBudget { id: id.clone(), spent, budget });
        }
        self.tell(BatchNews::Ended { id, model, replies, lines: batch.lines, failed, again });
        Ok(reason_to_stop)
    }

    /// A start that was killed may have recorded part of the batch.
    fn has_taken_in(&self, line: &Line, mark: &BatchMark, run: RunSoFar) -> bool {
        let earlier_mark = run.earlier.get(&line.call.id).and_then(|record| record.batch.as_deref());
        earlier_mark == Some(mark) || self.recall(&line.call.id).is_some()
    }

    fn note_for_the_next_wave(&self, line: &Line, sent: &SentCall) {
        let mut tally = line.tally;
        if sent.has_billed_failures() {
            // The record of its bill counts the attempts so far.
            tally.attempts = 0;
        }
        self.memory.lock().tallies.insert(line.call.id.clone(), tally);
    }

    /// Charges the budget, and gives the line as a call that has no outcome yet.
    fn count_the_cost(&self, route: &Route, line: &Line, result: &Result<Reply, Fault>, rate: f64) -> SentCall<'_> {
        let Line { call, tally, .. } = line;
        let mut sent = SentCall::unfinished(call.body_in(tally.format));
        sent.format = tally.format;
        sent.attempts = tally.attempts;
        let usage = match result {
            Ok(reply) => {
                let usage = reply.usage_or_estimate(call.prompt_estimate);
                route.learned().gauge.observe(call.prompt_estimate, usage);
                usage
            }
            Err(fault) => {
                sent.wasted = fault.usage.unwrap_or_default();
                sent.wasted
            }
        };
        self.charge(route, usage, rate);
        sent
    }

    fn charge(&self, route: &Route, usage: Usage, rate: f64) {
        if let Some(budget) = &self.caller.budget {
            budget.add_spending(rate * budget.cost(&route.model, usage));
        }
    }
}

fn end_of(route: &Route, line: &mut Line, result: Result<Reply, Fault>) -> LineEnd {
    let fault = match result {
        Ok(reply) => return LineEnd::Outcome(Outcome::Reply(reply)),
        Err(fault) => fault,
    };
    let reason = match line.tally.next_step(route, &line.call, &fault) {
        NextStep::RetryAfter(_) => return LineEnd::AskAgain,
        NextStep::Stop(reason) => return LineEnd::Stop(reason),
        NextStep::Refuse(reason) => reason,
        NextStep::GiveUp => Reason::CallFailed,
    };
    LineEnd::Outcome(Outcome::Failure(Failure::new(reason, fault.problem)))
}
