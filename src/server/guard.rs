//! Who may ask: the token, a browser's login, and checks against other sites and foreign names.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use subtle::ConstantTimeEq;

use super::{ApiError, App, body};
use crate::store::clock::now;

pub const TOKEN_VARIABLE: &str = "CLINJUDGE_TOKEN";
const COOKIE: &str = "clinjudge_login";
const LOGIN_SECONDS: u64 = 12 * 3600;

pub struct Guard {
    /// Derived from the token, so that comparing takes the same time whatever a guess's length.
    key: Option<[u8; 32]>,
    hosts: Vec<String>,
}

fn key_of(token: &str) -> [u8; 32] {
    blake3::derive_key("clinjudge token 1", token.as_bytes())
}

/// It holds its end and a signature, and so outlives a restart, but not a change of the token.
fn login(key: &[u8; 32], until: u64) -> String {
    format!("{until}.{}", blake3::keyed_hash(key, &until.to_le_bytes()).to_hex())
}

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let all = headers.get_all(header::COOKIE).iter().filter_map(|it| it.to_str().ok()).flat_map(|it| it.split(';'));
    all.filter_map(|it| it.trim().split_once('=')).find(|it| it.0 == name).map(|it| it.1)
}

fn without_port(authority: &str) -> &str {
    match authority.strip_prefix('[') {
        Some(rest) => rest.split(']').next().unwrap_or_default(),
        None => authority.split(':').next().unwrap_or_default(),
    }
}

impl Guard {
    pub fn new(token: Option<&str>, hosts: Vec<String>) -> Self {
        Self { key: token.map(key_of), hosts }
    }

    pub fn has_token(&self) -> bool {
        self.key.is_some()
    }

    fn is_the_token(&self, guess: &str) -> bool {
        self.key.is_none_or(|key| key.ct_eq(&key_of(guess.trim())).into())
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
        let Some(key) = &self.key else { return true };
        let bearer = text(headers, "authorization")
            .and_then(|it| it.split_once(' '))
            .filter(|it| it.0.eq_ignore_ascii_case("bearer"));
        let is_logged_in = |given: &str| {
            let until = given.split('.').next().and_then(|until| until.parse().ok()).filter(|&until| until > now());
            until.is_some_and(|until| login(key, until).as_bytes().ct_eq(given.as_bytes()).into())
        };
        bearer.is_some_and(|(_, token)| self.is_the_token(token)) || cookie(headers, COOKIE).is_some_and(is_logged_in)
    }

    fn is_named(&self, host: &str) -> bool {
        self.hosts.iter().any(|own| without_port(own).eq_ignore_ascii_case(host))
    }

    /// A page of another site can point a name of its own at this server, but not an address.
    fn goes_by(&self, authority: &str) -> bool {
        let host = without_port(authority);
        host.parse().is_ok_and(|address: IpAddr| address.is_loopback() || self.has_token())
            || host.eq_ignore_ascii_case("localhost")
            || self.is_named(host)
    }

    /// Browsers say where a request comes from. Other clients say nothing, and have no login that could be ridden on.
    fn is_from_another_site(&self, headers: &HeaderMap) -> bool {
        match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
            (Some(site), _) => !["same-origin", "none"].contains(&site),
            (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, authority)| {
                let host = text(headers, "host").unwrap_or_default();
                // A proxy may have dropped the port, or put its own address in the Host header.
                !authority.eq_ignore_ascii_case(host)
                    && !self.hosts.iter().any(|own| own.eq_ignore_ascii_case(authority))
            }),
            (None, None) => false,
        }
    }
}

pub async fn check(State(app): State<App>, request: Request, next: Next) -> Result<Response, ApiError> {
    let (guard, headers, path) = (&app.guard, request.headers(), request.uri().path());
    let is_a_change = !request.method().is_safe();
    if path == "/healthz" {
        return Ok(next.run(request).await);
    }
    // These two check a secret of their own.
    let has_its_own_check = (path == "/login" && request.method() == "POST") || app.links.opens(&app, path).await;
    if !has_its_own_check && !guard.admits(headers) {
        return Err(ApiError::new(
            StatusCode::UNAUTHORIZED,
            "send the server's token as `Authorization: Bearer`, or log in",
        ));
    }
    if !text(headers, "host").is_some_and(|host| guard.goes_by(host)) {
        return Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "the server does not go by the name in the Host header; start it with --host for that name",
        ));
    }
    if is_a_change && guard.is_from_another_site(headers) {
        return Err(ApiError::new(StatusCode::FORBIDDEN, "a request from another site's page is refused"));
    }
    Ok(next.run(request).await)
}

fn set_cookie(value: &str, seconds: u64, headers: &HeaderMap) -> [(HeaderName, String); 1] {
    let is_secure = text(headers, "x-forwarded-proto") == Some("https")
        || text(headers, "origin").is_some_and(|it| it.starts_with("https:"));
    [(
        header::SET_COOKIE,
        format!(
            "{COOKIE}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{}",
            if is_secure { "; Secure" } else { "" }
        ),
    )]
}

pub async fn log_in(State(app): State<App>, headers: HeaderMap, request: Request) -> Result<Response, ApiError> {
    let form = body::form(request.into_body()).await?;
    if !app.guard.is_the_token(form.get("token").map_or("", String::as_str)) {
        return Err(ApiError {
            field: Some("token".to_owned()),
            ..ApiError::new(StatusCode::UNAUTHORIZED, "that is not the server's token")
        });
    }
    let is_a_page = |path: &&String| path.starts_with("/runs/") || path.starts_with("/v1/runs/");
    let next = form
        .get("next")
        .filter(is_a_page)
        .filter(|path| path.bytes().all(|byte| byte.is_ascii_graphic()))
        .map_or("/", String::as_str);
    let cookie = app.guard.key.map(|key| set_cookie(&login(&key, now() + LOGIN_SECONDS), LOGIN_SECONDS, &headers));
    Ok((cookie, Redirect::to(next)).into_response())
}

pub async fn log_out(headers: HeaderMap) -> impl IntoResponse {
    (set_cookie("", 0, &headers), Redirect::to("/"))
}
