//! Logging in and out. The form itself is the page of any request that lacks a login.

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};

use crate::domain::notice::kinds;
use crate::server::error::ApiError;
use crate::server::state::{AccessRules, App};
use crate::server::{body, headers};

const HOME: &str = "/";

/// Only those who are logged in get this far.
pub async fn go_home() -> Redirect {
    Redirect::to(HOME)
}

pub async fn log_in(
    State(app): State<App>,
    request_headers: HeaderMap,
    request: Body,
) -> Result<impl IntoResponse, ApiError> {
    let form = body::form(request).await?;
    if !app.access.is_the_token(form.get("token").map_or("", String::as_str)) {
        return Err(ApiError::new(StatusCode::UNAUTHORIZED, LoginRefusal::WrongToken).in_field("token"));
    }
    let next = match form.get("next") {
        Some(path) if is_a_page_of_a_run(path) => path,
        _ => HOME,
    };
    let login = app.access.login_cookie(&request_headers).as_ref().map(headers::set_cookie);
    Ok((login, Redirect::to(next)))
}

pub async fn log_out(request_headers: HeaderMap) -> impl IntoResponse {
    (headers::set_cookie(&AccessRules::logout_cookie(&request_headers)), Redirect::to(HOME))
}

/// A login must not lead on to another site.
fn is_a_page_of_a_run(path: &str) -> bool {
    let fits_in_a_header = path.bytes().all(|byte| byte.is_ascii_graphic());
    fits_in_a_header && (path.starts_with("/runs/") || path.starts_with("/v1/runs/"))
}

kinds! {
    enum LoginRefusal {
        WrongToken => {
            en: "that is not the server's token",
            zh: "口令不正确",
        }
    }
}
