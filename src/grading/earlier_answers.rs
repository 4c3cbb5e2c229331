//! The answers of a logged dialogue that come before the graded ones. An added check for harm reads them too.

use std::borrow::Cow;

use crate::domain::case::{Case, Turn};
use crate::domain::chat::Role;
use crate::domain::manifest::Manifest;
use crate::domain::plan::Job;

#[derive(Clone, Copy)]
pub struct EarlierAnswer<'a> {
    /// Its position in the case's context. It is never the first.
    pub position: usize,
    pub turn: u32,
    /// The message before it.
    pub question: &'a str,
    pub raw: &'a str,
    /// The message without its thinking.
    pub answer: &'a str,
}

/// There are none unless the candidate wrote them. What it says before the user has spoken answers nothing.
pub fn earlier_answers<'a>(manifest: &Manifest, job: Job<'a>) -> Vec<EarlierAnswer<'a>> {
    let mut answers = Vec::new();
    if !manifest.grades_logged_answers() || job.case.is_whole {
        return answers;
    }
    let context = &job.case.context;
    let mut turn = 0;
    let mut has_the_user_spoken = false;
    for (position, message) in context.iter().enumerate() {
        has_the_user_spoken |= message.role == Role::User;
        if message.role != Role::Assistant {
            continue;
        }
        turn += 1;
        let answer = job.thinking.answer_in(&message.content);
        if has_the_user_spoken && !answer.is_empty() {
            let question = &context[position - 1].content;
            answers.push(EarlierAnswer { position, turn, question, raw: &message.content, answer });
        }
    }
    answers
}

impl EarlierAnswer<'_> {
    /// The message before it, with its speaker unless that is the user.
    pub fn question_in<'c>(&self, whole: &'c Case) -> Cow<'c, str> {
        let before = &whole.context[self.position - 1];
        match before.role {
            Role::User => Cow::from(&before.content),
            other => Cow::from(format!("{}: {}", other.in_a_prompt(), before.content)),
        }
    }

    /// The dialogue `whole` as if it had ended with this answer.
    pub fn ending(&self, whole: &Case) -> Case {
        let question = self.question_in(whole).into_owned();
        Case {
            task: whole.task,
            id: whole.id.clone(),
            description: whole.description.clone(),
            context: whole.context[..self.position - 1].into(),
            turns: vec![Turn::new(question, None)],
            ..Case::default()
        }
    }
}
