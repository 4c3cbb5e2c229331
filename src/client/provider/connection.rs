//! An endpoint's address, key, proxy and certificates.

use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Proxy};
use secrecy::SecretString;
use url::{Host, Url};

use crate::domain::notice::{Context, Result, anyhow, ensure};
use crate::settings::config::{Endpoint, Service};
use crate::text::secrets::names_a_secret;

const CONNECT_WITHIN: Duration = Duration::from_secs(6);

/// Our own, because async-openai's configs read `OPENAI_*` variables and would send those keys anywhere.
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
        let named = query.iter().map(|(name, value)| (name, value)).chain(&endpoint.headers);
        let last_word = |value: &String| value.rsplit(' ').next().unwrap_or_default().to_owned();
        let mut secrets: Vec<String> =
            named.filter(|(name, _)| names_a_secret(name)).map(|(_, it)| last_word(it)).collect();

        let mut headers = HeaderMap::new();
        for (name, value) in &endpoint.headers {
            insert(&mut headers, name, value).with_context(|| format!("the header `{name}` is not valid in HTTP"))?;
        }
        if let Some(variable) = &endpoint.api_key_env {
            let key = std::env::var(variable).unwrap_or_default().trim().to_owned();
            ensure!(!key.is_empty(), "the variable {variable}, named by api_key_env, is not set; set it to the key");
            let azure_header = (endpoint.service() == Service::Azure).then_some("api-key");
            match endpoint.api_key_header.as_deref().or(azure_header) {
                Some(name) => insert(&mut headers, name, &key),
                None => insert(&mut headers, "authorization", &format!("Bearer {key}")),
            }
            .filter(|()| key.is_ascii())
            .with_context(|| format!("the key in {variable} has characters that no key has; copy it again"))?;
            secrets.push(key);
        }
        let base = url.as_str().trim_end_matches('/').to_owned();
        Ok(Self { base, query, headers, unused_key: SecretString::default(), secrets })
    }
}

fn insert(headers: &mut HeaderMap, name: &str, value: &str) -> Option<()> {
    let mut value = HeaderValue::from_str(value).ok()?;
    value.set_sensitive(true);
    headers.insert(HeaderName::try_from(name).ok()?, value);
    Some(())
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
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("clinjudge/", env!("CARGO_PKG_VERSION")))
        // A redirect would carry case text, and some keys, to a host that the user never named.
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_WITHIN);
    builder = match &endpoint.proxy {
        Some(proxy) => builder.proxy(
            Proxy::all(proxy).map_err(|_| anyhow!("proxy must be an address such as \"http://127.0.0.1:7890\""))?,
        ),
        // HTTPS_PROXY only tunnels. A proxy for plain HTTP reads the text, so it has to be named in the config.
        None if url.scheme() == "https" && !is_loopback(&url) => builder,
        None => builder.no_proxy(),
    };
    let certificates = match &endpoint.ca_file {
        Some(path) => {
            let pem = std::fs::read(path).with_context(|| format!("cannot read ca_file {}", path.display()))?;
            let certificates = Certificate::from_pem_bundle(&pem).ok().filter(|certificates| !certificates.is_empty());
            certificates.with_context(|| format!("ca_file {} holds no PEM certificate", path.display()))?
        }
        None => Vec::new(),
    };
    let uses_tls = url.scheme() == "https" || endpoint.proxy.as_ref().is_some_and(|proxy| proxy.starts_with("https"));
    // The system's certificates are slow to load, and a machine without internet may have none.
    builder = if uses_tls && certificates.is_empty() { builder } else { builder.tls_certs_only(certificates) };
    builder.build().context("cannot set up TLS; install the system's CA certificates, or set ca_file")
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}
