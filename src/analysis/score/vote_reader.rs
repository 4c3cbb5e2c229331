//! Reads a job's votes: by the rules or, where they find nothing, from the extractor's records.

use crate::domain::call_id::CallId;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Notice, kinds};
use crate::domain::plan::Job;
use crate::domain::record::{Failure, Outcome, Reason, Records};
use crate::grading::answer::{Parsed, Reading};
use crate::grading::extraction::{ExtractorInput, VotePlace};
use crate::grading::votes::{CandidateReply, majority};

pub struct VoteReader<'a> {
    job: Job<'a>,
    manifest: &'a Manifest,
    records: &'a Records,
    /// Whether the extractor found the choice in any vote so far.
    pub has_extracted: bool,
    /// Why a vote could not be read. The item then has no score, since that vote could have decided it.
    pub failure: Option<Failure>,
}

impl<'a> VoteReader<'a> {
    pub fn new(job: Job<'a>, manifest: &'a Manifest, records: &'a Records) -> Self {
        Self { job, manifest, records, has_extracted: false, failure: None }
    }

    /// The winning vote's position and its answer. `reading` has the options as they were shown in this order.
    pub fn majority(&mut self, reading: Reading, order: u32, votes: &[CandidateReply]) -> (usize, Parsed) {
        let numbered = votes.iter().enumerate();
        majority(numbered.map(|(vote, &reply)| self.read(reading, reply, VotePlace { order, vote: vote as u32 })))
    }

    fn read(&mut self, reading: Reading, reply: CandidateReply, place: VotePlace) -> Parsed {
        let by_rules = reply.read(reading);
        let Some(extraction) = &self.manifest.extraction else { return by_rules };
        let Some(input) = ExtractorInput::of_unread(reading, reply, &by_rules) else { return by_rules };
        match self.recorded(input, input.first_call(extraction, self.job, place)) {
            Ok(extracted) => {
                self.has_extracted |= extracted != Parsed::Nothing;
                extracted
            }
            Err(cause) => {
                let message = NotExtracted::Failed { extractor: extraction.extractor.clone(), cause };
                self.failure.get_or_insert(Failure::new(Reason::ExtractionFailed, message));
                Parsed::Nothing
            }
        }
    }

    /// The first readable report, or why there is none.
    fn recorded(&self, input: ExtractorInput, mut call: CallId) -> Result<Parsed, Notice> {
        let thinking = self.manifest.thinking_of(call.callee());
        while let Some(record) = self.records.get(&call) {
            match &record.outcome {
                Outcome::Failure(failure) => return Err(failure.message.clone()),
                Outcome::Reply(report) => match input.read(report, thinking) {
                    Some(extracted) => return Ok(extracted),
                    None => call.ask += 1,
                },
            }
        }
        let cause = if call.ask == 0 { NotExtracted::NotAskedYet } else { NotExtracted::Unusable { tries: call.ask } };
        Err(cause.into())
    }
}

kinds! {
    enum NotExtracted {
        Failed { extractor: String, cause: Notice } => {
            en: "extractor {extractor}: {cause}",
            zh: "答案提取模型 {extractor}：{cause}",
        }
        NotAskedYet => {
            en: "it has not read this reply yet",
            zh: "尚未读取这条回复",
        }
        Unusable { tries: u32 } => {
            en: "in {tries} tries it gave no whole reply that plainly names a choice on offer or says NONE",
            zh: "尝试 {tries} 次，都没有给出写明选项字母或 NONE 的完整回复",
        }
    }
}
