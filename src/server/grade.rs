//! `POST /v1/grade`, for one dialogue or a batch.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, try_join_all};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::grader::{Key, Outcome};
use super::submission::{Names, check_judges, check_rubric};
use super::{ApiError, App, body};
use crate::domain::notice::Refusal;
use crate::run::single::{Graded, Grader};

const LARGEST_BATCH: usize = 100;
const ANSWER_WITHIN: Duration = Duration::from_secs(600);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GradeRequest {
    /// In OpenAI's form. The last assistant message is graded.
    #[schema(value_type = Vec<Object>, min_items = 2, example = json!([{"role": "user", "content": "高血压饮食要注意什么？"}, {"role": "assistant", "content": "低盐饮食。"}]))]
    messages: Vec<Value>,
    /// A model of the server's config or `lexical`; several make a jury.
    #[schema(example = "lexical")]
    judge: Names,
    #[schema(example = "低盐低脂饮食，限制饮酒。")]
    reference: Option<String>,
    /// A rubric's name. The default is `cmb-clin`.
    #[schema(example = "cmb-clin")]
    rubric: Option<String>,
    /// For the rubric `criteria`: objects with `criterion` and `points`.
    #[serde(alias = "rubrics")]
    #[schema(value_type = Option<Vec<Object>>)]
    criteria: Option<Vec<Value>>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchRequest {
    #[schema(value_type = Vec<GradeRequest>, min_items = 1, max_items = 100)]
    items: Vec<Value>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Grade {
    /// `scored`, or why there is no score, such as `judge_failed` or `call_failed`.
    status: String,
    /// By dimension; null unless the status is `scored`.
    #[schema(value_type = Option<std::collections::HashMap<String, f64>>)]
    scores: Option<Value>,
    overall: Option<f64>,
    /// The judge's.
    reason: Option<String>,
    /// Whether every reply that it rests on had been paid for before.
    #[serde(default)]
    cached: bool,
    error: Option<String>,
    /// Scores can be compared only where this is equal.
    protocol: String,
    /// The findings on criteria or key points, the harms, and a jury's members, as in `items.jsonl`.
    #[serde(skip_serializing_if = "Option::is_none")]
    checks: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    harms: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    judges: Option<Value>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a body that is joined from finished JSON")]
pub struct Grades {
    /// In the order of the request's items.
    results: Vec<Grade>,
}

/// Grade the last answer of a dialogue
#[utoipa::path(post, path = "/v1/grade", operation_id = "grade", request_body = GradeRequest, responses((status = 200, description = "A score, or why there is none", body = Grade)))]
pub async fn one(State(app): State<App>, request: Body) -> Result<impl IntoResponse, ApiError> {
    let bytes = body::bytes(request, body::LARGEST_JSON).await?;
    let key = blake3::hash(&bytes);
    let json = match app.grader.recall(&key) {
        Some(json) => json,
        None => graded(&app, vec![(key, grading(&app, key, body::json(&bytes)?)?)]).await?.remove(0),
    };
    Ok(([(header::CONTENT_TYPE, "application/json")], json))
}

/// Grade up to 100 dialogues. If one is malformed, none is graded
#[utoipa::path(post, path = "/v1/grade/batch", operation_id = "grade_batch", request_body = BatchRequest, responses((status = 200, description = "A result for each", body = Grades)))]
pub async fn batch(State(app): State<App>, request: Body) -> Result<impl IntoResponse, ApiError> {
    let BatchRequest { items } = body::typed(body::json(&body::bytes(request, body::LARGEST_BATCH).await?)?)?;
    let most = LARGEST_BATCH.min(app.grader.most_pending);
    if !(1..=most).contains(&items.len()) {
        return Err(ApiError::field("items", format!("a batch has from 1 to {most} items")));
    }
    let work = items.into_iter().enumerate().map(|(at, item)| {
        let key = blake3::hash(item.to_string().as_bytes());
        Ok((key, grading(&app, key, item).map_err(|refusal| refusal.within(&format!("items[{at}]")))?))
    });
    let results = graded(&app, work.collect::<Result<_, ApiError>>()?).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], [b"{\"results\":[", &*results.join(&b','), b"]}"].concat()))
}

async fn graded(app: &App, work: Vec<(Key, BoxFuture<'static, Outcome>)>) -> Result<Vec<Bytes>, ApiError> {
    let late = || {
        ApiError::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the judge has not answered in ten minutes; grading goes on, so send the same request again",
        )
    };
    tokio::time::timeout(ANSWER_WITHIN, try_join_all(app.grader.start(work)?)).await.map_err(|_| late())?
}

/// Checks the request at once, and returns the work that it asks for.
fn grading(app: &App, key: Key, request: Value) -> Result<BoxFuture<'static, Outcome>, ApiError> {
    let GradeRequest { messages, judge, reference, rubric, criteria } = body::typed(request)?;
    let panel = (judge.into_list(), rubric);
    let grader = app.grader.ready.get_or_insert_with(&panel, || {
        let (judges, rubric) = panel.clone();
        check_judges(app, "judge", &judges).and_then(|()| check_rubric(app, rubric.as_deref()))?;
        Grader::new(&app.pool, judges, rubric, super::logged())
            .map(Arc::new)
            .map_err(|error| ApiError::field("judge", error))
    })?;
    crate::input::criteria::from_json(Some(&Value::from(criteria.clone()))).map_err(|error| ApiError::field("criteria", error))?;
    let plan =
        grader.plan(messages, reference, criteria).map_err(|error| {
            ApiError::field("messages", error)
        })?;
    let app = app.clone();
    Ok(async move {
        let Graded { line, is_cached } = grader.grade(&app.pool, plan, &app.draining).await?.ok_or_else(|| {
            ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the server is shutting down; send the request again")
        })?;
        let mut grade = Grade { cached: is_cached, ..serde_json::from_value(line).map_err(Refusal::from_defect)? };
        app.metrics.grades.get_or_create(&[("status", grade.status.clone())]).inc();
        let json = Bytes::from(json!(grade).to_string());
        if grade.scores.is_some() && app.pool.is_caching() {
            grade.cached = true;
            app.grader.remember(key, json!(grade).to_string().into());
        }
        Ok(json)
    }
    .boxed())
}
