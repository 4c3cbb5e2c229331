//! Who may ask: the token, a browser's login, and checks against other sites and foreign names.

use std::net::IpAddr;
use std::path::Path;

use axum::http::{HeaderMap, header};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use subtle::ConstantTimeEq;

use super::logins::Logins;
use crate::server::headers;
use crate::store::clock::now;
use crate::store::secret::secret;

const LOGIN_COOKIE: &str = "clinjudge_login";
const LOGIN_LASTS: Duration = Duration::hours(12);

/// It is derived from a token, so that comparing takes the same time whatever a guess's length.
type TokenKey = [u8; 32];

pub struct AccessRules {
    key: Option<TokenKey>,
    /// The names given with `--host`.
    hosts: Vec<String>,
    logins: Logins,
}

impl AccessRules {
    pub fn new(token: Option<&str>, hosts: Vec<String>, runs_folder: &Path) -> Self {
        Self { key: token.map(key_of), hosts, logins: Logins::kept_in(runs_folder) }
    }

    pub fn has_token(&self) -> bool {
        self.key.is_some()
    }

    /// A server without a token takes any.
    pub fn is_the_token(&self, guess: &str) -> bool {
        self.key.is_none_or(|key| key.ct_eq(&key_of(guess.trim())).into())
    }

    /// Whether the request has the token or a login, or needs neither.
    pub fn admits(&self, request: &HeaderMap) -> bool {
        let Some(key) = &self.key else { return true };
        if bearer_token(request).is_some_and(|token| self.is_the_token(token)) {
            return true;
        }
        headers::cookie(request, LOGIN_COOKIE).is_some_and(|cookie| self.logins.has(&fingerprint(key, cookie.value())))
    }

    /// A page of another site can point a name of its own at this server, but not an address.
    pub fn goes_by(&self, authority: &str) -> bool {
        let host = without_port(authority);
        let is_own_address = host.parse().is_ok_and(|address: IpAddr| address.is_loopback() || self.has_token());
        is_own_address
            || host.eq_ignore_ascii_case("localhost")
            || self.hosts.iter().any(|own| without_port(own).eq_ignore_ascii_case(host))
    }

    /// Browsers say where a request comes from. Other clients say nothing, and have no login that could be ridden on.
    pub fn is_from_another_site(&self, request: &HeaderMap) -> bool {
        if let Some(site) = headers::text(request, "sec-fetch-site") {
            return !matches!(site, "same-origin" | "none");
        }
        let Some(origin) = headers::text(request, header::ORIGIN) else { return false };
        let Some((_scheme, authority)) = origin.split_once("://") else { return true };
        let host = headers::text(request, header::HOST).unwrap_or_default();
        // A proxy may have dropped the port, or put its own address in the Host header.
        let is_a_given_name = self.hosts.iter().any(|own| own.eq_ignore_ascii_case(authority));
        !authority.eq_ignore_ascii_case(host) && !is_a_given_name
    }

    /// Returns the cookie of the new login. A server without a token has no logins.
    pub fn log_in(&self, request: &HeaderMap) -> Option<Cookie<'static>> {
        let login = secret();
        self.logins.begin(fingerprint(&self.key?, &login), now() + LOGIN_LASTS.unsigned_abs().as_secs());
        Some(cookie_with(login, LOGIN_LASTS, request))
    }

    /// Ends the request's login, for every copy of its cookie too. Returns the cookie that takes its place.
    pub fn log_out(&self, request: &HeaderMap) -> Cookie<'static> {
        if let (Some(key), Some(cookie)) = (&self.key, headers::cookie(request, LOGIN_COOKIE)) {
            self.logins.end(&fingerprint(key, cookie.value()));
        }
        cookie_with(String::new(), Duration::ZERO, request)
    }
}

fn key_of(token: &str) -> TokenKey {
    blake3::derive_key("clinjudge token 1", token.as_bytes())
}

fn bearer_token(request: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers::text(request, header::AUTHORIZATION)?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") { Some(token) } else { None }
}

/// It depends on the token, so that changing the token ends every login.
fn fingerprint(key: &TokenKey, login: &str) -> String {
    blake3::keyed_hash(key, login.as_bytes()).to_hex().to_string()
}

fn cookie_with(login: String, lasts: Duration, request: &HeaderMap) -> Cookie<'static> {
    let came_by_https = headers::text(request, "x-forwarded-proto") == Some("https")
        || headers::text(request, header::ORIGIN).is_some_and(|origin| origin.starts_with("https:"));
    Cookie::build((LOGIN_COOKIE, login))
        .max_age(lasts)
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(came_by_https)
        .build()
}

fn without_port(authority: &str) -> &str {
    match authority.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next().unwrap_or_default(),
        None => authority.split(':').next().unwrap_or_default(),
    }
}
