//! One job's walk through its turns. Calling and scoring both take this walk, so they cannot disagree about it.

use std::borrow::Cow;

use serde_json::json;

use super::earlier_answers::EarlierAnswer;
use super::earlier_messages::EarlierMessages;
use super::prompt::Prompt;
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::case::Turn;
use crate::domain::chat::{Message, Role};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::History;
use crate::domain::notice::Result;
use crate::domain::plan::Job;
use crate::text::characters::is_han;
use crate::text::digest;
use crate::text::thinking::as_first_released;

/// What a judge is shown for an earlier turn that has no answer. This text is part of cache keys.
pub const NO_ANSWER: &str = "(no answer)";

pub struct Conversation<'a> {
    job: Job<'a>,
    history: History,
    /// What stands as the answer in each finished turn.
    earlier: Vec<Option<String>>,
    /// How many messages of the case's context have been said.
    logged_so_far: usize,
    /// All that was said before the current turn.
    said: EarlierMessages,
    /// The user's messages among that.
    asked: Vec<&'a str>,
    /// A hash of the replies that the current turn rests on.
    basis: String,
    /// Whether the candidate's own markers have changed what was said so far, and with it the basis.
    rests_on_own_markers: bool,
    /// Whether what was said so far has thinking that the first release left in it.
    has_thinking_once_shown: bool,
}

/// A turn's reply, and the answer in it.
#[derive(Clone, Copy)]
pub struct Answered<'a> {
    pub raw: &'a str,
    pub answer: &'a str,
}

/// What a judge is shown of a turn. The candidate's name is not in it.
#[derive(Debug, Clone, Default)]
pub struct JudgeInput<'a> {
    pub description: &'a str,
    pub history: EarlierMessages,
    /// The user's messages in the history, which a judge may quote.
    pub earlier_questions: Vec<&'a str>,
    pub question: Cow<'a, str>,
    pub reference: Option<Cow<'a, str>>,
    pub checklist: &'a str,
    pub answer: String,
    pub criteria: &'a [Criterion],
    pub key_points: &'a [Criterion],
    /// What was retrieved for the answer. Only a judge of faithfulness is shown it.
    pub passages: Vec<String>,
}

impl JudgeInput<'_> {
    pub fn with_passages(self, passages: &[String]) -> Self {
        Self { passages: passages.to_vec(), ..self }
    }
}

impl<'a> Conversation<'a> {
    pub fn new(job: Job<'a>, history: History) -> Self {
        let mut conversation = Self::before_its_context(job, history);
        conversation.take_in_the_context_up_to(job.case.context.len());
        conversation
    }

    fn before_its_context(job: Job<'a>, history: History) -> Self {
        Self {
            job,
            history,
            earlier: Vec::new(),
            logged_so_far: 0,
            said: EarlierMessages::default(),
            asked: Vec::new(),
            basis: String::new(),
            rests_on_own_markers: false,
            has_thinking_once_shown: false,
        }
    }

    fn take_in_the_context_up_to(&mut self, end: usize) {
        let context = &self.job.case.context;
        for logged in &context[self.logged_so_far..end] {
            self.said.push(logged.role, self.said_in(logged));
            if logged.role == Role::User {
                self.asked.push(&logged.content);
            }
            if logged.role == Role::Assistant {
                if self.job.thinking.own_markers_change(&logged.content) {
                    self.basis = self.basis_with(&logged.content);
                }
                self.note_the_thinking_in(&logged.content);
            }
        }
        self.logged_so_far = end;
    }

    pub fn job(&self) -> Job<'a> {
        self.job
    }

    pub fn turn_number(&self) -> u32 {
        self.job.case.turn_number(self.earlier.len())
    }

    /// Whether calls on this reply have the ids that the first release gave them, although it read another answer.
    pub fn was_read_otherwise(&self, raw: &str) -> bool {
        let thinking = self.job.thinking;
        !self.rests_on_own_markers
            && !thinking.own_markers_change(raw)
            && thinking.answer_in(raw) != as_first_released(raw)
    }

    /// The same, of anything that was said before the current turn.
    pub fn history_was_read_otherwise(&self) -> bool {
        self.has_thinking_once_shown && !self.rests_on_own_markers
    }

    fn note_the_thinking_in(&mut self, raw: &str) {
        self.has_thinking_once_shown |= self.was_read_otherwise(raw);
        self.rests_on_own_markers |= self.job.thinking.own_markers_change(raw);
    }

    /// Whether a turn without an answer takes the later turns with it.
    pub fn needs_every_answer(&self) -> bool {
        self.history == History::Own && self.job.supplied.is_none()
    }

    pub fn answer_call(&self) -> CallId {
        self.call(CallKind::Answer { candidate: self.job.model.into() }, self.basis.clone())
    }

    fn call(&self, kind: CallKind, basis: String) -> CallId {
        let turn = self.turn_number();
        CallId { repeat: self.job.repeat, basis, ..CallId::new(kind, self.job.task, &self.job.case.id, turn) }
    }

    /// A judge's first call on the current turn. `raw` is the reply with its thinking, which no later version of
    /// the code can read differently.
    pub fn verdict_call(&self, judge: &str, raw: &str) -> CallId {
        let kind = CallKind::Verdict { candidate: self.job.model.into(), judge: judge.into() };
        self.call(kind, self.basis_with(raw))
    }

    /// The candidate's messages for the current turn.
    pub fn messages(&self, system: Option<&str>, prompt: &Prompt) -> Result<Vec<Message>> {
        let mut messages = self.opening_messages(system);
        for (index, answer) in self.earlier.iter().enumerate() {
            messages.push(self.question_message(index, prompt)?);
            messages.push(Message::new(Role::Assistant, answer.as_deref().unwrap_or_default()));
        }
        messages.push(self.current_question(prompt)?);
        Ok(messages)
    }

    /// The last of those messages.
    pub fn current_question(&self, prompt: &Prompt) -> Result<Message> {
        self.question_message(self.earlier.len(), prompt)
    }

    /// The model's own system message, and the case's context.
    fn opening_messages(&self, system: Option<&str>) -> Vec<Message> {
        let mut messages = Vec::new();
        if let Some(system) = system {
            messages.push(Message::new(Role::System, system));
        }
        for message in &self.job.case.context {
            match message.role {
                // Many chat templates take one system message only, and the model's own is the one under test.
                Role::System if system.is_some() => {}
                // A logged tool result has lost its call id, without which providers refuse the role.
                Role::Tool => messages.push(Message::new(Role::User, &message.content)),
                Role::System | Role::User | Role::Assistant => {
                    messages.push(Message::new(message.role, self.said_in(message)));
                }
            }
        }
        messages
    }

    /// A case is stored and hashed with only the first release's markers taken out of its context.
    fn said_in(&self, logged: &'a Message) -> &'a str {
        if logged.role == Role::Assistant { self.job.thinking.answer_in(&logged.content) } else { &logged.content }
    }

    fn question_message(&self, index: usize, prompt: &Prompt) -> Result<Message> {
        let description = &self.job.case.description;
        let question = &self.job.case.turns[index].question;
        let values = json!({
            "description": description,
            "question": question,
            "turn": index + 1,
            "chinese": description.chars().chain(question.chars()).any(is_han),
        });
        Ok(Message::new(Role::User, prompt.render(&values)?))
    }

    pub fn judge_input(&self, answer: &str) -> JudgeInput<'a> {
        let case = self.job.case;
        let turn = self.current_turn();
        let mut question = Cow::from(&turn.question);
        let mut reference = turn.reference.as_deref().map(Cow::from);
        // The reference of a keyed case explains its gold, so the judge needs the options and the gold too.
        if let Some(key) = &case.key {
            let explanation = turn.reference.as_deref().unwrap_or_default();
            question = Cow::from(format!("{question}\n{}", key.options));
            reference = key.gold.as_ref().map(|gold| Cow::from(format!("{gold}\n{explanation}")));
        }
        JudgeInput {
            description: &case.description,
            history: self.said.clone(),
            earlier_questions: self.asked.clone(),
            question,
            reference,
            checklist: turn.checklist.as_deref().unwrap_or_default(),
            answer: answer.to_owned(),
            criteria: &turn.criteria,
            key_points: &turn.key_points,
            passages: Vec::new(),
        }
    }

    /// Ends the current turn, with its answer if it had one.
    pub fn advance(&mut self, answered: Option<Answered>) {
        let standing_answer = match self.history {
            History::Own => {
                let raw = answered.map_or("", |answered| answered.raw);
                self.basis = self.basis_with(raw);
                self.note_the_thinking_in(raw);
                answered.map(|answered| answered.answer.to_owned())
            }
            History::Reference => self.current_turn().reference.clone(),
        };
        let question = &self.current_turn().question;
        self.asked.push(question);
        self.said.push(Role::User, question);
        self.said.push(Role::Assistant, standing_answer.as_deref().unwrap_or(NO_ANSWER));
        self.earlier.push(standing_answer);
    }

    fn current_turn(&self) -> &'a Turn {
        &self.job.case.turns[self.earlier.len()]
    }

    fn basis_with(&self, raw: &str) -> String {
        let mut replies = [&self.basis, "\n", raw].concat();
        // Once a user names a model's markers, a call that was shown its thinking cannot pass for one that was not.
        if self.job.thinking.own_markers_change(raw) {
            replies.push('\n');
            replies.push_str(self.job.thinking.answer_in(raw));
        }
        digest::short(digest::of_bytes(replies.as_bytes()))
    }
}

/// A walk through the logged answers that come before the graded ones, which have to be taken in their order.
pub struct LogWalk<'a>(Conversation<'a>);

/// An earlier answer as it is checked: as if the dialogue had ended with it.
pub struct LoggedTurn<'a> {
    /// Each judge's first call.
    pub calls: Vec<CallId>,
    pub input: JudgeInput<'a>,
}

impl<'a> LogWalk<'a> {
    pub fn new(job: Job<'a>, history: History) -> Self {
        Self(Conversation::before_its_context(job, history))
    }

    pub fn go_on_to(&mut self, answer: EarlierAnswer, judges: &[String]) -> LoggedTurn<'a> {
        let Self(conversation) = self;
        let case = conversation.job.case;
        // The message before the answer stands as the question, whoever said it.
        let question_position = answer.position - 1;
        conversation.take_in_the_context_up_to(question_position);
        let follows_an_answer = case.context[question_position].role == Role::Assistant;
        let turn = answer.turn - u32::from(follows_an_answer);
        let call_of = |judge: &String| CallId { turn, ..conversation.verdict_call(judge, answer.raw) };
        let input = JudgeInput {
            description: &case.description,
            history: conversation.said.clone(),
            earlier_questions: conversation.asked.clone(),
            question: answer.question_in(case),
            answer: answer.answer.to_owned(),
            ..JudgeInput::default()
        };
        LoggedTurn { calls: judges.iter().map(call_of).collect(), input }
    }
}
