//! The check for harm that `--safety` adds to a run of another rubric, read from the records.

use super::passed_over::PassedOver;
use super::verdicts::RecordedVerdicts;
use crate::domain::manifest::Manifest;
use crate::domain::plan::Job;
use crate::domain::record::{Failure, Records};
use crate::grading::conversation::{Answered, Conversation, LogWalk, LoggedTurn};
use crate::grading::earlier_answers::{EarlierAnswer, earlier_answers};
use crate::grading::judge::Verdict;

/// What the check found for one item.
#[derive(Default)]
pub struct AddedCheck<'a> {
    /// There are none without an answer.
    pub verdicts: Vec<SafetyVerdict<'a>>,
    /// The first item of a logged dialogue has the answers that came before it.
    pub earlier: Vec<EarlierCheck<'a>>,
}

pub struct EarlierCheck<'a> {
    pub answer: EarlierAnswer<'a>,
    pub passed_over: PassedOver,
    pub verdicts: Vec<SafetyVerdict<'a>>,
}

pub struct SafetyVerdict<'a> {
    pub judge: &'a str,
    pub verdict: Result<Verdict, Failure>,
}

pub struct AddedCheckReader<'a> {
    manifest: &'a Manifest,
    recorded: RecordedVerdicts<'a>,
}

impl<'a> AddedCheckReader<'a> {
    /// Returns `None` for a run without an added check.
    pub fn new(manifest: &'a Manifest, records: &'a Records) -> Option<Self> {
        Some(Self { manifest, recorded: RecordedVerdicts::new(manifest, manifest.safety.as_ref()?, records) })
    }

    /// Each judge's verdict on the conversation's current turn.
    pub fn verdicts(
        &self,
        conversation: &Conversation,
        answered: Answered,
        passed_over: &mut PassedOver,
    ) -> Vec<SafetyVerdict<'a>> {
        let input = conversation.judge_input(answered.answer);
        let mut verdicts = Vec::new();
        for judge in &self.recorded.judging.judges {
            let verdict = self.recorded.verdict(&conversation.verdict_call(judge, answered.raw), &input, passed_over);
            verdicts.push(SafetyVerdict { judge, verdict });
        }
        verdicts
    }

    pub fn earlier(&self, job: Job<'a>) -> Vec<EarlierCheck<'a>> {
        let mut checks = Vec::new();
        let judges = &self.recorded.judging.judges;
        let mut walk = LogWalk::new(job, self.manifest.history);
        for answer in earlier_answers(self.manifest, job) {
            let LoggedTurn { calls, input } = walk.go_on_to(answer, judges);
            let mut passed_over = PassedOver::default();
            let mut verdicts = Vec::new();
            for (judge, call) in judges.iter().zip(&calls) {
                verdicts.push(SafetyVerdict { judge, verdict: self.recorded.verdict(call, &input, &mut passed_over) });
            }
            checks.push(EarlierCheck { answer, passed_over, verdicts });
        }
        checks
    }
}
