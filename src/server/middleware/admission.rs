//! Turns a request away unless it may be served.

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::pasted_link;
use crate::domain::notice::kinds;
use crate::rating::study::LINK_PREFIX;
use crate::rating::study_folder::StudyFolder;
use crate::server::error::ApiError;
use crate::server::headers;
use crate::server::state::{App, in_lane};

pub async fn check(State(app): State<App>, request: Request, next: Next) -> Result<Response, ApiError> {
    let mended_link = pasted_link::without_its_tail(request.uri());
    let path = mended_link.unwrap_or(request.uri().path());
    if path == "/healthz" {
        return Ok(next.run(request).await);
    }
    let is_logging_in = path == "/login" && request.method() == Method::POST;
    let checks_a_secret_of_its_own = is_logging_in || is_under_a_raters_link(&app, path).await;
    if !checks_a_secret_of_its_own && !app.access.admits(request.headers()) {
        return Err(ApiError::new(StatusCode::UNAUTHORIZED, AdmissionRefusal::NoToken));
    }
    if !headers::text(request.headers(), header::HOST).is_some_and(|host| app.access.goes_by(host)) {
        return Err(ApiError::new(StatusCode::FORBIDDEN, AdmissionRefusal::ForeignHost));
    }
    if !request.method().is_safe() && app.access.is_from_another_site(request.headers()) {
        return Err(ApiError::new(StatusCode::FORBIDDEN, AdmissionRefusal::AnotherSite));
    }
    if let Some(link) = mended_link {
        let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
        return Ok(Redirect::temporary(&format!("{link}{query}")).into_response());
    }
    Ok(next.run(request).await)
}

/// Whether the link has been revoked, the page finds out.
async fn is_under_a_raters_link(app: &App, path: &str) -> bool {
    let Some(token) = token_in(path) else { return false };
    if app.links.owner(token).is_none() {
        // The command line may have made a study since the server last looked.
        app.links.search_in_turn(in_lane(app, &app.lanes.raters, add_stored_links)).await;
    }
    app.links.owner(token).is_some()
}

/// The secret in the path of a rater's overview, or of one of their answers.
fn token_in(path: &str) -> Option<&str> {
    let rest = path.strip_prefix(LINK_PREFIX)?;
    let Some((token, place)) = rest.split_once('/') else { return Some(rest) };
    let is_a_number = !place.is_empty() && place.bytes().all(|byte| byte.is_ascii_digit());
    if is_a_number { Some(token) } else { None }
}

fn add_stored_links(app: &App) -> Result<(), ApiError> {
    for (_, run) in app.runs.all() {
        for folder in StudyFolder::all(&run) {
            if let Ok(study) = folder.study() {
                app.links.add(&folder, &study);
            }
        }
    }
    Ok(())
}

kinds! {
    enum AdmissionRefusal {
        NoToken => {
            en: "send the server's token as `Authorization: Bearer`, or log in",
            zh: "请登录，或用 `Authorization: Bearer` 发送服务器口令",
        }
        ForeignHost => {
            en: "the server does not go by the name in the Host header; start it with --host for that name",
            zh: "服务器不接受 Host 请求头中的名称；请在启动时用 --host 指定这个名称",
        }
        AnotherSite => {
            en: "a request from another site's page is refused",
            zh: "不接受来自其他网站页面的请求",
        }
    }
}
