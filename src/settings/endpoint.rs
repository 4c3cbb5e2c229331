//! An `[endpoints.NAME]` table of the config: where a server is, and how hard it may be driven.

use std::iter;
use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use super::public_address;
use crate::domain::application::Api;
use crate::domain::notice::{Context, Result, bail, ensure, kinds};
use crate::text::digest;
use crate::text::secrets::names_a_secret;

pub(super) const DIFY_ROUTE: &str = "/chat-messages";
const CHAT_ROUTE: &str = "/chat/completions";

const MOST_CONCURRENCY: u32 = 100_000;
const MOST_ATTEMPTS: u32 = 100;
/// The least number of seconds or megabytes that counts as above 0.
const LEAST_AMOUNT: f64 = 0.001;
const MOST_SECONDS: f64 = 86_400.0;
const MOST_REPLY_MB: f64 = 1024.0;
const MOST_BATCH_LINES: u32 = 1_000_000;
const MOST_BATCH_MB: f64 = 1000.0;
const BYTES_PER_MB: f64 = 1024.0 * 1024.0;
const LONGEST_VARIABLE_NAME: usize = 64;
const IMPATIENT_TIMEOUT_S: f64 = 30.0;
const TIMEOUTS_PER_DEFAULT_DEADLINE: f64 = 3.0;
const LEAST_DEFAULT_DEADLINE_S: f64 = 600.0;
const DEFAULT_OUTAGE_WAIT_S: f64 = 600.0;

const SERVICES_BY_DOMAIN: [(&str, Service); 11] = [
    ("openai.com", Service::Openai),
    ("azure.com", Service::Azure),
    ("azure.cn", Service::Azure),
    ("aliyuncs.com", Service::Dashscope),
    ("openrouter.ai", Service::Openrouter),
    ("bigmodel.cn", Service::Zhipu),
    ("deepseek.com", Service::Deepseek),
    ("moonshot.cn", Service::Moonshot),
    ("moonshot.ai", Service::Moonshot),
    ("siliconflow.cn", Service::Siliconflow),
    ("siliconflow.com", Service::Siliconflow),
];

/// The services whose errors, keys or batches need their own handling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    Openai,
    Azure,
    Dashscope,
    Openrouter,
    Zhipu,
    Deepseek,
    Moonshot,
    Siliconflow,
    Generic,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Endpoint {
    pub api: Api,
    base_url: String,
    /// Further servers with the same models and key. The limits hold for all together.
    replicas: Vec<String>,
    provider: Option<Service>,
    pub api_key_env: Option<String>,
    /// The header that carries the key as it is, in place of `Authorization: Bearer`.
    pub api_key_header: Option<String>,
    pub headers: IndexMap<String, String>,
    /// Whether it is outside the hospital, so that unmasked identifiers must not go there.
    pub outside: Option<bool>,
    pub proxy: Option<String>,
    pub ca_file: Option<PathBuf>,
    pub stream: bool,
    pub rpm: Option<u32>,
    pub tpm: Option<u32>,
    charges_max_tokens: Option<bool>,
    pub concurrency: u32,
    timeout_s: f64,
    deadline_s: Option<f64>,
    pub max_attempts: u32,
    outage_wait_s: Option<f64>,
    max_reply_mb: f64,
    /// `false` has its models called live under `--batch`.
    pub batch: Option<bool>,
    batch_poll_s: f64,
    batch_search_s: f64,
    /// These three stand in place of the provider's documented terms.
    pub(super) batch_max_lines: Option<u32>,
    pub(super) batch_max_mb: Option<f64>,
    pub(super) batch_rate: Option<f64>,
    /// This and the pointers after it describe an application.
    pub(super) body: Option<Map<String, Value>>,
    pub(super) answer: Option<String>,
    pub(super) session: Option<String>,
    pub(super) passages: Option<String>,
    pub(super) usage: Option<String>,
}

impl Default for Endpoint {
    fn default() -> Self {
        Self {
            api: Api::default(),
            base_url: String::new(),
            replicas: Vec::new(),
            provider: None,
            api_key_env: None,
            api_key_header: None,
            headers: IndexMap::new(),
            outside: None,
            proxy: None,
            ca_file: None,
            stream: false,
            rpm: None,
            tpm: None,
            charges_max_tokens: None,
            concurrency: 8,
            timeout_s: 300.0,
            deadline_s: None,
            max_attempts: 5,
            outage_wait_s: None,
            max_reply_mb: 16.0,
            batch: None,
            batch_poll_s: 60.0,
            batch_search_s: 30.0,
            batch_max_lines: None,
            batch_max_mb: None,
            batch_rate: None,
            body: None,
            answer: None,
            session: None,
            passages: None,
            usage: None,
        }
    }
}

impl Endpoint {
    /// The base URL with its query, less the API's own route if that was pasted with it.
    pub fn url(&self) -> Result<Url> {
        let mut url = parse_address(&self.base_url)?;
        let route = match self.api {
            Api::Openai => CHAT_ROUTE,
            Api::Dify => DIFY_ROUTE,
            Api::Http => return Ok(url),
        };
        let path = url.path().trim_end_matches('/').trim_end_matches(route).to_owned();
        url.set_path(&path);
        Ok(url)
    }

    /// The address as it is stored and hashed. A query or a header can choose the model, and can hold a key, so
    /// those that may choose appear as a hash.
    pub fn identity(&self) -> Result<String> {
        let mut url = self.url()?;
        let mut choosing: Vec<(String, String)> = url.query_pairs().into_owned().collect();
        let is_an_application = self.api != Api::Openai;
        for (name, value) in &self.headers {
            let name = name.to_lowercase();
            if is_an_application || name.contains("model") || name.contains("deploy") {
                choosing.push((name, value.clone()));
            }
        }
        // A platform's applications share one address, and the key chooses among them.
        if is_an_application && let Some(variable) = &self.api_key_env {
            choosing.push(("variable".to_owned(), variable.clone()));
        }
        choosing.retain(|(name, _)| !names_a_secret(name));
        choosing.sort();
        url.set_query(None);
        let address = url.as_str().trim_end_matches('/');
        if choosing.is_empty() {
            return Ok(address.to_owned());
        }
        Ok(format!("{address}#{}", digest::short(digest::of_json(&choosing))))
    }

    /// The endpoint once for each of its servers.
    pub fn replicas(&self) -> impl Iterator<Item = Self> {
        let others = self.replicas.iter().filter(|address| **address != self.base_url);
        let addresses = iter::once(&self.base_url).chain(others);
        addresses.map(|address| Self { base_url: address.clone(), replicas: Vec::new(), ..self.clone() })
    }

    /// The endpoint as it suits a check that somebody is waiting for.
    pub fn impatient(self) -> Self {
        Self { max_attempts: 1, timeout_s: self.timeout_s.min(IMPATIENT_TIMEOUT_S), ..self }
    }

    pub fn has_a_public_address(&self) -> bool {
        self.replicas().any(|replica| replica.url().is_ok_and(|url| public_address::is_public(&url)))
    }

    pub fn service(&self) -> Service {
        self.provider.or_else(|| self.service_of_host()).unwrap_or(Service::Generic)
    }

    fn service_of_host(&self) -> Option<Service> {
        let url = self.url().ok()?;
        let host = url.host_str()?;
        let is_under = |domain: &str| host == domain || host.ends_with(&format!(".{domain}"));
        let (_, service) = SERVICES_BY_DOMAIN.into_iter().find(|(domain, _)| is_under(domain))?;
        Some(service)
    }

    /// Whether the token limit counts `max_tokens` in place of the tokens really written.
    pub fn charges_max_tokens(&self) -> bool {
        let usually_does = matches!(self.service(), Service::Openai | Service::Azure | Service::Moonshot);
        self.charges_max_tokens.unwrap_or(usually_does)
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout_s)
    }

    /// The most time that one call may spend in attempts and in the waits between them.
    pub fn deadline(&self) -> Duration {
        let default = (TIMEOUTS_PER_DEFAULT_DEADLINE * self.timeout_s).max(LEAST_DEFAULT_DEADLINE_S);
        Duration::from_secs_f64(self.deadline_s.unwrap_or(default))
    }

    /// How long a server that is down is waited for.
    pub fn outage_wait(&self) -> Duration {
        Duration::from_secs_f64(self.outage_wait_s.unwrap_or(DEFAULT_OUTAGE_WAIT_S))
    }

    /// Unless a wait is set, a Batch API that is down gets as long as one that fails in any other way.
    pub fn batch_outage_wait(&self) -> Duration {
        self.outage_wait_s.map_or_else(|| self.deadline(), Duration::from_secs_f64)
    }

    pub fn batch_poll(&self) -> Duration {
        Duration::from_secs_f64(self.batch_poll_s)
    }

    /// The least time for which a batch is looked for, if the reply to its creation is lost.
    pub fn batch_search(&self) -> Duration {
        Duration::from_secs_f64(self.batch_search_s)
    }

    pub fn largest_reply(&self) -> usize {
        (self.max_reply_mb * BYTES_PER_MB) as usize
    }

    /// A table that lists only `replicas` has the first as its `base_url`.
    pub(super) fn fill_in_base_url(&mut self) {
        if self.base_url.is_empty() && !self.replicas.is_empty() {
            self.base_url = self.replicas.remove(0);
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.url()?;
        for address in &self.replicas {
            parse_address(address).context(EndpointEntryRefusal::InReplicas)?;
        }
        for (key, limit) in [("rpm", self.rpm), ("tpm", self.tpm)] {
            ensure!(limit != Some(0), EndpointEntryRefusal::LimitOfZero { key });
        }
        check_count("concurrency", self.concurrency, MOST_CONCURRENCY)?;
        check_count("max_attempts", self.max_attempts, MOST_ATTEMPTS)?;
        check_amount("timeout_s", self.timeout_s, MOST_SECONDS)?;
        if let Some(seconds) = self.deadline_s {
            check_amount("deadline_s", seconds, MOST_SECONDS)?;
        }
        if let Some(seconds) = self.outage_wait_s {
            let refusal = EndpointEntryRefusal::OutageWaitOutOfRange { most: MOST_SECONDS };
            ensure!((0.0..=MOST_SECONDS).contains(&seconds), refusal);
        }
        check_amount("max_reply_mb", self.max_reply_mb, MOST_REPLY_MB)?;
        ensure!(self.api_key_env.as_deref().is_none_or(is_a_variable_name), EndpointEntryRefusal::NotAVariableName);
        self.check_batch_keys()
    }

    fn check_batch_keys(&self) -> Result<()> {
        check_amount("batch_poll_s", self.batch_poll_s, MOST_SECONDS)?;
        check_amount("batch_search_s", self.batch_search_s, MOST_SECONDS)?;
        if let Some(lines) = self.batch_max_lines {
            check_count("batch_max_lines", lines, MOST_BATCH_LINES)?;
        }
        if let Some(megabytes) = self.batch_max_mb {
            check_amount("batch_max_mb", megabytes, MOST_BATCH_MB)?;
        }
        if let Some(rate) = self.batch_rate {
            check_amount("batch_rate", rate, 1.0)?;
        }
        Ok(())
    }
}

fn parse_address(address: &str) -> Result<Url> {
    let mut url = match Url::parse(address.trim()) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && url.has_host() => url,
        _ => bail!(EndpointEntryRefusal::NotAFullAddress),
    };
    let has_login = !url.username().is_empty() || url.password().is_some();
    ensure!(!has_login, EndpointEntryRefusal::PasswordInAddress);
    url.set_fragment(None);
    Ok(url)
}

fn check_count(key: &'static str, count: u32, most: u32) -> Result<()> {
    ensure!((1..=most).contains(&count), EndpointEntryRefusal::CountOutOfRange { key, most });
    Ok(())
}

fn check_amount(key: &'static str, amount: f64, most: f64) -> Result<()> {
    ensure!((LEAST_AMOUNT..=most).contains(&amount), EndpointEntryRefusal::AmountOutOfRange { key, most });
    Ok(())
}

fn is_a_variable_name(name: &str) -> bool {
    let is_one_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_one_word && (1..=LONGEST_VARIABLE_NAME).contains(&name.len())
}

kinds! {
    enum EndpointEntryRefusal {
        NotAFullAddress => {
            en: "base_url must be a full address such as \"http://127.0.0.1:8000/v1\"",
            zh: "base_url 必须是完整的地址，例如 \"http://127.0.0.1:8000/v1\"",
        }
        PasswordInAddress => {
            en: "base_url must not hold a password; use api_key_env or headers",
            zh: "base_url 中不能含有密码；请使用 api_key_env 或 headers",
        }
        InReplicas => {
            en: "in `replicas`",
            zh: "在 `replicas` 中",
        }
        LimitOfZero { key: &'static str } => {
            en: "{key} must be at least 1; leave it out for no limit",
            zh: "{key} 至少为 1；不需要限制时请不要填写",
        }
        CountOutOfRange { key: &'static str, most: u32 } => {
            en: "{key} must be from 1 to {most}",
            zh: "{key} 必须在 1 到 {most} 之间",
        }
        AmountOutOfRange { key: &'static str, most: f64 } => {
            en: "{key} must be above 0 and at most {most}",
            zh: "{key} 必须大于 0，且不超过 {most}",
        }
        OutageWaitOutOfRange { most: f64 } => {
            en: "outage_wait_s must be from 0 to {most}",
            zh: "outage_wait_s 必须在 0 到 {most} 之间",
        }
        /// The value is not repeated, because it is probably the key itself.
        NotAVariableName => {
            en: "api_key_env must be the name of an environment variable, such as \"LAB_KEY\", not the key",
            zh: "api_key_env 必须是环境变量的名称（例如 \"LAB_KEY\"），而不是密钥本身",
        }
    }
}
