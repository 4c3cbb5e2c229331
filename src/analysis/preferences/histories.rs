//! The messages that each answer of a run replied to.

use super::left_out::LeftOut;
use crate::analysis::score::{Item, Scored};
use crate::domain::chat::Message;
use crate::domain::manifest::History;
use crate::domain::notice::Result;
use crate::grading::conversation::{Answered, Conversation};
use crate::grading::prompt::Prompt;
use crate::grading::quiz;

pub struct Histories<'a> {
    run: &'a Scored<'a>,
    /// Each task has one.
    prompts: Vec<Prompt>,
}

impl<'a> Histories<'a> {
    pub fn new(run: &'a Scored<'a>) -> Result<Self> {
        let prompts = run.plan.manifest.tasks.iter().map(|task| Prompt::parse(&task.prompt)).collect::<Result<_>>()?;
        Ok(Self { run, prompts })
    }

    /// Why the run's item at `position` is no reply to messages that are known, if it is none.
    pub fn gap_before(&self, position: usize) -> Option<LeftOut> {
        let item = &self.run.items[position];
        let lacks_an_answer = |earlier: &Item| match self.run.plan.manifest.history {
            History::Own => earlier.answer.is_none(),
            History::Reference => earlier.job.case.turns[earlier.index].reference.is_none(),
        };
        if item.consultation.is_some() || item.job.case.is_whole {
            Some(LeftOut::WholeConversation)
        } else if item.job.case.question().is_empty() || self.earlier_turns(position).iter().any(lacks_an_answer) {
            Some(LeftOut::IncompleteHistory)
        } else {
            None
        }
    }

    /// The messages as a run sends them. For a supplied answer they are those that it would have sent.
    pub fn messages_before(&self, position: usize) -> Result<Vec<Message>> {
        let job = self.run.items[position].job;
        let manifest = &self.run.plan.manifest;
        let prompt = &self.prompts[job.case.task];
        let system = match (job.supplied, manifest.models.get(job.model)) {
            (None, Some(model)) => model.sampling.system.as_deref(),
            _ => None,
        };
        if job.case.key.is_some() {
            let order_of_the_data = 0;
            return quiz::messages(self.run.plan, job, system, prompt, order_of_the_data);
        }
        let mut conversation = Conversation::new(job, manifest.history);
        for earlier in self.earlier_turns(position) {
            conversation.advance(earlier.answer.map(|answer| Answered { raw: answer, answer }));
        }
        conversation.messages(system, prompt)
    }

    /// The items of one job stand together, in the order of their turns.
    fn earlier_turns(&self, position: usize) -> &[Item<'a>] {
        &self.run.items[position - self.run.items[position].index..position]
    }
}
