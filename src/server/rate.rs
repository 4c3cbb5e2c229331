//! The rater's pages. They are made from a study's blinded answers and that rater's own ratings, and nothing else.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::render::Reader;
use super::{ApiError, App, blocking, body};
use crate::domain::chat::{Message, Role};
use crate::domain::rubric::RubricKind;
use crate::output::markdown;
use crate::rating::form;
use crate::rating::ratings::{LONGEST_COMMENT, Latest, Rating};
use crate::rating::study::Study;
use crate::rating::study_folder::StudyFolder;
use crate::store::clock::now;

/// An unknown link makes the server look for studies that the command line has made, but no more often than this.
const SEARCHES_APART: Duration = Duration::from_secs(1);

/// By the hash of the link's secret, so that the time of a look-up tells nothing about it.
#[derive(Default)]
pub struct Links {
    known: Mutex<FxHashMap<blake3::Hash, (StudyFolder, usize)>>,
    searched: tokio::sync::Mutex<Option<Instant>>,
}

/// A rater at work.
struct Desk {
    folder: StudyFolder,
    study: Study,
    rater: usize,
    ratings: Latest,
}

fn dead_link() -> ApiError {
    ApiError::new(StatusCode::UNAUTHORIZED, "this link is unknown or has been revoked")
}

impl Links {
    fn known(&self) -> MutexGuard<'_, FxHashMap<blake3::Hash, (StudyFolder, usize)>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, folder: &StudyFolder, study: &Study) {
        self.known().extend(
            study.raters.iter().enumerate().map(|(at, it)| (blake3::hash(it.token.as_bytes()), (folder.clone(), at))),
        );
    }

    fn get(&self, token: &str) -> Option<(StudyFolder, usize)> {
        self.known().get(&blake3::hash(token.as_bytes())).cloned()
    }

    /// Whether the path is a rating page under some rater's link. Whether that is revoked, the page finds out.
    pub async fn opens(&self, app: &App, path: &str) -> bool {
        let Some(rest) = path.strip_prefix("/rate/") else { return false };
        let (token, place) = rest.split_once('/').unwrap_or((rest, "1"));
        if place.is_empty() || !place.bytes().all(|byte| byte.is_ascii_digit()) {
            return false;
        }
        if self.get(token).is_none() {
            let (asked, mut searched) = (Instant::now(), self.searched.lock().await);
            if searched.is_none_or(|at| at < asked) {
                tokio::time::sleep(searched.map_or(Duration::ZERO, |at| SEARCHES_APART.saturating_sub(at.elapsed())))
                    .await;
                *searched = Some(Instant::now());
                _ = blocking(app, search).await;
            }
        }
        self.get(token).is_some()
    }
}

fn search(app: &App) -> Result<(), ApiError> {
    let folders =
        app.runs.ids().into_iter().filter_map(|id| app.runs.folder(&id).ok()).flat_map(|run| StudyFolder::all(&run));
    folders.for_each(|folder| folder.study().iter().for_each(|study| app.links.add(&folder, study)));
    Ok(())
}

/// An error's own words can name a run's folder, which can name a model.
async fn at_desk(
    app: &App,
    token: String,
    work: impl FnOnce(&App, Desk) -> Result<Response, ApiError> + Send + 'static,
) -> Result<Response, ApiError> {
    let outcome = blocking(app, move |app| {
        let (folder, rater) = app.links.get(&token).ok_or_else(dead_link)?;
        let study = folder.study()?;
        study.raters.get(rater).filter(|it| !it.is_revoked && it.token == token).ok_or_else(dead_link)?;
        work(app, Desk { ratings: folder.ratings(&study)?, folder, study, rater })
    });
    outcome.await.map_err(|refusal| match refusal.status.is_server_error() {
        true => ApiError::new(
            refusal.status,
            "the study cannot be read or written, and this rating is not saved; tell the organiser",
        ),
        false => refusal,
    })
}

impl Desk {
    fn order(&self) -> &[usize] {
        &self.study.raters[self.rater].order
    }

    fn link(&self) -> String {
        format!("/rate/{}", self.study.raters[self.rater].token)
    }

    /// `place` counts from 1 in the rater's own order.
    fn answer(&self, place: usize) -> Result<usize, ApiError> {
        self.order().get(place.wrapping_sub(1)).copied().ok_or_else(|| ApiError::not_found("answer"))
    }

    fn rating(&self, place: usize) -> Option<&Rating> {
        self.ratings.get(&(self.rater, *self.order().get(place.wrapping_sub(1))?))
    }

    /// The first place after `place`, going round, that the rater has neither rated nor skipped.
    fn next_open(&self, place: usize) -> Option<usize> {
        (place + 1..=self.order().len()).chain(1..place).find(|&place| self.state(place) == "open")
    }

    /// A rating that came half filled from a workbook is still open.
    fn state(&self, place: usize) -> &'static str {
        let needed =
            if self.study.rubric.kind == RubricKind::Dimensions { self.study.rubric.dimensions.len() } else { 1 };
        match self.rating(place).map(|it| it.scores.len()) {
            Some(0) => "skipped",
            Some(given) if given >= needed => "rated",
            _ => "open",
        }
    }

    fn values(&self) -> Value {
        let states: Vec<&str> = (1..=self.order().len()).map(|place| self.state(place)).collect();
        let rated = states.iter().filter(|state| **state == "rated").count();
        json!({"link": self.link(), "name": self.study.raters[self.rater].name, "total": states.len(), "rated": rated, "states": states, "next": self.next_open(0)})
    }
}

pub async fn overview(State(app): State<App>, Path(token): Path<String>, reader: Reader) -> Result<Response, ApiError> {
    at_desk(&app, token, move |app, desk| {
        app.pages.show(&reader.preferring(desk.study.language), "desk", desk.values())
    })
    .await
}

pub async fn show(
    State(app): State<App>,
    Path((token, place)): Path<(String, usize)>,
    reader: Reader,
) -> Result<Response, ApiError> {
    at_desk(&app, token, move |app, desk| {
        page(app, &desk, place, desk.rating(place), None, &reader.preferring(desk.study.language))
    })
    .await
}

fn page(
    app: &App,
    desk: &Desk,
    place: usize,
    rating: Option<&Rating>,
    problem: Option<String>,
    reader: &Reader,
) -> Result<Response, ApiError> {
    let (blinded, t) = (desk.folder.blinded(desk.answer(place)?)?, app.pages.strings(reader));
    let rating = rating.cloned().unwrap_or_default();
    let message = |it: &Message| json!({"role": t.term("x_role", it.role.as_str()), "html": markdown::html(&it.content, it.role == Role::Assistant)});
    let question = |it: &form::Question| json!({"asked": it, "given": rating.scores.get(&it.name)});
    let mut values = desk.values();
    values["item"] = json!({
        "place": place,
        "problem": problem,
        "description": blinded.description,
        "history": blinded.history.iter().map(message).collect::<Vec<_>>(),
        "question": blinded.question,
        "reference": blinded.reference,
        "answer": markdown::html(&blinded.answer, true),
        "questions": form::questions(&desk.study.rubric, &blinded, t).iter().map(question).collect::<Vec<_>>(),
        "harm": rating.harm,
        "wrong_reference": rating.wrong_reference,
        "comment": rating.comment,
        "longest_comment": LONGEST_COMMENT,
    });
    app.pages.show(reader, "rate", values)
}

/// The redirection is the acknowledgement, and comes only once the rating is on disk.
pub async fn save(
    State(app): State<App>,
    Path((token, place)): Path<(String, usize)>,
    reader: Reader,
    request: Body,
) -> Result<Response, ApiError> {
    let fields = body::form(request).await?;
    at_desk(&app, token, move |app, desk| {
        let (answer, reader) = (desk.answer(place)?, reader.preferring(desk.study.language));
        let (t, is_skipped) = (app.pages.strings(&reader), fields.contains_key("skip"));
        let questions = form::questions(&desk.study.rubric, &desk.folder.blinded(answer)?, t);
        let given = |it: &form::Question| Some((it.name.clone(), it.read(fields.get(&format!("score:{}", it.name))?)?));
        let rating = Rating {
            rater: desk.rater,
            answer,
            at: now(),
            // Skipping an answer that has been rated moves on, and takes nothing back.
            scores: if is_skipped {
                desk.rating(place).map(|it| it.scores.clone()).unwrap_or_default()
            } else {
                questions.iter().filter_map(given).collect()
            },
            harm: fields.contains_key("harm"),
            wrong_reference: fields.contains_key("wrong_reference"),
            comment: fields.get("comment").map(|it| it.trim().replace("\r\n", "\n")).unwrap_or_default(),
        };
        let lacking = questions
            .iter()
            .find(|it| !is_skipped && !rating.scores.contains_key(&it.name))
            .map(|it| t.fill("still_to_rate", &[("name", &it.title)]));
        if let Some(problem) =
            lacking.or((rating.comment.chars().count() > LONGEST_COMMENT).then(|| t.get("comment_too_long").to_owned()))
        {
            // Not an error's status, which would be shown in place of what the rater has typed.
            return Ok(
                (StatusCode::OK, page(app, &desk, place, Some(&rating), Some(problem), &reader)?).into_response()
            );
        }
        desk.folder.add(&[rating])?;
        app.metrics.ratings.inc();
        Ok(Redirect::to(&desk.next_open(place).map_or_else(|| desk.link(), |next| format!("{}/{next}", desk.link())))
            .into_response())
    })
    .await
}
