//! The rater's pages. They are made from a study's blinded answers and that rater's own ratings, and nothing else.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Redirect, Response};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::rater_session::{PlaceState, RaterSession};
use crate::domain::chat::{Message, Role};
use crate::domain::notice::kinds;
use crate::output::markdown;
use crate::output::strings::Strings;
use crate::rating::questions::{self, RatingQuestion};
use crate::rating::ratings::{LONGEST_COMMENT, Rating};
use crate::server::audience::Audience;
use crate::server::body;
use crate::server::error::ApiError;
use crate::server::state::{App, blocking};
use crate::store::clock::now;

/// What the form on an answer's page holds.
struct RatingForm {
    place: usize,
    rating: Rating,
    /// Why the rating was not saved, from the pages' strings.
    problem: Option<String>,
}

pub async fn overview(
    State(app): State<App>,
    Path(token): Path<String>,
    audience: Audience,
) -> Result<Response, ApiError> {
    in_session(&app, token, audience, |app, session, audience| {
        app.pages.render(audience, "desk", progress_values(session))
    })
    .await
}

pub async fn show(
    State(app): State<App>,
    Path((token, place)): Path<(String, usize)>,
    audience: Audience,
) -> Result<Response, ApiError> {
    in_session(&app, token, audience, move |app, session, audience| {
        let rating = session.rating_of(session.assignment_at(place)?);
        answer_page(app, session, audience, &RatingForm { place, rating, problem: None })
    })
    .await
}

/// The redirection is the acknowledgement, and comes only once the rating is on disk.
pub async fn save(
    State(app): State<App>,
    Path((token, place)): Path<(String, usize)>,
    audience: Audience,
    request: Body,
) -> Result<Response, ApiError> {
    let fields = body::form(request).await?;
    in_session(&app, token, audience, move |app, session, audience| {
        let form = read_form(&fields, session, place, app.pages.strings(audience))?;
        if form.problem.is_some() {
            // The status is 200, because an error's page would be shown in place of what the rater has typed.
            return answer_page(app, session, audience, &form);
        }
        session.folder.add(&[form.rating])?;
        app.metrics.count_rating();
        let link = session.rater().link();
        let next_page = match session.open_place_after(place) {
            Some(next_place) => format!("{link}/{next_place}"),
            None => link,
        };
        Ok(Redirect::to(&next_page).into_response())
    })
    .await
}

async fn in_session(
    app: &App,
    token: String,
    audience: Audience,
    work: impl FnOnce(&App, &RaterSession, &Audience) -> Result<Response, ApiError> + Send + 'static,
) -> Result<Response, ApiError> {
    let outcome = blocking(app, move |app| {
        let session = RaterSession::open(app, &token)?;
        let language = session.study.language;
        let outcome = work(app, &session, &audience.with_study_language(language));
        outcome.map_err(|error| ApiError { study_language: Some(language), ..error })
    });
    match outcome.await {
        // An error's own words can name a run's folder, which can name a model.
        Err(error) if error.status.is_server_error() => {
            Err(ApiError { message: RaterPageRefusal::StudyFails.into(), field: None, ..error })
        }
        outcome => outcome,
    }
}

fn read_form(
    fields: &IndexMap<String, String>,
    session: &RaterSession,
    place: usize,
    strings: &Strings,
) -> Result<RatingForm, ApiError> {
    let mut rating = session.rating_of(session.assignment_at(place)?);
    let asked = questions::for_answer(&session.study.rubric, &session.folder.blinded(rating.answer)?, strings);
    rating.at = now();
    rating.harm = fields.contains_key("harm");
    rating.wrong_reference = fields.contains_key("wrong_reference");
    rating.comment = fields.get("comment").map(|comment| comment.trim().replace("\r\n", "\n")).unwrap_or_default();

    let mut unrated = None;
    // Skipping an answer that has been rated moves on, and takes nothing back.
    if !fields.contains_key("skip") {
        rating.scores = read_scores(fields, &asked);
        unrated = asked.iter().find(|question| !rating.scores.contains_key(&question.name));
    }
    let problem = if let Some(question) = unrated {
        Some(strings.fill("still_to_rate", &[("name", &question.title)]))
    } else if rating.has_too_long_a_comment() {
        Some(strings.get("comment_too_long").to_owned())
    } else {
        None
    };
    Ok(RatingForm { place, rating, problem })
}

/// Leaves out a score that is missing or not allowed.
fn read_scores(fields: &IndexMap<String, String>, asked: &[RatingQuestion]) -> IndexMap<String, f64> {
    let mut scores = IndexMap::new();
    for question in asked {
        if let Some(text) = fields.get(&format!("score:{}", question.name))
            && let Some(score) = question.read(text)
        {
            scores.insert(question.name.clone(), score);
        }
    }
    scores
}

fn answer_page(
    app: &App,
    session: &RaterSession,
    audience: &Audience,
    form: &RatingForm,
) -> Result<Response, ApiError> {
    let strings = app.pages.strings(audience);
    let rating = &form.rating;
    let blinded = session.folder.blinded(rating.answer)?;
    let history: Vec<Value> = blinded.history.iter().map(|message| message_values(message, strings)).collect();
    let questions: Vec<Value> = questions::for_answer(&session.study.rubric, &blinded, strings)
        .iter()
        .map(|question| json!({"asked": question, "given": rating.scores.get(&question.name)}))
        .collect();

    let mut values = progress_values(session);
    values["item"] = json!({
        "place": form.place,
        "problem": form.problem,
        "description": blinded.description,
        "history": history,
        "question": blinded.question,
        "reference": blinded.reference,
        "answer": as_html(&blinded.answer, Role::Assistant),
        "as_written": markdown::plain_text_as_html(&blinded.answer),
        "questions": questions,
        "harm": rating.harm,
        "wrong_reference": rating.wrong_reference,
        "comment": rating.comment,
        "longest_comment": LONGEST_COMMENT,
    });
    app.pages.render(audience, "rate", values)
}

fn message_values(message: &Message, strings: &Strings) -> Value {
    json!({"role": strings.term("x_role", message.role.as_str()), "html": as_html(&message.content, message.role)})
}

/// Only an assistant writes Markdown.
fn as_html(text: &str, author: Role) -> String {
    if author == Role::Assistant { markdown::as_html(text) } else { markdown::plain_text_as_html(text) }
}

fn progress_values(session: &RaterSession) -> Value {
    let states = session.states();
    json!({
        "link": session.rater().link(),
        "name": session.rater().name,
        "total": states.len(),
        "rated": states.iter().filter(|&&state| state == PlaceState::Rated).count(),
        "states": states,
        "next": session.first_open_place(),
    })
}

kinds! {
    enum RaterPageRefusal {
        StudyFails => {
            en: "the study cannot be read or written, and this rating is not saved; tell the organiser",
            zh: "无法读写此评分任务，这条评分没有保存；请告知组织者",
        }
    }
}
