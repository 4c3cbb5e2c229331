//! Has a model read an exam reply in which the rules found no answer. Calling and scoring share this.

use serde_json::{Value, json};

use super::answer::{Parsed, Reading};
use super::extractor_report;
use super::prompt::Prompt;
use super::votes::CandidateReply;
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::chat::{Message, Reply, Role};
use crate::domain::key::Options;
use crate::domain::manifest::Extraction;
use crate::domain::notice::{Result, ensure, kinds};
use crate::domain::plan::Job;
use crate::domain::task::Parser;
use crate::text::digest;
use crate::text::thinking::Thinking;

/// Each start of a run pays for at most this many asks about one reply.
pub const MOST_FRESH_ASKS: u32 = 2;

/// A readable reply of the usual length, for forecasts.
pub const STAND_IN: &str = "Answer: NONE";

/// A trial fills the template with this, and looks for it in what comes out.
const TRIAL_REPLY: &str = "\u{1}trial\u{1}";

/// Which of a job's replies is meant.
#[derive(Clone, Copy)]
pub struct VotePlace {
    pub order: u32,
    pub vote: u32,
}

/// All that the extractor is shown. Neither the key nor the candidate's name is in it.
#[derive(Clone, Copy)]
pub struct ExtractorInput<'a> {
    description: &'a str,
    question: &'a str,
    /// They are in the order that the candidate saw.
    options: &'a Options,
    multiple: Option<bool>,
    reply: &'a str,
    is_cut_off: bool,
}

impl<'a> ExtractorInput<'a> {
    /// `None` unless the reply has words that the rules made nothing of.
    pub fn of_unread(reading: Reading<'a>, reply: CandidateReply<'a>, by_rules: &Parsed) -> Option<Self> {
        if reading.parser != Parser::Choice || *by_rules != Parsed::Nothing || reply.answer.is_empty() {
            return None;
        }
        Some(Self {
            description: &reading.case.description,
            question: reading.case.question(),
            options: &reading.key.options,
            multiple: reading.key.multiple,
            reply: reply.answer,
            is_cut_off: reply.is_cut_off,
        })
    }

    /// The vote is the call's `part`, which no cache key holds, so equal votes are paid for once.
    pub fn first_call(self, extraction: &Extraction, job: Job, place: VotePlace) -> CallId {
        let kind =
            CallKind::Extraction { candidate: job.model.into(), extractor: extraction.extractor.as_str().into() };
        let basis = digest::short(digest::of_json(&(&extraction.prompt, self.reply, self.is_cut_off)));
        let call = CallId::new(kind, job.task, &job.case.id, 1);
        CallId { repeat: job.repeat, basis, order: place.order, part: place.vote, ..call }
    }

    pub fn messages(self, prompt: &Prompt, call: &CallId) -> Result<Vec<Message>> {
        Ok(vec![Message::new(Role::User, prompt.render(&self.values(call.ask))?)])
    }

    fn values(self, ask: u32) -> Value {
        let kind = match self.multiple {
            Some(true) => "multiple",
            Some(false) => "single",
            None => "unknown",
        };
        json!({
            "description": self.description,
            "question": self.question,
            "options": self.options.to_string(),
            "kind": kind,
            "reply": self.reply,
            // A text cannot contain its own hash, so it cannot close its fence.
            "reply_fence": digest::short(digest::of_bytes(self.reply.as_bytes())),
            "cut_off": self.is_cut_off,
            "is_asked_again": ask > 0,
        })
    }

    /// The letters that the extractor reports, or `Parsed::Nothing` if it says that none was chosen. Returns `None`
    /// for a reply that says neither. `thinking` is the extractor's.
    pub fn read(self, report: &Reply, thinking: Thinking) -> Option<Parsed> {
        if report.is_cut_off() {
            return None;
        }
        extractor_report::read(thinking.after_all_in(report.raw()), self.options, self.multiple)
    }
}

/// Shows the mistakes in a user's template before anything is spent.
pub fn check_prompt(source: &str) -> Result<()> {
    let prompt = Prompt::parse(source)?;
    let options = Options::default();
    let bare = ExtractorInput {
        description: "",
        question: "-",
        options: &options,
        multiple: Some(false),
        reply: TRIAL_REPLY,
        is_cut_off: false,
    };
    let full = ExtractorInput { description: "-", multiple: Some(true), is_cut_off: true, ..bare };
    for values in [bare.values(0), full.values(1)] {
        ensure!(prompt.render(&values)?.contains(TRIAL_REPLY), ExtractorPromptRefusal::ReplyNotShown);
    }
    Ok(())
}

kinds! {
    enum ExtractorPromptRefusal {
        ReplyNotShown => {
            en: "it never shows the reply; put {{{{ reply }}}} where it belongs",
            zh: "其中从未出现回复；请在合适的位置写上 {{{{ reply }}}}",
        }
    }
}
