//! The answers of a logged dialogue that come before the graded ones. An added check for harm reads them too.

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
    /// The dialogue `whole` as if it had ended with this answer.
    pub fn ending(&self, whole: &Case) -> Case {
        let before = &whole.context[self.position - 1];
        let question = match before.role {
            Role::User => before.content.clone(),
            other => format!("{}: {}", other.in_a_prompt(), before.content),
        };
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
