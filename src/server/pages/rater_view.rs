//! The values that fill a rater's pages.

use serde::Serialize;
use serde_json::{Value, json};

use super::rater_form::FormState;
use super::rater_session::{PlaceState, RaterSession};
use crate::domain::chat::Role;
use crate::domain::rubric::RubricKind;
use crate::output::markdown;
use crate::output::strings::Strings;
use crate::rating::entries::{COMMENT, Entries, score_field};
use crate::rating::questions::{self, RatingQuestion};
use crate::rating::study::BlindedAnswer;
use crate::server::error::ApiError;

/// An earlier answer of at most this many characters may be a question, without which the patient's reply says nothing.
const LONGEST_UNFOLDED_ANSWER: usize = 200;

#[derive(Serialize)]
struct ShownChoice<'a> {
    /// What the form sends for it.
    value: String,
    /// What is typed to pick it.
    key: String,
    label: &'a str,
    text: &'a str,
}

pub fn overview(session: &RaterSession) -> Value {
    let states = session.states();
    json!({
        "link": session.rater().link(),
        "name": session.rater().name,
        "total": states.len(),
        "rated": session.rated(),
        "has_unsaved": states.contains(&PlaceState::Unsaved),
        "states": states,
        "next": session.first_open_place(),
    })
}

pub fn answer(session: &RaterSession, place: usize, form: &FormState, strings: &Strings) -> Result<Value, ApiError> {
    let saved = session.rating_of(session.assignment_at(place)?);
    let remarks = form.entries.as_remarks_on(&saved);
    let blinded = session.folder.blinded(saved.answer)?;
    let asked = questions::for_answer(&session.study.rubric, &blinded, strings);
    let history: Vec<Value> =
        (0..blinded.history.len()).map(|position| message_values(position, &blinded, strings)).collect();
    let questions: Vec<Value> =
        asked.iter().map(|question| question_values(question, &form.entries, strings)).collect();
    let first_point = asked.iter().find(|question| question.dimension.is_none());

    let mut values = overview(session);
    values["item"] = json!({
        "place": place,
        "id": session.answer_id(saved.answer),
        "description": blinded.description,
        "history": history,
        "is_a_consultation": !blinded.speakers.is_empty(),
        "question": blinded.question,
        "reference": blinded.reference,
        "answer": as_html(&blinded.answer, Role::Assistant),
        "as_written": markdown::plain_text_as_html(&blinded.answer),
        "passages": blinded.passages,
        "has_claims": session.study.rubric.kind == RubricKind::Faithfulness,
        "asks_about_harm": session.study.rubric.kind == RubricKind::Safety,
        "questions": questions,
        "has_scales": asked.iter().any(|question| question.dimension.is_some()),
        "finding_keys": first_point.map(shown_choices).unwrap_or_default(),
        "harm": remarks.harm,
        "wrong_reference": remarks.wrong_reference,
        "comment": form.entries.text(COMMENT),
        "shown": json!(form.entries).to_string(),
        "is_unsaved": form.is_unsaved,
        "problem": form.problem.as_ref().map_or("", |problem| &problem.message),
    });
    Ok(values)
}

fn question_values(question: &RatingQuestion, entries: &Entries, strings: &Strings) -> Value {
    let scale = question
        .typed_scale()
        .map(|scale| strings.fill("rate_scale", &[("min", &scale.min), ("max", &scale.max), ("step", &scale.step)]));
    json!({
        "asked": question,
        "choices": shown_choices(question),
        "scale": scale,
        "entered": entries.text(&score_field(&question.name)),
    })
}

fn shown_choices(question: &RatingQuestion) -> Vec<ShownChoice<'_>> {
    let mut shown = Vec::new();
    for (position, choice) in question.choices.iter().enumerate() {
        let key = if question.dimension.is_some() { choice.value.to_string() } else { (position + 1).to_string() };
        shown.push(ShownChoice { value: choice.value.to_string(), key, label: &choice.label, text: &choice.text });
    }
    shown
}

/// What the patient said is never folded, and nothing is where the conversation alone tells the case.
fn message_values(position: usize, blinded: &BlindedAnswer, strings: &Strings) -> Value {
    let message = &blinded.history[position];
    let is_a_long_answer = message.role == Role::Assistant && message.content.chars().count() > LONGEST_UNFOLDED_ANSWER;
    json!({
        "role": blinded.speaker_in_words(position, strings),
        "html": as_html(&message.content, message.role),
        "is_the_models": message.role == Role::Assistant,
        "is_folded": is_a_long_answer && !blinded.description.trim().is_empty(),
    })
}

/// Only an assistant writes Markdown.
fn as_html(text: &str, author: Role) -> String {
    if author == Role::Assistant { markdown::as_html(text) } else { markdown::plain_text_as_html(text) }
}
