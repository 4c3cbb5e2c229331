//! `POST /v1/grade`, for one dialogue or a batch.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderName, StatusCode, header};
use axum::response::IntoResponse;
use futures_util::FutureExt;
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::domain::notice::{Refusal, Setting, Words, kinds};
use crate::input::{InputFile, Origin};
use crate::run::single::{self, Graded, Grader, Screened};
use crate::run::{JudgeChoices, PrivacyChoices};
use crate::server::allowance::Share;
use crate::server::body;
use crate::server::error::ApiError;
use crate::server::state::{App, GradeJson, GradingWork, JudgesAndRubric, RequestHash, in_lane, log_warnings};
use crate::server::submission::known_names;
use crate::server::submission::stored::Names;

/// Checking a longer body would hold up the thread that answers it.
const LONGEST_CHECKED_AT_ONCE: usize = 64 << 10;
pub const MOST_ITEMS: usize = 100;
const PROFILE_FIELD: &str = "judge_profile";
pub const ANSWER_WITHIN: Duration = Duration::from_secs(600);
const JSON_CONTENT: [(HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/json")];

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GradeRequest {
    /// In OpenAI's form. The last assistant message is graded.
    #[schema(value_type = Vec<Object>, min_items = 2, example = json!([
        {"role": "user", "content": "高血压饮食要注意什么？"},
        {"role": "assistant", "content": "低盐饮食。"},
    ]))]
    messages: Vec<Value>,
    /// A model of the server's config or `lexical`; several make a jury.
    #[schema(example = "lexical")]
    judge: Option<Names>,
    /// The text of the `judge.toml` that `clinjudge tune` wrote, in place of `judge` and `rubric`.
    judge_profile: Option<String>,
    /// The model of the server's config that wrote the answers. Its `thinking` markers are then taken out too.
    model: Option<String>,
    #[schema(example = "低盐低脂饮食，限制饮酒。")]
    reference: Option<String>,
    /// A rubric's name. The default is `cmb-clin`.
    #[schema(example = "cmb-clin")]
    rubric: Option<String>,
    /// For the rubric `criteria`: objects with `criterion` and `points`.
    #[serde(alias = "rubrics")]
    #[schema(value_type = Option<Vec<Object>>)]
    criteria: Option<Vec<Value>>,
    /// For the rubric `faithfulness`: what was retrieved for the last answer, as texts or as objects with a `content`.
    #[serde(alias = "contexts", alias = "retrieved_contexts")]
    passages: Option<Vec<Value>>,
    /// Masks names, numbers, addresses and birth dates before anything is sent or cached.
    mask_identifiers: Option<bool>,
    /// Names and numbers that are masked wherever they stand. Giving any turns masking on.
    identifiers: Option<Vec<String>>,
    /// Sends unmasked identifiers even to a judge with `outside = true`.
    send_identifiers: Option<bool>,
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
    #[schema(value_type = Option<HashMap<String, f64>>)]
    scores: Option<Value>,
    overall: Option<f64>,
    /// For training: the score's place on its scale, from 0 at the bad end to 1 at the good. On criteria it can be
    /// negative. An empty answer gets the worst; any other without a score gets null.
    reward: Option<f64>,
    /// The score on the raters' scale, where `judge_profile` has a calibration.
    #[serde(skip_serializing_if = "Option::is_none")]
    calibrated: Option<f64>,
    /// The judge's.
    reason: Option<String>,
    /// Whether every reply that it rests on had been paid for before.
    #[serde(default)]
    cached: bool,
    error: Option<String>,
    /// What to bear in mind about how the answer was read, such as a control token that is left in it.
    #[serde(default)]
    warnings: Vec<String>,
    /// Scores can be compared only where this is equal.
    protocol: String,
    /// The findings on criteria, key points or claims, the harms, and a jury's members, as in `items.jsonl`.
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
#[utoipa::path(
    post, path = "/v1/grade", tag = "grade", operation_id = "grade",
    request_body = GradeRequest,
    responses((status = 200, description = "A score, or why there is none", body = Grade)),
)]
pub async fn one(State(app): State<App>, request: Body) -> Result<impl IntoResponse, ApiError> {
    let mut share = app.dialogue_bytes.new_share();
    let bytes = body::bytes(request, body::LARGEST_JSON, Some(&mut share)).await?;
    let hash = blake3::hash(&bytes);
    if let Some(json) = app.grading.recall(&hash) {
        return Ok((JSON_CONTENT, json));
    }
    let work = checked(&app, bytes, move |app, request| check_request(app, hash, request)).await?;
    let mut grades = start_and_wait(&app, vec![work], share).await?;
    Ok((JSON_CONTENT, grades.remove(0)))
}

/// Grade up to 100 dialogues. If one is malformed, none is graded
#[utoipa::path(
    post, path = "/v1/grade/batch", tag = "grade", operation_id = "grade_batch",
    request_body = BatchRequest,
    responses((status = 200, description = "A result for each", body = Grades)),
)]
pub async fn batch(State(app): State<App>, request: Body) -> Result<impl IntoResponse, ApiError> {
    let mut share = app.dialogue_bytes.new_share();
    let bytes = body::bytes(request, body::LARGEST_BATCH, Some(&mut share)).await?;
    let batch = checked(&app, bytes, check_batch).await?;
    let results = start_and_wait(&app, batch, share).await?.join(&b',');
    Ok((JSON_CONTENT, [b"{\"results\":[", results.as_slice(), b"]}"].concat()))
}

/// Parses the body, and gives it to `check`.
async fn checked<T: Send + 'static>(
    app: &App,
    bytes: Vec<u8>,
    check: impl FnOnce(&App, Value) -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    let is_short = bytes.len() <= LONGEST_CHECKED_AT_ONCE;
    let work = move |app: &App| check(app, body::parse_json(&bytes)?);
    if is_short { work(app) } else { in_lane(app, &app.lanes.dialogues, work).await }
}

fn check_batch(app: &App, request: Value) -> Result<Vec<GradingWork>, ApiError> {
    let BatchRequest { items } = body::fields(request)?;
    let most = MOST_ITEMS.min(app.grading.most_pending);
    if !(1..=most).contains(&items.len()) {
        return Err(ApiError::bad_field("items", GradeRouteRefusal::BatchSize { most }));
    }
    let mut batch = Vec::with_capacity(items.len());
    for (position, item) in items.into_iter().enumerate() {
        let hash = blake3::hash(item.to_string().as_bytes());
        batch.push(check_request(app, hash, item).map_err(|error| error.in_entry(&format!("items[{position}]")))?);
    }
    Ok(batch)
}

async fn start_and_wait(app: &App, batch: Vec<GradingWork>, share: Share) -> Result<Vec<GradeJson>, ApiError> {
    // The work holds the share, since it goes on if the client hangs up.
    let share = Arc::new(share);
    let holding_the_share = |work: GradingWork| {
        let share = share.clone();
        GradingWork { request: work.request, grade: work.grade.inspect(move |_| drop(share)).boxed() }
    };
    let pending = app.grading.start(batch.into_iter().map(holding_the_share).collect(), &app.background.handle)?;
    match tokio::time::timeout(ANSWER_WITHIN, try_join_all(pending)).await {
        Ok(grades) => grades,
        Err(_) => Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, GradeRouteRefusal::JudgeIsLate)),
    }
}

/// Checks the request at once, and returns the work that it asks for.
fn check_request(app: &App, hash: RequestHash, request: Value) -> Result<GradingWork, ApiError> {
    let GradeRequest {
        messages,
        judge,
        judge_profile,
        model,
        reference,
        rubric,
        criteria,
        passages,
        mask_identifiers,
        identifiers,
        send_identifiers,
    } = body::fields(request)?;
    let passages = single::passage_texts(passages).map_err(|refusal| ApiError::bad_field("passages", refusal))?;
    if judge.is_none() && judge_profile.is_none() {
        return Err(ApiError::bad_field("judge", GradeRouteRefusal::NoJudge));
    }
    let wanted =
        JudgesAndRubric { judges: judge.map(Names::into_list).unwrap_or_default(), rubric, profile: judge_profile };
    let grader = app.grading.graders.get_or_insert_with(&wanted, || new_grader(app, wanted.clone()))?;
    let plan = grader.plan(messages, reference, criteria, passages);
    let mut plan = plan.map_err(|refusal| ApiError::bad_setting(refusal, Setting::Messages))?;
    if let Some(model) = model {
        let config = &app.pool.config;
        if !config.knows(&model) {
            known_names::check("model", &model, config.model_names())?;
        }
        single::attribute_to(&mut plan, model, config);
    }
    let choices = PrivacyChoices {
        mask: mask_identifiers.unwrap_or_default(),
        send_identifiers: send_identifiers.unwrap_or_default(),
        ..PrivacyChoices::default()
    };
    let screened = single::screen(plan, &choices, &identifiers.unwrap_or_default(), &app.pool.config);
    let screened = screened.map_err(|refusal| ApiError::bad_setting(refusal, Setting::MaskIdentifiers))?;
    Ok(GradingWork { request: hash, grade: grade(app.clone(), grader, screened, hash).boxed() })
}

fn new_grader(app: &App, wanted: JudgesAndRubric) -> Result<Arc<Grader>, ApiError> {
    // This route's field is in the singular, unlike a run's.
    let field = "judge";
    if wanted.profile.is_some() && !wanted.judges.is_empty() {
        return Err(ApiError::bad_field(field, GradeRouteRefusal::JudgeBesideAProfile));
    }
    known_names::check_judges(app, field, &wanted.judges)?;
    known_names::check_rubric(app, wanted.rubric.as_deref())?;
    let mut judging = JudgeChoices { judges: wanted.judges, rubric: wanted.rubric, ..JudgeChoices::default() };
    let blamed = if wanted.profile.is_some() { PROFILE_FIELD } else { field };
    judging.profile_file = wanted.profile.map(|text| Origin::in_memory(InputFile::from_bytes(PROFILE_FIELD, text)));
    let grader = Grader::new(&app.pool, judging, log_warnings());
    grader.map(Arc::new).map_err(|refusal| ApiError::bad_field(blamed, refusal))
}

async fn grade(app: App, grader: Arc<Grader>, screened: Screened, hash: RequestHash) -> Result<GradeJson, ApiError> {
    let Some(Graded { line, reward, is_cached, warnings }) = grader.grade(&app.pool, screened, &app.draining).await?
    else {
        return Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, GradeRouteRefusal::ShuttingDown));
    };
    let mut grade: Grade = serde_json::from_value(line).map_err(Refusal::from_defect)?;
    grade.reward = reward;
    grade.cached = is_cached;
    grade.warnings = warnings.iter().map(Words::english).collect();
    app.metrics.count_grade(&grade.status);
    let json = GradeJson::from(json!(grade).to_string());
    if grade.scores.is_some() && app.pool.is_caching() {
        // Whoever asks again pays nothing.
        grade.cached = true;
        app.grading.remember(hash, json!(grade).to_string().into());
    }
    Ok(json)
}

kinds! {
    enum GradeRouteRefusal {
        BatchSize { most: usize } => {
            en: "a batch has from 1 to {most} items",
            zh: "每批必须有 1 到 {most} 个条目",
        }
        NoJudge => {
            en: "missing field `judge`, or `judge_profile`",
            zh: "缺少字段 `judge` 或 `judge_profile`",
        }
        JudgeBesideAProfile => {
            en: "`judge_profile` settles the judges; leave out `judge`",
            zh: "`judge_profile` 已确定了评审；请去掉 `judge`",
        }
        JudgeIsLate => {
            en: "the judge has not answered in ten minutes; grading goes on, so send the same request again",
            zh: "评审模型十分钟内没有回复；评分仍在继续，请再次发送同一请求",
        }
        ShuttingDown => {
            en: "the server is shutting down; send the request again",
            zh: "服务器正在关闭；请重新发送请求",
        }
    }
}
