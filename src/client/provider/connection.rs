//! An endpoint's address, key, proxy and certificates.

use std::path::{Path, PathBuf};
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Proxy};
use secrecy::SecretString;
use url::{Host, Url};

use crate::domain::notice::{Context, Result, bail, ensure, kinds};
use crate::settings::endpoint::{Endpoint, Service};
use crate::text::secrets::names_a_secret;

const CONNECT_WITHIN: Duration = Duration::from_secs(6);

/// This takes the place of async-openai's configs, which read `OPENAI_*` variables and would send those keys anywhere.
pub struct Connection {
    base: String,
    query: Vec<(String, String)>,
    headers: HeaderMap,
    unused_key: SecretString,
    /// What must never be written down, should a server echo it.
    pub secrets: Vec<String>,
}

impl Connection {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        let mut url = endpoint.url()?;
        let query: Vec<(String, String)> = url.query_pairs().into_owned().collect();
        url.set_query(None);

        let mut secrets = Vec::new();
        for (name, value) in &query {
            secrets.extend(secret_in(name, value));
        }
        let mut headers = HeaderMap::new();
        for (name, value) in &endpoint.headers {
            secrets.extend(secret_in(name, value));
            let header = sensitive_header(name, value);
            let (name, value) = header.with_context(|| ConnectionRefusal::InvalidHeader { name: name.clone() })?;
            headers.insert(name, value);
        }
        if let Some(variable) = &endpoint.api_key_env {
            let key = std::env::var(variable).unwrap_or_default().trim().to_owned();
            ensure!(!key.is_empty(), ConnectionRefusal::KeyNotSet { variable: variable.clone() });
            let header = key_header(endpoint, &key);
            let (name, value) = header.with_context(|| ConnectionRefusal::InvalidKey { variable: variable.clone() })?;
            headers.insert(name, value);
            secrets.push(key);
        }
        let base = url.as_str().trim_end_matches('/').to_owned();
        Ok(Self { base, query, headers, unused_key: SecretString::default(), secrets })
    }
}

/// The secret is the value's last word, so that a scheme such as `Bearer` is left out.
fn secret_in(name: &str, value: &str) -> Option<String> {
    if !names_a_secret(name) {
        return None;
    }
    value.rsplit(' ').next().map(str::to_owned)
}

fn key_header(endpoint: &Endpoint, key: &str) -> Option<(HeaderName, HeaderValue)> {
    if !key.is_ascii() {
        return None;
    }
    match &endpoint.api_key_header {
        Some(name) => sensitive_header(name, key),
        None if endpoint.service() == Service::Azure => sensitive_header("api-key", key),
        None => sensitive_header("authorization", &format!("Bearer {key}")),
    }
}

/// Returns `None` for what HTTP does not allow.
fn sensitive_header(name: &str, value: &str) -> Option<(HeaderName, HeaderValue)> {
    let name = HeaderName::try_from(name).ok()?;
    let mut value = HeaderValue::from_str(value).ok()?;
    value.set_sensitive(true);
    Some((name, value))
}

impl async_openai::config::Config for Connection {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    fn query(&self) -> Vec<(&str, &str)> {
        self.query.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
    }

    fn api_base(&self) -> &str {
        &self.base
    }

    fn api_key(&self) -> &SecretString {
        &self.unused_key
    }
}

pub fn http_client(endpoint: &Endpoint) -> Result<reqwest::Client> {
    let url = endpoint.url()?;
    let is_https = url.scheme() == "https";
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("clinjudge/", env!("CARGO_PKG_VERSION")))
        // A redirect would carry case text, and some keys, to a host that the user never named.
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_WITHIN);

    if let Some(address) = &endpoint.proxy {
        let Ok(proxy) = Proxy::all(address) else { bail!(ConnectionRefusal::InvalidProxy) };
        builder = builder.proxy(proxy);
    } else if !is_https || is_loopback(&url) {
        // HTTPS_PROXY only tunnels. A proxy for plain HTTP reads the text, so it has to be named in the config.
        builder = builder.no_proxy();
    }

    let uses_tls = is_https || endpoint.proxy.as_ref().is_some_and(|proxy| proxy.starts_with("https"));
    if let Some(path) = &endpoint.ca_file {
        builder = builder.tls_certs_only(read_certificates(path)?);
    } else if !uses_tls {
        // The system's certificates are slow to load, and a machine without internet may have none.
        builder = builder.tls_certs_only([]);
    }
    builder.build().context(ConnectionRefusal::CannotSetUpTls)
}

fn read_certificates(path: &Path) -> Result<Vec<Certificate>> {
    let pem = std::fs::read(path).with_context(|| ConnectionRefusal::CannotReadCaFile { path: path.to_owned() })?;
    let certificates = Certificate::from_pem_bundle(&pem).unwrap_or_default();
    ensure!(!certificates.is_empty(), ConnectionRefusal::NoCertificateInCaFile { path: path.to_owned() });
    Ok(certificates)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}

kinds! {
    enum ConnectionRefusal {
        InvalidHeader { name: String } => {
            en: "the header `{name}` is not valid in HTTP",
            zh: "请求头 `{name}` 不符合 HTTP 规范",
        }
        KeyNotSet { variable: String } => {
            en: "the variable {variable}, named by api_key_env, is not set; set it to the key",
            zh: "api_key_env 指定的环境变量 {variable} 未设置；请把它设为 API 密钥",
        }
        InvalidKey { variable: String } => {
            en: "the key in {variable} has characters that no key has; copy it again",
            zh: "{variable} 中的密钥含有不应出现的字符；请重新复制",
        }
        InvalidProxy => {
            en: "proxy must be an address such as \"http://127.0.0.1:7890\"",
            zh: "proxy 必须是形如 \"http://127.0.0.1:7890\" 的地址",
        }
        CannotReadCaFile { path: PathBuf } => {
            en: "cannot read ca_file {path}",
            zh: "无法读取 ca_file {path}",
        }
        NoCertificateInCaFile { path: PathBuf } => {
            en: "ca_file {path} holds no PEM certificate",
            zh: "ca_file {path} 中没有 PEM 证书",
        }
        CannotSetUpTls => {
            en: "cannot set up TLS; install the system's CA certificates, or set ca_file",
            zh: "无法初始化 TLS；请安装系统的 CA 证书，或设置 ca_file",
        }
    }
}
