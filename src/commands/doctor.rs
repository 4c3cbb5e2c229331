//! Checks each model of the config with one small call.

use std::sync::Arc;

use futures_util::future::join_all;
use serde::Serialize;

use crate::client::call::Call;
use crate::client::endpoint_state::EndpointState;
use crate::client::retry;
use crate::client::route::Route;
use crate::client::stop::Stop;
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::chat::{Message, Role};
use crate::domain::notice::{Notice, Result, anyhow, bail, ensure};
use crate::domain::record::Outcome;
use crate::settings::config::{Config, Endpoint};

const MOST_TOKENS: u32 = 16;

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

/// Each replica is asked by itself. With no `names`, one model of each endpoint is.
pub async fn check(config: &Config, names: &[String]) -> Result<Vec<Checkup>> {
    let mut endpoints = indexmap::IndexSet::new();
    let first_of_each = config
        .model_names()
        .filter(|name| config.endpoint_of(name).is_ok_and(|(endpoint, _)| endpoints.insert(endpoint)));
    let names: Vec<&str> =
        if names.is_empty() { first_of_each.collect() } else { names.iter().map(String::as_str).collect() };
    let mut checks = Vec::new();
    for name in names {
        let (endpoint, settings) = config.endpoint_of(name)?;
        checks.extend(settings.replicas().map(|replica| one(config, endpoint, replica.impatient(), name)));
    }
    ensure!(!checks.is_empty(), "there is no model to check; `clinjudge init` writes a config");
    Ok(join_all(checks).await)
}

async fn one(config: &Config, endpoint: &str, settings: Endpoint, name: &str) -> Checkup {
    let address = settings.identity().unwrap_or_default();
    let ask = async {
        let mut model = config.model(name)?;
        let limit = if model.sampling.max_completion_tokens.is_some() {
            &mut model.sampling.max_completion_tokens
        } else {
            &mut model.sampling.max_tokens
        };
        // A model without a limit gets none, since some refuse one or the other name for it.
        *limit = limit.map(|most| most.min(MOST_TOKENS));
        model.endpoint.clone_from(&address);
        let (route, stop) = (
            Route::new(name, &model, Arc::new(EndpointState::new(endpoint, &settings, None)?), config.streams(name)?),
            Stop::default(),
        );
        let call = Call::new(
            CallId::new(CallKind::Answer { candidate: name.to_owned() }, "", "", 0),
            &model,
            &[Message::new(Role::User, "Reply with the word OK.")],
            None,
            0,
            false,
        );
        let sent =
            tokio::time::timeout(2 * settings.timeout(), retry::send(&route, &call, None, &stop, Default::default()))
                .await;
        match sent
            .map_err(|_| anyhow!("it refuses with 429, or is too slow; check its quota"))?
            .map(|sent| (sent.outcome, sent.latency))
        {
            Some((Outcome::Reply(reply), latency)) => Ok((
                latency,
                reply.usage.is_none().then(|| Notice::from("it reports no usage, so tokens and cost will be estimates")),
            )),
            Some((Outcome::Failure(failure), _)) => {
                bail!(stop.reason().map_or(failure.message, |reason| reason.notice()))
            }
            None => bail!(stop.reason().map(|reason| reason.notice()).unwrap_or_else(|| "".into())),
        }
    };
    let (seconds, message) = match ask.await {
        Ok((latency, remark)) => (Some(latency.as_secs_f64()), remark),
        Err(error) => (None, Some(Notice::from(error))),
    };
    Checkup { endpoint: endpoint.to_owned(), model: name.to_owned(), address, ok: seconds.is_some(), seconds, message }
}
