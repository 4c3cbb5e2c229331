//! Walks every text of a case and of its supplied answers, in the order of the conversation.
//!
//! Each struct is taken apart in full here, so that a new field does not compile until it is masked or left alone on
//! purpose.

use serde_json::Value;

use crate::domain::case::{Case, ConsultationCase, RecordedFinding, Transcript, Turn};
use crate::domain::chat::Message;
use crate::domain::criteria::Criterion;
use crate::domain::key::{Key, Options};
use crate::domain::privacy::TextPart;

/// It may change the text.
pub type VisitText<'a> = &'a mut dyn FnMut(TextPart, &mut String);

/// `own` are the positions of the case's transcripts.
pub fn visit_texts(case: &mut Case, transcripts: &mut [Transcript], own: &[usize], visit: VisitText) {
    // `case_ids` sees to the id, and `labels` to the tags and slices, which all cases share.
    let Case {
        title,
        description,
        context,
        turns,
        key,
        consultation,
        task: _,
        id: _,
        is_whole: _,
        tags: _,
        example_tags: _,
        slice_values: _,
        is_must_pass: _,
    } = case;
    visit(TextPart::Title, title);
    visit(TextPart::Cases, description);
    for Message { content, role: _ } in context {
        visit(TextPart::Cases, content);
    }
    for (index, turn) in turns.iter_mut().enumerate() {
        visit_turn(turn, visit);
        for &position in own {
            visit_answer(&mut transcripts[position], index, visit);
        }
    }
    if let Some(key) = key {
        visit_key(key, visit);
    }
    if let Some(consultation) = consultation {
        visit_consultation(consultation, visit);
    }
}

fn visit_consultation(consultation: &mut ConsultationCase, visit: VisitText) {
    let ConsultationCase { findings, other_names, facts } = consultation;
    for RecordedFinding { name, text } in findings {
        visit(TextPart::Cases, name);
        visit(TextPart::Cases, text);
    }
    for text in other_names.iter_mut().chain(facts) {
        visit(TextPart::References, text);
    }
}

fn visit_turn(turn: &mut Turn, visit: VisitText) {
    let Turn { question, reference, criteria, key_points, checklist } = turn;
    visit(TextPart::Cases, question);
    if let Some(reference) = reference {
        visit(TextPart::References, reference);
    }
    for Criterion { criterion, points: _, tags: _ } in criteria.iter_mut().chain(key_points) {
        visit(TextPart::References, criterion);
    }
    if let Some(checklist) = checklist {
        visit_boxed(TextPart::References, checklist, visit);
    }
}

fn visit_answer(transcript: &mut Transcript, index: usize, visit: VisitText) {
    let Transcript { answers, passages, case: _, candidate: _, is_prediction: _, repeat: _ } = transcript;
    if let Some(Some(answer)) = answers.get_mut(index) {
        visit(TextPart::Answers, answer);
    }
    for passage in passages.get_mut(index).into_iter().flatten() {
        visit(TextPart::Passages, passage);
    }
}

fn visit_key(key: &mut Key, visit: VisitText) {
    let Key { gold, flaw, options, choices, row, multiple: _, shots: _, position_in_file: _ } = key;
    let mut visited = Options::default();
    for (letter, text) in options.iter() {
        let mut text = text.to_owned();
        visit(TextPart::Cases, &mut text);
        visited.push(letter, &text);
    }
    *options = visited;
    for choice in choices {
        visit(TextPart::Cases, choice);
    }
    if let Some(gold) = gold {
        visit(TextPart::References, gold);
    }
    if let Some(flaw) = flaw {
        visit_boxed(TextPart::References, flaw, visit);
    }
    if let Some(row) = row {
        visit_json(row, visit);
    }
}

fn visit_boxed(part: TextPart, boxed: &mut Box<str>, visit: VisitText) {
    let mut text = std::mem::take(boxed).into_string();
    visit(part, &mut text);
    *boxed = text.into();
}

fn visit_json(value: &mut Value, visit: VisitText) {
    match value {
        Value::String(text) => visit(TextPart::Cases, text),
        Value::Number(number) => {
            let mut text = number.to_string();
            visit(TextPart::Cases, &mut text);
            if text != number.to_string() {
                *value = text.into();
            }
        }
        Value::Array(entries) => entries.iter_mut().for_each(|entry| visit_json(entry, visit)),
        Value::Object(members) => members.values_mut().for_each(|member| visit_json(member, visit)),
        Value::Null | Value::Bool(_) => {}
    }
}
