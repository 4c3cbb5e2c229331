//! `clinjudge.toml`: endpoints and models, checked before anything is spent.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use crate::domain::manifest::LEXICAL;
use crate::domain::model::{Model, Price, ReplyFormat, Sampling};
use crate::domain::notice::{Context, Result, anyhow, bail, ensure};
use crate::domain::rubric::first_format;
use crate::input::{InputFile, parse_toml};
use crate::text::digest;
use crate::text::names::suggest;
use crate::text::secrets::names_a_secret;

pub const DEFAULT_PATH: &str = "clinjudge.toml";
const FORMAT: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default = "first_format")]
    format: u32,
    /// A label for prices, such as CNY. Nothing is converted.
    pub currency: Option<String>,
    #[serde(default)]
    pub endpoints: IndexMap<String, Endpoint>,
    #[serde(default)]
    models: IndexMap<String, ModelEntry>,
    /// `None` when there is no config file.
    #[serde(skip)]
    path: Option<PathBuf>,
}

/// The services whose errors or keys need their own handling.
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
    Generic,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Endpoint {
    base_url: String,
    /// Further servers with the same models and key. The limits hold for all together.
    replicas: Vec<String>,
    provider: Option<Service>,
    pub api_key_env: Option<String>,
    /// The header that carries the key as it is, in place of `Authorization: Bearer`.
    pub api_key_header: Option<String>,
    pub headers: IndexMap<String, String>,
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
    max_reply_mb: f64,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelEntry {
    endpoint: String,
    model: Option<String>,
    #[serde(alias = "system_prompt")]
    system: Option<String>,
    temperature: Option<f64>,
    top_p: Option<f64>,
    max_tokens: Option<u32>,
    max_completion_tokens: Option<u32>,
    #[serde(default)]
    send_seed: bool,
    response_format: Option<ReplyFormat>,
    #[serde(default, alias = "extra_body")]
    extra: Map<String, Value>,
    stream: Option<bool>,
    price_input: Option<f64>,
    price_output: Option<f64>,
}

impl Default for Endpoint {
    fn default() -> Self {
        Self {
            base_url: String::new(),
            replicas: Vec::new(),
            provider: None,
            api_key_env: None,
            api_key_header: None,
            headers: IndexMap::new(),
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
            max_reply_mb: 16.0,
        }
    }
}

impl Config {
    /// A named file must exist. The default one need not, since some commands call no model.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let path = named.unwrap_or(Path::new(DEFAULT_PATH));
        if named.is_none() && !path.exists() {
            return Ok(Self::default());
        }
        let file = InputFile::open(path)?;
        let mut config = Self::parse(&file.name, &file.text()?)?;
        config.path = Some(path.to_owned());
        let folder = config.folder().to_owned();
        for endpoint in config.endpoints.values_mut() {
            endpoint.ca_file = endpoint.ca_file.take().map(|file| folder.join(file));
        }
        Ok(config)
    }

    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let mut config: Self = parse_toml(name, text)?;
        for endpoint in config.endpoints.values_mut().filter(|it| it.base_url.is_empty() && !it.replicas.is_empty()) {
            endpoint.base_url = endpoint.replicas.remove(0);
        }
        ensure!(
            config.format <= FORMAT,
            "{name} has format {}, which is newer than this clinjudge; upgrade",
            config.format
        );
        for (endpoint, entry) in &config.endpoints {
            entry.check().with_context(|| format!("{name}: [endpoints.{endpoint}]"))?;
        }
        for (model, entry) in &config.models {
            config.check_model(model, entry).with_context(|| format!("{name}: [models.{model}]"))?;
        }
        Ok(config)
    }

    /// Where the user's own `rubrics/`, `prompts/` and `reports/` are looked for.
    pub fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub fn model(&self, name: &str) -> Result<Model> {
        let entry = self.entry(name)?.clone();

        let sampling = Sampling {
            model: entry.model.unwrap_or_else(|| name.to_owned()),
            system: entry.system.filter(|text| !text.trim().is_empty()),
            temperature: entry.temperature,
            top_p: entry.top_p,
            max_tokens: entry.max_tokens,
            max_completion_tokens: entry.max_completion_tokens,
            send_seed: entry.send_seed,
            response_format: entry.response_format,
            extra: sorted(entry.extra),
        };
        let price = entry.price_input.zip(entry.price_output).map(|(input, output)| Price { input, output });
        Ok(Model { endpoint: self.endpoints[&entry.endpoint].identity()?, sampling, price })
    }

    pub fn model_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.models.keys().map(String::as_str)
    }

    pub fn endpoint_of(&self, model: &str) -> Result<(&str, &Endpoint)> {
        let name = &self.entry(model)?.endpoint;
        Ok((name, &self.endpoints[name]))
    }

    pub fn streams(&self, model: &str) -> Result<bool> {
        Ok(self.entry(model)?.stream.unwrap_or(self.endpoint_of(model)?.1.stream))
    }

    fn entry(&self, name: &str) -> Result<&ModelEntry> {
        self.models.get(name).ok_or_else(|| match &self.path {
            None => {
                anyhow!("the model `{name}` needs a config, and there is no {DEFAULT_PATH} here; run `clinjudge init`")
            }
            Some(path) => {
                let known = self.models.keys().map(String::as_str);
                anyhow!("{} has no [models.{name}]; {}", path.display(), suggest(name, known))
            }
        })
    }

    fn check_model(&self, name: &str, entry: &ModelEntry) -> Result<()> {
        ensure!(name != LEXICAL, "`{LEXICAL}` is the built-in judge; choose another name");
        if !self.endpoints.contains_key(&entry.endpoint) {
            let known = self.endpoints.keys().map(String::as_str);
            bail!("there is no [endpoints.{}]; {}", entry.endpoint, suggest(&entry.endpoint, known));
        }
        let lengths = [entry.max_tokens, entry.max_completion_tokens];
        ensure!(lengths.contains(&None), "set max_tokens or max_completion_tokens, not both");
        ensure!(!lengths.contains(&Some(0)), "a reply needs at least 1 token; raise max_tokens");
        ensure!(
            entry.price_input.is_some() == entry.price_output.is_some(),
            "set both price_input and price_output, per million tokens"
        );
        let numbers = [
            ("temperature", entry.temperature),
            ("top_p", entry.top_p),
            ("price_input", entry.price_input),
            ("price_output", entry.price_output),
        ];
        for (key, number) in numbers {
            ensure!(number.is_none_or(|number| number.is_finite() && number >= 0.0), "{key} must be 0 or more");
        }
        // Limits, budgets and reading all rely on knowing these.
        let managed = ["model", "messages", "stream", "n", "max_tokens", "max_completion_tokens", "response_format"];
        if let Some(key) = managed.iter().find(|key| entry.extra.contains_key(**key)) {
            bail!("`{key}` cannot go in `extra`, because clinjudge sets it; use the model's own keys");
        }
        Ok(())
    }
}

/// The order of keys in the config must not change a request's cache key.
fn sorted(extra: Map<String, Value>) -> Map<String, Value> {
    let mut value = Value::Object(extra);
    value.sort_all_objects();
    value.as_object().cloned().unwrap_or_default()
}

impl Endpoint {
    /// The base URL with its query, less a `/chat/completions` that was pasted with it.
    pub fn url(&self) -> Result<Url> {
        let mut url = Url::parse(self.base_url.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host())
            .context("base_url must be a full address such as \"http://127.0.0.1:8000/v1\"")?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        ensure!(!has_login, "base_url must not hold a password; use api_key_env or headers");
        let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
        url.set_path(&path);
        url.set_fragment(None);
        Ok(url)
    }

    /// The address as it is stored and hashed. A query or a header can choose the model, and can hold a key, so
    /// those that may choose appear as a hash.
    pub fn identity(&self) -> Result<String> {
        let mut url = self.url()?;
        let headers = self.headers.iter().map(|(name, value)| (name.to_lowercase(), value.clone()));
        let headers = headers.filter(|(name, _)| name.contains("model") || name.contains("deploy"));
        let mut choosing: Vec<(String, String)> =
            url.query_pairs().into_owned().chain(headers).filter(|(name, _)| !names_a_secret(name)).collect();
        choosing.sort();
        url.set_query(None);
        let address = url.as_str().trim_end_matches('/');
        Ok(if choosing.is_empty() {
            address.to_owned()
        } else {
            format!("{address}#{}", digest::short(digest::of_json(&choosing)))
        })
    }

    /// The endpoint once for each of its servers.
    pub fn replicas(&self) -> impl Iterator<Item = Self> {
        let addresses = std::iter::once(&self.base_url).chain(self.replicas.iter().filter(|it| **it != self.base_url));
        addresses.map(|address| Self { base_url: address.clone(), replicas: Vec::new(), ..self.clone() })
    }

    /// For a check that somebody is waiting for.
    pub fn impatient(self) -> Self {
        Self { max_attempts: 1, timeout_s: self.timeout_s.min(30.0), ..self }
    }

    pub fn service(&self) -> Service {
        let host = self.url().ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default();
        let by_host = [
            ("openai.com", Service::Openai),
            ("azure.com", Service::Azure),
            ("azure.cn", Service::Azure),
            ("aliyuncs.com", Service::Dashscope),
            ("openrouter.ai", Service::Openrouter),
            ("bigmodel.cn", Service::Zhipu),
            ("deepseek.com", Service::Deepseek),
            ("moonshot.cn", Service::Moonshot),
            ("moonshot.ai", Service::Moonshot),
        ];
        let known = by_host.into_iter().find(|(domain, _)| host == *domain || host.ends_with(&format!(".{domain}")));
        self.provider.or(known.map(|(_, service)| service)).unwrap_or(Service::Generic)
    }

    /// Whether the token limit counts `max_tokens` in place of the tokens really written.
    pub fn charges_max_tokens(&self) -> bool {
        self.charges_max_tokens
            .unwrap_or(matches!(self.service(), Service::Openai | Service::Azure | Service::Moonshot))
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout_s)
    }

    /// The most time that one call may spend in attempts and in the waits between them.
    pub fn deadline(&self) -> Duration {
        Duration::from_secs_f64(self.deadline_s.unwrap_or((3.0 * self.timeout_s).max(600.0)))
    }

    pub fn largest_reply(&self) -> usize {
        (self.max_reply_mb * f64::from(1 << 20)) as usize
    }

    fn check(&self) -> Result<()> {
        self.url()?;
        self.replicas().try_for_each(|replica| replica.url().map(drop)).context("in `replicas`")?;
        for (key, number) in [("rpm", self.rpm), ("tpm", self.tpm)] {
            ensure!(number != Some(0), "{key} must be at least 1; leave it out for no limit");
        }
        ensure!((1..=100_000).contains(&self.concurrency), "concurrency must be from 1 to 100000");
        ensure!((1..=100).contains(&self.max_attempts), "max_attempts must be from 1 to 100");
        for (key, seconds) in [("timeout_s", Some(self.timeout_s)), ("deadline_s", self.deadline_s)] {
            ensure!(
                seconds.is_none_or(|it| (0.001..=86_400.0).contains(&it)),
                "{key} must be above 0 and at most 86400"
            );
        }
        ensure!((0.001..=1024.0).contains(&self.max_reply_mb), "max_reply_mb must be above 0 and at most 1024");
        // The value is not repeated in the message, because it is probably the key itself.
        let is_a_name = |name: &String| {
            (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        ensure!(
            self.api_key_env.as_ref().is_none_or(is_a_name),
            "api_key_env must be the name of an environment variable, such as \"LAB_KEY\", not the key"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(endpoint: &str, model: &str) -> String {
        let text = format!("[endpoints.lab]\nbase_url='http://h/v1'\n{endpoint}\n[models.m]\nendpoint='lab'\n{model}");
        format!("{:#}", Config::parse("c.toml", &text).unwrap_err())
    }

    #[test]
    fn mistakes_are_named_with_their_place_and_fix() {
        assert_eq!(
            error("concurency=2", ""),
            "c.toml: line 3: the key `concurency` is unknown; did you mean `concurrency`?"
        );
        assert!(error("rpm=0", "").contains("[endpoints.lab]: rpm must be at least 1"));
        assert!(error("timeout_s=nan", "").contains("timeout_s"));
        assert!(error("", "price_input=1").contains("both price_input and price_output"));
        assert!(error("", "extra={n=3}").contains("`n` cannot go in `extra`"));
    }

    #[test]
    fn a_key_pasted_into_the_file_is_not_repeated() {
        for line in ["api_key='sk-secret'", "api_key_env='sk-secret'", "api_key_env=sk-secret"] {
            assert!(!error(line, "").contains("secret"), "{}", error(line, ""));
        }
    }

    #[test]
    fn an_azure_address_keeps_its_query_out_of_the_manifest() {
        let url = "https://x.openai.azure.com/openai/deployments/d/chat/completions?api-version=1";
        let config = Config::parse("c", &format!("endpoints.a.base_url='{url}'\nmodels.m.endpoint='a'")).unwrap();
        assert_eq!(config.endpoints["a"].service(), Service::Azure);
        let stored = config.model("m").unwrap().endpoint;
        assert_eq!(stored.split_once('#').unwrap().0, "https://x.openai.azure.com/openai/deployments/d");
    }
}
