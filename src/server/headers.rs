//! Reads a request's headers and cookies.

use axum::http::header::{self, AsHeaderName};
use axum::http::{HeaderMap, HeaderName};
use cookie::Cookie;

/// A header that is not ASCII reads as empty, and so is not mistaken for one that is absent.
pub fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Whether a browser is going to show the response as a page.
pub fn wants_a_page(headers: &HeaderMap) -> bool {
    text(headers, header::ACCEPT).is_some_and(|accepted| accepted.starts_with("text/html"))
}

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<Cookie<'a>> {
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok());
    lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name)
}

/// The header of a response that sets this cookie.
pub fn set_cookie(cookie: &Cookie) -> [(HeaderName, String); 1] {
    [(header::SET_COOKIE, cookie.to_string())]
}
