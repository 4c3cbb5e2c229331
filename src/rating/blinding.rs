//! Turns a run's items into what raters may see of them.

use super::masking::{self, Author, Mask, MaskedNames};
use super::study::BlindedAnswer;
use crate::analysis::score::{CheckedAnswer, Item, Scored};
use crate::domain::case::Case;
use crate::domain::chat::{Message, Role};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::History;
use crate::grading::consultation::{Line, Speaker};

/// Each of `items` is a reference into the run's own items.
pub fn blind(run: &Scored, items: &[&Item], blind_names: &[String]) -> Vec<BlindedAnswer> {
    let answers: Vec<CheckedAnswer> = items.iter().map(|item| item.own_answer()).collect();
    blind_checked(run, &answers, blind_names)
}

/// An earlier answer of a log is shown as if the dialogue had ended with it.
pub fn blind_checked(run: &Scored, answers: &[CheckedAnswer], blind_names: &[String]) -> Vec<BlindedAnswer> {
    let mask = masking::mask_for(run, blind_names);
    answers.iter().map(|&answer| blind_one(run, answer, &mask)).collect()
}

fn blind_one(run: &Scored, checked: CheckedAnswer, mask: &Mask) -> BlindedAnswer {
    let item = checked.item;
    let shortened = checked.as_earlier().map(|earlier| earlier.ending(item.job.case));
    let case = shortened.as_ref().unwrap_or(item.job.case);
    let passages = if shortened.is_some() { &[] } else { item.retrieved() };
    let turn = &case.turns[item.index];
    let mut history = earlier_messages(run, item, case);
    let answer = checked.text();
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
        None => turn.question.clone(),
    };
    let lines = item.consultation.iter().flat_map(|consultation| &consultation.transcript.lines);
    BlindedAnswer {
        speakers: lines.map(|line| line.speaker).collect(),
        description: hide(&case.description_for_people(), Author::Person),
        history,
        question: hide(&question, Author::Person),
        reference: turn.reference_with_checklist().map(|reference| hide(&reference, Author::Assistant)),
        answer: hide(answer, Author::Assistant),
        passages: passages.iter().map(|passage| hide(passage, Author::Person)).collect(),
        points,
        masked,
    }
}

fn earlier_messages(run: &Scored, item: &Item, case: &Case) -> Vec<Message> {
    if let Some(consultation) = &item.consultation {
        let role_in = |line: &Line| if line.speaker == Speaker::Doctor { Role::Assistant } else { Role::User };
        return consultation.transcript.lines.iter().map(|line| Message::new(role_in(line), &line.text)).collect();
    }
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
