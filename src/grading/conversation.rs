//! One job's walk through its turns. Calling and scoring both take this walk, so they cannot disagree about it.

use std::borrow::Cow;

use serde_json::json;

use super::prompt::Prompt;
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::chat::{Message, Role};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::History;
use crate::domain::notice::Result;
use crate::domain::plan::Job;
use crate::text::characters::is_han;
use crate::text::digest;

pub struct Conversation<'a> {
    job: Job<'a>,
    history: History,
    /// What stands as the answer in each finished turn.
    earlier: Vec<Option<String>>,
    basis: String,
}

/// What a judge is shown of a turn. The candidate's name is not in it.
#[derive(Debug, Clone, Default)]
pub struct JudgeInput<'a> {
    pub description: &'a str,
    pub history: String,
    pub question: Cow<'a, str>,
    pub reference: Option<Cow<'a, str>>,
    pub answer: String,
    pub criteria: &'a [Criterion],
    pub key_points: &'a [Criterion],
}

impl<'a> Conversation<'a> {
    pub fn new(job: Job<'a>, history: History) -> Self {
        Self { job, history, earlier: Vec::new(), basis: String::new() }
    }

    /// Whether a turn without an answer takes the later turns with it.
    pub fn needs_every_answer(&self) -> bool {
        self.history == History::Own && self.job.supplied.is_none()
    }

    pub fn answer_call(&self) -> CallId {
        self.call(CallKind::Answer { candidate: self.job.model.to_owned() }, self.basis.clone())
    }

    fn call(&self, kind: CallKind, basis: String) -> CallId {
        let turn = self.job.case.turn_number(self.earlier.len());
        CallId { repeat: self.job.repeat, basis, ..CallId::new(kind, self.job.task, &self.job.case.id, turn) }
    }

    /// A judge's first call on the current turn. `raw` is the reply with its thinking, which no later version of
    /// the code can read differently.
    pub fn verdict_call(&self, judge: &str, raw: &str) -> CallId {
        let kind = CallKind::Verdict { candidate: self.job.model.to_owned(), judge: judge.to_owned() };
        self.call(kind, self.basis_with(raw))
    }

    /// The candidate's messages for the current turn.
    pub fn messages(&self, system: Option<&str>, prompt: &Prompt) -> Result<Vec<Message>> {
        let case = self.job.case;
        let mut messages: Vec<Message> = system.map(|text| Message::new(Role::System, text)).into_iter().collect();
        // Many chat templates take one system message only, and the model's own is the one under test.
        messages.extend(case.context.iter().filter(|it| system.is_none() || it.role != Role::System).map(|message| {
            // A logged tool result has lost its call id, without which providers refuse the role.
            Message::new(if message.role == Role::Tool { Role::User } else { message.role }, &message.content)
        }));
        for (index, turn) in case.turns.iter().enumerate().take(self.earlier.len() + 1) {
            let values = json!({
                "description": case.description,
                "question": turn.question,
                "turn": index + 1,
                "chinese": case.description.chars().chain(turn.question.chars()).any(is_han),
            });
            messages.push(Message::new(Role::User, prompt.render(&values)?));
            if let Some(answer) = self.earlier.get(index) {
                messages.push(Message::new(Role::Assistant, answer.clone().unwrap_or_default()));
            }
        }
        Ok(messages)
    }

    pub fn judge_input(&self, answer: &str) -> JudgeInput<'a> {
        let case = self.job.case;
        let context = case.context.iter().map(|message| (message.role, message.content.as_str()));
        let turns = case.turns.iter().zip(&self.earlier).flat_map(|(turn, answer)| {
            [(Role::User, turn.question.as_str()), (Role::Assistant, answer.as_deref().unwrap_or("(no answer)"))]
        });
        let lines: Vec<String> =
            context.chain(turns).map(|(role, text)| format!("{}: {text}", role.in_a_prompt())).collect();
        let turn = &case.turns[self.earlier.len()];
        let (mut question, mut reference) = (Cow::from(&turn.question), turn.reference.as_deref().map(Cow::from));
        if let Some(key) = &case.key {
            question = format!("{question}\n{}", key.options).into();
            reference = key.gold.as_ref().map(|gold| format!("{gold}\n{}", reference.unwrap_or_default()).into());
        }
        JudgeInput {
            description: &case.description,
            history: lines.join("\n\n"),
            question,
            reference,
            answer: answer.to_owned(),
            criteria: &turn.criteria,
            key_points: &turn.key_points,
        }
    }

    /// Ends the current turn, given the raw reply and the answer in it, if there was one.
    pub fn advance(&mut self, answered: Option<(&str, &str)>) {
        let stands = match self.history {
            History::Own => {
                self.basis = self.basis_with(answered.map_or("", |(raw, _)| raw));
                answered.map(|(_, answer)| answer.to_owned())
            }
            History::Reference => self.job.case.turns[self.earlier.len()].reference.clone(),
        };
        self.earlier.push(stands);
    }

    fn basis_with(&self, raw: &str) -> String {
        digest::short(digest::of_bytes([&self.basis, "\n", raw].concat().as_bytes()))
    }
}
