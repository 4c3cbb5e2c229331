//! The rater's pages. They are made from a study's blinded answers and that rater's own ratings, and nothing else.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};

use super::rater_form::{Action, FormState, Problem, SentForm};
use super::rater_session::RaterSession;
use super::rater_view;
use crate::domain::notice::{FrontEnd, kinds};
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::state::{App, in_lane};
use crate::server::{body, headers, log};

pub async fn overview(
    State(app): State<App>,
    Path(token): Path<String>,
    audience: Audience,
) -> Result<Response, ApiError> {
    in_session(&app, token, audience, |app, session, audience| {
        app.pages.render(audience, "desk", rater_view::overview(session))
    })
    .await
}

pub async fn show(
    State(app): State<App>,
    Path((token, place)): Path<(String, usize)>,
    audience: Audience,
) -> Result<Response, ApiError> {
    in_session(&app, token, audience, move |app, session, audience| {
        let saved = session.rating_of(session.assignment_at(place)?);
        let entries = session.drafts.laid_over(&saved);
        let form = FormState { entries, is_unsaved: session.drafts.differ_from(&saved), problem: None, next: None };
        answer_page(app, session, audience, place, &form)
    })
    .await
}

/// The way to the next page is the acknowledgement, and comes only once the rating is on disk.
pub async fn save(
    State(app): State<App>,
    Path((token, place)): Path<(String, usize)>,
    audience: Audience,
    request_headers: HeaderMap,
    request: Body,
) -> Result<Response, ApiError> {
    let fields = body::form(request).await?;
    let accepted = headers::text(&request_headers, header::ACCEPT).unwrap_or_default();
    let is_a_browser_without_script = accepted.starts_with("text/html");
    in_session(&app, token, audience, move |app, session, audience| {
        let strings = app.pages.strings(audience);
        let sent = SentForm::read(&fields, session, place, strings)?;
        let form = match sent.carry_out() {
            Ok(form) => form,
            // An error's page would be shown in place of what the rater has entered.
            Err(refusal) if is_a_browser_without_script => {
                tracing::error!(cause = log::cause(&refusal), "a rating could not be stored");
                sent.unchanged(Some(Problem { message: strings.owned("rate_failed"), field: None }))
            }
            Err(refusal) => return Err(refusal.into()),
        };
        if form.next.is_some() && matches!(sent.action, Action::Save | Action::Skip) {
            app.metrics.count_rating();
        }
        if audience.json_wording().front_end == FrontEnd::Page {
            return Ok(Json(form).into_response());
        }
        match &form.next {
            Some(next_page) => Ok(Redirect::to(next_page).into_response()),
            None => answer_page(app, session, audience, place, &form),
        }
    })
    .await
}

async fn in_session(
    app: &App,
    token: String,
    audience: Audience,
    work: impl FnOnce(&App, &RaterSession, &Audience) -> Result<Response, ApiError> + Send + 'static,
) -> Result<Response, ApiError> {
    let outcome = in_lane(app, &app.lanes.raters, move |app| {
        let session = RaterSession::open(app, &token)?;
        let language = session.study.language;
        let outcome = work(app, &session, &audience.with_study_language(language));
        outcome.map_err(|error| ApiError { study_language: Some(language), ..error })
    });
    match outcome.await {
        // An error's own words can name a run's folder, which can name a model.
        Err(error) if error.status.is_server_error() && error.retry_after().is_none() => {
            tracing::error!(cause = log::cause(&error.message), "a study could not be read or written");
            Err(ApiError { message: RaterPageRefusal::StudyFails.into(), field: None, ..error })
        }
        outcome => outcome,
    }
}

fn answer_page(
    app: &App,
    session: &RaterSession,
    audience: &Audience,
    place: usize,
    form: &FormState,
) -> Result<Response, ApiError> {
    app.pages.render(audience, "rate", rater_view::answer(session, place, form, app.pages.strings(audience))?)
}

kinds! {
    enum RaterPageRefusal {
        StudyFails => {
            en: "the study cannot be read or written, and this rating is not saved; tell the organiser",
            zh: "无法读写此评分任务，这条评分没有保存；请告知组织者",
        }
    }
}
