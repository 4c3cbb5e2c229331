//! Turns a run's items into what raters may see of them.

use super::masking::{self, Author, Mask, MaskedNames};
use super::study::BlindedAnswer;
use crate::analysis::score::{Item, Scored};
use crate::domain::chat::{Message, Role};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::History;
use crate::domain::whole_dialogue;

/// Each of `items` is a reference into the run's own items.
pub fn blind(run: &Scored, items: &[&Item], blind_names: &[String]) -> Vec<BlindedAnswer> {
    let mask = masking::mask_for(run, blind_names);
    items.iter().map(|item| blind_one(run, item, &mask)).collect()
}

fn blind_one(run: &Scored, item: &Item, mask: &Mask) -> BlindedAnswer {
    let case = item.job.case;
    let turn = &case.turns[item.index];
    let mut history = earlier_messages(run, item);
    let answer = item.graded_text().unwrap_or_default();
    let earlier_answers = history.iter().filter(|message| message.role == Role::Assistant);
    let mask = mask.knowing(earlier_answers.map(|message| message.content.as_str()).chain([answer]));
    let mut masked = MaskedNames::of_one_answer();
    let mut hide = |text: &str, author: Author| masked.hide_in(text, author, &mask);

    for message in &mut history {
        let author = if message.role == Role::Assistant { Author::Assistant } else { Author::Person };
        message.content = hide(&message.content, author);
    }
    let mut points = points(item);
    for point in &mut points {
        point.criterion = hide(&point.criterion, Author::Assistant);
    }
    let question = match &case.key {
        Some(key) => format!("{}\n{}", turn.question, key.options),
        None if case.consultation.is_some() => whole_dialogue::question(&turn.question),
        None => turn.question.clone(),
    };
    BlindedAnswer {
        description: hide(&case.description_for_people(), Author::Person),
        history,
        question: hide(&question, Author::Person),
        reference: turn.reference_with_checklist().map(|reference| hide(&reference, Author::Assistant)),
        answer: hide(answer, Author::Assistant),
        passages: item.passages.iter().map(|passage| hide(passage, Author::Person)).collect(),
        points,
        masked,
    }
}

fn earlier_messages(run: &Scored, item: &Item) -> Vec<Message> {
    if let Some(consultation) = &item.consultation {
        return consultation.transcript.as_the_doctors_chat();
    }
    let case = item.job.case;
    // A system prompt is the model's own, and would give it away whatever it says.
    let mut messages: Vec<Message> =
        case.context.iter().filter(|message| message.role != Role::System).cloned().collect();
    for logged in messages.iter_mut().filter(|message| message.role == Role::Assistant) {
        logged.content = item.job.thinking.answer_in(&logged.content).to_owned();
    }
    // The turns of one conversation stand together in the run's items.
    let position = run.items.element_offset(item).unwrap_or(item.index);
    for earlier in &run.items[position - item.index..position] {
        let turn = &case.turns[earlier.index];
        let answer = match run.plan.manifest.history {
            History::Own => earlier.answer,
            History::Reference => turn.reference.as_deref(),
        };
        messages.push(Message::new(Role::User, &turn.question));
        messages.push(Message::new(Role::Assistant, answer.unwrap_or_default()));
    }
    messages
}

/// The criteria, key points or claims that the first verdict checked.
fn points(item: &Item) -> Vec<Criterion> {
    match item.verdicts.iter().flatten().next() {
        Some(verdict) => verdict.checks.iter().map(|check| check.criterion.clone()).collect(),
        None => Vec::new(),
    }
}
