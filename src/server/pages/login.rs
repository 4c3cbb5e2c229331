//! Logging in and out. The form itself is the page of any request that lacks a login.

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect};
use url::form_urlencoded;

use crate::domain::notice::kinds;
use crate::server::error::ApiError;
use crate::server::state::{App, blocking};
use crate::server::{body, headers};

const HOME: &str = "/";
const LOGIN: &str = "/login";
const LOGOUT: &str = "/logout";
/// The parameter that holds the page to go on to.
const NEXT: &str = "next";

/// Only those who are logged in get this far.
pub async fn go_on(uri: Uri) -> Redirect {
    Redirect::to(&page_asked_for(&uri))
}

pub async fn log_in(
    State(app): State<App>,
    uri: Uri,
    request_headers: HeaderMap,
    request: Body,
) -> Result<impl IntoResponse, ApiError> {
    let form = body::form(request).await?;
    if !app.access.is_the_token(form.get("token").map_or("", String::as_str)) {
        return Err(ApiError::new(StatusCode::UNAUTHORIZED, LoginRefusal::WrongToken).in_field("token"));
    }
    let next = match form.get(NEXT) {
        Some(page) if is_a_page_of_this_site(page) => page.clone(),
        _ => page_asked_for(&uri),
    };
    let cookie = blocking(&app, move |app| Ok(app.access.log_in(&request_headers))).await?;
    Ok((cookie.as_ref().map(headers::set_cookie), Redirect::to(&next)))
}

pub async fn log_out(State(app): State<App>, request_headers: HeaderMap) -> Result<impl IntoResponse, ApiError> {
    let cookie = blocking(&app, move |app| Ok(app.access.log_out(&request_headers))).await?;
    Ok((headers::set_cookie(&cookie), Redirect::to(HOME)))
}

/// Where the form that is shown at `uri` is sent. The page is in the address, so that it outlasts a wrong token.
pub fn address_of_the_form(uri: &Uri) -> String {
    let query = form_urlencoded::Serializer::new(String::new()).append_pair(NEXT, &page_asked_for(uri)).finish();
    format!("{LOGIN}?{query}")
}

fn page_asked_for(uri: &Uri) -> String {
    let asked_for = if uri.path() == LOGIN {
        let mut parameters = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        parameters.find(|(name, _)| name == NEXT).map(|(_, page)| page.into_owned())
    } else {
        uri.path_and_query().map(ToString::to_string)
    };
    asked_for.filter(|page| is_a_page_of_this_site(page)).unwrap_or_else(|| HOME.to_owned())
}

/// A browser takes `//name` for another site, and also reads a backslash as a slash and drops tabs.
fn is_a_page_of_this_site(address: &str) -> bool {
    let is_plain = address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let path = address.split(['?', '#']).next().unwrap_or_default();
    is_plain && path.starts_with('/') && !path.contains("//") && ![LOGIN, LOGOUT].contains(&path)
}

kinds! {
    enum LoginRefusal {
        WrongToken => {
            en: "that is not the server's token",
            zh: "口令不正确",
        }
    }
}
