//! Checks each model of the config with one small call.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use indexmap::IndexMap;
use serde::Serialize;

use crate::client::call::Call;
use crate::client::endpoint_state::EndpointState;
use crate::client::provider::{Provider, RequestProblem, listed_models};
use crate::client::retry::{self, Conduct, blames_the_model_name};
use crate::client::route::Route;
use crate::client::sent::FailureCause;
use crate::client::stop::Stop;
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::chat::{Message, Reply, Role};
use crate::domain::model::{Model, Sampling};
use crate::domain::notice::{Common, Listed, Notice, Refusal, Result, bail, ensure, kinds};
use crate::domain::record::{Outcome, Reason};
use crate::settings::config::Config;
use crate::settings::endpoint::Endpoint;

const PROMPT: &str = "Reply with the word OK.";
const MOST_TOKENS: u32 = 16;
const MOST_NAMES_SHOWN: usize = 20;

#[derive(Serialize)]
pub struct Checkup {
    pub endpoint: String,
    pub model: String,
    pub address: String,
    pub ok: bool,
    pub seconds: Option<f64>,
    /// What is wrong and how to mend it, or what to bear in mind.
    pub message: Option<Notice>,
}

struct CheckupReply {
    latency: Duration,
    /// What to bear in mind, although the model works.
    remark: Option<Notice>,
}

/// Each replica is asked by itself. With no `names`, one model of each endpoint is.
pub async fn check(config: &Config, names: &[String]) -> Result<Vec<Checkup>> {
    let models = if names.is_empty() {
        first_model_of_each_endpoint(config)
    } else {
        names.iter().map(String::as_str).collect()
    };
    let mut checkups = Vec::new();
    for model in models {
        let (endpoint, settings) = config.endpoint_of(model)?;
        for replica in settings.replicas() {
            checkups.push(check_replica(config, model, endpoint, replica.impatient()));
        }
    }
    ensure!(!checkups.is_empty(), DoctorFinding::NoModelToCheck);
    Ok(join_all(checkups).await)
}

fn first_model_of_each_endpoint(config: &Config) -> Vec<&str> {
    let mut by_endpoint = IndexMap::new();
    for model in config.model_names() {
        if let Ok((endpoint, _)) = config.endpoint_of(model) {
            by_endpoint.entry(endpoint).or_insert(model);
        }
    }
    by_endpoint.into_values().collect()
}

async fn check_replica(config: &Config, model: &str, endpoint: &str, replica: Endpoint) -> Checkup {
    let mut checkup = Checkup {
        endpoint: endpoint.to_owned(),
        model: model.to_owned(),
        address: replica.identity().unwrap_or_default(),
        ok: false,
        seconds: None,
        message: None,
    };
    match ask(config, &checkup, &replica).await {
        Ok(reply) => {
            checkup.ok = true;
            checkup.seconds = Some(reply.latency.as_secs_f64());
            checkup.message = reply.remark;
        }
        Err(refusal) => checkup.message = Some(refusal.into()),
    }
    checkup
}

async fn ask(config: &Config, checkup: &Checkup, replica: &Endpoint) -> Result<CheckupReply> {
    let name = &checkup.model;
    let mut model = config.model(name)?;
    shorten_replies(&mut model.sampling);
    model.endpoint.clone_from(&checkup.address);
    let endpoint = EndpointState::new(&checkup.endpoint, replica, None)?;
    let route = Route::new(name, &model, Arc::new(endpoint), config.streams(name)?);
    let call = small_call(name, &model);
    let stop = Stop::default();

    // The replica's own timeout does not cover the waits after a 429.
    let sending = retry::send(&route, &call, None, &stop, Conduct::default());
    let Ok(sent) = tokio::time::timeout(2 * replica.timeout(), sending).await else {
        bail!(DoctorFinding::ThrottledOrSlow)
    };
    if let Some(reason) = stop.reason() {
        if blames_the_model_name(&reason) {
            return Err(with_listed_names(reason.notice(), &model, replica).await);
        }
        bail!(reason.notice());
    }
    // Only a stop leaves a call without an outcome.
    let Some(sent) = sent else { bail!(Common::Defect) };
    match sent.outcome {
        Outcome::Reply(reply) => Ok(CheckupReply { latency: sent.latency, remark: remark_on(&reply, &route) }),
        // A reasoning model has spent the check's few tokens on thinking, so it is there and at work.
        Outcome::Failure(failure) if failure.reason == Reason::Truncated => {
            Ok(CheckupReply { latency: sent.latency, remark: None })
        }
        Outcome::Failure(failure) if sent.cause == FailureCause::Refused => {
            Err(with_listed_names(failure.message, &model, replica).await)
        }
        Outcome::Failure(failure) => bail!(failure.message),
    }
}

fn remark_on(reply: &Reply, route: &Route) -> Option<Notice> {
    if let Some(problem) = route.endpoint.replicas.providers().iter().find_map(Provider::unfound_passages) {
        return Some(DoctorFinding::FoundNoPassages { problem: problem.clone() }.into());
    }
    if reply.usage.is_none() { Some(DoctorFinding::ReportsNoUsage.into()) } else { None }
}

/// Adds the names that the server lists, if the model's is not among them.
async fn with_listed_names(problem: Notice, model: &Model, replica: &Endpoint) -> Refusal {
    let names = listed_models(replica).await.unwrap_or_default();
    if names.is_empty() || names.contains(&model.sampling.model) {
        return Refusal::new(problem);
    }
    Refusal::new(DoctorFinding::ListsOtherModels { problem, names: Listed::first(MOST_NAMES_SHOWN, names) })
}

/// A model without a limit gets none, since some refuse one or the other name for it.
fn shorten_replies(sampling: &mut Sampling) {
    if let Some(limit) = &mut sampling.max_completion_tokens {
        *limit = MOST_TOKENS.min(*limit);
    } else if let Some(limit) = &mut sampling.max_tokens {
        *limit = MOST_TOKENS.min(*limit);
    }
}

fn small_call(name: &str, model: &Model) -> Call {
    let id = CallId::new(CallKind::Answer { candidate: name.into() }, "", "", 0);
    let seed = 0;
    let with_probabilities = false;
    Call::new(id, model, &[Message::new(Role::User, PROMPT)], None, seed, with_probabilities)
}

kinds! {
    enum DoctorFinding {
        NoModelToCheck => {
            en: "there is no model to check; `clinjudge init` writes a config",
            zh: "没有可检查的模型；可用 `clinjudge init` 生成配置文件",
        }
        ThrottledOrSlow => {
            en: "it refuses with 429, or is too slow; check its quota",
            zh: "它以 429 拒绝请求，或响应太慢；请检查它的配额",
        }
        ListsOtherModels { problem: Notice, names: Listed } => {
            en: "{problem} (the server lists {names})",
            zh: "{problem}（服务器列出的模型有 {names}）",
        }
        FoundNoPassages { problem: RequestProblem } => {
            en: "{problem}. The application may just have retrieved nothing for the check's question",
            zh: "{problem}。也可能只是应用没有为测试问题检索到内容",
        }
        ReportsNoUsage => {
            en: "it reports no usage, so tokens and cost will be estimates",
            zh: "它不报告用量，因此 token 数和费用将是估算值",
        }
    }
}
